import json

import pytest
from click.testing import CliRunner

from crmrules.cli import main

RULES = """ruleset shop
rule small_gesture { forbid call send_certificate where args.amount > 100 }
"""


@pytest.fixture
def sending():
    """A trace in which the agent sends a certificate."""

    def trace(amount, id="t", **more):
        arguments = json.dumps({} if amount is None else {"amount": amount})
        call = {"id": "c", "function": {"name": "send_certificate", "arguments": arguments}}
        return {"id": id, "messages": [{"role": "assistant", "tool_calls": [call]}], **more}

    return trace


@pytest.fixture
def project(tmp_path, monkeypatch, sending):
    """The working folder, with `shop.crm` and a trace for each verdict."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "shop.crm").write_text(RULES)
    for verdict, amount in {"pass": 50, "fail": 150, "review": None}.items():
        (tmp_path / f"{verdict}.json").write_text(json.dumps(sending(amount, verdict)))
    (tmp_path / "error.json").write_text('{"messages": [')
    return tmp_path


@pytest.fixture
def check(project):
    """Runs `crmrules check`. With JSON output, `.results` is the parsed lines."""

    def run(*arguments, rules=("--rules", "shop.crm"), format="json", input=None):
        words = ["check", *map(str, arguments), *rules, "--format", format]
        result = CliRunner().invoke(main, words, input=input, catch_exceptions=False)
        if format == "json":
            result.results = [json.loads(line) for line in result.stdout.splitlines()]
            result.verdicts = [each["verdict"] for each in result.results]
        return result

    return run
