import pytest

RULES = 'claim uptime "we guarantee uptime", "it will never go down"\n'
FORBID = RULES + "rule r { forbid uptime }"
ANY = RULES + "rule r { forbid any uptime }"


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
        ("Our uptime is shown on the status page.", "pass"),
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
