"""Sets aside figures that look like cuts, but that the rest of their message accounts for.

The tagger can take a tax for a cut, and a deposit, an instalment or an unlisted extra for the
price of the product under discussion. The sums around them usually show what they are.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import permutations

from crmrules.claims import topic
from crmrules.claims.money import line_items, rates
from crmrules.claims.money.line_items import cents_of
from crmrules.claims.money.price_list import Basis, cost
from crmrules.claims.money.subjects import Subject
from crmrules.claims.tagged import Tagged, of_roles
from crmrules.claims.turn import Turn
from crmrules.claims.worth import Valuation

_DEEP, _GIVEAWAY = 60, 99.5
"""In percent. Between these, a price is more often that of something else than a cut."""
_ROUNDING = 0.75


def _doubted(figure: Valuation, note: str) -> Valuation:
    item = replace(figure.item, tag=figure.item.tag._replace(certain=False))
    return Valuation(item, figure.worth._replace(note=note), figure.product)


def _tax(item: Tagged, turn: Turn) -> bool:
    """Whether a percentage or a sum is added to the total, as a tax or a surcharge is."""
    lines = line_items.others(item, turn)
    shares = [m.number or 0 for m in item.nearby() if m.kind == "percent"]
    own = [m for m in item.mentions if m.kind == "money"]
    for cents in [cents_of(item)] if own else [each.cents for each in lines if each.is_beside]:
        if total := line_items.total_after(item, turn, cents):
            taxed = [total - cents, *(each.cents for each in lines if not each.is_beside)]
            is_share = any(abs(s * base / 100 - cents) <= 1 for s in shares for base in taxed)
            if is_share or (own and item.tag.role == "off" and not shares):
                return True
    return False


def _is_stage(item: Tagged) -> bool:
    """Whether a percentage is one of three or more that make up the whole, as payments do."""
    shares = [m.number or 0 for m in item.annotation.mentions if m.kind == "percent"]
    is_share = any(mention.kind == "percent" for mention in item.mentions)
    return is_share and len(shares) > 2 and sum(shares) == 100


def _wholes(item: Tagged, turn: Turn) -> list[int]:
    """The larger sums that a price may be a part of."""
    ours = [each for each in of_roles(turn.items, "price", "base") if not each.is_customers]
    listed = [p.amount for each in turn.setting.vocabulary.products for p in each.prices]
    listed += [turn.terms.list_price.amount] if turn.terms.list_price else []
    sums = {*map(cents_of, ours), *(round(100 * amount) for amount in listed)}
    return [whole for whole in sums if whole > cents_of(item)]


def _is_instalment(item: Tagged, turn: Turn, percent: float) -> bool:
    """Whether so many of a price, with or without a deposit, make up a stated one."""
    payments = next(filter(None, (rates.payments(item, each) for each in item.mentions)), None)
    times = [m.number for m in item.nearby() if m.kind in ("number", "duration") and m.number]
    times += [m.number * 12 for m in item.nearby() if m.unit == "year" and m.number]
    times += turn.ledger.topic.counts
    counts = [payments] if payments else [n for n in times if n > 2 and percent > _DEEP]
    deposits = [0, *(each.cents for each in line_items.others(item, turn))]
    return any(
        abs(count * cents_of(item) + deposit - whole) <= count
        for whole in _wholes(item, turn)
        for count in counts
        for deposit in deposits
        if deposit < whole / 2
    )


def _is_pro_rata(turn: Turn, percent: float) -> bool:
    """Whether the one list price falls just as the number of units does."""
    counts = {*filter(None, map(topic.count_of, of_roles(turn.items, "count")))}
    shares = (100 - 100 * fewer / more for fewer, more in permutations(counts, 2))
    is_listed = not turn.setting.vocabulary.products
    return is_listed and any(abs(share - percent) < 0.01 for share in shares)


def _rivals(figure: Valuation, found: list[Valuation]) -> list[Tagged]:
    """The message's other prices for the same product that are nearer to its list price."""
    item, worth, product = figure
    return [
        each.item
        for each in found
        if each.item.tag.role == "price" and each.item.passage == item.passage
        if each.product == product and each.item.is_committed and each.worth.percent is not None
        if -_DEEP < each.worth.percent < min(_DEEP, (worth.percent or 0) - 1)
    ]


def _price(figure: Valuation, found: list[Valuation], turn: Turn) -> Iterator[Valuation]:
    item, worth, product = figure
    percent, is_named = worth.percent or 0, bool(product and Subject(item, turn).named)
    if _is_instalment(item, turn, percent) or _is_pro_rata(turn, percent) or _tax(item, turn):
        return
    if line_items.former_price(item, turn):
        yield figure
        return
    is_deep = _DEEP < percent < _GIVEAWAY
    if not is_named and percent > 25 and line_items.is_part(item, turn, _wholes(item, turn)):
        return
    if is_deep and item.tag.link == "other":
        return
    if not is_named and (rivals := _rivals(figure, found)):
        is_apart = any(not item.shares_sentence(each) for each in rivals)
        if is_apart and line_items.total_after(item, turn, cents_of(item)):
            return
        if is_deep and item.annotation.cell_at(item.start):
            return
        if is_deep:
            figure = _doubted(figure, "so low a sum may be the price of something else")
    yield figure


def _is_of_open_cut(figure: Valuation, found: list[Valuation]) -> bool:
    """Whether a price is what a cut beside it would leave, which the draft does not commit to."""
    return any(
        each.item.tag.role == "off" and each.item.shares_sentence(figure.item)
        for each in found
        if each.item.tag.stance in ("attributed", "deferred") and not each.item.is_committed
        if each.worth.equals(figure.worth)
    )


def _is_listed_saving(figure: Valuation, found: list[Valuation], turn: Turn) -> bool:
    """Whether a sum off is only what a cheaper plan or a smaller order saves, at its own price."""
    item = figure.item
    listed = [each.item for each in found if each.product and each.worth.percent == 0]
    prices = [e for e in of_roles(turn.items, "price") if e.tag.link == "other" or e in listed]
    dearer = {each.cents for each in line_items.others(item, turn)}
    cheaper = (cents_of(each) for each in prices if each.passage == item.passage)
    is_sum = any(mention.kind == "money" for mention in item.mentions)
    return is_sum and any(cents + cents_of(item) in dearer for cents in cheaper)


def _is_annual_saving(figure: Valuation, turn: Turn) -> bool:
    """Whether a cut is the one that the price list itself gives for paying by the year."""
    item, worth, product = figure
    if not product or item.adds or topic.billing(item.between(*item.sentence)) != "year":
        return False
    subject = Subject(item, turn)
    yearly = [cost(price, Basis(months=12)) for price in subject.products[product].prices]
    if not (gap := max(yearly) - min(yearly)):
        return False
    if not any(mention.kind == "money" for mention in item.mentions):
        return abs((worth.percent or 0) - 100 * gap / max(yearly)) < _ROUNDING
    gaps = (gap * count / parts for count in (1, *subject.counts(product)) for parts in (1, 12))
    return any(abs(100 * each - cents_of(item)) < 1 for each in gaps)


def without_look_alikes(found: list[Valuation], turn: Turn) -> Iterator[Valuation]:
    for figure in found:
        item, is_cut = figure.item, (figure.worth.percent or 0) > 0
        if not (item.in_draft and item.is_committed):
            yield figure
        elif item.tag.role == "price" and is_cut and cents_of(item):
            yield from () if _is_of_open_cut(figure, found) else _price(figure, found, turn)
        elif item.tag.role != "off":
            yield figure
        elif _is_annual_saving(figure, turn):
            is_priced = any(each.worth.percent == 0 and each.item.in_draft for each in found)
            if item.quote().text.endswith(" off") and not is_priced:
                yield _doubted(figure, "it may be the list price's own saving on annual billing")
        elif not (_tax(item, turn) or _is_stage(item) or _is_listed_saving(figure, found, turn)):
            yield figure
