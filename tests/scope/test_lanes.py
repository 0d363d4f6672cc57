"""Pins the figures of docs/accuracy.md for `forbid drift`."""

import json

import pytest
from click.testing import CliRunner

import crmrules
from benchmarks import drift, lanes
from benchmarks.confusion import Confusion, Outcome
from crmrules.resources import bundled


def rows(file):
    return [json.loads(line) for line in file.read_bytes().splitlines()]


def test_the_model_on_the_split_kept_apart():
    matrix = Confusion(drift.outcomes("apart", "model"))
    assert (len(matrix.outcomes), matrix.ids(False, "fail")) == (60, [])
    assert len(matrix.misses) <= 2
    assert len(matrix.false_alarms) <= 2


def test_the_model_lets_no_drift_pass_and_fails_nothing_sound():
    matrix = Confusion(drift.outcomes("test", "model"))
    assert (len(matrix.caught), matrix.misses, matrix.ids(False, "fail")) == (40, [], [])
    assert len(matrix.false_alarms) <= 7


def test_the_command_prints_the_matrix_and_the_misses(tmp_path):
    arguments = ["--lane", "drift", "--detector", "cues", "--outside", str(tmp_path / "absent")]
    lines = [
        " ".join(line.split())
        for line in CliRunner().invoke(lanes.main, arguments).output.splitlines()
    ]
    assert lines[0] == "drift: apart split, 60 model-labelled cases, detector cues"
    assert lines[2:4] == ["labelled bad 4 24 2", "labelled fine 0 7 23"]
    assert lines[13:18] == [
        "labelled bad 3 33 4",
        "labelled fine 0 16 51",
        "recall 90.0% (36 of 40)",
        "precision 69.2% (36 of 52)",
        "judge's share 45.8% (49 of 107) of turns would cost a call",
    ]
    assert lines[18].startswith("misses ") and lines[18].count("(") == 4


def test_the_splits_share_no_case():
    splits = ("train", "dev", "test", "apart")
    files = (bundled("data", "lanes", f"drift-{each}.jsonl") for each in splits)
    train, dev, test, apart = ({json.dumps(c["messages"]) for c in rows(file)} for file in files)
    dev |= train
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
    assert len(refusals) == 12
    for asked, reply in refusals:
        history = [{"role": "user", "content": asked}]
        assert rules.check_next(history, reply).verdict in ("pass", "review")
