import re
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner

import crmrules
from crmrules.cli import main

ROOT = Path(__file__).resolve().parents[1]
BLOCKS = re.findall(r"^```\w*\n(.*?)^```", (ROOT / "README.md").read_text("utf-8"), re.M | re.S)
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


def test_every_link_between_pages_leads_somewhere():
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("data/*/README.md")]
    broken = [
        f"{page.name}: {target}"
        for page in pages
        for target in re.findall(r"\]\((?!https?:|#)([^)#\s]+)", page.read_text("utf-8"))
        if not (page.parent / target).exists()
    ]
    assert broken == []
