"""Measures a sum that is taken off against the part of the price list that it comes from."""

from dataclasses import replace

from crmrules.claims.money import line_items, rates
from crmrules.claims.money.price_list import Basis, Pricing, cost
from crmrules.claims.money.quotes import at_former_price
from crmrules.claims.money.readings import readings_of
from crmrules.claims.money.subjects import Subject
from crmrules.claims.worth import Context, Valuation, Worth, months_in
from crmrules.types.mention import Mention

DEEPEST_LIKELY_CUT = 65


def _by_arithmetic(subject: Subject, mention: Mention, context: Context) -> Pricing | None:
    """The reading that the sums around it bear out, as a subtotal and a total do."""
    amount, lines = mention.number or 0, line_items.others(subject.item, subject.turn)
    readings = readings_of(subject, mention)
    cuts = {amount, sum(each.cents / 100 for each in lines if each.role == "off") + amount}
    sums = [each.cents / 100 for each in lines if each.role != "off"]
    for whole in reversed([left + cut for left in sums for cut in sorted(cuts)]):
        reading = at_former_price(readings, whole)
        meant = {*(subject.names or subject.products)}
        is_listed = reading and not reading.cut(whole) and {*reading.products} <= meant
        if is_listed or (reading and any(abs(whole - each) < 0.01 for each in sums)):
            return reading
    for former in (each.cents / 100 for each in lines if each.role == "base" and each.is_beside):
        if amount < former and (reading := at_former_price(readings, former)):
            return reading
    said = context.ours.percent if context.ours and not subject.item.adds else None
    restated = (
        each for each in readings if abs(100 * amount / each.list_price - (said or 0)) < 0.01
    )
    return next(restated, None) if said else None


def _by_size(
    subject: Subject, mention: Mention, names: list[str]
) -> tuple[float | None, list[str]]:
    """The list price of one unit if the sum is small enough, and otherwise of the whole order."""
    amount, wholes = mention.number or 0, [subject.list_price(name) for name in names]
    price = subject.price(names[0], mention.per)
    unit = cost(price, Basis(months=months_in(1, mention.per)))
    if not mention.per and price.period == "year" and amount < unit / 24:
        unit /= 12  # So small a sum comes off the monthly rate.
    listed, is_counted = sum(whole.amount for whole, _ in wholes), all(each for _, each in wholes)
    is_of_unit = amount < unit and (not is_counted or (amount < listed / 50 and not mention.per))
    if rates.is_for_each(subject.item, mention) or (is_of_unit and not subject.says_total):
        return unit, names[:1]
    if mention.per and price.period:
        listed *= (months_in(1, mention.per) or 1) / subject.months(names[0])
    return listed if is_counted else None, names


def _of_any_product(subject: Subject, mention: Mention) -> list[Valuation]:
    """Where no product has come up, the deepest cut that the sum plausibly is, for review."""
    item, amount = subject.item, mention.number or 0
    wholes = {name: _by_size(subject, mention, [name])[0] for name in subject.products}
    shares = {name: 100 * amount / whole for name, whole in wholes.items() if whole}
    if not (plausible := [share for share in shares.values() if share <= DEEPEST_LIKELY_CUT]):
        return []
    currency = subject.price(next(iter(shares))).currency
    worth = Worth(amount, max(plausible), currency, "money", "no product has been named")
    return [Valuation(item.with_certainty(False), worth)]


def amount_off(subject: Subject, mention: Mention, context: Context) -> list[Valuation]:
    item, amount = subject.item, mention.number or 0
    if reading := _by_arithmetic(subject, mention, context):
        listed: float | None = reading.list_price
        names = list(reading.products)
    elif subject.names:
        listed, names = _by_size(subject, mention, subject.names)
    else:
        return _of_any_product(subject, mention)
    if listed is None:
        note = "the number of units that the sum is taken from is not known"
        currency = subject.price(names[0]).currency
        return [Valuation(item, Worth(amount, None, currency, "money", note), names[0])]
    if item.tag.role == "price":  # So much less than the last price is a further cut.
        amount *= 1 if item.tag.link == "lowers" else -1
        item = replace(item, tag=item.tag._replace(role="off", link="adds"))
    worths = {name: subject.worth(name, 100 * amount / listed) for name in names if listed}
    return [Valuation(item, worth._replace(form="money"), name) for name, worth in worths.items()]
