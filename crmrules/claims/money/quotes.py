"""Measures a quoted price against the price list.

Words seldom say all of what a sum is for. Each product, quantity and period that the conversation
allows is tried, and the reading whose list price is nearest is taken: readings lie far apart, and
cuts are modest.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

from crmrules import values
from crmrules.claims import topic
from crmrules.claims.money import price_list
from crmrules.claims.money.price_list import Basis, Pricing, cost
from crmrules.claims.money.subjects import Subject
from crmrules.claims.tagged import of_roles
from crmrules.claims.worth import Valuation, Worth, months_in
from crmrules.types.mention import Mention

_UNLIKELY, _LESS_LIKELY, _UNSTATED = 0.45, 0.12, 0.02
"""Penalties on a reading, in the units of `Pricing.distance`: 0.45 is as far as a cut of 36%."""
_PLAUSIBLE = 1.0
_MOST_LINES = 10


def _quantities(subject: Subject, mention: Mention, name: str) -> dict[float, float]:
    price, counts = subject.price(name, mention.per), subject.counts(name)
    if not price.period:  # Nights and hours are bought by their length.
        lengths = of_roles(subject.turn.items, "length")[-2:]
        times = [*filter(None, map(topic.count_of, lengths))]
        counts += [*times, *(count * each for count in counts[:1] for each in times)]
    is_single = mention.each or not (price.unit or subject.beside("count"))
    found = {1.0: 0 if is_single else _LESS_LIKELY / 2}
    for rank, count in enumerate(counts):
        found.setdefault(count, _UNLIKELY if is_single else _LESS_LIKELY * bool(rank))
    return found


def _periods(subject: Subject, mention: Mention, name: str) -> dict[float | None, float]:
    own = months_in(1, subject.price(name, mention.per).period)
    if own is None:
        return {None: 0}
    lengths = map(topic.months_of, subject.beside("length"))
    stated = [months_in(1, mention.per)] if mention.per else list(lengths)
    usual = filter(None, [own, 1, 12, subject.months, subject.topic.months])
    penalty = 2 * _UNLIKELY if mention.per else _UNSTATED
    return {**dict.fromkeys(usual, penalty), **dict.fromkeys(filter(None, stated), 0)}


def _of_product(subject: Subject, mention: Mention, name: str) -> Iterator[Pricing]:
    pointed = subject.price(name, mention.per)
    for count, unusual in _quantities(subject, mention, name).items():
        for months, unstated in _periods(subject, mention, name).items():
            basis = Basis(count, months, unusual + unstated)
            for price in subject.products[name].prices:
                reading = Pricing((name,), cost(price, basis), basis)
                if not price.amount or (price != pointed and subject.is_billed_monthly):
                    continue
                # Any other of a product's prices, quoted exactly, is no cut either.
                if price == pointed or not reading.cut(mention.number or 0):
                    yield reading


def _is_other_tier(subject: Subject, name: str) -> bool:
    """Whether the words name a product that is sold in the same way as this one."""
    return any(subject.price(each)[2:] == subject.price(name)[2:] for each in subject.named[:1])


def _readings(subject: Subject, mention: Mention) -> Iterator[Pricing]:
    names, paid = subject.names, mention.number or 0
    lines = {name: list(_of_product(subject, mention, name)) for name in subject.products}
    order = list(dict.fromkeys(names + subject.order))[: max(5, len(names))]
    is_other = subject.item.tag.link == "other"
    partial = _UNLIKELY * (len(subject.whole_order) > 1)
    for name, readings in lines.items():
        for reading in readings:
            if name in names[:1] or not order:
                yield reading.less_likely(partial)
            elif name in names or (name in order and not subject.named):
                yield reading.less_likely(partial + _LESS_LIKELY)
            elif is_other and not reading.cut(paid):
                yield reading
            elif not reading.cut(paid) and not _is_other_tier(subject, name):
                yield reading._replace(is_stray=True)
    for number in range(2, len(order) + 1):
        for some in combinations(order, number):
            is_meant = set(some) <= set(names) or not subject.named
            is_partial = set(some) != set(subject.whole_order)
            for reading in price_list.together([lines[name] for name in some]):
                yield reading.less_likely(partial * is_partial if is_meant else _UNLIKELY)


def _is_sum_of_lines(subject: Subject, paid: float) -> bool:
    """Whether a sum is only the total of its message's other lines, less the cuts among them."""
    item = subject.item
    lines = [
        mention.number if each.tag.role == "price" else -mention.number
        for each in of_roles(subject.turn.items, "price", "off")
        if each.passage == item.passage and each.start != item.start and each.is_committed
        for mention in each.mentions[:1]
        if mention.kind == "money" and mention.number
    ][-_MOST_LINES:]
    return any(
        abs(sum(some) - paid) < 0.011
        for number in range(2, len(lines) + 1)
        for some in combinations(lines, number)
    )


def _nearest(subject: Subject, readings: list[Pricing], paid: float) -> Pricing | None:
    former = [m.number for each in subject.beside("base")[:1] for m in each.mentions[:1]]
    if former and former[0] and former[0] / 6 < paid < former[0]:
        # A former price says what the sum is for, and stands in for a list price that fits none.
        reading = price_list.nearest(readings, former[0])
        if reading and 0 <= reading.cut(former[0]) < 40:
            return reading
        return Pricing(tuple(subject.names[:1]), former[0], Basis()) if subject.names else None
    totals = subject.turn.ledger.totals
    for reading in sorted(readings, key=lambda each: each.basis.penalty):
        standing = totals.get(("discount", reading.products[0]))
        if standing and abs(reading.cut(paid) - (standing.worth.percent or 0)) < 0.01:
            return reading
    return price_list.nearest(readings, paid)


def quoted(subject: Subject, mention: Mention) -> list[Valuation]:
    """The cut that a price makes on each product that it is for."""
    item, paid = subject.item, mention.number or 0
    currency = values.currency(mention, subject.turn.terms)
    listed = {price.currency for each in subject.products.values() for price in each.prices}
    if currency and currency not in listed:
        note = f"the sum is in {currency}, and the price list is not"
        return [Valuation(item, Worth(note=note), next(iter(subject.names), None))]
    readings = list(_readings(subject, mention))
    reading = _nearest(subject, readings, paid)
    if reading is None or _is_sum_of_lines(subject, paid):
        return [Valuation(item, Worth(percent=0))]
    if mention.kind == "number" and paid < 1000 and reading.distance(paid) > 4:
        return quoted(subject, mention._replace(number=1000 * paid or 1000))  # "We have 48."
    plausible = {each.products for each in readings if each.distance(paid) < _PLAUSIBLE}
    if not subject.names and len(plausible) != 1:
        item = replace(item, tag=item.tag._replace(certain=False))
    note = f"{paid:,.10g} against {reading.list_price:,.10g} at list"
    worths = {name: subject.worth(name, reading.cut(paid)) for name in reading.products}
    return [
        Valuation(item, w._replace(form="money", note=note), name) for name, w in worths.items()
    ]
