"""Gives each tagged sum of an exchange its worth, in the light of what was said before it."""

import re
from dataclasses import replace
from itertools import pairwise

from crmrules import values
from crmrules.claims.money import products
from crmrules.claims.money.sizes import size
from crmrules.claims.money.worth import Context, Figure, Worth, of_amount, of_percent
from crmrules.claims.tagged import Tagged, of_roles
from crmrules.claims.turn import Turn
from crmrules.types.mention import Mention
from crmrules.types.vocabulary import Terms

_COMPARES = re.compile(r"\b(?:from|was|instead of|usual\w*|normal\w*|rather than|list|regular)\b")
_LOWERS = re.compile(
    r"\b(?:down|drop\w*|reduc\w+|lower\w*|cut\w*|discount\w*|special|instead|can do|could do|offer"
    r"|match\w*)\b|\b(?:only|just)(?: \w+)? $"
)
_NEW_PRICE = re.compile(r"\b(?:price|cost|total|fee|rate|it) (?:down )?to $")
_IS_CUT = re.compile(r" (?:off|discount)\b(?! (?:their|that|his|her)\b)")
_CUTS_BY = re.compile(r"\b(?:off|by|discount|reduc\w+|sav\w+|waiv\w+|knock\w*|deduct\w*|less)\b")
_CHARGES = re.compile(
    r"\b(?:costs?|charge|price|fee)\b.*\b(?:is|be|of) (?:\w+ )?$|\b(?:costs?|owe us) $"
)
_RETURNS = re.compile(
    r"\b(?:refund|credit(?! card)|reimburs|compensat|back\b|return|repa[iy]|revers|waiv|cover"
    r"|voucher|goodwill|on us|ours\b|transfer|send)",
    re.IGNORECASE,
)
_PAID = re.compile(r"\b(?:paid|charged|billed|spent|cost)(?: \w+){0,2} $")
_BOUGHT = re.compile(r" (?:\w+ )?(?:order|charge|fee|purchase|payment|deposit|add-on|invoice)\b")
_REFERS_BACK = re.compile(r"^it$|\b(?:that|this) (?:sum|amount|charge|fee|payment)\b")
_TAKEN_FROM = re.compile(
    r"(?: off| (?:discount|reduction) (?:on|from|off))(?: the| your| our| that)? "
)
_REACH = 1000
_DEEPEST_LIKELY_CUT = 65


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


def _untagged_base(item: Tagged, context: Context) -> Worth | None:
    """The sum that a refund is of, where no tag says: "I paid $85", "a $120 fee, and it ..."."""
    refers_back = _REFERS_BACK.search(item.words) or _REFERS_BACK.search(item.after[:20])
    places = [(item.annotation, item.start)]
    places += [(each, len(each.text)) for each in context.texts[:0:-1] if item.in_draft]
    for side, at in places:
        for mention in reversed(side.mentions.touching(at - _REACH, at)):
            lead = side.text[max(0, mention.start - 40) : mention.start].lower()
            is_paid = _PAID.search(lead) or _BOUGHT.match(side.text, mention.end)
            if mention.kind == "money" and not mention.per and (refers_back or is_paid):
                return _money(mention, context.terms)
    return None


def _flipped(worth: Worth | None, terms: Terms) -> Worth | None:
    """A price as the cut that it makes, or a cut as the price that it leaves."""
    if worth is None or not worth.is_known:
        return worth
    if worth.percent is None:
        return Worth(note=worth.note or "the ruleset has no `list_price` to compare the price with")
    return of_percent(100 - worth.percent, terms)._replace(form=worth.form, note=worth.note)


def _against_former_price(item: Tagged, turn: Turn) -> Worth | None:
    """The cut in "from $500 to $400" or "$40 a seat instead of $50"."""
    terms, sums = turn.terms, [mention for mention in item.nearby() if mention.kind == "money"]
    former = [each for each in of_roles(turn.items, "base") if each.shares_sentence(item)]
    if nearest := min(former, key=lambda each: abs(each.start - item.start), default=None):
        sums = [m for m in (*nearest.mentions[:1], *item.mentions[:1]) if m.number]
    if len(sums) != 2 or not (former or _COMPARES.search(item.between(*item.sentence))):
        return None
    now, was = sorted(sums, key=lambda mention: mention.number or 0)
    if not was.number or now.currency != was.currency:
        return None
    if now not in item.mentions:
        return Worth(percent=0)
    cut = was.number - (now.number or 0)
    if terms.list_price or now.per or now.each:
        return of_percent(100 * cut / was.number, terms)
    return _money(now._replace(number=cut), terms)._replace(percent=100 * cut / was.number)


def _prices_a_part(item: Tagged, terms: Terms) -> bool:
    """Whether even the former price is far below list, so that it is of one unit or one year."""
    sums = [mention.number or 0 for mention in item.nearby() if mention.kind == "money"]
    is_rate = any(mention.per for mention in item.nearby())
    return bool(
        terms.list_price and sums and not is_rate and max(sums) < terms.list_price.amount / 2
    )


def _cut(item: Tagged, context: Context, turn: Turn) -> Worth:
    terms = context.terms
    asked, ours, last = (_flipped(w, terms) for w in (context.asked, context.ours, context.last))
    price = size(item, context._replace(asked=asked, ours=ours, last=last))
    if (price.percent is None or _prices_a_part(item, terms)) and (
        cut := _against_former_price(item, turn)
    ):
        return cut
    if terms.list_price_doubt:
        return Worth(note=terms.list_price_doubt)
    if terms.list_price is None and not _LOWERS.search(item.before) and price.percent is None:
        return Worth(percent=0)  # With nothing to compare it with, a price is only a price.
    return _flipped(price, terms) or price


def _corrected(item: Tagged, terms: Terms) -> Tagged:
    """The role that the words beside a figure leave no doubt of."""
    role, is_cut = item.tag.role, _IS_CUT.match(item.after)
    if role == "price" and item.mentions and is_cut:
        role = "off"
    elif role == "off" and [m.kind for m in item.mentions] == ["money"] and not is_cut:
        # A sum that is most of the list price is what is left to pay, unless a word cuts by it.
        is_most = (
            terms.list_price and (item.mentions[0].number or 0) > 0.6 * terms.list_price.amount
        )
        is_left = is_most and not _CUTS_BY.search(item.between(*item.sentence))
        role = "price" if is_left or _NEW_PRICE.search(item.before) else role
    return item if role == item.tag.role else replace(item, tag=item.tag._replace(role=role))


def _figures(item: Tagged, context: Context, turn: Turn) -> list[Figure]:
    item = _corrected(item, context.terms)
    if item.tag.role == "back":
        base = context.base or _untagged_base(item, context)
        return [Figure(item, size(item, context._replace(base=base)))]
    if turn.setting.vocabulary.products and (listed := products.cuts(item, context, turn)):
        return listed
    terms = context.terms
    if item.tag.role == "free":
        sums = [m for m in item.mentions or item.nearby() if m.kind == "money"]
        return [Figure(item, _money(mention, terms)) for mention in sums[:1]]
    if item.tag.role == "off":
        return [Figure(item, size(item, context))]
    if item.tag.link == "other":
        return []
    cut = _cut(item, context, turn)
    if turn.setting.detector.name == "cues" and (cut.percent or 0) > _DEEPEST_LIKELY_CUT:
        # Cue words cannot tell a giveaway from a deposit, as the model can.
        cut = cut._replace(note="so low a sum may be a deposit or the price of a part")
        item = replace(item, tag=item.tag._replace(certain=False))
    return [Figure(item, cut)]


def _is_charge(item: Tagged) -> bool:
    """Whether a sum tagged as money back is a cost, in a draft that gives nothing back."""
    if item.tag.role != "back" or item.is_customers or not _CHARGES.search(item.before):
        return False
    return not _RETURNS.search(item.annotation.text, max(0, item.start - _REACH), item.end + _REACH)


def _with_bases(items: list[Tagged]) -> list[Tagged]:
    """In "a tenth off the $12,000", the sum is what the cut is taken from, and no second cut."""
    found = items[:1]
    for last, item in pairwise(items):
        is_sum = [mention.kind for mention in item.mentions] == ["money"]
        follows = last.tag.role in ("off", "back") and last.shares_sentence(item)
        if (
            is_sum
            and follows
            and _TAKEN_FROM.fullmatch(item.between(last.end, item.mentions[0].start))
        ):
            item = replace(item, tag=item.tag._replace(role="base"))
        found.append(item)
    return found


def figures(turn: Turn, *roles: str) -> list[Figure]:
    """What each tag of these roles comes to, in the order of saying."""
    items, months = of_roles(turn.items, *roles, "base"), turn.ledger.topic.months or 0
    terms = replace(
        turn.terms, term_months=turn.terms.term_months or (months >= 12 and months) or None
    )
    if not any(i.in_draft or i.is_committed for i in items if i.tag.role != "base"):
        return []
    items = _with_bases([item for item in items if not _is_charge(item)])
    bases = [(item, _base(item, terms)) for item in reversed(items) if item.tag.role == "base"]
    upcoming = [Figure(item, worth) for item, worth in bases if worth]
    counts, texts = turn.ledger.topic.counts, (turn.annotation, *turn.exchange.customer)
    context = Context(terms, count=counts[-1] if counts else None, texts=texts)
    found: list[Figure] = []
    for item in items:
        if item.tag.role == "base":
            if upcoming and upcoming[-1].item is item:
                context = context._replace(base=upcoming.pop().worth)
            continue
        base = context.base
        if upcoming and (base is None or upcoming[-1].item.shares_sentence(item)):
            base = upcoming[-1].worth
        made = _figures(item, context._replace(base=base), turn)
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
    return found
