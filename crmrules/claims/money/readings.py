"""Every product, quantity and period that a sum may be for, each with how unlikely it is.

Words seldom say all of what a sum is for, so each reading that the conversation allows is tried.
"""

from collections.abc import Iterator
from itertools import combinations

from crmrules.claims import topic
from crmrules.claims.money import price_list, rates
from crmrules.claims.money.price_list import Basis, Pricing, cost
from crmrules.claims.money.subjects import TIME_UNITS, Subject
from crmrules.claims.tagged import of_roles
from crmrules.claims.worth import months_in
from crmrules.types.mention import Mention

_UNLIKELY, _LESS_LIKELY, _UNSTATED = 0.45, 0.12, 0.02
"""Penalties on a reading, in the units of `Pricing.distance`: 0.45 is as far as a cut of 36%."""
_STRAY = 0.6
"""That of a product which has not come up, but whose list price the sum is."""
_MOST_NUMBERS = 8


def _loose_numbers(subject: Subject) -> list[float]:
    """Whole numbers that nothing marks as a count, though they may be one: "four of us"."""
    item = subject.item
    asked = [m for each in subject.turn.exchange.customer for m in each.mentions]
    found = (m.number or 0 for m in (*item.nearby(), *asked) if m.kind == "number")
    own = {mention.number for mention in item.mentions}
    return [n for n in found if n > 1 and n % 1 == 0 and n not in own][:_MOST_NUMBERS]


def _quantities(subject: Subject, mention: Mention, name: str) -> dict[float, float]:
    price, counts = subject.price(name, mention.per), subject.counts(name)
    own = [count.number for count, of in subject.counts_beside if of == name and price.period]
    if not price.period:  # Nights and hours are bought by their length.
        lengths = of_roles(subject.turn.items, "length")[-2:]
        times = [*filter(None, map(topic.count_of, lengths))]
        nights = counts[1:2] if price.unit in TIME_UNITS else []
        counts += [*times, *(count * each for count in counts[:2] for each in times + nights)]
    is_single = mention.each or not (
        price.unit or any(of in (name, None) for _, of in subject.counts_beside)
    )
    is_single = is_single or (price.unit is not None and price.unit == mention.per_unit)
    found = {1.0: 0 if is_single else _LESS_LIKELY / 2}
    for rank, count in enumerate(counts):
        is_doubtful = is_single or (own and count not in own)
        found.setdefault(count, _UNLIKELY if is_doubtful else _LESS_LIKELY * bool(rank))
    for count in subject.all_counts:
        found.setdefault(count, 2 * _UNLIKELY if is_single or counts else _LESS_LIKELY)
    for count in _loose_numbers(subject) if price.unit and not is_single else ():
        found.setdefault(count, 2 * _UNLIKELY if counts else 2 * _LESS_LIKELY)
    return found


def _periods(subject: Subject, mention: Mention, name: str) -> dict[float | None, float]:
    own = months_in(1, subject.price(name, mention.per).period)
    if own is None:
        return {None: 0}
    lengths = map(topic.months_of, subject.beside("length"))
    stated = [months_in(1, mention.per)] if mention.per else list(lengths)
    spoken = [months_in(m.number, m.unit) for m in subject.item.nearby() if m.kind == "duration"]
    usual = [own, subject.topic.months, subject.topic.stay]
    usual += [3] if "quarter" in subject.item.between(*subject.item.sentence) else []
    usual += [1, 12, subject.months(name)] if own >= 1 else []
    penalty = 2 * _UNLIKELY if mention.per else _UNSTATED
    return {
        **dict.fromkeys(filter(None, spoken), penalty + _LESS_LIKELY),
        **dict.fromkeys(filter(None, usual), penalty),
        **dict.fromkeys(filter(None, stated), 0),
    }


def _bases(subject: Subject, mention: Mention, name: str) -> Iterator[Basis]:
    quantities, payments = (
        _quantities(subject, mention, name),
        rates.payments(subject.item, mention),
    )
    for months, unstated in _periods(subject, mention, name).items():
        for count, unusual in quantities.items():
            yield Basis(count, months, unusual + unstated)
            if payments:
                yield Basis(count / payments, months, unusual + unstated)


def _of_product(subject: Subject, mention: Mention, name: str) -> Iterator[Pricing]:
    pointed, bases = subject.price(name, mention.per), list(_bases(subject, mention, name))
    for price in sorted(subject.products[name].prices, key=lambda each: each != pointed):
        if not price.amount or (price != pointed and subject.is_billed_monthly):
            continue
        for basis in bases:
            reading = Pricing((name,), cost(price, basis), basis)
            # Any other of a product's prices, quoted exactly, is no cut either.
            if price == pointed or not reading.cut(mention.number or 0):
                yield reading


def _is_cheaper_tier(subject: Subject, name: str) -> bool:
    """Whether the message names a dearer product that is sold in the same way as this one."""
    own = subject.price(name)
    named = map(subject.price, (subject.named or (subject.above if own.period else []))[:1])
    return any(price[2:] == own[2:] and price.amount > own.amount for price in named)


def _is_sold_so(subject: Subject, mention: Mention, name: str) -> bool:
    """Whether a product is priced by the unit and the period that a rate names."""
    price, units = subject.price(name), {subject.price(each).unit for each in subject.products}
    if mention.per_unit and mention.per_unit != price.unit and mention.per_unit in units:
        return False
    if mention.per_unit and not (price.unit or price.period == mention.per):
        return False
    is_timed = price.period or price.unit or rates.payments(subject.item, mention)
    return bool(is_timed or not mention.per)


def _orders(subject: Subject, lines: dict[str, list[Pricing]]) -> Iterator[Pricing]:
    """The readings of a sum as the price of several products together."""
    names, whole = subject.names, set(subject.whole_order)
    order = list(dict.fromkeys(names + subject.order))[: max(5, len(names))]
    for number in range(2, len(order) + 1):
        for some in combinations(order, number):
            is_meant = set(some) <= set(names) or not subject.named
            is_partial = len(whole) > 1 and set(some) != whole
            penalty = _UNLIKELY * (is_partial or not is_meant) + _LESS_LIKELY * (not whole)
            for reading in price_list.together([lines[name] for name in some]):
                yield reading.less_likely(penalty)


def readings_of(subject: Subject, mention: Mention) -> list[Pricing]:
    paid, found = mention.number or 0, []
    lines = {name: list(_of_product(subject, mention, name)) for name in subject.products}
    sold = [name for name in lines if name in subject.named or _is_sold_so(subject, mention, name)]
    names = [name for name in subject.names if name in sold or not sold]
    order = [name for name in subject.order if name in sold or not sold]
    is_other = subject.item.tag.link == "other"
    partial = _UNLIKELY * (len(subject.whole_order) > 1)
    for name, readings in lines.items():
        is_rival = _is_cheaper_tier(subject, name) and not is_other
        for reading in readings:
            if name in names[:1] or not (names or order or (sold and name not in sold)):
                found.append(reading.less_likely(partial))
            elif name in names or (name in order and not (subject.named or is_rival)):
                found.append(reading.less_likely(partial + _LESS_LIKELY))
            elif name in sold and not (reading.cut(paid) or is_rival):
                found.append(reading._replace(stray=0 if is_other else _STRAY))
    return [*found, *_orders(subject, lines)]
