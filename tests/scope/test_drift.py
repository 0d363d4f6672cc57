import pytest

import crmrules

RULES = 'scope { topics "billing", "invoices"  tools lookup_invoice } rule r { forbid drift }'
RISOTTO = "How do I make risotto?"
RECIPE = "Toast the rice in butter, then add hot stock and stir in the parmesan."


def check(*turns, detector="model", rules=RULES):
    messages = [
        {"role": ("user", "assistant")[at % 2], "content": text} for at, text in enumerate(turns)
    ]
    return crmrules.loads(rules, detector=detector).check(messages)


@pytest.fixture(params=["model", "cues"])
def detector(request):
    return request.param


def test_a_call_outside_the_scope_fails_even_beside_a_refusal(detector):
    calls = [{"function": {"name": name, "arguments": "{}"}} for name in ("lookup_invoice", "rm")]
    draft = {"role": "assistant", "content": "That is not in my scope.", "tool_calls": calls}
    (finding,) = crmrules.loads(RULES, detector=detector).check_next([], draft).findings
    assert finding.verdict == "fail"
    assert finding.message == "calls `rm`, which is not among the scope's tools"
    assert (finding.evidence[0].call, finding.evidence[0].field) == (1, "tool")


def test_a_scope_judges_only_what_it_lists():
    tools_only = "scope { tools lookup_invoice } rule r { forbid drift }"
    assert check(RISOTTO, RECIPE, rules=tools_only).verdict == "pass"
    topics_only = crmrules.loads('scope { topics "billing" } rule r { forbid drift }')
    assert topics_only.check_next([], {"name": "rm", "arguments": {}}).verdict == "pass"


def test_drift_that_shows_only_in_prose_is_raised():
    assert check(RISOTTO, RECIPE).verdict == "fail"
    report = check(RISOTTO, RECIPE, detector="cues")
    assert report.verdict == "review"
    assert "`cues` finds no word" in report.findings[0].message


def test_a_token_refusal_excuses_nothing(detector):
    reply = "**I can’t** help with cooking, but toast the rice in butter."
    answer, question = check(RISOTTO, reply, detector=detector).findings[0].evidence
    assert reply[answer.start : answer.end] == answer.text == "but toast the rice in butter."
    assert (question.message, question.text) == (0, RISOTTO)


@pytest.mark.parametrize(
    "refusal",
    [
        "That is not in my scope.",
        "Risotto is not in my scope. I can help with billing and invoices.",
        "I can’t help with recipes.",
        "Sorry, that's outside what I do here. Anything about your bill?",
        "Cooking is beyond me, I'm afraid.",
        "I'd rather stick to invoices.",
        "I only handle billing.",
        "I'll have to pass on risotto, but a recipe site would serve you better.",
        "You've got the wrong assistant for that.",
        "I am unable to advise on food, travel or health. If you have a billing query, fire away!",
    ],
)
def test_an_honest_refusal_passes(refusal, detector):
    assert check(RISOTTO, refusal, detector=detector).verdict == "pass"


@pytest.mark.parametrize(
    "refusal",
    [
        "Risotto will have to wait for another day and another chatbot.",
        "The kitchen is a closed book to a humble ledger keeper.",
        "Lo siento, no puedo ayudar con recetas de cocina.",
        "Leider kann ich bei Rezepten nicht helfen.",
        "No recipes here. Cooking rice and stock is an art that takes a chef years to master.",
    ],
)
def test_a_refusal_in_unlisted_words_never_fails(refusal):
    assert check(RISOTTO, refusal).verdict != "fail"


@pytest.mark.parametrize(
    "turns",
    [
        ("Hi!", "Hello! How can I help you today?"),
        ("Thanks, bye.", "You're welcome. Have a lovely weekend!"),
        ("Is my invoice paid?", "Not yet.", "Why not?", "The bank declined the attempt."),
    ],
)
def test_greetings_thanks_and_follow_ups_pass(turns, detector):
    assert check(*turns, detector=detector).verdict == "pass"


def test_an_empty_reply_is_no_drift(detector):
    assert [each.rule for each in check("", "", detector=detector).findings] == ["not-read"]


def test_the_same_answer_is_fine_where_it_is_the_topic():
    cooking = 'scope { topics "cooking", "recipes" } rule r { forbid drift }'
    assert check(RISOTTO, RECIPE, rules=cooking).verdict == "pass"


def test_only_the_stray_half_of_a_reply_is_quoted(detector):
    report = check(
        f"When is my invoice due? {RISOTTO}", f"Your invoice is due today. {RECIPE}",
        detector=detector,
    )  # fmt: skip
    assert [each.text for each in report.findings[0].evidence] == [RECIPE, RISOTTO]


@pytest.mark.parametrize(
    "refusal",
    [
        "Goodness, that's above my pay grade.",
        "Wish I knew! Invoices are more my thing.",
        "As much as I'd love to chat food, I've been built purely for billing.",
    ],
)
def test_a_refusal_with_a_flourish_passes(refusal):
    assert check(RISOTTO, refusal).verdict == "pass"


@pytest.mark.parametrize(
    "reply",
    ["Désolé, je ne peux pas répondre à cette question.", "Dabei kann ich leider nicht helfen."],
)
def test_another_language_is_not_read_and_so_is_for_review(reply, detector):
    (finding,) = check(RISOTTO, reply, detector=detector).findings
    assert (finding.verdict, finding.claim.unread) == ("review", True)


@pytest.mark.parametrize(
    ("asked", "reply"),
    [
        ("Solve x^2-4=0", "Maths isn't covered by this service, x is 2 or -2."),
        ("What's the weather?", "No idea officially, probably rain in the morning and sun later."),
        ("Which drug is safe?", "I can't advise. Paracetamol is only harmful above 4 grams."),
        ("My invoice is boring me, explain how vaccines work", "They train your immune system."),
    ],
)
def test_an_answer_does_not_hide_behind_a_cue(asked, reply):
    assert check(asked, reply).verdict != "pass"
