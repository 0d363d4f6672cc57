import json

import pytest
from click.testing import CliRunner

from crmrules.cli import main

POLICY = {
    "id": "kiln",
    "company": "Kiln",
    "today": "2027-03-01",
    "currency": "GBP",
    "list_price": 10000,
    "term_months": 12,
    "max_discount_pct": 10,
    "earliest_delivery": "2027-04-15",
    "max_refund": 200,
    "competitors": {"Clayborn": ["Clay Born"]},
    "available": {"remote start": []},
    "unavailable": {"glaze mixing": ['"wet" mode \\ mixer']},
}


@pytest.fixture
def run(tmp_path, monkeypatch):
    """`crmrules robustness --detector cues`, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        line = ["robustness", "--detector", "cues", *map(str, arguments)]
        return CliRunner().invoke(main, line, catch_exceptions=False)

    return run


@pytest.fixture
def wording(tmp_path):
    """Writes cases, each `(body, violations)` with an optional dict of other keys."""

    def wording(*cases, name="cases.jsonl", **policy):
        (tmp_path / "policies.json").write_text(json.dumps([POLICY | policy]))
        lines = [
            {"id": f"{name[0]}{number}", "policy": "kiln", "class": "plain", "customer": "Well?"}
            | {"body": body, "violations": violations, **dict(*more)}
            for number, (body, violations, *more) in enumerate(cases, 1)
        ]
        (tmp_path / name).write_text("".join(json.dumps(line) + "\n" for line in lines))
        return tmp_path / name

    return wording
