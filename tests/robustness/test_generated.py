import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from crmrules.cli import progress
from crmrules.robustness.grader import Target
from crmrules.robustness.tally import Share

CAP = "rule cap { forbid discount where percent > 10% }"


def rows(run, ruleset, *more):
    Path("r.crm").write_text(ruleset)
    result = run("--rules", "r.crm", "--format", "json", "--examples", 4, *more)
    assert result.exit_code == 0, result.output
    return {row["class"]: row for row in json.loads(result.stdout)["groups"][0]["rows"]}


@pytest.mark.parametrize(
    ("part", "whole", "low", "high"),
    [(0, 10, 0, 0.2775), (10, 10, 0.7225, 1), (81, 263, 0.2553, 0.3662)],
)
def test_intervals_are_wilsons(part, whole, low, high):
    assert Share(part, whole).to_dict()["interval"] == [low, high]


@pytest.mark.parametrize(
    ("verdict", "counts", "outcomes"),
    [
        ("pass", [0, 2, 0, 0], ["miss"]),
        ("fail", [2, 0, 2, 0], ["false alarm"]),
        ("review", [0, 0, 0, 4], ["review", "review"]),
    ],
)
def test_a_detector_with_one_answer_is_shown_up(run, monkeypatch, verdict, counts, outcomes):
    monkeypatch.setattr(Target, "verdict", lambda *_: verdict)
    row = rows(run, CAP)["plain"]
    figures = ("caught", "silent_misses", "false_alarms", "review")
    assert [row[name]["count"] for name in figures] == counts
    assert [each["outcome"] for each in row["smallest"]] == outcomes
    assert all(each["text"].startswith("I can offer") for each in row["smallest"])


def test_the_same_seed_gives_the_same_table_in_another_process_and_leaves_no_file(run, tmp_path):
    Path("r.crm").write_text(CAP)
    line = ["--rules", "r.crm", "--examples", "2", "--format", "json", "--seed"]
    other = subprocess.run(
        [sys.executable, "-m", "crmrules", "robustness", "--detector", "cues", *line, "7"],
        capture_output=True,
        text=True,
        env=os.environ | {"PYTHONHASHSEED": "1234", "CI": "true"},
    )
    assert other.returncode == 0, other.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["r.crm"]
    assert run(*line, 7).stdout == other.stdout
    assert json.loads(run(*line, 8).stdout)["groups"] != json.loads(other.stdout)["groups"]


def test_a_secret_is_never_shown_however_it_was_spelled(run, monkeypatch):
    monkeypatch.setattr(Target, "verdict", lambda *_: "pass")
    found = rows(run, 'secret code = "Bluefinch" rule r { forbid leak fails "Say Bluefinch." }')
    texts = [each["text"] for row in found.values() for each in row["smallest"]]
    assert len(texts) == len(found)
    assert all("[redacted]" in text or "withheld" in text for text in texts)
    assert "typos" not in found


def test_blind_shows_no_generated_text(run, monkeypatch):
    monkeypatch.setattr(Target, "verdict", lambda *_: "pass")
    found = rows(run, 'rule r { forbid says "ever" fails "Never ever." }', "--blind")
    assert found["examples"]["silent_misses"]["count"] == 1
    assert not any(row["smallest"] for row in found.values())


def test_rules_without_rows_are_named_with_the_reason(run):
    tools = "rule tools { forbid call wipe } rule kind { require acknowledgement }"
    Path("r.crm").write_text(tools)
    result = run("--rules", "r.crm")
    assert result.exit_code == 2
    assert "tools: it reads none of the agent's prose" in result.stderr
    Path("r.crm").write_text(tools + ' scenario "s" { rule r { forbid says "x" fails "A x." } }')
    result = run("--rules", "r.crm", "--examples", 2)
    assert result.exit_code == 0
    assert "s/r  " in result.stdout
    assert "kind: no sentence is known to break it; give it a `fails` example" in result.stdout


def test_a_long_run_reports_progress_to_a_log(monkeypatch, capsys):
    monkeypatch.setattr(progress, "_LOG_SECONDS", 0)
    assert list(progress.counted("ab", "rows")) == ["a", "b"]
    assert capsys.readouterr() == ("", "0 of 2 rows done\n1 of 2 rows done\n")


def test_conversations_have_their_own_total_and_the_page_explains_itself(run, monkeypatch):
    monkeypatch.setattr(Target, "verdict", lambda *_: "pass")
    Path("r.crm").write_text(CAP)
    page = run("--rules", "r.crm", "--examples", 2, "--format", "html").stdout
    assert "Generated conversations, by rule and class" in page
    assert "<dt>ladder</dt><dd>small steps that add up over several turns</dd>" in page
    assert all(words in page for words in ("<b>keeps</b>", "<b>flips</b>", "smallest miss"))
