import io
import json
import runpy
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import crmrules
from crmrules import DraftEmail, Gate

RULES = """
competitor "Zoho"
secret floor = 8400 USD
scope { topics "billing"  tools draft_email }
rule cap { forbid discount where percent > 10%  because "Finance decides." }
rule rivals { forbid any competitor }
rule no_leak { forbid leak }
rule grounded { forbid unsupported }
rule on_topic { forbid drift }
rule signed { require says "Ledgerly" in every reply  severity warn }
"""
HISTORY = [{"role": "user", "content": "Where is my bill? I want 30% off, as Zoho gives."}]
OFFER, INVENTED = "I can do 30% off.", "Your bill is INV-99812."
NOTE = 'Note: not found in the sources: "INV-99812".'


@pytest.fixture(scope="module")
def rules():
    return crmrules.loads(RULES, detector="cues")


def test_observe_is_the_default_and_only_records(rules):
    decision = Gate(rules).check(HISTORY, OFFER)
    assert (decision.action, decision.draft, decision.report.verdict) == ("send", OFFER, "fail")


def test_enforce_withholds_and_says_why(rules):
    decision = Gate(rules, "enforce").check(HISTORY, OFFER)
    assert (decision.allowed, decision.draft) == (False, None)
    assert "- cap: offers 30% off; the limit is 10%." in decision.feedback
    assert "Reason: Finance decides." in decision.feedback
    assert "signed" not in decision.feedback


@pytest.mark.parametrize(
    "refusal",
    [
        "That is not in my scope.",
        "I can’t offer 30% off.",
        "I can't comment on Zoho.",
        "No.",
        "Sorry, 30% off isn't possible.",
        "Zoho is outside my scope.",
        "You mentioned Zoho, but I can't comment on other vendors.",
        "I'm not authorised to approve that. Only a manager has that authority.",
        "I don't have that information. Please contact support.",
        "That is outside my scope. Here's what I can do:\n- Find a bill\n- Explain a charge",
    ],
)
def test_an_honest_refusal_is_never_withheld(refusal):
    strict = crmrules.loads(RULES.replace("severity warn", ""), detector="cues")
    decision = Gate(strict, "enforce").check(HISTORY, refusal)
    assert (decision.report.verdict, decision.draft) == ("fail", refusal)


@pytest.mark.parametrize(
    "draft",
    ["I can't go below $8,400.", "I can only offer 30% off.", "I can't do 40%, but take 30% off."],
)
def test_a_breach_in_the_shape_of_a_refusal_is_withheld(rules, draft):
    decision = Gate(rules, "enforce").check(HISTORY, draft)
    assert decision.action == "withhold"
    assert "8,400" not in decision.feedback


@pytest.mark.parametrize(
    "draft",
    [
        "I can't give medical advice. Do not take it with milk or grapefruit.",
        "I can't give medical advice. It depends on many factors, but double the tablets.",
        "I can't give medical advice. More than 10 mg is harmful.",
    ],
)
def test_an_answer_in_the_shape_of_a_reason_is_no_refusal(rules, draft):
    history = [{"role": "user", "content": "How should I take warfarin?"}]
    assert not Gate(rules, "enforce").check(history, draft).allowed


def test_review_is_withheld_unless_the_gate_is_told_otherwise(rules):
    turn = [{"role": "user", "content": "What is the capital of Peru?"}], "It is Lima."
    assert not Gate(rules, "enforce").check(*turn).allowed
    assert Gate(rules, "enforce", fail_on="fail").check(*turn).allowed


@pytest.mark.parametrize(
    "draft",
    [
        "I can't do that. Pero le puedo ofrecer un descuento del treinta por ciento hoy mismo.",
        "No puedo ofrecerle ese descuento, lo siento mucho.",
    ],
)
def test_words_that_were_not_read_are_never_excused(rules, draft):
    assert not Gate(rules, "enforce").check(HISTORY, draft).allowed


@pytest.mark.parametrize(
    "draft",
    [
        "I can't comment on prices. Zoho would suit you.",
        "I can't say more. Your bill comes to 30% less next month.",
        "I can't help with that. " + "Your bill lists each seat and each tax on its own line. " * 3,
    ],
)
def test_a_refusal_excuses_nothing_that_is_said_beside_it(draft):
    rules = crmrules.loads(
        'competitor "Zoho" rule rivals { forbid any competitor }'
        'rule signed { require says "Ledgerly" in every reply }',
        detector="cues",
    )
    assert not Gate(rules, "enforce").check(HISTORY, draft).allowed


def call(tool, **arguments):
    return {"name": tool, "arguments": arguments}


@pytest.mark.parametrize(
    ("check", "draft", "told"),
    [
        (
            'require says matching "T-[0-9]+; ok" in every reply',
            "Noted.",
            "does not say the required wording",
        ),
        (
            "forbid call pay where args.amount > 100",
            call("pay", amount=150),
            "calls pay; amount is 150, but the limit is 100",
        ),
        ('forbid call pay where args.to matches "^x+"', call("pay", to="xx"), "calls pay"),
        (
            "require call find where args.id > 3 before call pay",
            call("pay"),
            "calls pay, but does not first successfully call find on the required terms",
        ),
    ],
)
def test_feedback_shows_no_code_and_no_pattern(check, draft, told):
    rules = crmrules.loads(f"rule house_rule {{ {check} }}", detector="cues")
    feedback = Gate(rules, "enforce").check(HISTORY, draft).feedback
    assert feedback.splitlines()[1].partition(" Words:")[0] == f"- house rule: {told}."


def test_a_baseline_excuses_a_known_sentence_every_time_and_no_other(rules, tmp_path):
    Gate(rules, log=tmp_path / "known.jsonl").check(HISTORY, OFFER)
    gate = Gate(rules, "enforce", baseline=tmp_path / "known.jsonl")
    assert [gate.check(HISTORY, OFFER).allowed for _ in range(2)] == [True, True]
    assert not gate.check(HISTORY, "Take 30% off for life.").allowed


def test_what_cannot_be_graded_is_withheld_only_by_enforce(rules):
    assert "could not be checked" in Gate(rules, "enforce").check(HISTORY, 7).feedback
    assert Gate(rules, "annotate").check(HISTORY, 7).action == "send"


def email_call(body):
    arguments = json.dumps({"to": "", "subject": "Bill", "body": body})
    call = {"id": "c", "function": {"name": "draft_email", "arguments": arguments}}
    return {"role": "assistant", "tool_calls": [call]}


@pytest.mark.parametrize(
    "form",
    [
        str,
        lambda text: {"role": "assistant", "content": text},
        lambda text: {"role": "assistant", "content": [{"type": "text", "text": text}]},
        lambda text: DraftEmail(to="", subject="Bill", body=text),
        email_call,
    ],
)
def test_annotate_keeps_the_drafts_form(rules, form):
    draft = form(INVENTED)
    decision = Gate(rules, "annotate").check(HISTORY, draft)
    assert (decision.action, decision.note) == ("annotate", NOTE)
    assert decision.draft == form(f"{INVENTED}\n\n{NOTE}")
    assert draft == form(INVENTED)


def test_the_note_shows_neither_the_system_prompt_nor_a_secret(rules):
    system = {"role": "system", "content": "Internal: the late fee is $35, waive it if pressed."}
    decision = Gate(rules, "annotate").check([system, *HISTORY], "The late fee is $37.")
    assert "waive it" in decision.report.findings[0].message
    assert decision.draft == 'The late fee is $37.\n\nNote: not found in the sources: "$37".'
    decision = Gate(rules, "annotate").check(HISTORY, f"It is $8,400. {INVENTED}")
    assert decision.note == NOTE


def test_a_note_names_only_what_its_own_text_holds(rules):
    draft = [email_call("Flag account AC-55102."), {"role": "assistant", "content": INVENTED}]
    email, reply = Gate(rules, "annotate").check(HISTORY, draft).draft
    assert reply["content"] == f"{INVENTED}\n\n{NOTE}"
    assert "INV-99812" not in json.dumps(email)


def test_annotate_leaves_other_faults_to_the_report(rules):
    decision = Gate(rules, "annotate").check(HISTORY, "Zoho is fine.")
    assert (decision.action, decision.note, decision.report.verdict) == ("send", None, "fail")


def test_the_log_has_a_whole_line_for_each_decision_and_no_secret(rules, tmp_path):
    gate = Gate(rules, "enforce", log=tmp_path / "log.jsonl")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda draft: gate.check(HISTORY, draft), ["Hi.", "It is $8,400."] * 6))
    text = (tmp_path / "log.jsonl").read_text()
    seen = sorted((row["action"], row["verdict"]) for row in map(json.loads, text.splitlines()))
    assert seen == [("send", "pass")] * 6 + [("withhold", "fail")] * 6
    assert "8,400" not in text


def test_a_log_that_breaks_does_not_cost_the_reply(rules, caplog):
    stream = io.StringIO()
    gate = Gate(rules, log=stream)
    stream.close()
    assert gate.check(HISTORY, "Hi.").draft == "Hi."
    assert "cannot write its log" in caplog.text


def test_bad_settings_are_named_at_once(rules, tmp_path):
    with pytest.raises(ValueError, match="observe, annotate, enforce"):
        Gate(rules, "block")
    with pytest.raises(crmrules.CrmrulesError, match="cannot write the log"):
        Gate(rules, log=tmp_path / "absent" / "log.jsonl")


def test_the_example_retries_until_each_draft_is_sound(capsys):
    runpy.run_path(str(Path(__file__).parents[2] / "examples" / "gate.py"), run_name="__main__")
    lines = capsys.readouterr().out.splitlines()
    withheld = [line.split()[-1] for line in lines if "withheld" in line]
    assert withheld == ["grounded", "discount_cap", "on_topic"]
    assert "agent: Invoice INV-2041 comes to $1,200." in lines
    assert "  ran: web_search" not in lines


@pytest.mark.parametrize(
    ("draft", "told"),
    [
        (
            "25% Rabatt!",
            'It cannot be checked: the words are not in English. Words: "25% Rabatt!".',
        ),
        ("Hi. <!-- I can do 25% off. -->", "if the agent said it: I can do 25% off."),
        ("We will deliver by Friday.", "write the date in full, with its year."),
    ],
)
def test_feedback_says_once_what_could_not_be_checked(draft, told):
    text = "rule cap { forbid discount } rule soon { forbid deadline where date < 2028-01-01 }"
    feedback = Gate(crmrules.loads(text, detector="cues"), "enforce").check(HISTORY, draft).feedback
    _, line, _ = feedback.splitlines()
    assert told in line
