"""Scores the values that `crmrules explain` prints against Microsoft's Recognizers-Text cases.

    python benchmarks/recognizers.py [--misses] [FOLDER]

A case is right only if the values of its kind are exactly those expected, in order.
"""

import json
import math
import sys
from collections.abc import Iterator
from datetime import date
from pathlib import Path
from typing import Any

from crmrules.types.vocabulary import Terms
from crmrules.values import evaluate

FOLDER = Path(__file__).resolve().parents[2] / "shared" / "outside" / "recognizers"
KINDS = {"percent": "percent", "currency": "money", "date": "date", "duration": "duration"}

_DAY = 86400
_SECONDS = {
    "second": 1, "minute": 60, "hour": 3600, "day": _DAY, "business day": _DAY, "weekend": 2 * _DAY,
    "week": 7 * _DAY, "month": 30 * _DAY, "quarter": 90 * _DAY, "year": 365 * _DAY,
}  # fmt: skip


def _expected(kind: str, case: dict[str, Any]) -> list[Any]:
    if kind == "date":
        return [date.fromisoformat(case["expected"])]
    if kind == "duration":
        return [float(case["seconds"])]
    # A bare "dollar" or "percentage" is listed with no value, and is no value to us.
    written = [item["value"] for item in case["expected"]]
    return [float(value.rstrip("%")) for value in written if value not in (None, "null")]


def _found(kind: str, case: dict[str, Any]) -> list[Any]:
    today = date.fromisoformat(case["reference"]) if "reference" in case else None
    return [
        value.value * _SECONDS[value.unit]
        if value.unit and isinstance(value.value, float)
        else value.value
        for value in evaluate(case["input"], Terms(today=today))
        if value.kind == kind
    ]


def _same(found: Any, wanted: Any) -> bool:
    return math.isclose(found, wanted) if isinstance(found, float) else bool(found == wanted)


def results(folder: Path) -> Iterator[tuple[str, str | None]]:
    """Each case's file, and what went wrong with it, if anything."""
    for name, kind in KINDS.items():
        for line in (folder / f"{name}.jsonl").read_text(encoding="utf-8").splitlines():
            case = json.loads(line)
            found, wanted = _found(kind, case), _expected(kind, case)
            is_right = len(found) == len(wanted) and all(map(_same, found, wanted))
            miss = f"{case['input']!r}: {[*map(str, found)]}, expected {[*map(str, wanted)]}"
            yield name, None if is_right else miss


def tables(folder: Path = FOLDER) -> str:
    scored, lines = list(results(folder)), ["| kind | right | |", "|---|---|---|"]
    for name in (*KINDS, "all"):
        misses = [miss for file, miss in scored if name in (file, "all")]
        right = misses.count(None)
        lines.append(f"| {name} | {right} of {len(misses)} | {right / len(misses):.1%} |")
    return "\n".join(lines)


def main(arguments: list[str]) -> None:
    folder = next((Path(item) for item in arguments if item != "--misses"), FOLDER)
    if not folder.is_dir():
        sys.exit(f"no folder at {folder}; name the one that holds date.jsonl")
    if "--misses" in arguments:
        print(*(f"{name}: {miss}" for name, miss in results(folder) if miss), sep="\n")
    print(tables(folder))


if __name__ == "__main__":
    main(sys.argv[1:])
