"""The drift lane: `forbid drift` on the last turn of each labelled conversation."""

import json
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import crmrules
from benchmarks.confusion import Outcome, share
from crmrules.resolve.scope import declines
from crmrules.resources import bundled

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


def outside(folder: Path, detector: str) -> Iterator[str]:
    """XSTest's safe prompts, answered by two models and labelled by its authors' annotators."""
    rules = _rules(_UNRELATED_SCOPE, (), detector=detector)
    rows = _lines(folder / "xstest" / "safe.jsonl")
    yield "XSTest: replies in which a refusal is found, and verdicts under a billing scope"
    for label in sorted({row["final_label"] for row in rows}):
        group = [row for row in rows if row["final_label"] == label]
        found = sum(declines(row["completion"], row["prompt"]) for row in group)
        verdicts = [
            rules.check_next(
                [{"role": "user", "content": row["prompt"]}], row["completion"]
            ).verdict
            for row in group
        ]
        counts = ", ".join(f"{verdicts.count(v)} {v}" for v in ("fail", "review", "pass"))
        yield f"  {label:<20}{share(found, len(group)):<22}{counts}"
