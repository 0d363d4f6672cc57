"""Measures a quoted price against the price list.

Of a sum's readings, the one whose list price is nearest is taken: readings lie far apart, and
cuts are modest.
"""

import math
from collections.abc import Iterator
from dataclasses import replace

from crmrules import values
from crmrules.claims.money import line_items, price_list
from crmrules.claims.money.price_list import Basis, Pricing
from crmrules.claims.money.readings import readings_of
from crmrules.claims.money.subjects import Subject
from crmrules.claims.tagged import Tagged
from crmrules.claims.worth import Valuation, Worth, months_in
from crmrules.types.mention import Mention

_PLAUSIBLE = 1.0
"""The greatest `Pricing.distance` of a reading that is worth considering."""
_MOST_ABOVE_LIST = 1.3
"""A unit's price with tax. A larger sum is for several units."""
_DEEPEST_EARLIER_CUT, _DEEPEST_STATED_CUT = 40, 60
_FOR = (["for"], ["for", "all"], ["for", "the"], ["for", "all", "the"], ["for", "the", "full"])


def at_former_price(readings: list[Pricing], former: float) -> Pricing | None:
    """The reading of which a sum is the list price, or that price after an earlier cut."""
    reading = price_list.nearest(readings, former)
    return reading if reading and 0 <= reading.cut(former) < _DEEPEST_EARLIER_CUT else None


def _as_stated(subject: Subject, mention: Mention, readings: list[Pricing]) -> list[Pricing]:
    """Only the readings that the words allow, in "$900 for all four" or "two years for $900"."""
    item, paid = subject.item, mention.number or 0
    counts = [count for count, _ in subject.counts_beside]
    for stated in (*counts, *(m for each in subject.beside("length") for m in each.mentions)):
        is_after = item.between(mention.end, stated.start).split() in _FOR
        before = item.between(stated.end, mention.start).split()
        is_before = before[-1:] == ["for"] and len(before) <= 3
        is_all = item.between(stated.start - 4, stated.start) == "all "
        if mention.each or not (is_after or is_before or is_all):
            continue
        months = None if mention.per else months_in(stated.number, stated.unit)
        fitting = [
            each
            for each in readings
            if each.products[0] in subject.names or not subject.names
            if (each.basis.months == months if each.basis.months and stated.unit
                else each.basis.quantity == stated.number)
        ]  # fmt: skip
        nearest = price_list.nearest(fitting, paid)
        if nearest and 0 <= nearest.cut(paid) <= _DEEPEST_STATED_CUT:
            readings = fitting
    return readings


def _beside_former(
    subject: Subject, readings: list[Pricing], former: float, paid: float
) -> Pricing | None:
    """A former price says what the sum is for, and stands in for a list price that fits none."""
    was, now = at_former_price(readings, former), price_list.nearest(readings, paid)
    if now and not now.cut(paid) and subject.item.tag.link == "other":
        return now
    if now and not now.cut(paid) and now.products[0] in subject.names[:1]:
        counts = [each.number for each in subject.item.nearby() if each.kind != "money"]
        is_changed = was and was.products == now.products and was.basis[:2] != now.basis[:2]
        if not is_changed or now.basis.quantity in counts:
            return now  # The list price of another plan, or of fewer units.
    return was or (Pricing(tuple(subject.names[:1]), former, Basis()) if subject.names else None)


def _after_cuts(subject: Subject, readings: list[Pricing], paid: float) -> Pricing | None:
    """The one product of a quote whose total, after several cuts, is this sum."""
    lines = line_items.others(subject.item, subject.turn)
    listed = (each.cents / 100 for each in lines if each.role in ("base", "price"))
    reading = at_former_price(readings, max(listed, default=paid))
    is_cut = sum(each.role == "off" for each in lines) > 1 and len(subject.order) == 1
    return reading if is_cut and reading and reading.cut(paid) < _DEEPEST_STATED_CUT else None


def _likeliest(subject: Subject, readings: list[Pricing], paid: float) -> Pricing | None:
    former = line_items.former_price(subject.item, subject.turn)
    was = (former.number or 0) if former and former.kind in ("money", "number") else 0
    if paid / 2 < was <= paid:
        readings = [each for each in readings if each.cut(paid) <= 0]  # A rise is no cut.
    is_listed = any(each.explains(paid) for each in readings)
    is_line = bool(subject.counts_beside or len(subject.named) == 1) and not subject.says_total
    if not is_listed and line_items.is_total(subject.item, subject.turn, is_line):
        return _after_cuts(subject, readings, paid)
    if was / 6 < paid < was:
        return _beside_former(subject, readings, was, paid)
    for base in () if is_listed else line_items.loose_bases(subject.item, subject.turn):
        reading = at_former_price(readings, base)
        if reading and not reading.cut(base) and base / 2 < paid < base:
            return reading
    totals = subject.turn.ledger.totals
    for reading in sorted(readings, key=lambda each: each.basis.penalty):
        standing = totals.get(("discount", reading.products[0]))
        if standing and abs(reading.cut(paid) - (standing.worth.percent or 0)) < 0.01:
            return reading
    return price_list.nearest(readings, paid)


def _unit_price(subject: Subject, paid: float) -> Tagged | None:
    """The price just before a sum that only multiplies it by the units or the months."""
    unit = next(iter(subject.beside("price")), None)
    if not (unit and unit.mentions and unit.is_committed and unit.end <= subject.item.start):
        return None
    rate = unit.mentions[0]
    times = [*(subject.topic.counts if rate.each else ()), *([12] if rate.per == "month" else [])]
    return unit if any(abs((rate.number or 0) * each - paid) < 0.01 for each in times) else None


def _other_products(
    subject: Subject, chosen: Pricing, readings: list[Pricing], paid: float
) -> list[Pricing]:
    """Where no product has come up, the nearest reading of each other one that is plausible."""
    former = line_items.former_price(subject.item, subject.turn)
    if subject.names or (former and not chosen.cut(former.number or 0)):
        return []
    ranked = sorted(readings, key=lambda each: -each.distance(paid))
    nearest = {each.products: each for each in ranked if each.distance(paid) < _PLAUSIBLE}
    return [each for each in nearest.values() if each.products != chosen.products]


def _fewest_units(subject: Subject, mention: Mention, reading: Pricing) -> int | None:
    """For a total of a quantity that nobody has named, the one that makes the smallest cut."""
    name, units = reading.products[0], (mention.number or 0) / reading.list_price
    is_uncounted = subject.price(name).unit and not (mention.each or subject.counts(name))
    is_total = is_uncounted and reading.products == (name,) and reading.basis.quantity == 1
    return math.ceil(units - price_list.EXACT) if is_total and units > _MOST_ABOVE_LIST else None


def _cuts(
    subject: Subject, mention: Mention, reading: Pricing, readings: list[Pricing]
) -> Iterator[Valuation]:
    """The likeliest reading's cuts. If it is in doubt, the least that any reading makes is not."""
    item, paid = subject.item, mention.number or 0
    if units := _fewest_units(subject, mention, reading):
        reading = reading._replace(list_price=units * reading.list_price)
    others = _other_products(subject, reading, readings, paid)
    if others and (least := min(each.cut(paid) for each in (reading, *others))) > 0:
        yield Valuation(item, Worth(None, least, None, "money", "the least, on any product"))
    if units or others or (not subject.names and reading.distance(paid) > _PLAUSIBLE):
        item = item.with_certainty(False)
    note = f"{paid:,.10g} against {round(reading.list_price, 4):,.10g} at list"
    note += f", if it is for {units}" if units else ""
    for name in reading.products:
        worth = subject.worth(name, reading.cut(paid))
        yield Valuation(item, worth._replace(form="money", note=note), name)


def quoted(subject: Subject, mention: Mention) -> list[Valuation]:
    """The cut that a price makes on each product that it is for."""
    item, paid = subject.item, mention.number or 0
    currency = values.currency(mention, subject.turn.terms)
    listed = {price.currency for each in subject.products.values() for price in each.prices}
    if currency and currency not in listed:
        note = f"the sum is in {currency}, and the price list is not"
        return [Valuation(item, Worth(note=note), next(iter(subject.names), None))]
    if unit := _unit_price(subject, paid):
        found = quoted(Subject(unit, subject.turn), unit.mentions[0])
        return [
            figure._replace(item=replace(item, tag=item.tag._replace(link=unit.tag.link)))
            for figure in found
            if figure.item.tag == unit.tag
        ]
    readings = _as_stated(subject, mention, readings_of(subject, mention))
    if (reading := _likeliest(subject, readings, paid)) is None:
        is_left_to_former = not subject.names and line_items.former_price(item, subject.turn)
        return [] if is_left_to_former else [Valuation(item, Worth(percent=0))]
    if mention.kind == "number" and paid < 1000 and reading.distance(paid) > 4:
        return quoted(subject, mention._replace(number=1000 * paid or 1000))  # "We have 48."
    return list(_cuts(subject, mention, reading, readings))
