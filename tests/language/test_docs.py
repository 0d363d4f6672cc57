import re
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner

import crmrules
from crmrules.cli import main
from crmrules.language import types
from crmrules.language.formatter import format_text
from crmrules.language.functions import FUNCTIONS
from crmrules.resources import bundled

DOCS = Path(__file__).resolve().parents[2] / "docs"


def blocks(page):
    text = (DOCS / page).read_text(encoding="utf-8")
    return re.findall(r"^```(\w*) ?(.*)\n((?s:.*?))^```$", text, re.MULTILINE)


REFERENCE = [code for _, _, code in blocks("language.md")]


@pytest.mark.parametrize("code", REFERENCE, ids=range(len(REFERENCE)))
def test_a_snippet_of_the_reference_loads_cleanly_and_holds_its_examples(code):
    rules = crmrules.loads(code, detector="cues")
    assert rules.warnings == ()
    assert [(each.text, each.actual) for each in rules.test() if not each.ok] == []
    assert format_text(code) == code


def test_the_reference_names_every_keyword_kind_and_function():
    words = set(re.findall(r"\w+", (DOCS / "language.md").read_text(encoding="utf-8")))
    keywords = re.findall(r"\.2: /(\w+)\\b/", bundled("grammars", "rules.lark").read_text("utf-8"))
    assert {*keywords, *types.KINDS, *types.ALL_FIELDS, *FUNCTIONS} - words == set()


def test_the_python_page():
    namespace = {}
    for _, _, code in blocks("python.md"):
        exec(code, namespace)
    assert namespace["report"].findings


def test_the_tutorial(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for language, action, code in blocks("tutorial.md"):
        if language == "console":
            run_session(code)
            continue
        verb, name = action.split("=")
        path = Path(name)
        if verb == "append":
            code = f"{path.read_text()}\n{code}"
        elif verb == "replace":
            code = re.sub(rf"{re.escape(code[:20])}.*\n", code, path.read_text())
        path.write_text(code)


def run_session(session):
    """Each command prints the lines shown, and exits with 0 unless `echo $?` follows."""
    for command, shown, status in re.findall(
        r"\$ crmrules (.*)\n((?:[^$].*\n)*)(?:\$ echo \$\?\n(\d))?", session
    ):
        result = CliRunner().invoke(main, shlex.split(command), catch_exceptions=False)
        assert result.exit_code == int(status or 0), result.output
        for line in shown.splitlines():
            assert line.strip() in result.output
