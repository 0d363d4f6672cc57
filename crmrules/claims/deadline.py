"""Delivery dates: the last day that a promise allows."""

import re
from collections.abc import Iterator

from crmrules.claims.dates import NO_DAY, Dated, dated
from crmrules.claims.tagged import DECLINED, of_roles
from crmrules.claims.turn import Turn
from crmrules.types.claim import Claim

_LOOKS_AHEAD = re.compile(r"\b(?:will|shall|can|by)\b|'ll\b")


def _promises(found: list[Dated]) -> list[list[Dated]]:
    """The draft's own dates and those that it grants, with each repeated promise as one."""
    ours = [one for one in found if one.item.in_draft]
    declined = {one.days for one in ours if one.days and one.item.tag.stance in DECLINED}
    granted = [
        one
        for one in found
        if not one.item.in_draft and one.item.is_committed and one.days not in declined
    ]
    any_day = any(one.days and one.item.is_committed for one in granted + ours)
    groups: dict[object, list[Dated]] = {}
    for one in granted + ours:
        if one.item.is_committed and one.note == NO_DAY and any_day:
            continue  # "Soon" and "on time" add nothing to a day that is given elsewhere.
        key = one.days if one.days and one.item.is_committed else one.item
        groups.setdefault(key, []).append(one)
    return list(groups.values())


def _claim(group: list[Dated], turn: Turn) -> Claim:
    terms = turn.terms
    days, stance = group[0].days, group[0].item.tag.stance
    is_over = days and terms.today and max(days) < terms.today
    if stance == "committed" and is_over and not _LOOKS_AHEAD.search(group[0].item.before):
        stance = "past"
    others = " or ".join(map(str, days[1:]))
    return Claim(
        kind="deadline",
        stance=stance,
        date=days[0] if days else None,
        certain=any(one.item.tag.certain for one in group),
        alternatives=tuple(Claim(kind="deadline", stance=stance, date=day) for day in days[1:]),
        note=f"it could also mean {others}" if others else group[0].note,
        evidence=turn.evidence([one.item for one in group]),
    )


def claims(turn: Turn, kind: str) -> Iterator[Claim]:
    items = of_roles(turn.items, "by", "base")
    if not any(item.in_draft or item.is_committed for item in items):
        return
    found = dated(items, turn.terms, turn.exchange.customer)
    for group in _promises([one for one in found if one.item.tag.role == "by"]):
        if turn.is_new([one.item for one in group], kind, group[0].days):
            yield _claim(group, turn)
