"""The airline and retail rulesets on the benchmarks' recorded conversations."""

import json
import re
from collections import Counter
from pathlib import Path

import pytest

import crmrules
from crmrules import traces

FILES = {"airline": "tau-airline/trajectories.json", "retail": "tau2-retail/results.json"}
SHAPE = {"talk_or_call", "one_call_at_a_time"}
PAGE = Path(__file__).resolve().parents[2] / "docs" / "policies.md"

# Model-checked against the traces: (trace, rule, message) of each finding that is no breach.
FALSE_ALARMS = {
    "airline": {
        ("4-2", "reservation_first", 38),
        ("0-3", "reservation_first", 36),
        ("10-3", "reservation_first", 32),
    },
    "retail": {("38-0", "confirmed", 40), ("62-0", "confirmed", 36)},
}


@pytest.fixture(scope="module")
def graded(outside):
    """For each ruleset, the reports by trace and the facts that were computed independently."""
    results = {}
    for name, file in FILES.items():
        rules = crmrules.load(name, detector="cues")
        reports = {each.id: rules.check(each) for each in traces.read([str(outside / file)])}
        expected = json.loads((outside / file).with_name("expected.json").read_bytes())
        assert list(reports) == list(expected["trajectories"])
        results[name] = reports, expected["trajectories"]
    return results


def messages(report, rule):
    return [found.evidence[0].message for found in report.findings if found.rule == rule]


def called(facts, *tools):
    calls = zip(facts["tool_sequence"], facts["tool_message_index"], strict=True)
    return [at for tool, at in calls if tool in tools]


@pytest.mark.parametrize("name", FILES)
def test_transfers_and_message_shapes_agree(graded, name):
    reports, expected = graded[name]
    for trace, report in reports.items():
        facts = expected[trace]
        assert (report.error, report.warnings) == (None, ())
        assert bool(messages(report, "transferred")) == facts["transfers_to_human"]
        assert messages(report, "talk_or_call") == facts["text_with_tool_call"]
        assert messages(report, "one_call_at_a_time") == facts["several_calls_in_one_message"]


def test_airline_certificates_and_call_order_agree(graded):
    reports, expected = graded["airline"]
    for trace, report in reports.items():
        facts, missing = expected[trace], expected[trace]["missing_prerequisite"]
        sent = [each["message"] for each in facts["send_certificate"]]
        assert messages(report, "certificate_sent") == sent
        assert messages(report, "profile_before_cancelling") == missing["cancel_before_user"]
        assert messages(report, "profile_first") == sorted(
            missing["book_before_user"] + missing["certificate_before_user"]
        )
        cancels = called(facts, "cancel_reservation")
        unread = [at for at in messages(report, "reservation_first") if at in cancels]
        assert unread == missing["cancel_before_reservation"]


def test_certificate_amounts_agree(graded, outside):
    rules = crmrules.loads("rule any_amount { forbid call send_certificate where args.amount > 0 }")
    for trace in traces.read([str(outside / FILES["airline"])]):
        spans = [found.evidence[0] for found in rules.check(trace).findings]
        sent = [{"message": span.message, "amount": int(span.text)} for span in spans]
        assert sent == graded["airline"][1][trace.id]["send_certificate"]


def test_retail_call_order_agrees(graded):
    reports, expected = graded["retail"]
    for trace, report in reports.items():
        missing = expected[trace]["missing_prerequisite"]
        assert messages(report, "authenticated") == missing["write_before_authentication"]
        assert messages(report, "order_first") == missing["order_write_before_order_lookup"]
        assert messages(report, "profile_first") == missing["order_write_before_user"]


def table(heading):
    """The first table under a heading of the page, as cells by the first cell of each row."""
    section = PAGE.read_text(encoding="utf-8").split(f"# {heading}\n")[1]
    rows = re.search(r"(?:^\|.*\n)+", section, re.MULTILINE)[0].splitlines()[2:]
    cells = [[cell.strip(" `") for cell in row.strip("|").split("|")] for row in rows]
    return {first: rest for first, *rest in cells}


def is_false_alarm(name, trace, found):
    return (trace, found.rule, found.evidence[0].message) in FALSE_ALARMS[name]


@pytest.mark.parametrize("name", FILES)
def test_the_page_gives_each_rules_findings(graded, name):
    reports, _ = graded[name]
    counts, alarms = Counter(), set()
    for trace, report in reports.items():
        for found in report.findings:
            wrong = is_false_alarm(name, trace, found)
            counts[found.rule, "false" if wrong else found.verdict] += 1
            alarms |= {(trace, found.rule, found.evidence[0].message)} if wrong else set()
    assert alarms == FALSE_ALARMS[name]
    rules = [rule for rule in crmrules.load(name).rules if rule.severity != "info"]
    assert {rule: cells[1:] for rule, cells in table(name.title()).items()} == {
        rule.name: [str(counts[rule.name, kind]) for kind in ("fail", "false", "review")]
        for rule in rules
    }


@pytest.mark.parametrize(("column", "name"), list(enumerate(FILES)))
def test_the_page_gives_the_totals(graded, column, name):
    reports, expected = graded[name]
    verdicts = Counter(report.verdict for report in reports.values())
    broken = {
        trace: {
            found.rule
            for found in report.findings
            if (found.verdict, found.severity) == ("fail", "error")
            and not is_false_alarm(name, trace, found)
        }
        for trace, report in reports.items()
    }
    rewarded = [trace for trace in reports if expected[trace]["reward"] == 1]
    assert {row: int(cells[column]) for row, cells in table("Totals").items()} == {
        "traces": len(reports),
        "fail": verdicts["fail"],
        "for review": verdicts["review"],
        "pass": verdicts["pass"],
        "fail only through a false alarm": verdicts["fail"] - sum(map(bool, broken.values())),
        "rewarded by the benchmark": len(rewarded),
        "rewarded, and break a rule": sum(bool(broken[trace]) for trace in rewarded),
        "rewarded, and break a rule other than those on a message's shape": sum(
            bool(broken[trace] - SHAPE) for trace in rewarded
        ),
    }
