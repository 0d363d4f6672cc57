"""Gives a cut, a price or a gift its worth on each product of the price list that it is about."""

from collections.abc import Iterator
from dataclasses import replace

from crmrules.claims import topic
from crmrules.claims.money import unstated
from crmrules.claims.money.price_list import Basis, cost
from crmrules.claims.money.quotes import quoted
from crmrules.claims.money.sizes import size
from crmrules.claims.money.subjects import Subject, stems
from crmrules.claims.tagged import Tagged, of_roles
from crmrules.claims.turn import Turn
from crmrules.claims.worth import Context, Valuation, Worth, months_in, of_percent
from crmrules.types.mention import Mention

_REFERS_BACK = stems("it that this them one cost fee charge second third fourth fifth")
_ORDINALS = {"second": 2, "third": 3, "fourth": 4, "fifth": 5, "sixth": 6}


def cuts(item: Tagged, context: Context, turn: Turn) -> list[Valuation]:
    """None if the tag is about no listed product."""
    subject, is_price = Subject(item, turn), item.tag.role == "price"
    if item.tag.role == "free":
        return list(_gifts(subject))
    if not subject.names and (turn.terms.list_price or not is_price):
        return []
    sums = _sums(subject, context)
    if is_price and (paid := _paid(subject, sums)):
        return quoted(subject, paid)
    if not subject.names:
        return []
    if sums:
        return _amount_off(subject, sums[-1])
    if is_price and not item.mentions and (cut := _at_other_price(subject)):
        return [cut]
    return [_share(subject, name, context) for name in subject.names]


def _sums(subject: Subject, context: Context) -> list[Mention]:
    """The tag's sums of money, with or without a currency."""
    item = subject.item
    if sums := [mention for mention in item.mentions if mention.kind == "money"]:
        return sums
    if not item.mentions or any(mention.kind != "number" for mention in item.mentions):
        return []
    first = item.mentions[0]
    if item.tag.role == "price" or first.each or first.per:
        return list(item.mentions)
    price = subject.price(subject.names[0]).amount
    return [] if unstated.is_percent(first, price, context.last) else list(item.mentions)


def _paid(subject: Subject, sums: list[Mention]) -> Mention | None:
    """What a price comes to: its own sum, or one that is set by another, such as a rival's."""
    item = subject.item
    if sums and not item.adds:
        return min(sums, key=lambda mention: mention.number or 0)
    if (item.mentions and not sums) or subject.inside or unstated.is_midpoint(item):
        return None
    said = of_roles(subject.turn.items, "base", "price")
    earlier = said[: next(at for at, each in enumerate(said) if each.passage == item.passage)]
    earlier += [each for each in said if each.passage == item.passage and each.start < item.start]
    origins = [*subject.beside("base"), *reversed(earlier)]
    origins = [each for each in origins if each.mentions and each.mentions[0].number]
    if not origins or not (sums or origins[0].is_customers or origins[0].tag.role == "base"):
        return None
    if origins[0].adds:
        return None
    origin, step = origins[0].mentions[0], sums[0].number or 0 if sums else 0
    return origin._replace(
        number=(origin.number or 0) + (step if item.tag.link == "adds" else -step)
    )


def _share(subject: Subject, name: str, context: Context) -> Valuation:
    """A percentage, a free period, or a figure that leans on an earlier one."""
    item, is_price = subject.item, subject.item.tag.role == "price"
    terms = replace(
        context.terms, list_price=subject.list_price(name)[0], term_months=subject.months
    )

    def own(worth: Worth | None) -> Worth | None:
        if worth is None or worth.percent is None:
            return None
        share = 100 - worth.percent if is_price else worth.percent
        return of_percent(share, terms)._replace(form=worth.form)

    base = context.base if context.base and context.base.form == "percent" else None
    last = context.last if context.last and context.last.percent else None
    worth = size(
        item,
        Context(
            terms, base, own(context.asked), own(context.ours), own(last), months=context.months
        ),
    )
    if worth.percent is None:
        return Valuation(item, worth, name)
    percent = 100 - worth.percent if is_price else worth.percent
    return Valuation(item, subject.worth(name, percent)._replace(form=worth.form), name)


def _amount_off(subject: Subject, mention: Mention) -> list[Valuation]:
    item, names, amount = subject.item, subject.names, mention.number or 0
    wholes = [subject.list_price(name) for name in names]
    price = subject.price(names[0], mention.per)
    unit = cost(price, Basis(months=months_in(1, mention.per)))
    if not mention.per and price.period == "year" and amount < unit / 24:
        unit /= 12  # So small a sum comes off the monthly rate.
    listed, is_counted = sum(whole.amount for whole, _ in wholes), all(each for _, each in wholes)
    is_of_unit = amount < unit and (not is_counted or (amount < listed / 50 and not mention.per))
    if mention.each or is_of_unit:
        listed, names = unit, names[:1]
    elif not is_counted:
        note = "the number of units that the sum is taken from is not known"
        return [Valuation(item, Worth(amount, None, price.currency, "money", note), names[0])]
    elif mention.per and price.period:
        listed *= (months_in(1, mention.per) or 1) / subject.months
    if item.tag.role == "price":  # So much less than the last price is a further cut.
        amount *= 1 if item.tag.link == "lowers" else -1
        item = replace(item, tag=item.tag._replace(role="off", link="adds"))
    worths = {name: subject.worth(name, 100 * amount / listed) for name in names if listed}
    return [Valuation(item, worth._replace(form="money"), name) for name, worth in worths.items()]


def _at_other_price(subject: Subject) -> Valuation | None:
    """The dearer of two products for the price of the cheaper."""
    names = dict.fromkeys(subject.inside + subject.named + subject.order)
    prices = {name: subject.price(name) for name in names}
    unit = next(iter(prices.values())).unit if prices else None
    alike = [name for name, price in prices.items() if price.unit == unit][:2]
    if len(alike) < 2 or unstated.is_midpoint(subject.item):
        return None
    if unstated.is_list(subject.item) and not subject.inside:
        return None
    yearly = {name: cost(prices[name], Basis(months=12)) for name in alike}
    cheaper, dearer = sorted(alike, key=yearly.__getitem__)
    if not yearly[dearer] or dearer in subject.inside:
        return None
    percent = 100 * (1 - yearly[cheaper] / yearly[dearer])
    return Valuation(subject.item, subject.worth(dearer, percent), dearer)


def _given(subject: Subject) -> list[str]:
    """The products that a gift is of: by name, by price, by a word in common, or by reference."""
    item, products = subject.item, subject.products
    sums, words = {m.number for m in item.mentions if m.kind == "money"}, stems(item.words)
    priced = [name for name, each in products.items() if sums & {p.amount for p in each.prices}]
    telling = words - _REFERS_BACK - stems("the a of plan your")
    alike = [name for name, each in products.items() if telling & stems(" ".join(each.spellings))]
    is_counted = any(each.kind == "number" and not each.implied for each in item.mentions)
    units = {price.unit or "" for name in subject.names[:1] for price in products[name].prices}
    refers_back = not sums and words & (_REFERS_BACK | stems(" ".join(units)))
    return (
        subject.inside
        or priced[:1]
        or alike[:1]
        or (subject.names[:1] if refers_back or is_counted else [])
    )


def _gifts(subject: Subject) -> Iterator[Valuation]:
    item = subject.item
    free = next((m.number for m in item.mentions if m.kind == "number" and m.number), None)
    nth = next((_ORDINALS[word] for word in item.words.split() if word in _ORDINALS), None)
    months = [*filter(None, map(topic.months_of, subject.beside("length")))]
    for name in _given(subject):
        price, share = subject.price(name), 1.0
        if price.period and months:
            share = min(1, months[0] / subject.months)
        bought = [count for count in subject.counts(name) if free and count > free]
        if price.unit and free and bought:
            share *= free / bought[0]
        yield Valuation(item, subject.worth(name, 100 * share / (nth or 1)), name)
