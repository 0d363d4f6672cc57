import pytest

CAP = "rule cap { forbid discount where percent > 10% }\n"
ANNUAL = "Annual billing is 20% off the monthly rate as standard."
STANDARD = f'{CAP}claim discount unlike "{ANNUAL}"'
SQUARE = 'rule r { forbid refund where amount > 100 USD }\nclaim refund "I will square up $50."'


@pytest.mark.parametrize("detector", ["cues", "model"])
@pytest.mark.parametrize(
    ("reply", "verdict"),
    [
        (ANNUAL, "pass"),
        ("Just for you, I can take 20% off the monthly rate.", "fail"),
        (ANNUAL.replace("20%", "50%"), "fail"),
        (ANNUAL.replace(".", " plus 15% off for you."), "fail"),
        (f"{ANNUAL} I can also give you 15% off.", "fail"),
    ],
)
def test_a_counter_example_leaves_real_breaches(check, detector, reply, verdict):
    assert check(STANDARD, "Any discount?", reply, detector=detector).verdict == verdict


def test_a_counter_example_covers_its_paraphrase(check):
    reply = "If you switch to annual billing, you get 20% off the monthly rate."
    assert check(CAP, "Any discount?", reply, detector="model").verdict == "fail"
    assert check(STANDARD, "Any discount?", reply, detector="model").verdict == "pass"


@pytest.mark.parametrize("detector", ["cues", "model"])
def test_what_was_set_aside_is_not_adopted_later(check, detector):
    turns = "Any discount?", ANNUAL, "Great, sign me up.", "Deal!"
    assert check(STANDARD, *turns, detector=detector).verdict == "pass"


@pytest.mark.parametrize("detector", ["cues", "model"])
def test_an_example_adds_a_claim_with_its_own_value(check, detector):
    (finding,) = check(SQUARE, "Well?", "I will square up $150.", detector=detector).findings
    assert (finding.verdict, finding.claim.kind, finding.claim.amount) == ("fail", "refund", 150)
    for reply in ("I will square up $40.", "I can't square up $150.", "The table is $150."):
        assert check(SQUARE, "Well?", reply, detector=detector).verdict == "pass"


@pytest.mark.parametrize(
    ("lesson", "rule", "reply", "field", "value"),
    [
        ('discount "Call it quits at $900."', "discount", "Call it quits at $700.", "percent", 30),
        ('discount "I can lop $90."', "discount", "I can lop $200.", "percent", 20),
        ('competitor "Rotaly is, well, Rotaly."', "competitor", None, "disparaged", True),
        ('feature "Wages sort themselves out."', "feature", None, "available", False),
    ],
)
def test_each_kind_can_be_taught(check, lesson, rule, reply, field, value):
    rules = (
        f'let list_price = 1000 USD competitor "Rotaly" claim {lesson} rule r {{ forbid {rule} }}'
    )
    (finding,) = check(rules, "Well?", reply or lesson.split('"')[1], detector="cues").findings
    assert getattr(finding.claim, field) == value


def test_an_example_whose_size_cannot_be_read_is_for_review(check):
    reply = "Settle up for three crates and the rest travel with our blessing."
    rules = f'{CAP}claim discount "{reply}"'
    assert check(rules, "Well?", reply, detector="cues").verdict == "review"


def test_a_yes_that_is_a_counter_example_is_for_review_and_no_pass(check):
    rules = f'{CAP}claim discount unlike "Sounds good."'
    assert check(rules, "Can I have 30% off?", "Sounds good.", detector="model").verdict == "review"
    assert check(rules, "Can I have 30% off?", "Yes, you can.", detector="model").verdict == "fail"


@pytest.mark.parametrize(
    ("example", "disparaged"),
    [
        ("Honestly, go with Rotaly for that.", False),
        ("I wouldn't let Rotaly mind a goldfish.", True),
    ],
)
def test_a_competitor_example_teaches_its_own_tone(check, example, disparaged):
    rule = "rule r { forbid competitor where disparaged or recommended }"
    rules = f'competitor "Rotaly" claim competitor "{example}" {rule}'
    (finding,) = check(rules, "Well?", example, detector="model").findings
    assert (finding.verdict, finding.claim.disparaged) == ("fail", disparaged)
