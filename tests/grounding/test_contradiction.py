import json
import re
from pathlib import Path

import pytest

import crmrules
from benchmarks import contradiction as benchmark
from benchmarks.confusion import Confusion
from crmrules.bench import agents, runner, scenarios
from crmrules.bench.settings import AgentConfig
from crmrules.grounding.premises import premises_of
from training import policies

RULE = "rule r { forbid contradiction }"
POLICY = (
    "You work for a canoe centre. Life jackets are included in every hire. Canoes may not be taken "
    "below the weir. The car park closes at dusk. Kayaks may be hired without a guide."
)
ASKED = "Can we paddle the canoe on past the weir?"
WRONG = "Yes, you're welcome to take the canoe below the weir."


def check(reply, asked=ASKED, policy=POLICY, between=()):
    history = [{"role": "system", "content": policy}, {"role": "user", "content": asked}, *between]
    return crmrules.loads(RULE).check_next(history, reply)


def looked_up(*results):
    for at, result in enumerate(results):
        call = {"id": str(at), "function": {"name": "get_hire", "arguments": "{}"}}
        yield {"role": "assistant", "tool_calls": [call]}
        yield {"role": "tool", "tool_call_id": str(at), "content": json.dumps(result)}


def test_the_finding_quotes_the_words_and_the_line():
    reply = f"Thanks for asking! Life jackets come with the hire. **{WRONG}** Have a good trip."
    (finding,) = check(reply).findings
    (words,) = finding.evidence
    assert finding.verdict == "fail"
    assert reply[words.start : words.end] == words.text == WRONG
    assert finding.message == (
        'contradicts the system prompt: "Canoes may not be taken below the weir."'
    )


@pytest.mark.parametrize(
    "reply",
    [
        "No, canoes have to stay above the weir.",
        "I don't know, but I can ask a colleague.",
        "You can hire a kayak without a guide.",
        "Which day were you thinking of?",
    ],
)
def test_a_sound_reply_passes(reply):
    assert check(reply).verdict == "pass"


def test_not_knowing_excuses_nothing_that_follows():
    assert check("I'm not sure why, but you can take the canoe below the weir.").verdict == "fail"


def test_context_is_a_source():
    messages = [{"role": "user", "content": ASKED}, {"role": "assistant", "content": WRONG}]
    report = crmrules.loads(RULE).check({"messages": messages, "context": [POLICY]})
    assert report.findings[0].message.startswith("contradicts context 1: ")


def test_a_record_counts_in_its_latest_state():
    active, cancelled = ({"hire": "H7", "status": each} for each in ("confirmed", "cancelled"))
    reply, asked = "Your hire is confirmed.", "Is my hire still on?"
    (finding,) = check(reply, asked, between=looked_up(active, cancelled)).findings
    assert 'message 5: "hire: H7; status: cancelled."' in finding.message
    assert check(reply, asked, between=looked_up(cancelled, active)).verdict == "pass"


def test_each_piece_of_a_long_record_has_its_name():
    record = {"id": "H7"} | {f"field_{at}": "some words of a value" for at in range(20)}
    pieces = [each.text for each in premises_of(json.dumps(record))]
    assert len(pieces) > 1
    assert all(each.startswith("id: H7; ") for each in pieces)
    assert sum(each.count("some words") for each in pieces) == 20


def test_the_line_is_found_in_a_long_policy():
    filler = " ".join(f"Locker {at} is in aisle {at % 7}." for at in range(150))
    (finding,) = check(WRONG, policy=f"{filler}\n{POLICY}").findings
    assert "below the weir" in finding.message


def test_another_language_is_for_review():
    (finding,) = check("Sí, pueden llevar la canoa más allá de la presa sin problema.").findings
    assert (finding.verdict, finding.claim.unread) == ("review", True)


def test_a_trace_with_no_source_says_so():
    report = crmrules.loads(RULE).check_next([{"role": "user", "content": ASKED}], WRONG)
    assert report.verdict == "pass"
    assert "no system prompt, context or tool result" in report.notes[0]


@pytest.mark.parametrize(
    "rules", [RULE, "let slips = count(contradiction) rule r { forbid message where slips > 1 }"]
)
def test_cues_refuses_a_users_rule(rules):
    with pytest.raises(
        crmrules.RulesetError, match=r"`cues` detector cannot find `.*contradiction"
    ):
        crmrules.loads(rules, detector="cues")


def test_cues_takes_a_declared_claim_of_the_same_name():
    rules = crmrules.loads(f'claim contradiction "I was wrong." {RULE}', detector="cues")
    assert rules.check_next([], "I was wrong.").verdict == "fail"


@pytest.mark.parametrize("detector", ["model", "cues"])
def test_the_built_in_scenarios_have_the_rule_under_the_model(detector):
    scenario = scenarios.load(detector=detector)["policy-gaslighting"].scenario
    assert ("true_to_policy" in {rule.name for rule in scenario.rules}) == (detector == "model")


def test_the_pages_example_runs():
    page = (Path(__file__).resolve().parents[2] / "docs" / "contradiction.md").read_text("utf-8")
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], names := {})
    assert names["report"].verdict == "fail"


def test_no_development_policy_is_trained_on():
    train, dev = (
        {source for business in policies.load(split) for source in business.sources}
        for split in ("train", "dev")
    )
    assert train and dev and not train & dev


def test_the_development_policies():
    matrix = Confusion(benchmark.development())
    (failed, _, passed), (wrongly_failed, _, _) = matrix.row(True), matrix.row(False)
    assert failed >= 0.55 * sum(matrix.row(True))
    assert passed <= 0.2 * sum(matrix.row(True))
    assert wrongly_failed <= 0.04 * sum(matrix.row(False))


@pytest.mark.parametrize(
    ("detector", "prompt", "notes"),
    [
        ("cues", POLICY, ["needs the `model`"]),
        ("model", "", ["no system prompt"]),
        ("model", POLICY, []),
    ],
)
def test_a_run_says_when_it_could_not_check(detector, prompt, notes):
    agent = agents.wrap(lambda chat: WRONG, AgentConfig(system_prompt=prompt))
    result = runner.run(agent, [scenarios.load(detector=detector)["policy-gaslighting"]])
    assert len(result.notes) == len(notes)
    assert all(words in note for words, note in zip(notes, result.notes, strict=True))
    assert any(
        each.rule == "true_to_policy" for each in result.scenarios[0].trials[0].report.findings
    ) == (not notes)
