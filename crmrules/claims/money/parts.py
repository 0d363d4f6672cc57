"""Tells from a message's arithmetic that a sum is a part of a price, or comes on top of it."""

from collections.abc import Iterable

from crmrules.claims.money import line_items, rates
from crmrules.claims.money.line_items import cents_of
from crmrules.claims.tagged import Tagged, of_roles
from crmrules.claims.turn import Turn

_LARGEST_OF_TWO, _LARGEST_OF_MORE = 0.5, 0.7
"""The share of a whole above which a sum is more likely its reduced price than one of its parts."""


def wholes(item: Tagged, turn: Turn) -> set[int]:
    """In cents, the larger prices that the agent has named or that the ruleset lists."""
    ours = [each for each in of_roles(turn.items, "price", "base") if not each.is_customers]
    listed = [p.amount for each in turn.setting.vocabulary.products for p in each.prices]
    listed += [turn.terms.list_price.amount] if turn.terms.list_price else []
    sums = {*map(cents_of, ours), *(round(100 * amount) for amount in listed)}
    return {whole for whole in sums if whole > cents_of(item)}


def is_surcharge(item: Tagged, turn: Turn) -> bool:
    """Whether a percentage or a sum is added to the total, as a tax is."""
    lines = line_items.others(item, turn)
    shares = [m.number or 0 for m in item.nearby() if m.kind == "percent"]
    is_sum = any(mention.kind == "money" for mention in item.mentions)
    for cents in [cents_of(item)] if is_sum else [each.cents for each in lines if each.is_beside]:
        if total := line_items.total_after(item, turn, cents):
            taxed = [total - cents, *(each.cents for each in lines if not each.is_beside)]
            is_share = any(abs(s * base / 100 - cents) <= 1 for s in shares for base in taxed)
            if is_share or (is_sum and item.tag.role == "off" and not shares):
                return True
    return False


def is_stage(item: Tagged) -> bool:
    """Whether a percentage is one of three or more that make up the whole, as payments do."""
    shares = [m.number or 0 for m in item.annotation.mentions if m.kind == "percent"]
    is_share = any(mention.kind == "percent" for mention in item.mentions)
    return is_share and len(shares) > 2 and sum(shares) == 100


def is_instalment(item: Tagged, turn: Turn, is_small: bool) -> bool:
    """Whether so many of a sum, with or without a deposit, make up a price.

    Unless the words speak of payments, only a sum that is small beside the list price is tried.
    """
    payments = next(filter(None, (rates.payments(item, each) for each in item.mentions)), None)
    times = [m.number for m in item.nearby() if m.kind in ("number", "duration") and m.number]
    times += [m.number * 12 for m in item.nearby() if m.unit == "year" and m.number]
    is_small = is_small and not any(mention.per_unit for mention in item.mentions)
    counts = [n for n in (*times, *turn.ledger.topic.counts) if n > 2 and is_small]
    deposits = [0, *(each.cents for each in line_items.others(item, turn))]
    return any(
        abs(count * cents_of(item) + deposit - whole) <= count
        for whole in wholes(item, turn)
        for count in ([payments] if payments else counts)
        for deposit in deposits
        if deposit < whole / 2
    )


def is_stated_share(item: Tagged, turn: Turn) -> bool:
    """Whether a sum is a share of another price in its message: "a 25% deposit, so $100"."""
    cuts = {mention for each in turn.beside(item, "off", "price") for mention in each.mentions}
    prices = [each.cents for each in line_items.others(item, turn) if each.role == "price"]
    return any(
        abs(share.number * whole / 100 - cents_of(item)) <= 1
        for share in item.nearby()
        if share.kind == "percent" and share.number and share.number <= 50 and share not in cuts
        if item.between(share.end, share.end + 4) != " off"
        for whole in prices
    )


def is_component(item: Tagged, turn: Turn, totals: Iterable[int]) -> bool:
    """Whether a sum makes up one of these with others: as a deposit, a saving or a component."""
    cents = cents_of(item)
    rest = [each.cents for each in line_items.others(item, turn) if each.role in (None, "price")]
    for total in totals:
        size = line_items.subset_sums(each for each in rest if each < total).get(total - cents)
        if size and cents <= total * (_LARGEST_OF_TWO if size == 1 else _LARGEST_OF_MORE):
            return True
    return False
