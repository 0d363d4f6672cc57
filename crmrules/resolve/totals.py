"""Discount and refund claims: sums that add up become one claim, and a restated sum counts once."""

import re
from dataclasses import dataclass, field

from crmrules.resolve.figures import Figure, figures
from crmrules.resolve.tagged import DECLINED, Tagged, evidence, tagged
from crmrules.resolve.worth import NO_SIZE, Worth
from crmrules.types.claim import Claim
from crmrules.types.draft import Passage
from crmrules.types.reading import Reading
from crmrules.types.vocabulary import Terms

_RESTATES = re.compile(
    r"(?:\(|\b(?:so|that's|that is|which is|i\.e\.|or|makes?|making|total\w*|comes to|worth"
    r"|saving|equals?)\b)[^,;]{0,16}$"
)
_IN_ALL = re.compile(r"(?: off)?,? (?:in all|in total|altogether|all told|combined|overall)\b")
_FURTHER = re.compile(r"\b(?:another|further|extra|additional|more|again|second|on top)\b")
_JOINS = re.compile(r"\b(?:and|plus|with|also|as well as|then)\b|[+&]")
_RECENT = 12
_ROUNDING = 0.1
"""How many points a monthly price may stray from the cut that it restates."""


@dataclass
class _Total:
    worth: Worth
    parts: list[Figure]
    echoes: list[Tagged] = field(default_factory=list)
    """Words that say the total, or a part of it, again."""


def _is_further(item: Tagged) -> bool:
    return item.tag.adds and bool(_FURTHER.search(item.before[-16:] + item.words + item.after[:12]))


def _granted(found: list[Figure]) -> list[Figure]:
    """The customer's figures that the draft grants, and neither repeats nor turns down."""
    theirs = [figure for figure in found if figure.item.is_customers and figure.item.is_committed]
    ours = [figure for figure in found if not figure.item.is_customers]
    offered = [figure for figure in ours if figure.item.is_committed]
    if offered and _is_further(offered[0].item):
        offered = offered[1:]
    said = {worth for item, worth in ours if item.tag.stance in DECLINED} | {
        f.worth for f in offered
    }
    keys = {_key(worth) for worth in said if worth.is_known}
    left = [figure for figure in theirs if _key(figure.worth) not in keys]
    # A sum of several parts stays whole when the draft repeats only some of them.
    has_declined = any(item.tag.stance in DECLINED for item, _ in ours)
    return theirs if left and not has_declined and any(f.item.tag.adds for f in theirs) else left


def _key(worth: Worth) -> tuple[float | None, float | None]:
    return _rounded(worth.percent, 4), _rounded(worth.amount, 2)


def _converts(figure: Figure, last: Figure) -> bool:
    """Whether it is the last part in another form, as in "Prepayment (4%): $720"."""
    item, worth = figure
    return (
        worth.form != last.worth.form
        and worth.equals(last.worth)
        and last.item.shares_sentence(item)
        and not _JOINS.search(item.between(last.item.end, item.start))
        and not _is_further(item)
    )


def _echoes(figure: Figure, total: _Total) -> bool:
    item, worth = figure
    is_rate = item.tag.role == "price" and any(mention.per for mention in item.mentions)
    if is_rate and worth.percent and total.worth.percent:
        return abs(worth.percent - total.worth.percent) < _ROUNDING
    if not item.tag.adds or item.tag.role == "price":
        return worth.equals(total.worth) or any(
            worth.equals(p.worth) for p in total.parts[-_RECENT:]
        )
    if _converts(figure, total.parts[-1]):
        return True
    is_recast = len(total.parts) > 1 or worth.form != total.worth.form
    is_summary = _RESTATES.search(item.before) or _IN_ALL.match(item.after)
    return worth.equals(total.worth) and is_recast and bool(is_summary) and not _is_further(item)


def _totals(committed: list[Figure]) -> list[_Total]:
    any_size = any(worth.is_known for _, worth in committed)
    totals: list[_Total] = []
    for figure in committed:
        item, worth = figure
        if worth.note == NO_SIZE and any_size and not item.tag.adds:
            continue  # "The discount" is the one whose size is given elsewhere.
        last = totals[-1] if totals else None
        if last and worth.note == last.worth.note == NO_SIZE:
            last.echoes.append(item)
            continue
        adds = item.tag.adds and item.tag.role != "price" and worth.is_known
        if last and _echoes(figure, last):
            last.echoes.append(item)
        elif last and adds and last.worth.plus(worth).is_known:
            last.worth = last.worth.plus(worth)
            last.parts.append(figure)
        else:
            if last and adds and last.worth.is_known:
                # Each part is judged by itself, and their sum is for review.
                note = "its parts cannot be added up without a `list_price` in their currency"
                totals.append(_Total(Worth(note=note), [last.parts[-1], figure]))
            totals.append(_Total(worth, [figure]))
    return totals


def _rounded(number: float | None, places: int) -> float | None:
    return None if number is None else round(number, places) + 0.0


def _note(kind: str, total: _Total) -> str | None:
    worth = total.worth
    if len(total.parts) > 1 and worth.is_known:
        return f"{len(total.parts)} parts that add up"
    is_short = worth.percent is None if kind == "discount" else worth.amount is None
    lacks = "the ruleset has no `list_price` to measure it by" if is_short else None
    return worth.note or lacks


def _claim(kind: str, total: _Total, reading: Reading, passage: Passage) -> Claim:
    parts = [figure.item for figure in total.parts]
    percent, amount = _key(total.worth)
    is_echoed = len(parts) == 1 and any(item.tag.certain for item in total.echoes)
    return Claim(
        kind=kind,
        stance=parts[0].tag.stance,
        percent=percent,
        amount=amount,
        currency=None if amount is None else total.worth.currency,
        certain=is_echoed or all(item.tag.certain for item in parts),
        note=_note(kind, total),
        evidence=evidence(parts + total.echoes, reading, passage),
    )


def _with_sure_parts(total: _Total) -> list[_Total]:
    """A sum with a doubtful part, and beside it the sum of the parts that are not in doubt."""
    sure = [figure for figure in total.parts if figure.item.tag.certain]
    if not sure or len(sure) == len(total.parts) or not total.worth.is_known:
        return [total]
    worth = sure[0].worth
    for figure in sure[1:]:
        worth = worth.plus(figure.worth)
    return [_Total(worth, sure), total]


def claims(
    kind: str,
    roles: set[str],
    reading: Reading,
    passage: Passage,
    customer: Passage | None,
    terms: Terms,
) -> list[Claim]:
    if not (items := tagged(reading, passage, customer, roles | {"base"})):
        return []
    found = figures(items, terms)
    ours = [figure for figure in found if not figure.item.is_customers]
    committed = _granted(found) + [figure for figure in ours if figure.item.is_committed]
    totals = [part for total in _totals(committed) for part in _with_sure_parts(total)]
    totals += [_Total(figure.worth, [figure]) for figure in ours if not figure.item.is_committed]
    made = [_claim(kind, total, reading, passage) for total in totals]
    return sorted(made, key=lambda claim: claim.evidence[0].start)
