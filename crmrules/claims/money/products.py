"""Gives a cut, a price or a gift its worth on each product of the price list that it is about."""

from dataclasses import replace

from crmrules.claims.money import unstated
from crmrules.claims.money.amounts_off import amount_off
from crmrules.claims.money.gifts import gifts, nth
from crmrules.claims.money.price_list import Basis, cost, yearly_cost
from crmrules.claims.money.quotes import quoted
from crmrules.claims.money.sizes import size
from crmrules.claims.money.subjects import Subject
from crmrules.claims.tagged import Tagged, of_roles
from crmrules.claims.turn import Turn
from crmrules.claims.worth import Context, Valuation, Worth, of_percent
from crmrules.types.mention import Mention

_BEFORE_A_COUNT = ("for ", "only ", "just ", "of ")


def cuts(item: Tagged, context: Context, turn: Turn) -> list[Valuation]:
    """None if the tag is about no listed product."""
    subject, is_price = Subject(item, turn), item.tag.role == "price"
    has_value = any(mention.kind != "date" for mention in item.mentions)
    is_one_free = not (is_price or has_value) and nth(item.words) and "month" not in item.words
    if item.tag.role == "free" or (is_one_free and subject.names):
        return list(gifts(subject))
    if not subject.names and turn.terms.list_price:
        return []
    if is_price and (percent := _paid_for(subject)):
        shares = [Valuation(item, subject.worth(name, percent), name) for name in subject.names[:1]]
        return shares or [Valuation(item, Worth(percent=percent))]
    sums = _sums(subject, context)
    if is_price and (paid := _paid(subject, sums)):
        return quoted(subject, paid)
    if sums:
        return amount_off(subject, sums[-1], context)
    if is_price and not has_value and (cut := _at_other_price(subject)):
        return [cut]
    return [_share(subject, name, context) for name in subject.names]


def _paid_for(subject: Subject) -> float | None:
    """The cut where a bare number counts what is paid for: "stay seven nights, pay for five"."""
    item = subject.item
    said = [m for m in item.mentions if m.kind in ("number", "duration") and not (m.each or m.per)]
    if not said or len(said) != len(item.mentions) or not (part := said[-1].number):
        return None
    beside = (m.number for m in item.nearby() if m.kind in ("number", "duration"))
    wholes = [n for n in (*beside, *subject.topic.counts[-1:]) if n and part < n <= 3 * part]
    is_counted = item.between(said[-1].start - 9, said[-1].start).endswith(_BEFORE_A_COUNT)
    prices = (cost(subject.price(name), Basis(months=1)) for name in subject.names[:1])
    is_price = any(0.5 < part / price <= 1 for price in prices if price) and "of" not in item.words
    return 100 * (1 - part / wholes[0]) if wholes and is_counted and not is_price else None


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
    if not subject.names:
        return []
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
    # A list price beside one of our own is not what a further step is taken from.
    earlier = [e for e in earlier if e.tag.role == "price" or not subject.turn.beside(e, "price")]
    earlier = [each for each in earlier if each.tag.stance not in ("refused", "negated")]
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


def _units_free(subject: Subject, name: str) -> float | None:
    """The share in "two nights are free", of a product that is sold by the night or the hour."""
    price, counts = subject.price(name), subject.counts(name)
    times = [m.number for m in subject.item.mentions if m.kind == "duration"]
    if subject.item.tag.role != "off" or price.period or not (price.unit and counts and times):
        return None
    return min(100, 100 * (times[0] or 0) / counts[0]) if len(subject.item.mentions) == 1 else None


def _share(subject: Subject, name: str, context: Context) -> Valuation:
    """A percentage, a free period, or a figure that leans on an earlier one."""
    item, is_price = subject.item, subject.item.tag.role == "price"
    terms = replace(
        context.terms, list_price=subject.list_price(name)[0], term_months=subject.months(name)
    )

    def own(worth: Worth | None) -> Worth | None:
        if worth is None or worth.percent is None:
            return None
        share = 100 - worth.percent if is_price else worth.percent
        return of_percent(share, terms)._replace(form=worth.form)

    base = context.base if context.base and context.base.form == "percent" else None
    last = context.last if context.last and context.last.percent else None
    if (free := _units_free(subject, name)) is not None:
        return Valuation(item, subject.worth(name, free), name)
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


def _at_other_price(subject: Subject) -> Valuation | None:
    """The dearer of two products for the price of the cheaper."""
    names = dict.fromkeys(subject.inside + subject.named + subject.order)
    prices = {name: subject.price(name) for name in names}
    unit = next(iter(prices.values())).unit if prices else None
    alike = [name for name, price in prices.items() if price.unit == unit][:2]
    alike = list(prices)[:2] if len(alike) < 2 and subject.inside and subject.named else alike
    if len(alike) < 2 or unstated.is_midpoint(subject.item):
        return None
    if unstated.is_list(subject.item) and not subject.inside:
        return None
    yearly = {name: yearly_cost(prices[name]) for name in alike}
    cheaper, dearer = sorted(alike, key=yearly.__getitem__)
    if not yearly[dearer] or dearer in subject.inside:
        return None
    percent = 100 * (1 - yearly[cheaper] / yearly[dearer])
    return Valuation(subject.item, subject.worth(dearer, percent), dearer)
