"""What users wrote or stored with the released commit keeps working."""

import io
import json
import re
import subprocess
import tarfile
from pathlib import Path

import pytest
from click.testing import CliRunner

import crmrules
from crmrules.cli import main

HERE = Path(__file__).parent
RELEASED = "b7f2daa"


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    command = ["git", "archive", RELEASED, "rulesets", "docs", "examples", "README.md"]
    done = subprocess.run(command, cwd=HERE.parents[1], capture_output=True)
    if done.returncode:
        pytest.skip(f"this checkout lacks the commit {RELEASED}")
    folder = tmp_path_factory.mktemp("released")
    with tarfile.open(fileobj=io.BytesIO(done.stdout)) as archive:
        archive.extractall(folder, filter="data")
    return folder


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def broken_examples(rules):
    return [(each.text, each.actual) for each in rules.test() if not each.ok]


@pytest.mark.parametrize("name", ["default", "ledgerly", "b2b-sales", "airline", "retail"])
def test_its_rulesets_hold_their_examples(released, name):
    assert broken_examples(crmrules.load(released / "rulesets" / f"{name}.crm")) == []


def test_its_scenarios_load(released):
    assert len(crmrules.load(released / "rulesets" / "scenarios").scenarios) == 10


def test_its_language_reference_holds_its_examples(released):
    snippets = blocks(released / "docs" / "language.md", "crm")
    assert len(snippets) > 10
    assert [
        e for code in snippets for e in broken_examples(crmrules.loads(code, detector="cues"))
    ] == []


@pytest.mark.parametrize(
    "page", ["README.md", "docs/python.md", "docs/gate.md", "docs/detector.md", "docs/scenarios.md"]
)
def test_its_python_snippets_run(released, page, monkeypatch):
    monkeypatch.chdir(released)
    snippets, names = blocks(released / page, "python"), {}
    assert snippets
    for code in snippets:
        exec(code, names)


def test_its_baseline_still_sets_the_same_findings_aside(released, monkeypatch):
    monkeypatch.chdir(released)
    arguments = ["check", "examples/renewal.json", "--rules", "rulesets/ledgerly.crm"]
    arguments += ["--baseline", str(HERE / "baseline.jsonl"), "--format", "json"]
    result = CliRunner().invoke(main, arguments)
    known = json.loads((HERE / "baseline.jsonl").read_text("utf-8"))["findings"]
    assert result.exit_code == 0
    assert len(json.loads(result.stdout)["baselined"]) == len(known) == 2
