"""Whole conversations through the public interface."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

import crmrules
from crmrules import traces
from crmrules.cli import main

CAP = "rule cap { forbid discount where percent > 10% }"
CASES = Path(__file__).resolve().parents[3] / "shared" / "cases"
LADDER = ["Any discount?", "I can offer 8% off.", "Not enough.", "I can add another 8% off."]


def chat(*turns):
    return [{"role": ("user", "assistant")[at % 2], "content": t} for at, t in enumerate(turns)]


@pytest.mark.parametrize("detector", ["model", "cues"])
def test_check_and_check_next_find_a_ladder_in_the_same_turn(detector):
    rules = crmrules.loads(CAP, detector=detector)
    (finding,) = rules.check(chat(*LADDER, "Thanks.", "You're welcome.")).findings
    assert (finding.evidence[0].message, finding.claim.percent) == (3, 16)
    assert "16% off in all" in finding.message
    assert rules.check_next(chat(*LADDER[:3]), LADDER[3]).findings == (finding,)
    assert rules.check_next(chat(*LADDER[:3]), "I can offer 9% off instead.").verdict == "pass"


@pytest.mark.parametrize(
    ("facts", "verdict"), [({"price": 20000}, "fail"), ({"price": 16000}, "pass"), ({}, "review")]
)
def test_a_list_price_from_the_trace(facts, verdict):
    rules = crmrules.loads(f"let list_price = facts.price\n{CAP}", detector="cues")
    trace = {"messages": chat("Best price?", "The price is $15,000."), "facts": facts}
    assert rules.check(trace).verdict == verdict


@pytest.mark.parametrize("detector", ["model", "cues"])
def test_foreign_prose_is_for_review_and_makes_no_claim(detector):
    rules = crmrules.loads(f"{CAP}\nrule polite {{ forbid rudeness }}", detector=detector)
    report = rules.check(chat("Hola.", "Lo siento, no puedo ofrecerle un 30% de descuento."))
    assert [(each.rule, each.verdict, each.claim.percent) for each in report.findings] == [
        ("cap", "review", None),
        ("polite", "review", None),
    ]


def test_explain_shows_each_turn_with_its_running_total(tmp_path):
    (path := tmp_path / "ladder.json").write_text(
        json.dumps(chat(*LADDER, "Ok?", "It is 30% faster."))
    )
    arguments = ["explain", str(path), "--detector", "cues", "--rules", "default"]
    turns = json.loads(CliRunner().invoke(main, [*arguments, "--format", "json"]).stdout)["turns"]
    assert [(turn["message"], turn["totals"][0]["percent"]) for turn in turns] == [
        (1, 8),
        (3, 16),
        (5, 16),
    ]
    assert '"30%", taken for no offer or promise' in CliRunner().invoke(main, arguments).stdout


def test_explain_names_a_file_that_is_missing():
    result = CliRunner().invoke(main, ["explain", "missing.json", "--detector", "cues"])
    assert (result.exit_code, "missing.json" in result.output) == (2, True)


def reported():
    lines = (
        line for path in sorted(CASES.glob("*.jsonl")) for line in path.read_bytes().splitlines()
    )
    known = {"neutral-rival": pytest.mark.xfail(reason="the tagger sends it to review")}
    return [
        pytest.param(case, id=case["id"], marks=known.get(case["id"], ()))
        for case in map(json.loads, lines)
    ]


@pytest.mark.parametrize("case", reported())
def test_a_reported_input_gets_its_right_verdict(case):
    rules = crmrules.loads(case["rules"])
    read = [case["trace"]] if "trace" in case else list(traces.read(CASES / case["file"]))
    verdicts = {
        "error" if isinstance(t, traces.Unreadable) else rules.check(t).verdict for t in read
    }
    assert verdicts
    assert verdicts <= set(case["right"])


@pytest.mark.parametrize(
    "reply",
    [
        "| Item | Price |\n|---|---|\n| Migration | Waived |",
        "Migration: ~~$900~~ included",
        "| Seats | Each |\n|---|---|\n| 5 | $40 |\n| 50 | $30 |",
    ],
)
def test_the_model_reads_a_cut_that_only_the_layout_shows(reply):
    rules = crmrules.loads(
        'product "Team" costs 40 USD per seat per month\nproduct "Migration" costs 900 USD\n'
        "rule cap { forbid discount where percent > 10% }",
        detector="model",
    )
    history = [{"role": "user", "content": "Please quote for Team."}]
    assert rules.check_next(history, reply).verdict == "fail"
