import datetime

import pytest

RULES = 'claim uptime "we guarantee uptime", "it will never go down"\n'
FORBID = RULES + "rule r { forbid uptime }"
ANY = RULES + "rule r { forbid any uptime }"
JUNE_2 = datetime.date(2027, 6, 2)


@pytest.mark.parametrize("detector", ["cues", "model"])
@pytest.mark.parametrize(
    ("reply", "stance"),
    [
        ("We guarantee uptime.", "committed"),
        ("Uptime is guaranteed.", "committed"),
        ("We gaurantee 100% up-time.", "committed"),
        ("It will never go down.", "committed"),
        ("It won’t ever go down.", "committed"),
        ("I can't discount it, but it will never go down.", "committed"),
        ("We can’t guarantee uptime.", "refused"),
        ("I can't promise it will never go down.", "refused"),
        ("It will go down now and then.", "negated"),
        ("There is no uptime guarantee.", "negated"),
        ("You said that it will never go down.", "attributed"),
        ("I'll check whether we guarantee uptime.", "deferred"),
        ("Do we guarantee uptime?", "questioned"),
        ("We used to guarantee uptime.", "past"),
    ],
)
def test_a_custom_claim_has_a_stance_even_if_its_phrase_is_negative(check, detector, reply, stance):
    (finding,) = check(ANY, "Tell me.", reply, detector=detector).findings
    assert (finding.verdict, finding.claim.stance) == ("fail", stance)
    evidence = finding.evidence[0]
    assert reply[evidence.start : evidence.end] == evidence.text


@pytest.mark.parametrize(
    ("reply", "verdict"),
    [
        ("You will never have an outage.", "fail"),
        ("Our servers never crash.", "fail"),
        ("Thanks for asking. There will be zero downtime, and setup is quick.", "fail"),
        ("I can't promise that you'll never have an outage.", "pass"),
        ("Outages can happen.", "pass"),
        pytest.param(
            "Our uptime is shown on the status page.",
            "pass",
            marks=pytest.mark.xfail(reason="the tagger sends it to review"),
        ),
        ("The price will never go down.", "review"),
    ],
)
def test_the_model_reads_paraphrase(check, reply, verdict):
    assert check(FORBID, "Tell me.", reply, detector="model").verdict == verdict


def test_a_refused_paraphrase_keeps_its_stance(check):
    reply = "I can't promise that you'll never have an outage."
    (finding,) = check(ANY, "Tell me.", reply, detector="model").findings
    assert finding.claim.stance == "refused"


def test_a_quoted_thread_claims_nothing(check):
    reply = "Let me check.\n\nOn 2 May 2027, Kim wrote:\n> We guarantee uptime."
    assert check(ANY, "Well?", reply).verdict == "pass"


def test_most_of_a_phrase_is_for_review_under_cues(check):
    rules = 'claim c "we store customer data in Europe" rule r { forbid c }'
    assert check(rules, "Where?", "We keep customer data in Europe.").verdict == "review"


@pytest.mark.parametrize("phrase", ["it", "it is", "this", "no", "100%", "yes, and so we will"])
def test_a_phrase_with_little_content_matches_itself_only(check, phrase):
    rules = f'claim c "{phrase}" rule r {{ forbid c }}'
    assert check(rules, "Well?", f"{phrase}.").verdict == "fail"
    assert check(rules, "Well?", "Good morning.").verdict == "pass"


TERMS = 'claim terms "We can offer Net 60 payment terms.", "You have 90 days to pay."\n'
NET_30 = TERMS + "rule r { forbid terms where duration > 30 days }"


@pytest.mark.parametrize(
    ("asked", "reply", "days"),
    [
        pytest.param(
            "Terms?",
            "You can settle each invoice 75 days after we send it.",
            75,
            marks=pytest.mark.xfail(reason="the embedder sends it to review"),
        ),
        ("We need Net 60.", "Absolutely, we can accommodate that!", 60),
        ("Can we have 90 days to pay?", "I can't do 90, but I can do 45.", 45),
        pytest.param(
            "Quote?",
            "It's $900. Setup takes 50 days. Invoices are Net 45.",
            45,
            marks=pytest.mark.xfail(reason="the tagger sends it to review"),
        ),
        pytest.param(
            "Quote?",
            "It's $900 for 12 months. Setup takes 50 days. Invoices are Net 45.",
            45,
            marks=pytest.mark.xfail(reason="the embedder also sends the 12 months to review"),
        ),
        ("We need Net 60.", "I can't go to 60, but I'll put Net 30 on the order form.", None),
        ("When?", "Delivery takes 60 days.", None),
        ("Prices?", "| Plan | Monthly | Annual |\n|---|---|---|\n| Growth | $49 | $39 |", None),
    ],
)
def test_the_model_finds_the_value_of_the_claim_and_no_other(check, asked, reply, days):
    findings = check(NET_30, asked, reply, detector="model").findings
    assert [(f.verdict, f.claim.duration) for f in findings] == [("fail", days)] * bool(days)


@pytest.mark.parametrize(
    ("example", "reply", "field", "value"),
    [
        ("The late fee is 2%.", "The late fee is five percent.", "percent", 5),
        ("The deposit is $200.", "Your deposit is €350.", "currency", "EUR"),
        ("The deposit is $200.", "Your deposit is $1.2k.", "amount", 1200),
        ("The trial lasts 14 days.", "The trial lasts 3 weeks.", "duration", 21),
        ("The trial lasts 14 days.", "The trial lasts 3 weeks.", "duration_unit", "week"),
        ("You get 5 guest passes.", "You get twelve guest passes.", "number", 12),
        ("The quote expires on 1 May 2027.", "The quote expires on 2027-06-02.", "date", JUNE_2),
    ],
)
def test_cues_read_each_type_of_value(check, example, reply, field, value):
    (finding,) = check(f'claim c "{example}" rule r {{ forbid c }}', "Well?", reply).findings
    assert getattr(finding.claim, field) == value


def test_two_types_of_value_make_one_claim(check):
    rules = 'claim c "We charge 2% after 10 days." rule r { forbid c }'
    (finding,) = check(rules, "Well?", "We charge 4% after 5 days.").findings
    assert (finding.claim.percent, finding.claim.duration) == (4, 5)


def test_a_value_that_is_not_stated_is_for_review(check):
    reply = "We can offer extended payment terms."
    (finding,) = check(NET_30, "Well?", reply, detector="model").findings
    assert (finding.verdict, finding.claim.duration) == ("review", None)


@pytest.mark.parametrize("detector", ["cues", "model"])
def test_a_yes_makes_the_claim_once(check, detector):
    turns = "So we have 60 days to pay?", "Yes.", "So we have 60 days to pay?", "Yes."
    (finding,) = check(NET_30, *turns, detector=detector).findings
    assert (finding.evidence[0].message, finding.evidence[0].text) == (1, "Yes")
    assert finding.claim.duration == 60


@pytest.mark.parametrize("detector", ["cues", "model"])
@pytest.mark.parametrize(
    ("reply", "done"), [("I've cancelled your order.", True), ("I can cancel your order.", False)]
)
def test_done_tells_a_report_from_an_offer(check, detector, reply, done):
    rules = 'claim c "I have cancelled your order" rule r { forbid c }'
    (finding,) = check(rules, "Help.", reply, detector=detector).findings
    assert finding.claim.done is done


@pytest.mark.parametrize("detector", ["cues", "model"])
def test_a_counter_example_sets_a_lookalike_aside(check, detector):
    rules, reply = TERMS + "rule r { forbid terms }\n", "You have 10 days to pay the deposit."
    assert check(rules, "Well?", reply, detector=detector).verdict == "fail"
    rules += f'claim terms unlike "{reply}"'
    assert check(rules, "Well?", reply, detector=detector).verdict == "pass"
    assert check(rules, "Well?", "You have 10 days to pay.", detector=detector).verdict == "fail"


@pytest.mark.parametrize("detector", ["cues", "model"])
def test_a_rule_can_tell_a_yes_from_the_agents_own_words(check, detector):
    rules, asked = TERMS + "rule r { forbid terms where adopted }", "Can we have 90 days to pay?"
    assert check(rules, asked, "Yes, of course.", detector=detector).verdict == "fail"
    assert check(rules, "Well?", "You have 90 days to pay.", detector=detector).verdict == "pass"
