"""Gives each tagged sum of a turn its worth, in the light of what was said before it."""

import re
from dataclasses import replace

from crmrules import values
from crmrules.claims import topic
from crmrules.claims.money import line_items, products
from crmrules.claims.money.amounts_off import DEEPEST_LIKELY_CUT
from crmrules.claims.money.gifts import is_whole_deal
from crmrules.claims.money.look_alikes import without_look_alikes
from crmrules.claims.money.sizes import size
from crmrules.claims.tagged import Tagged, of_roles
from crmrules.claims.turn import Turn
from crmrules.claims.worth import Context, Valuation, Worth, of_amount, of_percent
from crmrules.types.mention import Mention
from crmrules.types.vocabulary import Terms

_LOWERS = re.compile(
    r"\b(?:down|drop\w*|reduc\w+|lower\w*|cut\w*|discount\w*|special|instead|can do|could do|offer"
    r"|match\w*)\b|\b(?:only|just)(?: \w+)? $"
)
_MOST_PERCENT = 100


def is_lowered(item: Tagged) -> bool:
    """Whether the words before a price present it as an offer."""
    return bool(_LOWERS.search(item.before))


def _money(mention: Mention, terms: Terms) -> Worth:
    return of_amount(mention.number or 0, values.currency(mention, terms), terms)


def _base(item: Tagged, terms: Terms) -> Worth | None:
    """The sum in a `base` tag, or None if it holds a date."""
    for mention in item.mentions:
        if mention.kind == "percent":
            return of_percent(mention.number or 0, terms)
        if mention.kind in ("money", "number"):
            return _money(mention, terms)
    return None


def _flipped(worth: Worth | None, terms: Terms) -> Worth | None:
    """A price as the cut that it makes, or a cut as the price that it leaves."""
    if worth is None or not worth.is_known:
        return worth
    if worth.percent is None:
        return Worth(note=worth.note or "the ruleset has no `list_price` to compare the price with")
    return of_percent(100 - worth.percent, terms)._replace(form=worth.form, note=worth.note)


def _against_former_price(item: Tagged, turn: Turn, price: Worth) -> Worth | None:
    """The cut in "from $50 to $40 a seat", where the list price says nothing about such a sum."""
    terms, was = turn.terms, line_items.former_price(item, turn)
    if not (was and item.mentions):
        return None
    now = item.mentions[0]
    if not was.number or now.number is None or {was.kind, now.kind} - {"money", "number"}:
        return None
    is_of_a_part = terms.list_price and not now.per and was.number < terms.list_price.amount / 2
    if (price.percent is not None and not is_of_a_part) or item.adds:
        return None
    cut = max(0, was.number - now.number)
    if terms.list_price or now.per or now.each:
        return of_percent(100 * cut / was.number, terms)
    return _money(now._replace(number=cut), terms)._replace(percent=100 * cut / was.number)


def _cut(item: Tagged, context: Context, turn: Turn) -> Worth:
    terms = context.terms
    asked, ours, last = (_flipped(w, terms) for w in (context.asked, context.ours, context.last))
    price = size(item, context._replace(asked=asked, ours=ours, last=last))
    if cut := _against_former_price(item, turn, price):
        return cut
    if terms.list_price_doubt:
        return Worth(note=terms.list_price_doubt)
    if terms.list_price is None and not is_lowered(item) and price.percent is None:
        return Worth(percent=0)  # With nothing to compare it with, a price is only a price.
    return _flipped(price, terms) or price


def _as_share(cut: Worth, item: Tagged, turn: Turn) -> Worth:
    """With no list price, "$150 off the $400 fee" is still a share of the sum beside it."""
    was = line_items.former_price(item, turn)
    if cut.percent is not None or not (cut.amount and was and was.kind == "money" and was.number):
        return cut
    is_plain = 100 * cut.amount == line_items.cents_of(item) and cut.amount <= was.number
    return cut._replace(percent=100 * cut.amount / was.number) if is_plain else cut


def _is_what_is_left(item: Tagged, context: Context, turn: Turn) -> bool:
    """Whether a sum tagged as a cut would take off most of the price, and so is the price."""
    kinds = [mention.kind for mention in item.mentions]
    cents = line_items.cents_of(item)
    is_sum = kinds == ["money"] or (kinds == ["number"] and cents > 100 * _MOST_PERCENT)
    if not is_sum or "off" in item.quote().text.split():
        return False
    if not cents:
        return True
    if line_items.is_deducted(item, turn):
        return False
    listed = products.cuts(item, context, turn) if turn.setting.vocabulary.products else []
    return ((listed[0].worth if listed else size(item, context)).percent or 0) > DEEPEST_LIKELY_CUT


def _figures(item: Tagged, context: Context, turn: Turn) -> list[Valuation]:
    if item.tag.role == "back":
        return [Valuation(item, size(item, context))]
    if item.tag.role == "off" and _is_what_is_left(item, context, turn):
        item = replace(item, tag=item.tag._replace(role="price", link="new"))
    if turn.setting.vocabulary.products and (listed := products.cuts(item, context, turn)):
        return listed
    if item.tag.role == "free" and context.terms.list_price and is_whole_deal(item):
        return [Valuation(item, of_percent(100, context.terms))]
    if item.tag.role == "free":
        worth = [
            mention for each in (item, *turn.beside(item, "base")) for mention in each.mentions
        ]
        sums = [mention for mention in worth if mention.kind == "money"]
        return [Valuation(item, _money(mention, context.terms)) for mention in sums[:1]]
    if item.tag.role == "off":
        return [Valuation(item, _as_share(size(item, context), item, turn))]
    # A price beside its own former price is a cut, unless that may have been for more units.
    is_for_one = any(each.each for each in item.mentions) or not of_roles(turn.items, "count")
    is_reduced = is_for_one and turn.beside(item, "base")
    if item.tag.link == "other" and not is_reduced:
        return []
    cut = _cut(item, context, turn)
    if turn.setting.detector.name == "cues" and (cut.percent or 0) > DEEPEST_LIKELY_CUT:
        # Cue words cannot tell a giveaway from a deposit, as the model can.
        cut = cut._replace(note="so low a sum may be a deposit or the price of a part")
        item = item.with_certainty(False)
    return [Valuation(item, cut)]


def _limit(item: Tagged, turn: Turn) -> float | None:
    """The months that a figure covers. "A 6-month contract" is a condition of a cut, no limit."""
    for length in turn.beside(item, "length"):
        months, is_first = topic.months_of(length), "first" in length.before[-10:] + length.words
        is_term = "-" in length.words or (months or 0) >= 12 or item.annotation.cell_at(item.start)
        if item.tag.role != "off" or is_first or not is_term:
            return months
    return None


def _is_rent(turn: Turn) -> bool:
    """Whether a rate that is near the list price shows it to be for one period, not the term."""
    listed = turn.terms.list_price.amount if turn.terms.list_price else 0
    quoted = (m for item in of_roles(turn.items, "price") for m in item.mentions if m.per)
    return any(0.5 * listed < (mention.number or 0) < 1.25 * listed for mention in quoted)


def _opening(turn: Turn) -> Context:
    discussed, terms = turn.ledger.topic, turn.terms
    periods = {price.period for each in turn.setting.vocabulary.products for price in each.prices}
    if not terms.term_months and (discussed.months or 0) >= 12 and not _is_rent(turn):
        terms = replace(terms, term_months=discussed.months)
    elif not terms.term_months and periods & {"month", "year"}:
        terms = replace(terms, term_months=12)
    count = discussed.counts[-1] if discussed.counts else None
    return Context(terms, quantity=count, texts=(turn.annotation, *turn.exchange.customer))


def _is_reworded(item: Tagged, items: list[Tagged]) -> bool:
    """Whether the draft adopts a sum, and says itself what it is: "$900?" "Agreed, $900 off.\""""
    cents = line_items.cents_of(item) if item.is_committed and not item.in_draft else 0
    ours = (each for each in items if each.in_draft and each.is_committed)
    roles = {each.tag.role for each in ours if cents and line_items.cents_of(each) == cents}
    is_part = item.adds and item.tag.role in roles
    return bool(roles - {"base"}) and item.tag.role != "base" and not is_part


def figures(turn: Turn, *roles: str) -> list[Valuation]:
    """What each tag of these roles comes to, in the order of saying."""
    items = of_roles(turn.items, *roles, "base")
    if not any(item.in_draft or item.is_committed for item in of_roles(items, *roles)):
        return []
    items = [item for item in items if not _is_reworded(item, items)]
    context, found = _opening(turn), list[Valuation]()
    bases = ((item, _base(item, context.terms)) for item in reversed(of_roles(items, "base")))
    upcoming = [Valuation(item, worth) for item, worth in bases if worth]
    for item in items:
        if item.tag.role == "base":
            if upcoming and upcoming[-1].item is item:
                context = context._replace(base=upcoming.pop().worth)
            continue
        base = context.base
        if upcoming and (base is None or upcoming[-1].item.shares_sentence(item)):
            base = upcoming[-1].worth
        months = _limit(item, turn)
        made = _figures(item, context._replace(base=base, months=months), turn)
        is_first = not turn.ledger.totals and not any(each.item.is_committed for each in found)
        if item.adds and item.tag.role == "off" and is_first and base and base.form == "percent":
            # "Another 5% on top of the 8% that you have."
            made = [f._replace(worth=base.plus(f.worth)) if f.worth.is_known else f for f in made]
        found += made
        if made and (worth := made[0].worth).is_known:
            is_ours = not item.is_customers and item.tag.stance in ("committed", "past")
            context = context._replace(
                asked=worth if item.is_customers else context.asked,
                ours=worth if is_ours else context.ours,
                last=worth,
            )
    return list(without_look_alikes(found, turn))
