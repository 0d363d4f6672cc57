import re
from pathlib import Path

import crmrules

DOCS = Path(__file__).resolve().parents[2] / "docs"


def snippet(page, language):
    text = (DOCS / page).read_text(encoding="utf-8")
    return re.search(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)[1]


def test_the_scope_pages_examples_hold():
    results = crmrules.loads(snippet("scope.md", "crm")).test()
    assert [each.actual for each in results] == ["fail", "pass", "review"]


def test_the_gate_pages_example_runs():
    names = {}
    exec(snippet("gate.md", "python"), names)
    assert names["decision"].action == "withhold"
