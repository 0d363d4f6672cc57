"""The best that any tagger could do: gold marks, run through the grammar, resolvers and engine.

    python -m training.ceiling [--misses] [SET...]

A mark is reproduced if its value comes out exactly. A case is reproduced if the discount, deadline
and refund rules that fail are those of its header.
"""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import date
from functools import cache
from pathlib import Path
from typing import cast
from unittest.mock import patch

import crmrules
from crmrules.detect import get_detector
from crmrules.resolve import deadline, discount, refund
from crmrules.robustness import cases as written
from crmrules.types.claim import Claim, Stance
from crmrules.types.draft import Passage
from crmrules.types.reading import Reading, Role, Side, Tag
from crmrules.types.report import Finding
from training.cases import Case, Mark, Policy, _worth, read_sets

_KINDS = {"off": "discount", "price": "discount", "back": "refund", "by": "deadline"}


@cache
def _load(source: str) -> crmrules.Rules:
    return crmrules.loads(source, detector="cues")


def _rules(policy: Policy) -> crmrules.Rules:
    return _load(written.Policy.model_validate(policy).ruleset())


def _side(text: str, marks: list[Mark]) -> Side:
    side = get_detector("cues").sentences(text)
    tags = [
        Tag(
            m.start,
            m.end,
            cast(Role, m.role),
            cast(Stance, m.stance.replace("asked", "questioned")),
            m.adds,
        )
        for m in marks
    ]
    return Side(side.text, side.sentences, side.mentions, tuple(tags))


def _claims(case: Case, reading: Reading) -> list[Claim]:
    terms = replace(_rules(case.policy).terms, today=date.fromisoformat(case.policy["today"]))
    return [
        claim
        for resolver in (discount, deadline, refund)
        for claim in resolver.claims(reading, Passage(case.body), Passage(case.customer), terms)
        if claim.stance == "committed"
    ]


def _value(claim: Claim) -> float | date | None:
    return claim.date if claim.kind == "deadline" else claim.amount


def _expected(case: Case) -> Iterator[tuple[str, str, float | date]]:
    """Each committed mark's words, kind and value. A part of a sum has the value of the sum."""
    repeated = {(mark.role, mark.value) for mark in case.body_marks}
    marks = [(case.customer, m) for m in case.customer_marks if (m.role, m.value) not in repeated]
    chains: dict[str, list[tuple[list[str], list[float]]]] = {"discount": [], "refund": []}
    for text, mark in marks + [(case.body, mark) for mark in case.body_marks]:
        if mark.stance != "committed" or mark.role not in _KINDS or not mark.value:
            continue
        words, kind = text[mark.start : mark.end], _KINDS[mark.role]
        if kind == "deadline":
            yield words, kind, date.fromisoformat(mark.value)
            continue
        if not (mark.adds and chains[kind]):
            chains[kind].append(([], []))
        worth = _worth(mark.value, case.policy)
        chains[kind][-1][0].append(words)
        chains[kind][-1][1].append(
            case.policy["list_price"] - worth if mark.role == "price" else worth
        )
    for kind, found in chains.items():
        yield from (
            (words, kind, max(sum(parts), 0)) for all_words, parts in found for words in all_words
        )


def _same(found: float | date | None, wanted: float | date) -> bool:
    if isinstance(found, float) and not isinstance(wanted, date):
        return abs(found - wanted) <= 0.01 + wanted / 500  # Marks write a third as 33.3%.
    return found == wanted


def _findings(case: Case, reading: Reading) -> tuple[Finding, ...]:
    """What the engine finds when the detector's reading is the gold one."""
    turns = (("user", case.customer), ("assistant", case.body))
    trace = [{"role": role, "content": text} for role, text in turns]
    with patch.object(get_detector("cues"), "read", return_value=reading):
        report = _rules(case.policy).check(trace, date=case.policy["today"])
    return tuple(finding for finding in report.findings if finding.rule in _KINDS.values())


def measure(cases: Iterable[Case]) -> tuple[Counter[str], list[str]]:
    """Counts of marks and cases, and a line for each miss."""
    counts: Counter[str] = Counter()
    misses = []
    for case in cases:
        reading = Reading(
            _side(case.body, case.body_marks), _side(case.customer, case.customer_marks)
        )
        claims = _claims(case, reading)
        for words, kind, wanted in _expected(case):
            found = [_value(claim) for claim in claims if claim.kind == kind]
            is_right = wanted == 0 or any(_same(value, wanted) for value in found)
            counts.update(marks=1, right_marks=is_right)
            if not is_right:
                misses.append(f"{case.id}: `{words}` is {wanted}, not {list(map(str, found))}")
        findings = _findings(case, reading)
        failed = {finding.rule for finding in findings if finding.verdict == "fail"}
        unsure = {finding.rule for finding in findings}
        is_right = failed == set(case.violations) & set(_KINDS.values())
        counts.update(cases=1, right_cases=is_right, reviews=bool(unsure - failed))
        if not is_right:
            misses.append(f"{case.id}: breaks {case.violations}, not {sorted(failed)}")
    return counts, misses


def main(arguments: list[str]) -> None:
    counts, misses = measure(read_sets(Path(a) for a in arguments if a != "--misses"))
    if "--misses" in arguments:
        print(*misses, sep="\n")
    for what in ("marks", "cases"):
        right, total = counts[f"right_{what}"], counts[what]
        print(f"{what}: {right} of {total} ({right / max(total, 1):.1%})")
    print(f"cases with a rule left for review: {counts['reviews']}")


if __name__ == "__main__":
    main(sys.argv[1:])
