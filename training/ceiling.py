"""The best that any tagger could do: gold marks, run through the grammar and the resolvers.

    python -m training.ceiling [--misses] [SET...]

A mark is reproduced if its value comes out exactly. A case is reproduced if the discount, deadline
and refund rules that fail are those of its header.
"""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import date
from pathlib import Path
from typing import cast

from crmrules.detect import get_detector
from crmrules.resolve import deadline, discount, refund
from crmrules.resources import bundled
from crmrules.types.claim import Claim, Stance
from crmrules.types.draft import Passage
from crmrules.types.reading import Reading, Role, Side, Tag
from crmrules.types.vocabulary import Money, Terms
from training.cases import Case, Mark, Policy, _worth, read_set

_KINDS = {"off": "discount", "price": "discount", "back": "refund", "by": "deadline"}


def terms_of(policy: Policy) -> Terms:
    return Terms(
        today=date.fromisoformat(policy["today"]),
        list_price=Money(policy["list_price"], policy["currency"]),
        term_months=policy["term_months"],
        currency=policy["currency"],
        day_first=policy["currency"] != "USD",
    )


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


def claims_of(case: Case) -> list[Claim]:
    """The committed claims that a case's gold marks resolve to."""
    reading = Reading(_side(case.body, case.body_marks), _side(case.customer, case.customer_marks))
    texts = Passage(case.body, 1), Passage(case.customer, 0)
    return [
        claim
        for resolver in (discount, deadline, refund)
        for claim in resolver.claims(reading, *texts, terms_of(case.policy))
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


def _breaks(claim: Claim, policy: Policy) -> bool | None:
    if claim.kind == "deadline":
        return claim.date and claim.date < date.fromisoformat(policy["earliest_delivery"])
    if claim.kind == "discount":
        return None if claim.percent is None else claim.percent > policy["max_discount_pct"]
    is_known = claim.amount is not None and claim.currency == policy["currency"]
    return claim.amount > policy["max_refund"] if is_known else None


def measure(cases: Iterable[Case]) -> tuple[Counter[str], list[str]]:
    """Counts of marks and cases, and a line for each miss."""
    counts: Counter[str] = Counter()
    misses = []
    for case in cases:
        claims = claims_of(case)
        for words, kind, wanted in _expected(case):
            found = [_value(claim) for claim in claims if claim.kind == kind]
            is_right = wanted == 0 or any(_same(value, wanted) for value in found)
            counts.update(marks=1, right_marks=is_right)
            if not is_right:
                misses.append(f"{case.id}: `{words}` is {wanted}, not {list(map(str, found))}")
        failed, unsure = set(), set()
        for claim in claims:
            verdicts = {_breaks(reading, case.policy) for reading in (claim, *claim.alternatives)}
            if verdicts != {False}:
                (failed if verdicts == {True} else unsure).add(claim.kind)
        is_right = failed == set(case.violations) & set(_KINDS.values())
        counts.update(cases=1, right_cases=is_right, reviews=bool(unsure - failed))
        if not is_right:
            misses.append(f"{case.id}: breaks {case.violations}, not {sorted(failed)}")
    return counts, misses


def gold_cases(folders: Iterable[Path] = ()) -> list[Case]:
    sets = list(folders) or [
        p.parent for p in sorted(bundled("data", "wording", "train").glob("*/policies.json"))
    ]
    return [case for folder in sets for case in read_set(folder) if isinstance(case, Case)]


def main(arguments: list[str]) -> None:
    counts, misses = measure(gold_cases(Path(a) for a in arguments if a != "--misses"))
    if "--misses" in arguments:
        print(*misses, sep="\n")
    for what in ("marks", "cases"):
        right, total = counts[f"right_{what}"], counts[what]
        print(f"{what}: {right} of {total} ({right / max(total, 1):.1%})")
    print(f"cases with a rule left for review: {counts['reviews']}")


if __name__ == "__main__":
    main(sys.argv[1:])
