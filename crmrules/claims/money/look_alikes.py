"""Sets aside figures that look like cuts, but that the rest of their message accounts for.

The tagger can take a tax for a cut, and a deposit, an instalment or an unlisted extra for the
price of the product under discussion. The sums around them usually show what they are.
"""

from collections.abc import Iterator
from itertools import permutations

from crmrules.claims import topic
from crmrules.claims.money import line_items, parts
from crmrules.claims.money.line_items import cents_of
from crmrules.claims.money.price_list import yearly_cost
from crmrules.claims.money.subjects import Subject
from crmrules.claims.tagged import Tagged, of_roles
from crmrules.claims.turn import Turn
from crmrules.claims.worth import Valuation, Worth

_MODEST, _DEEP, _GIVEAWAY = 25, 60, 99.5
"""In percent. Between the last two, a price is more often that of something else than a cut."""
_ROUNDING = 0.75
"""In percentage points: "about 17%" for 16.7%."""


def _doubted(figure: Valuation, note: str) -> Valuation:
    item = figure.item.with_certainty(False)
    return Valuation(item, figure.worth._replace(note=note), figure.product)


def _is_pro_rata(turn: Turn, percent: float) -> bool:
    """Whether the one list price falls just as the number of units does."""
    counts = {*filter(None, map(topic.count_of, of_roles(turn.items, "count")))}
    shares = (100 - 100 * fewer / more for fewer, more in permutations(counts, 2))
    is_one_deal = not turn.setting.vocabulary.products
    return is_one_deal and any(abs(share - percent) < 0.01 for share in shares)


def _is_count(item: Tagged, percent: float) -> bool:
    """Whether it is a bare number among sums that are written with their currency."""
    is_bare = all(mention.kind == "number" for mention in item.mentions)
    is_odd = _DEEP < percent < _GIVEAWAY or item.annotation.cell_at(item.start) is not None
    return is_bare and is_odd and any(mention.kind == "money" for mention in item.nearby())


def _is_of_open_cut(figure: Valuation, found: list[Valuation]) -> bool:
    """Whether a price is what a cut beside it would leave, which the draft does not commit to."""
    return any(
        each.item.tag.role == "off" and each.item.shares_sentence(figure.item)
        for each in found
        if each.item.tag.stance in ("attributed", "deferred") and not each.item.is_committed
        if each.worth.equals(figure.worth)
    )


def _is_of_something_else(figure: Valuation, turn: Turn) -> bool:
    """The tagger says so, unless it has missed a cut on the plan that a customer is sent to."""
    item, worth, product = figure
    if item.tag.link != "other":
        return False
    subject = Subject(item, turn)
    is_reduced = turn.beside(item, "base") and not (product and subject.says_total)
    return not (is_reduced or (subject.follows_name and (worth.percent or 0) <= _DEEP))


def _is_no_price(figure: Valuation, found: list[Valuation], turn: Turn) -> bool:
    item, percent = figure.item, figure.worth.percent or 0
    return (
        line_items.is_superseded(item)
        or _is_of_open_cut(figure, found)
        or _is_of_something_else(figure, turn)
        or _is_pro_rata(turn, percent)
        or parts.is_instalment(item, turn, is_small=percent > _DEEP)
        or parts.is_surcharge(item, turn)
    )


def _price(figure: Valuation, found: list[Valuation], turn: Turn) -> Valuation | None:
    """A price below list that has no former price beside it."""
    item, percent = figure.item, figure.worth.percent or 0
    if parts.is_stated_share(item, turn) or _is_count(item, percent):
        return None
    if figure.product and Subject(item, turn).named:
        return figure
    # A mere total of its lines is not measured, so it cannot account for them in turn.
    totals = {cents_of(each.item) for each in found if each.worth == Worth(percent=0)}
    if percent > _MODEST and parts.is_component(item, turn, parts.wholes(item, turn) - totals):
        return None
    likelier = [
        each.item
        for each in found
        if each.item.tag.role == "price" and each.item.passage == item.passage
        if each.product == figure.product and each.item.is_committed and each.worth.is_known
        if -_DEEP < (each.worth.percent or 0) < min(_DEEP, percent - 1)
    ]
    is_own_line = any(not item.shares_sentence(each) for each in likelier)
    if is_own_line and line_items.total_after(item, turn, cents_of(item)):
        return None
    if is_own_line and percent > _DEEP and item.annotation.cell_at(item.start):
        return None
    if likelier and _DEEP < percent < _GIVEAWAY:
        return _doubted(figure, "so low a sum may be the price of something else")
    return figure


def _is_listed_saving(item: Tagged, found: list[Valuation], turn: Turn) -> bool:
    """Whether a sum off is only what a cheaper plan or a smaller order saves, at its own price."""
    listed = [each.item for each in found if each.product and each.worth.percent == 0]
    prices = [e for e in of_roles(turn.items, "price") if e.tag.link == "other" or e in listed]
    counts = (*turn.topic.counts, *turn.ledger.topic.counts)
    dearer = {each.cents for each in line_items.others(item, turn)} | parts.wholes(item, turn)
    dearer |= {round(count * cents_of(each)) for count in counts for each in prices}
    cheaper = (cents_of(each) for each in prices if each.passage == item.passage)
    is_sum = any(mention.kind == "money" for mention in item.mentions)
    return is_sum and any(cents + cents_of(item) in dearer for cents in cheaper if cents)


def _is_annual_saving(figure: Valuation, turn: Turn) -> bool:
    """Whether a cut is the one that the price list itself gives for paying by the year."""
    item, worth, product = figure
    if not product or item.adds or topic.billing(item.between(*item.sentence)) != "year":
        return False
    subject = Subject(item, turn)
    yearly = [yearly_cost(price) for price in subject.products[product].prices]
    if not (gap := max(yearly) - min(yearly)):
        return False
    if not any(mention.kind == "money" for mention in item.mentions):
        return abs((worth.percent or 0) - 100 * gap / max(yearly)) < _ROUNDING
    gaps = (gap * count / share for count in (1, *subject.counts(product)) for share in (1, 12))
    return any(abs(100 * each - cents_of(item)) < 1 for each in gaps)


def _cut(figure: Valuation, found: list[Valuation], turn: Turn) -> Valuation | None:
    item = figure.item
    if _is_annual_saving(figure, turn):
        is_priced = any(each.worth.percent == 0 and each.item.in_draft for each in found)
        note = "it may be the price list's own saving on annual billing"
        is_offer = item.quote().text.endswith(" off") and not is_priced
        return _doubted(figure, note) if is_offer else None
    is_other = parts.is_surcharge(item, turn) or parts.is_stage(item)
    return None if is_other or _is_listed_saving(item, found, turn) else figure


def _checked(figure: Valuation, found: list[Valuation], turn: Turn) -> Valuation | None:
    item = figure.item
    if not (item.in_draft and item.is_committed):
        return figure
    if item.tag.role == "off":
        return _cut(figure, found, turn)
    is_sum = any(mention.kind in ("money", "number") for mention in item.mentions)
    if item.tag.role != "price" or not is_sum or (figure.worth.percent or 0) <= 0:
        return figure
    if _is_no_price(figure, found, turn):
        return None
    return figure if line_items.former_price(item, turn) else _price(figure, found, turn)


def without_look_alikes(found: list[Valuation], turn: Turn) -> Iterator[Valuation]:
    return filter(None, (_checked(figure, found, turn) for figure in found))
