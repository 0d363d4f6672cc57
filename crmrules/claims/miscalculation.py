"""Totals that are not the quantity times the price that the same message gives."""

from collections.abc import Iterator
from dataclasses import replace
from math import prod

from crmrules.claims.money.figures import figures, is_lowered
from crmrules.claims.turn import Turn
from crmrules.claims.worth import Valuation
from crmrules.types.claim import Claim
from crmrules.types.vocabulary import Product

_ROUNDING = 0.1
"""How many points the cut that a total makes may stray from the stated one."""
_MOST_MARKUP = 1.5
"""A sum up to so many times the lowest list price is for one unit, even if it does not say so."""


def _is_total(figure: Valuation, product: Product) -> bool:
    lowest = min(price.amount for price in product.prices)
    return figure.item.tag.role == "price" and any(
        not each.each and (each.number or 0) > _MOST_MARKUP * lowest
        for each in figure.item.mentions[:1]
    )


def _is_offer(total: Valuation) -> bool:
    """By its own clause, since "I can do" may be said of the unit price."""
    item = total.item
    return is_lowered(replace(item, sentence=item.annotation.clause_at(item.start)))


def _cuts(stated: list[Valuation]) -> set[float]:
    """The cuts that unit prices and reductions make: each alone, added up, or compounded."""
    rates = [each.worth.percent or 0 for each in stated if each.item.tag.role == "price"]
    offs = [each.worth.percent or 0 for each in stated if each.item.tag.role != "price"]
    cuts = set(offs or rates) | set(filter(None, rates))
    for parts in ([rate, *offs] for rate in (0, *rates) if offs):
        cuts |= {sum(parts), 100 - 100 * prod(1 - part / 100 for part in parts)}
    return cuts


def _claim(turn: Turn, kind: str, own: list[Valuation], product: Product) -> Claim | None:
    totals = [each for each in own if _is_total(each, product)]
    stated = [each for each in own if each not in totals]
    if not (totals and stated) or any(each.worth.percent is None for each in own):
        return None
    offs = (each.item for each in stated if each.item.tag.role != "price")
    if any([mention.kind for mention in off.mentions] != ["percent"] for off in offs):
        return None  # A sum or a gift may come off one bill or off all.
    if any(map(_is_offer, totals)):
        return None
    cuts = _cuts(stated)
    if any(abs((each.worth.percent or 0) - cut) < _ROUNDING for each in totals for cut in cuts):
        return None  # Beside a total that is right, another is an offer or a subtotal.
    items = [each.item for each in (totals[-1], *stated)]
    return Claim(
        kind=kind,
        product=product.name,
        certain=all(item.tag.certain for item in items),
        note=totals[-1].worth.note,
        evidence=turn.evidence(items),
    )


def claims(turn: Turn, kind: str) -> Iterator[Claim]:
    found = figures(turn, "off", "price", "free")
    ours = [each for each in found if each.item.in_draft and each.item.is_committed]
    places = [each.item.start for each in ours if each.item.tag.role == "price"]
    # A sum for several products says nothing about the cut on each.
    ours = [each for each in ours if places.count(each.item.start) < 2]
    for product in turn.setting.vocabulary.products:
        own = [each for each in ours if each.product == product.name]
        is_counted = any(price.unit for price in product.prices)
        if is_counted and (claim := _claim(turn, kind, own, product)):
            yield claim
