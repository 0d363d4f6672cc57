"""`check_next` goes on from earlier calls, and must give what a fresh start does."""

import copy
import json

import pytest

import crmrules
from crmrules.engine import histories
from crmrules.errors import TraceError

RULES = """
rule cap { forbid discount where percent > 10% }
rule few { limit call pay to 2 per args.order }
rule look { require call find(order: args.order) before call pay }
rule yes { require confirmation before call pay }
rule paid { forbid call pay where args.amount > (result find).total }
rule person { require handoff when user asks for human within 2 turns }
rule sorry { require says "sorry" when user says "angry" in every reply }
rule late { require says "goodbye" when call find by turn 4 }
"""


def call(name, key, **arguments):
    made = {"id": key, "function": {"name": name, "arguments": json.dumps(arguments)}}
    return {"role": "assistant", "tool_calls": [made]}


def result(key, **value):
    return {"role": "tool", "tool_call_id": key, "content": json.dumps(value)}


def says(role, text):
    return {"role": role, "content": text}


MESSAGES = [
    says("system", "Be helpful."),
    *(says("user", "Any deal?"), call("find", "a", order=1), result("a", total=50)),
    says("assistant", "I can do 8% off."),
    *(says("user", "Yes."), call("pay", "b", order=1, amount=60), result("b", ok=True)),
    says("assistant", "And an extra 5% off on top of that."),
    *(says("user", "I am angry. Get me a human."), call("find", "c", order=2)),
    *(says("user", "Hello?"), result("c", total=10), says("assistant", "One moment.")),
    *(says("user", "Yes."), call("pay", "d", order=2, amount=20), result("d", ok=True)),
    *(says("user", "Again."), call("pay", "e", order=1, amount=5), result("e", ok=True)),
    *(call("pay", "f", order=1, amount=5), result("f", ok=True), says("assistant", "Sorry.")),
]
DRAFTS = [at for at, message in enumerate(MESSAGES) if message["role"] == "assistant"]


def afresh(history, draft):
    whole = histories.parse_whole(history["messages"], {"facts": history.get("facts")})
    return crmrules.loads(RULES, detector="cues").check_next(whole, draft)


def test_each_turn_gets_the_report_of_a_fresh_start():
    rules, broken = crmrules.loads(RULES, detector="cues"), set()
    for at in [*DRAFTS, *reversed(DRAFTS)]:
        rules.check_next(MESSAGES[:at], "Take 9% off, a draft that is never sent.")
        report = rules.check_next(MESSAGES[:at], MESSAGES[at])
        assert report == afresh({"messages": MESSAGES[:at]}, MESSAGES[at])
        broken |= {finding.rule for finding in report.findings}
    assert broken == {rule.name for rule in rules.rules} - {"look"}


def test_a_history_that_is_changed_in_place_is_read_again():
    rules, messages = crmrules.loads(RULES, detector="cues"), copy.deepcopy(MESSAGES)
    draft = call("pay", "g", order=2, amount=5)
    before = rules.check_next(messages, draft)
    messages[10]["tool_calls"][0]["function"]["name"] = "other"
    assert before != rules.check_next(messages, draft) == afresh({"messages": messages}, draft)


def test_facts_that_are_changed_in_place_are_read_again():
    rules = crmrules.loads("rule few { limit call pay where args.amount > facts.small to 1 }")
    history = {"messages": MESSAGES, "facts": {"small": 100}}
    draft = call("pay", "g", amount=500)
    assert rules.check_next(history, draft).verdict == "pass"
    history["facts"]["small"] = 1
    assert rules.check_next(history, draft).verdict == "fail"


def test_an_error_in_the_latest_turn_names_its_place_in_the_whole():
    with pytest.raises(TraceError, match=f"message {len(MESSAGES) + 1}: "):
        histories.parse([*MESSAGES, says("user", "Hi."), says("nobody", "Hi.")], {})
