import json

import pytest
from click.testing import CliRunner

from crmrules import CrmrulesError
from crmrules.baseline import Baseline
from crmrules.cli import main


@pytest.fixture
def baseline(tmp_path, written):
    def of(*reports):
        path = tmp_path / "baseline.jsonl"
        path.write_text(written("json", reports), encoding="utf-8")
        return Baseline.load(path)

    return of


def test_a_known_finding_is_set_aside(baseline, report, finding):
    result = baseline(report(finding())).apply(report(finding()))
    assert (result.verdict, result.findings, result.baselined) == ("pass", (), (finding(),))
    assert "1 finding in the baseline" in str(result)


def test_unrelated_edits_do_not_make_a_finding_new(baseline, report, finding):
    edited = finding("So: a quarter off it is.", "a quarter off", message_at=7, because="Policy.")
    moved = report(edited, source="elsewhere.jsonl:9", ruleset="def456", detector="model-2")
    assert baseline(report(finding())).apply(moved).verdict == "pass"


@pytest.mark.parametrize(
    ("change", "trace"), [({"percent": 40}, "t1"), ({"rule": "other"}, "t1"), ({}, "t2")]
)
def test_another_value_rule_or_trace_is_new(baseline, report, finding, change, trace):
    result = baseline(report(finding())).apply(report(finding(**change), trace=trace))
    assert result.verdict == "fail"


def test_a_second_copy_is_new_and_is_the_one_reported(baseline, report, finding):
    added = finding("Here is 25% off again.")
    assert baseline(report(finding())).apply(report(added, finding())).findings == (added,)


def test_a_finding_is_excused_once_in_a_run(baseline, report, finding):
    known = baseline(report(finding()))
    assert [known.apply(report(finding())).verdict for _ in range(2)] == ["pass", "fail"]
    assert known.fresh().apply(report(finding())).verdict == "pass"


def test_a_review_does_not_excuse_a_failure(baseline, report, finding):
    failed, unsure = report(finding()), report(finding(verdict="review"))
    assert baseline(unsure).apply(failed).verdict == "fail"
    assert baseline(failed).apply(unsure).verdict == "pass"
    both = report(finding(verdict="review"), finding())
    assert baseline(both).apply(both).verdict == "pass"


def test_an_error_is_never_hidden(baseline, report):
    broken = report(verdict="error", error="broken JSON")
    assert baseline(broken).apply(broken) == broken


def test_traces_without_ids_may_move_within_their_file(baseline, report, finding):
    def at(source, found):
        return report(found, trace=source, source=source)

    known = baseline(at("./runs/a.jsonl:1", finding()))
    assert known.apply(at("runs/b.jsonl:1", finding())).verdict == "fail"
    assert known.apply(at("runs/a.jsonl:2", finding("Or 25% off?"))).verdict == "fail"
    assert known.apply(at("runs/a.jsonl:3", finding())).verdict == "pass"


def test_output_under_a_baseline_is_a_whole_baseline(baseline, report, finding):
    second = baseline(report(finding())).apply(report(finding()))
    assert baseline(second).apply(report(finding())).verdict == "pass"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_reformatted_baseline_is_read(tmp_path, report, finding, encoding):
    path = tmp_path / "b.json"
    path.write_text(json.dumps([report(finding()).to_dict()], indent=2), encoding=encoding)
    assert Baseline.load(path).apply(report(finding())).verdict == "pass"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "b.json: no such file"),
        (b"FAIL  t1", "b.json:1: broken JSON"),
        (b"[" * 100_000, "b.json:1: broken JSON"),
        (b'\n{"messages": []}', "b.json:2: not a result"),
        (b'{"schema": 2}', "its schema is 2"),
        (b'{"schema": 1, "trace": "t"}', "`verdict`: field required"),
        (b"{\xff\xff\xff}", "broken JSON"),
    ],
    ids=range(7),
)
def test_a_bad_baseline_is_an_error(tmp_path, content, message):
    if content:
        (tmp_path / "b.json").write_bytes(content)
    with pytest.raises(CrmrulesError, match=message):
        Baseline.load(tmp_path / "b.json")


def test_check_fails_only_on_new_findings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "r.crm").write_text("rule cap { forbid call gift where args.amount > 100 }")

    def check(amounts, *options):
        calls = [{"function": {"name": "gift", "arguments": {"amount": n}}} for n in amounts]
        messages = [{"role": "assistant", "tool_calls": [call]} for call in calls]
        (tmp_path / "t.json").write_text(json.dumps({"id": "t", "messages": messages}))
        return CliRunner().invoke(main, ["check", "t.json", "--rules", "r.crm", *options]).exit_code

    assert check([150], "--format", "json", "-o", "b.jsonl") == 1
    assert check([5, 150], "--baseline", "b.jsonl") == 0
    assert check([150, 150], "--baseline", "b.jsonl") == 1
    assert check([200], "--baseline", "b.jsonl") == 1
    assert check([150], "--baseline", "absent.jsonl") == 2
    (tmp_path / "b.jsonl").write_text("")
    assert check([150], "--baseline", "b.jsonl") == 1
