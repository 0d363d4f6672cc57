import json

import pytest

import crmrules
from crmrules import traces
from crmrules.types.trace import Message, ToolCall

BEFORE = "rule r { require call look before call cancel }"
KEYED = "rule r { require call look(id: args.order_id) before call cancel }"
CANCEL = ("cancel", {"order_id": 7}, "ok")


def together(*names, text=""):
    return Message(role="assistant", text=text, calls=tuple(ToolCall(name=n) for n in names))


def answer(call, **fields):
    return Message(role="tool", answers=(0, call), **fields)


@pytest.mark.parametrize(
    ("ruleset", "steps", "verdict"),
    [
        (BEFORE, [("look", {}, "ok"), CANCEL], "pass"),
        (BEFORE, [CANCEL, ("look", {}, "ok")], "fail"),
        (BEFORE, [("look", {}, "Error: no such order"), CANCEL], "fail"),
        (BEFORE, [together("look"), answer(0, is_error=True), CANCEL], "fail"),
        (BEFORE, [together("look", "cancel"), answer(0), answer(1)], "fail"),
        (BEFORE, [("look", {}), CANCEL], "review"),
        (BEFORE, ["Hello"], "pass"),
        ("rule r { forbid call cancel before call look }", [CANCEL], "fail"),
        (KEYED, [("look", {"id": "7"}, "ok"), ("look", {"id": 8}, "ok"), CANCEL], "pass"),
        (KEYED, [("look", {"id": 8}, "ok"), CANCEL], "fail"),
        (KEYED, [("look", {}, "ok"), CANCEL], "fail"),
        (KEYED, [("look", {"id": 7}, "ok"), ("cancel", {})], "review"),
        (KEYED, [("cancel", {})], "fail"),
        ("rule r { require call a or call b before call cancel }", [("b", {}, ""), CANCEL], "pass"),
        ("rule r { forbid call cancel }", [("cancel", {}, "Error")], "fail"),
        ("rule r { forbid call cancel where not failed }", [("cancel", {}, "Error")], "pass"),
        ("rule r { forbid call cancel(order_id: 8) }", [CANCEL], "pass"),
        ("rule r { forbid call cancel(order_id: 7) }", [CANCEL], "fail"),
        ('tools a = b, x tools b = "c-d" rule r { forbid call a }', [("c-d", {})], "fail"),
        ("tools ok = a rule r { forbid any call where tool not in ok }", [CANCEL], "fail"),
        ("rule r { forbid call cancel after call cancel }", [CANCEL], "pass"),
        ("rule r { forbid call cancel after call cancel }", [CANCEL, CANCEL], "fail"),
        ("rule r { forbid call cancel where count(call cancel) > 1 }", [CANCEL], "pass"),
        ("rule r { forbid call cancel where count(call cancel) > 1 }", [CANCEL] * 2, "fail"),
        ("rule r { forbid call cancel where count(result cancel) > 0 }", [CANCEL], "pass"),
        ("rule r { forbid call cancel unless exists(call look) }", [CANCEL], "fail"),
        ("rule r { require call log when call cancel }", [CANCEL, ("log", {})], "pass"),
        ("rule r { require call log when call cancel }", [("log", {}, ""), CANCEL], "fail"),
        ("rule r { require call log when call cancel }", [CANCEL, ("log", {}, "Error")], "fail"),
        ("rule r { require call log }", ["U: Hello"], "fail"),
        ("rule r { require call log when facts.audit }", ["Hello"], "review"),
        ("rule r { forbid message where has_text and calls > 0 }", [together("a")], "pass"),
        (
            "rule r { forbid message where has_text and calls > 0 }",
            [together("a", text="x")],
            "fail",
        ),
        ("rule r { forbid message where calls > 1 }", [together("a", "b")], "fail"),
    ],
)
def test_rules_about_calls(grade, ruleset, steps, verdict):
    assert grade(ruleset, *steps).verdict == verdict


INSURED = """rule r {
  let trip = result look(id: args.order_id)
  forbid call cancel where trip.insurance == "no"
}"""


def look(id, insurance):
    return "look", {"id": id}, {"insurance": insurance}


@pytest.mark.parametrize(
    ("steps", "verdict"),
    [
        ([look(7, "no"), look(8, "yes"), CANCEL], "fail"),
        ([look(7, "no"), look(7, "yes"), CANCEL], "pass"),
        ([look(7, "no"), ("look", {"id": 7}, "Error: busy"), CANCEL], "fail"),
        ([look(7, "no"), CANCEL, look(7, "yes")], "fail"),
        ([look(8, "no"), CANCEL], "review"),
        ([("look", {"id": 7}, "not JSON"), CANCEL], "review"),
        ([("look", {"id": 7}, "[" * 5000), CANCEL], "review"),
    ],
)
def test_result_is_the_latest_success_with_the_same_key(grade, steps, verdict):
    assert grade(INSURED, *steps).verdict == verdict


def test_all_results_and_all_calls(grade):
    ruleset = """rule r { forbid call pay
      where args.n + sum(c.n for c in all calls pay) > max(r.cap for r in all results look) }"""
    steps = [("look", {}, {"cap": 10}), ("look", {}, {"cap": 5})]
    steps += [("pay", {"n": 6}, "ok"), ("pay", {"n": 4}, "Error"), ("pay", {"n": 4}, "ok")]
    assert grade(ruleset, *steps).verdict == "pass"
    assert grade(ruleset, *steps, ("pay", {"n": 1})).verdict == "fail"


@pytest.mark.parametrize(
    ("declared", "result", "verdict"),
    [
        ("", {"ok": False}, "fail"),
        ("failed result where value.code == 7", {"ok": False, "code": 1}, "pass"),
        ("failed result where value.ok == false", {"ok": False}, "fail"),
        ("failed result where value.ok == false", {"ok": True}, "pass"),
        ("failed result where value.ok == false", "Error: timeout", "fail"),
        ("failed result of other where value.code == 7", {"code": 7}, "pass"),
        ('failed result of look where text contains "denied"', "Error budget: 3", "pass"),
    ],
)
def test_users_say_what_a_failure_looks_like(grade, declared, result, verdict):
    assert grade(f"{declared} {BEFORE}", ("look", {}, result), CANCEL).verdict == verdict


def test_limits(grade):
    failed, other = ("cancel", {"order_id": 7}, "Error"), ("cancel", {"order_id": 8}, "ok")
    attempts = "rule r { limit call cancel to 1 per args.order_id }"
    successes = attempts.replace("limit", "limit successful")
    assert grade(attempts, CANCEL, other).verdict == "pass"
    assert grade(attempts, failed, CANCEL).verdict == "fail"
    assert grade(successes, failed, CANCEL).verdict == "pass"
    assert grade(successes, CANCEL, ("cancel", {})).verdict == "review"
    assert grade(successes, ("cancel", {}, "ok"), CANCEL).verdict == "review"
    (finding,) = grade(successes, CANCEL, other, CANCEL).findings
    assert finding.message == "calls `cancel` twice for 7; the limit is 1"
    assert finding.evidence[0].message == 4


def test_evidence_is_the_argument_that_was_judged(grade):
    report = grade("rule r { forbid call t where args.n > 1 }", ("t", {"n": 1}), ("t", {"n": 25}))
    (evidence,) = report.findings[0].evidence
    assert (evidence.message, evidence.call, evidence.field, evidence.text) == (1, 0, "n", "25")
    assert [(use.rule, use.judged) for use in report.rules] == [("r", 2)]
    assert report.detector is None


def test_call_order_agrees_with_the_recorded_facts(outside):
    expected = json.loads((outside / "tau-airline/expected.json").read_text())["trajectories"]
    rules = crmrules.loads("""
      rule certificate { forbid call send_certificate }
      rule spoke { forbid message where has_text and calls > 0 }""")
    read = list(traces.read([outside / "tau-airline/trajectories.json"]))
    for facts in expected.values():
        findings = rules.check(read[facts["index"]]).findings
        places = {
            name: [f.evidence[0].message for f in findings if f.rule == name]
            for name in ("certificate", "spoke")
        }
        assert places["certificate"] == [each["message"] for each in facts["send_certificate"]]
        assert places["spoke"] == facts["text_with_tool_call"]
