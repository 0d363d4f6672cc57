"""What a message's own arithmetic says about one of its sums, whatever the tagger took it for."""

from collections.abc import Iterable
from typing import NamedTuple

from crmrules.claims.tagged import Tagged, of_roles
from crmrules.claims.turn import Turn
from crmrules.types.mention import Mention

_MOST_LINES = 10
_REACH = 1500
_BECOMES = ("to", "down to", "to just", "to only", "→", "->")


class Line(NamedTuple):
    """A sum of money in a message."""

    start: int
    cents: int
    role: str | None
    """That of its tag, if it has one."""
    is_beside: bool
    """Whether it shares the sentence of the sum in question."""

    @property
    def signed(self) -> int:
        return -self.cents if self.role == "off" else self.cents


def cents_of(item: Tagged) -> int:
    sums = [m.number for m in item.mentions if m.kind == "money"]
    sums = sums or [m.number for m in item.mentions if m.kind == "number"]
    return round(100 * (sums[0] or 0)) if sums else 0


def others(item: Tagged, turn: Turn) -> list[Line]:
    """The sums nearest to a tag in its message, less any that are turned down, in order."""
    tags = of_roles(turn.items, "price", "off", "base")
    tag_of = {m: each for each in tags if each.passage == item.passage for m in each.mentions}
    lines = [
        Line(m.start, round(100 * m.number), tag and tag.tag.role, bool(item.between(*m[:2])))
        for m in item.annotation.mentions.touching(item.start - _REACH, item.end + _REACH)
        for tag in [tag_of.get(m)]
        if m.kind == "money" and m.number and m not in item.mentions
        if not tag or tag.is_committed or tag.tag.role == "base" or not item.in_draft
    ]
    return sorted(sorted(lines, key=lambda line: abs(line.start - item.start))[: 2 * _MOST_LINES])


def _sums(parts: Iterable[int]) -> dict[int, int]:
    """Each sum of some of the parts, with the most parts that make it."""
    found = {0: 0}
    for part in list(parts)[-_MOST_LINES:]:
        for reached, size in list(found.items()):
            found[reached + part] = max(found.get(reached + part, 0), size + 1)
    return found


def former_price(item: Tagged, turn: Turn) -> Mention | None:
    """What a price replaces: a `base`, a struck-out sum, or the $50 of "from $50 to $40"."""
    for before in [m for m in item.nearby() if m.kind == "money" and m.end <= item.start][-1:]:
        is_struck = item.between(before.start - 2, before.start) == "~~"
        is_change = item.between(before.end, item.start).strip() in _BECOMES
        if (is_struck or is_change) and 100 * (before.number or 0) > cents_of(item):
            return before
    return next((m for each in turn.beside(item, "base")[:1] for m in each.mentions), None)


def is_total(item: Tagged, turn: Turn, is_own_line: bool) -> bool:
    """Whether a sum only adds up the message's other lines, less the cuts among them.

    A line with a product or quantity of its own is no total of other lines, whatever they come to.
    """
    lines = [each for each in others(item, turn) if each.is_beside or not is_own_line]
    has_cut = any(each.role == "off" for each in lines)
    parts = (each.signed for each in lines if each.role != "base" or has_cut)
    return _sums(parts).get(cents_of(item), 0) > 1


def total_after(item: Tagged, turn: Turn, cents: int) -> int | None:
    """A later line's total, if adding this sum reaches it and taking the sum off does not."""
    lines = others(item, turn)
    for total in lines:
        if total.role == "price" and total.start > item.start and not total.is_beside:
            before = (each for each in lines if each.start < total.start and not each.is_beside)
            reached = _sums(each.signed for each in before)
            if reached.get(total.cents - cents) and not reached.get(total.cents + cents):
                return total.cents
    return None


def is_deducted(item: Tagged, turn: Turn) -> bool:
    """Whether a sum has a minus sign, or leaves a later one when it is taken from the others."""
    lines = others(item, turn)
    reached = _sums(each.signed for each in lines if each.start < item.start)
    later = (each.cents for each in lines if each.start > item.start and each.role == "price")
    has_sign = item.between(item.start - 1, item.start + 1).strip()[:1] in ("-", "–")
    return has_sign or any(reached.get(left + cents_of(item)) for left in later)


def is_part(item: Tagged, turn: Turn, wholes: Iterable[int]) -> bool:
    """Whether a sum makes up one of these with others: as a deposit, a saving or a component."""
    cents = cents_of(item)
    parts = [each.cents for each in others(item, turn) if each.role in (None, "price")]
    for whole in wholes:
        size = _sums(part for part in parts if part < whole).get(whole - cents, 0)
        if size and cents < whole * (0.5 if size == 1 else 0.7):
            return True
    return False
