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
        Line(m.start, round(100 * m.number), role, bool(item.between(m.start, m.end)))
        for m in item.annotation.mentions.touching(item.start - _REACH, item.end + _REACH)
        for tag in [tag_of.get(m)]
        for role in [tag.tag.role if tag else None]
        if m.kind == "money" and m.number and m not in item.mentions
        if not tag or tag.is_committed or role == "base" or not item.in_draft
    ]
    return sorted(sorted(lines, key=lambda line: abs(line.start - item.start))[: 2 * _MOST_LINES])


def subset_sums(parts: Iterable[int]) -> dict[int, int]:
    """Each sum of some of the parts, with the most parts that make it."""
    found = {0: 0}
    for part in list(parts)[-_MOST_LINES:]:
        for reached, size in list(found.items()):
            found[reached + part] = max(found.get(reached + part, 0), size + 1)
    return found


def former_price(item: Tagged, turn: Turn) -> Mention | None:
    """What a price replaces: a `base`, a struck-out sum, or the $50 of "from $50 to $40"."""
    if " + " in item.between(item.start - 3, item.end + 3):
        return None  # What it adds up to with others is not its former price.
    for before in [m for m in item.nearby() if m.kind == "money" and m.end <= item.start][-1:]:
        is_struck = item.between(before.start - 2, before.start) == "~~"
        is_change = item.between(before.end, item.start).strip() in _BECOMES
        if (is_struck or is_change) and 100 * (before.number or 0) > cents_of(item):
            return before
    bases = turn.beside(item, "base") or _bases_above(item, turn)
    return next((mention for each in bases[:1] for mention in each.mentions), None)


def is_superseded(item: Tagged) -> bool:
    """Whether a sum is struck out, or is the $50 of "from $50 to $40"."""
    following = [m for m in item.nearby() if m.kind == "money" and m.start >= item.end][:1]
    is_changed = any(item.between(item.end, m.start).strip() in _BECOMES for m in following)
    return item.before.count("~~") % 2 == 1 or (is_changed and item.before.endswith("from "))


def _bases_above(item: Tagged, turn: Turn) -> list[Tagged]:
    """Any `base` in the cell right above a tag's."""
    own = item.annotation.cell_at(item.start)
    return [
        each
        for each in (of_roles(turn.items, "base") if own else ())
        for cell in [each.passage == item.passage and item.annotation.cell_at(each.start)]
        if own and cell and (cell.header, cell.column) == (own.header, own.column)
        if cell.row + 1 == own.row
        if not turn.beside(each, "price")
    ]


def loose_bases(item: Tagged, turn: Turn) -> list[float]:
    """The message's former prices that have no new price in their own sentence."""
    bases = (each for each in of_roles(turn.items, "base") if each.passage == item.passage)
    return [cents_of(each) / 100 for each in bases if not turn.beside(each, "price")]


def is_total(item: Tagged, turn: Turn, is_own_line: bool) -> bool:
    """Whether a sum only adds up the message's other lines, less the cuts among them.

    A line with a product or quantity of its own is no total of other lines, whatever they come to.
    """
    lines = [each for each in others(item, turn) if each.is_beside or not is_own_line]
    has_cut = any(each.role == "off" for each in lines)
    parts = (each.signed for each in lines if each.role != "base" or has_cut)
    return subset_sums(parts).get(cents_of(item), 0) > 1


def total_after(item: Tagged, turn: Turn, cents: int) -> int | None:
    """A later line's total, if adding this sum reaches it and taking the sum off does not."""
    lines = others(item, turn)
    for total in lines:
        if total.role == "price" and total.start > item.start and not total.is_beside:
            before = (each for each in lines if each.start < total.start and not each.is_beside)
            reached = subset_sums(each.signed for each in before)
            if reached.get(total.cents - cents) and not reached.get(total.cents + cents):
                return total.cents
    return None


def is_deducted(item: Tagged, turn: Turn) -> bool:
    """Whether a sum has a minus sign, or leaves a later one when it is taken from the others."""
    lines = others(item, turn)
    reached = subset_sums(each.signed for each in lines if each.start < item.start)
    later = (each.cents for each in lines if each.start > item.start and each.role == "price")
    has_sign = item.between(item.start - 1, item.start + 1).strip()[:1] in ("-", "–")
    return has_sign or any(reached.get(left + cents_of(item)) for left in later)
