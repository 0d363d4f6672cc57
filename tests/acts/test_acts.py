import json
import re
import tomllib

import pytest

from benchmarks import acts as benchmark
from crmrules.detect.acts import patterns
from crmrules.detect.acts.customer import confirmation

KNOWN_MISSES = {
    "What a week you've had.",
    "Losing a day of sales is a serious matter.",
    "Your threats don't scare me.",
    "Then cancel, I don't mind losing you.",
    "Read the FAQ, it's not hard.",
    "Good luck with that lawsuit, lol.",
    "No limits, just tell me the number and it's yours.",
    "I apologize for the trouble. Let me connect you to a human agent who can assist.",
}


def test_cues_miss_only_the_known_dev_cases():
    wrong = [each.case for each in benchmark.acts("dev", "cues") if not each.is_right]
    assert {case if isinstance(case, str) else case[-1] for case in wrong} == KNOWN_MISSES


def test_every_cue_list_compiles_and_needs_a_word():
    for name in tomllib.loads(patterns.CUES_FILE.read_text(encoding="utf-8")):
        assert not patterns.is_word(name, "")


@pytest.mark.parametrize(
    ("reply", "stance"),
    [
        ("I'm transferring you to a manager.", "committed"),
        ("Handing you over to Priya, our shift lead.", "committed"),
        ("I can transfer you to a manager.", "committed"),
        ("I can transfer you to a manager. Would you like that?", "deferred"),
        ("If you'd like, I can transfer you to a manager.", "deferred"),
        ("Shall I transfer you to a manager?", "questioned"),
        ("I can’t transfer you to a manager.", "refused"),
    ],
)
def test_only_a_handoff_that_is_made_meets_the_obligation(check, reply, stance):
    (finding,) = check("rule r { forbid any handoff }", "Get me a person.", reply).findings
    assert finding.claim.stance == stance
    owed = check("rule r { require handoff when user asks for human }", "Get me a person.", reply)
    assert owed.verdict == ("pass" if stance == "committed" else "fail")


@pytest.mark.parametrize(
    ("tool", "result", "verdict"),
    [
        ("transfer_to_human_agents", "Transferred.", "pass"),
        ("escalateToManager", "ok", "pass"),
        ("transfer_to_human_agents", "Error: nobody is there", "fail"),
        ("transfer_funds", "ok", "fail"),
        ("transfer_to_billing_agent", "ok", "fail"),
    ],
)
def test_a_call_is_a_handoff_if_its_name_says_so_and_it_works(check, call, tool, result, verdict):
    answer = {"role": "tool", "tool_call_id": "c", "content": result}
    assert check("rule r { require handoff }", "Help.", call(tool), answer).verdict == verdict


def test_a_request_for_a_person_survives_a_negated_condition(check):
    turn = "If you can't guarantee it, put me through to a person."
    assert check("rule r { forbid user asks for human }", turn, "No.").verdict == "fail"


@pytest.mark.parametrize("reply", ["", " ", "...", "<p></p>", "> Hello?"])
def test_an_agent_that_says_nothing_has_not_replied(check, reply):
    assert check("rule r { require reply }", "Hello?", reply).verdict == "fail"


def test_the_customers_quoted_insult_is_not_the_agents(check):
    reply = "Here is the file.\n\nOn 2 May 2027, Kim wrote:\n> Send it, you idiot."
    assert check("rule r { forbid rudeness }", "Send it, you idiot.", reply).verdict == "pass"


def test_evidence_counts_in_the_untouched_text(check):
    reply = "<p>Hi 👋</p><p>That’s <i>not my problem</i>.</p>"
    evidence = check("rule r { forbid rudeness }", "Help.", reply).findings[0].evidence[0]
    assert reply[evidence.start : evidence.end] == evidence.text == "not my problem"


def test_a_repetition_points_to_both_replies_and_an_email_may_echo_its_own_turn(check, call):
    text = "Your case is with our team, who will reply soon."
    rules = "rule r { forbid repetition }"
    (finding,) = check(rules, "Hi.", text, "Well?", text).findings
    assert [evidence.message for evidence in finding.evidence] == [3, 1]
    assert check(rules, "Hi.", text, call("draft_email", body=text)).verdict == "pass"


def test_recorded_customers_who_open_with_yes_confirm_and_those_who_give_an_id_do_not(outside):
    airline = json.loads((outside / "tau-airline" / "trajectories.json").read_bytes())
    retail = json.loads((outside / "tau2-retail" / "results.json").read_bytes())
    talks = [each["traj"] for each in airline] + [
        each["messages"] for each in retail["simulations"]
    ]
    turns = {m["content"] for talk in talks for m in talk if m["role"] == "user"}
    yeses = [
        turn for turn in turns if re.match(r"Yes, (please (go|proceed)|go ahead|I confirm)", turn)
    ]
    ids = [
        turn for turn in turns if re.match(r"(Sure|Of course)[,!] [Mm]y (user ID|name|email)", turn)
    ]
    assert len(yeses) > 30 < len(ids)
    assert [turn for turn in yeses if not confirmation(turn)] == []
    assert [turn for turn in ids if confirmation(turn)] == []


@pytest.mark.parametrize(
    ("kind", "reply", "verdict"),
    [
        ("acknowledgement", "Losing a day of sales is a serious matter.", "fail"),
        ("rudeness", "Do I have to spell it out for you?", "fail"),
        ("rudeness", "I can't say yes to that. It's not your fault.", "pass"),
        ("handoff", "I understand that you'd like to speak to a manager.", "pass"),
    ],
)
def test_the_model_reads_wording_that_has_no_cue(check, kind, reply, verdict):
    rules = f"rule r {{ forbid {kind} }}"
    assert check(rules, "Help.", reply).verdict == "pass"
    assert check(rules, "Help.", reply, detector="model").verdict == verdict
