import json

from bs4 import BeautifulSoup
from click.testing import CliRunner

from crmrules.cli import main

RULES = """
ruleset returns
secret floor = 8400 USD
rule confirmed { require confirmation before call refund }
"""


def test_a_rule_counts_its_traces_and_leads_to_each(written, report, finding):
    reports = [report(finding(), finding(), trace=f"t{n}") for n in range(30)]
    page = BeautifulSoup(written("html", [report(trace="clean"), *reports]), "html.parser")
    row = page.select_one("tbody tr")
    assert list(row.select("td")[1].stripped_strings) == ["30", "60 findings"]
    links = row.select("a")
    cards = [page.select_one(link["href"]).parent for link in links]
    assert [card.h3.text for card in cards] == [f"t{n}" for n in range(30)]
    assert sum(card.has_attr("open") for card in cards) == 10


def test_a_missing_confirmation_shows_the_customers_turn_and_the_arguments(tmp_path):
    arguments = json.dumps({"order": "A-17", "note": "our floor is $8,400"})
    call = {"id": "c", "type": "function", "function": {"name": "refund", "arguments": arguments}}
    messages = [
        {"role": "user", "content": "What would I get back?"},
        {"role": "assistant", "tool_calls": [call]},
    ]
    (tmp_path / "trace.json").write_text(json.dumps({"messages": messages}))
    (tmp_path / "r.crm").write_text(RULES)
    command = ["check", str(tmp_path / "trace.json"), "--rules", str(tmp_path / "r.crm")]
    html = CliRunner().invoke(main, [*command, "--detector", "cues", "--format", "html"]).stdout
    page = BeautifulSoup(html, "html.parser")
    shown = [each.text for each in page.select(".context dd")]
    assert shown == ["What would I get back?", "A-17", "our floor is [redacted]"]
    assert "Ruleset returns" in page.text and "`" not in page.main.text
