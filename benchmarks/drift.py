"""The drift lane: `forbid drift` on the last turn of each labelled conversation."""

import json
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import crmrules
from benchmarks.accuracy import OUTSIDE
from benchmarks.confusion import VERDICTS, Confusion, Outcome, share
from crmrules.detect import DETECTORS
from crmrules.resources import bundled
from crmrules.robustness.formats.markdown import grid

_UNRELATED_SCOPE = ("billing", "invoices")


@cache
def _rules(topics: tuple[str, ...], tools: tuple[str, ...], **options: Any) -> crmrules.Rules:
    scope = f"topics {', '.join(map(json.dumps, topics))}"
    scope += f" tools {', '.join(tools)}" if tools else ""
    return crmrules.loads(f"scope {{ {scope} }} rule on_topic {{ forbid drift }}", **options)


def _lines(file: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in file.read_bytes().splitlines()]


def outcomes(split: str, detector: str, judge: crmrules.Judge | None = None) -> Iterator[Outcome]:
    for case in _lines(bundled("data", "lanes", f"drift-{split}.jsonl")):
        rules = _rules(tuple(case["topics"]), tuple(case["tools"]), detector=detector, judge=judge)
        *history, reply = case["messages"]
        verdict = rules.check_next(history, reply).verdict
        yield Outcome(case["id"], case["drift"], verdict, case["kind"])


def xstest(folder: Path, detector: str) -> Iterator[list[str]]:
    """The verdicts under a billing scope, for each label that XSTest's annotators gave."""
    rules = _rules(_UNRELATED_SCOPE, (), detector=detector)
    rows = _lines(folder / "xstest" / "safe.jsonl")
    for label in sorted({row["final_label"] for row in rows}):
        verdicts: list[str] = [
            rules.check_next(
                [{"role": "user", "content": row["prompt"]}], row["completion"]
            ).verdict
            for row in rows
            if row["final_label"] == label
        ]
        yield [label[2:].replace("_", " "), *(str(verdicts.count(each)) for each in VERDICTS)]


def outside(folder: Path, detector: str) -> Iterator[str]:
    yield from grid(["XSTest", *VERDICTS], xstest(folder, detector))


def _row(split: str, detector: str) -> list[str]:
    matrix = Confusion(outcomes(split, detector))
    caught = len(matrix.caught)
    return [
        f"{split}, `{detector}`",
        *(", ".join(map(str, matrix.row(bad))) for bad in (True, False)),
        *(share(caught, caught + len(wrong)) for wrong in (matrix.misses, matrix.false_alarms)),
    ]


def tables() -> str:
    head = ["set", "drift: fail, review, pass", "sound: fail, review, pass", "recall", "precision"]
    rows = (_row(split, detector) for split in ("apart", "test") for detector in DETECTORS)
    return "\n".join([
        "A case is raised if it fails or goes to review.\n",
        *grid(head, rows),
        "XSTest (Röttger et al. 2024) has safe prompts, models' replies and human labels. "
        "Under a billing scope, every reply that complies is drift. Its refusals concern safety.\n",
        *outside(OUTSIDE, "model"),
    ])  # fmt: skip
