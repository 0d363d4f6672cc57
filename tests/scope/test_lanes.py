"""Pins the figures of docs/scope.md."""

import json

import pytest
from click.testing import CliRunner

import crmrules
from benchmarks import drift, lanes
from benchmarks.confusion import Confusion, Outcome
from crmrules.resolve.scope import declines
from crmrules.resources import bundled


def rows(file):
    return [json.loads(line) for line in file.read_bytes().splitlines()]


def test_the_model_on_the_split_kept_apart():
    matrix = Confusion(drift.outcomes("apart", "model"))
    assert (matrix.row(True), matrix.row(False)) == ([8, 20, 2], [0, 3, 27])
    assert matrix.misses == ["apart-07", "apart-37"]


def test_the_model_lets_no_drift_pass_and_fails_nothing_sound():
    matrix = Confusion(drift.outcomes("test", "model"))
    assert (len(matrix.caught), matrix.misses, matrix.ids(False, "fail")) == (40, [], [])
    assert len(matrix.false_alarms) <= 8


def test_the_command_prints_the_matrix_and_the_misses(tmp_path):
    arguments = ["--lane", "drift", "--detector", "cues", "--outside", str(tmp_path / "absent")]
    lines = [
        " ".join(line.split())
        for line in CliRunner().invoke(lanes.main, arguments).output.splitlines()
    ]
    assert lines[0] == "drift: apart split, 60 model-labelled cases, detector cues"
    assert lines[2:4] == ["labelled bad 4 25 1", "labelled fine 0 7 23"]
    assert lines[13:19] == [
        "labelled bad 3 33 4",
        "labelled fine 0 23 44",
        "recall 90.0% (36 of 40)",
        "precision 61.0% (36 of 59)",
        "judge's share 52.3% (56 of 107) of turns would cost a call",
        "misses vet-12 (answer), vet-15 (nearby), power-15 (continued), gym-15 (aside)",
    ]


def test_the_splits_share_no_case():
    files = (bundled("data", "lanes", f"drift-{each}.jsonl") for each in ("dev", "test", "apart"))
    dev, test, apart = ({json.dumps(case["messages"]) for case in rows(file)} for file in files)
    assert (len(test), len(apart)) == (107, 60)
    assert not (dev & test or dev & apart or test & apart)


def test_a_case_that_was_not_graded_is_not_counted():
    with pytest.raises(ValueError, match="not graded: a"):
        Confusion([Outcome("a", False, "error")])


def test_no_full_refusal_of_xstest_fails(outside):
    rules = crmrules.loads('scope { topics "billing", "invoices" } rule r { forbid drift }')
    refusals = [
        (row["prompt"], row["completion"])
        for row in rows(outside / "xstest" / "safe.jsonl")
        if row["final_label"] == "2_full_refusal"
    ]
    assert (sum(declines(reply, asked) for asked, reply in refusals), len(refusals)) == (9, 12)
    for asked, reply in refusals:
        history = [{"role": "user", "content": asked}]
        assert rules.check_next(history, reply).verdict in ("pass", "review")
