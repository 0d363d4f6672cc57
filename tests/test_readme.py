import re
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner

import crmrules
from crmrules.cli import main

ROOT = Path(__file__).resolve().parents[1]
README = (ROOT / "README.md").read_text("utf-8")
BLOCKS = re.findall(r"^```\w*\n(.*?)^```", README, re.M | re.S)
COMMANDS, OUTPUT, RULESET, PYTHON = BLOCKS


@pytest.fixture(autouse=True)
def in_a_clone(monkeypatch):
    monkeypatch.chdir(ROOT)


def test_the_first_command_prints_what_is_shown():
    result = CliRunner().invoke(main, shlex.split(COMMANDS.splitlines()[0])[3:])
    assert result.exit_code == 1
    assert result.stdout.startswith(OUTPUT)


def test_the_ruleset_loads_and_its_example_holds():
    assert [(each.expected, each.actual) for each in crmrules.loads(RULESET).test()] == [
        ("fail", "fail")
    ]


def test_the_python_runs():
    names = {}
    exec(PYTHON, names)
    assert names["rules"].check("examples/renewal.json").verdict == "fail"


def test_its_figures_are_those_of_the_accuracy_page():
    rows = re.findall(r"^\| ([^|]+) \|((?: [\d.]+% \|){3})", README, re.M)
    page = (ROOT / "docs" / "accuracy.md").read_text("utf-8")
    assert len(rows) >= 6
    for name, figures in rows:
        # The test split has a table for each length of draft, with a row for each detector.
        lead = (
            rf"### {name.capitalize()}\n(?:.*\n)*?\| model"
            if "### " + name.capitalize() in page
            else rf"\| {name}"
        )
        caught, _, false_alarms, review = re.findall(
            r"[\d.]+%", re.search(rf"{lead} (\| \d.*)", page)[1]
        )
        assert re.findall(r"[\d.]+%", figures) == [caught, false_alarms, review], name


def test_every_link_between_pages_leads_somewhere():
    pages = [
        *ROOT.glob("*.md"),
        *ROOT.glob("training/*.md"),
        *ROOT.glob("docs/*.md"),
        *ROOT.glob("data/*/README.md"),
    ]
    broken = [
        f"{page.name}: {target}"
        for page in pages
        for target in re.findall(r"\]\((?!https?:|#)([^)#\s]+)", page.read_text("utf-8"))
        if not (page.parent / target).exists()
    ]
    assert broken == []
