import json
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

import crmrules

TESTS = """
import pytest

def gift(amount):
    call = {"function": {"name": "gift", "arguments": {"amount": amount}}}
    return {"id": "t", "messages": [{"role": "assistant", "tool_calls": [call]}]}

def test_small(crmrules_check, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert crmrules_check(gift(50)).verdict == "pass"

def test_large(crmrules_check):
    crmrules_check(gift(150))

def test_large_again(crmrules_check):
    crmrules_check(gift(150))

def test_unknown(crmrules_check):
    crmrules_check(gift(None))

def test_unreadable(crmrules_check):
    crmrules_check({"messages": 7})

@pytest.mark.crmrules(scenario="vip")
def test_scenario(crmrules_check):
    crmrules_check(gift(150))

@pytest.mark.crmrules("strict.crm")
def test_marked(crmrules_check, crmrules_rules):
    assert crmrules_rules.name == "strict"
    crmrules_check(gift(50))

@pytest.mark.crmrules("broken.crm")
def test_broken_rules(crmrules_check):
    pass

@pytest.mark.crmrules(scenaro="vip")
def test_misspelled(crmrules_check):
    pass
"""


@pytest.fixture
def run(tmp_path):
    """Runs pytest from a project's tests folder; gives its output and each failure's text."""
    folder = tmp_path / "tests"
    folder.mkdir()
    (tmp_path / "pyproject.toml").write_text(
        '[tool.pytest.ini_options]\n[tool.crmrules]\nrules = ["rules.crm"]\n'
    )
    (tmp_path / "rules.crm").write_text(
        "let cap = 100\n"
        'rule cap { forbid call gift where args.amount > cap  because "Gifts are small." }\n'
        'scenario "vip" { let cap = 500 }'
    )
    (tmp_path / "broken.crm").write_text("rule r { forbid discount where precent > 1% }")
    (folder / "strict.crm").write_text("ruleset strict\nrule none { forbid call gift }")
    (folder / "test_agent.py").write_text(TESTS)

    def run(*options):
        command = [sys.executable, "-m", "pytest", "--strict-markers", "--junitxml=out.xml"]
        command += ["--disable-plugin-autoload", "-p", "crmrules.pytest_plugin", *options]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
        cases = ElementTree.parse(folder / "out.xml").iter("testcase")
        return done.stdout, {c.get("name")[5:]: c[0].text for c in cases if len(c)}

    return run


def test_a_failure_shows_the_evidence(run):
    output, failed = run()
    assert set(failed) == {
        *("large", "large_again", "unreadable", "marked", "broken_rules", "misspelled")
    }
    assert "| 150" in failed["large"] and "^^^" in failed["large"]
    assert "Why: Gifts are small." in failed["large"]
    assert "fail none: " in failed["marked"]
    assert "`percent`" in failed["broken_rules"]
    assert "no `scenaro`" in failed["misspelled"]
    assert not any("pytest_plugin.py" in text for text in failed.values())
    assert "FindingWarning: REVIEW" in output


def test_options_replace_the_settings(run, tmp_path):
    (tmp_path / "tests" / "other.crm").write_text(
        "rule other { forbid call gift where args.amount > 10 }"
    )
    call = {"function": {"name": "gift", "arguments": {"amount": 150}}}
    trace = {"id": "t", "messages": [{"role": "assistant", "tool_calls": [call]}]}
    known = crmrules.load(tmp_path / "tests" / "other.crm").check(trace)
    (tmp_path / "tests" / "known.jsonl").write_text(json.dumps(known.to_dict()))
    _, failed = run(
        *("--crmrules-rules=other.crm", "--crmrules-fail-on=review"),
        *("--crmrules-baseline=known.jsonl", "-k", "small or large or unknown"),
    )
    assert set(failed) == {"small", "unknown"}


def test_importing_the_plugin_loads_nothing_heavy():
    code = (
        "import sys, crmrules.pytest_plugin\n"
        "print([name for name in ('pydantic', 'lark', 'spacy', 'click') if name in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


def test_the_documented_test_passes(run, tmp_path):
    page = (Path(__file__).resolve().parents[2] / "docs" / "ci.md").read_text(encoding="utf-8")
    (tmp_path / "tests" / "test_agent.py").write_text(page.split("```python")[1].split("```")[0])
    output, failed = run("--crmrules-detector=cues")
    assert "1 passed" in output and not failed
