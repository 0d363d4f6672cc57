"""The total of a sum that is paid more than once: by the month, in instalments or for each seat."""

import re
from dataclasses import replace

from crmrules import values
from crmrules.resolve.tagged import Tagged
from crmrules.resolve.worth import Worth, months_in, of_amount, of_months, of_percent, unknown
from crmrules.types.mention import Mention
from crmrules.types.vocabulary import Terms

_TIMES_BEFORE = re.compile(
    r" ?(?:[x×*]|times|(?:[\w-]+ ){0,3}(?:payments|instal+ments|lots|credits|vouchers|refunds"
    r"|invoices|bills|rentals|tranches|parts|months|quarters|years) (?:of|at)|(?:\w+ ){0,2}(?:at|@)) ?"
)
_TIMES_AFTER = re.compile(
    r" ?(?:[x×*]|times|(?:[\w-]+,? ){0,3}(?:for|on|to|across) (?:each|every one) of(?: the| your| those| these)?) ?"
)
_FOR_ALL = re.compile(
    r",? ?(?:[\w-]+ ){0,3}(?:for|on|across|over|times)(?: all| each)?(?: of)?(?: the| your| those| these)?(?: first| next| last)? "
)
_EACH = re.compile(
    r" ?(?:off |back |credit )?(?:each|apiece|per (?!cent|month|year|annum)\w+|for (?:each|every))\b"
)
_CAP = re.compile(r"\b(?:capp?e?d?|max\w*|up to|limit\w*|ceiling|no more than)\b")
_RATE_AFTER = re.compile(
    r" ?(?:[\w+.]+ ){0,3}?(?:(?:each|every|per|a|your) (month|quarter|year|week)(?:ly)?|(month|quarter)ly)\b"
)
_RATE_BEFORE = re.compile(
    r"\b(?:(month|quarter)ly|(?:each|every|per) (month|quarter))\b[^,;\d]{0,50}$"
)
_NOUN = re.compile(r"(?:per|/|an?|each) ?([a-z]{3,})")


def _count(item: Tagged, mention: Mention) -> Mention | None:
    """The mention that says how many times a sum is paid."""
    each = mention.each or mention.per or _EACH.match(item.between(mention.end, mention.end + 40))
    for other in item.nearby():
        if other.kind not in ("number", "duration") or not other.number or other == mention:
            continue
        if other.end <= mention.start:
            link = item.between(other.end, mention.start)
            is_loose = link.rstrip().endswith(("at", "@")) and not each
            if _TIMES_BEFORE.fullmatch(link) and not is_loose:
                return other
        else:
            link = item.between(mention.end, other.start)
            if _TIMES_AFTER.fullmatch(link) or (each and _FOR_ALL.fullmatch(link)):
                return other
    inside = [m for m in item.mentions if m.kind in ("number", "duration") and m != mention]
    return inside[0] if inside and "each" in item.words else None


def _heads(item: Tagged, mention: Mention) -> float | None:
    """How many there are of what a sum is charged by: 40, from "$10 a seat" and "40 seats"."""
    nouns = _NOUN.findall(item.between(mention.start, mention.end))
    for other in item.side.mentions[:200]:
        following = item.side.text[other.end : other.end + 24].lower().split()[:2]
        if other.kind == "number" and any(w.startswith(n) for w in following for n in nouns):
            return other.number
    return None


def _period(item: Tagged, mention: Mention, terms: Terms) -> str | None:
    if mention.per:
        return mention.per
    if item.tag.role == "back":
        return None
    after = _RATE_AFTER.match(item.between(mention.end, mention.end + 50))
    found = after or _RATE_BEFORE.search(item.between(mention.start - 60, mention.start))
    price, term, amount = terms.list_price, terms.term_months, mention.number or 0
    if item.tag.role == "price" and price and term and term >= 6:
        # A price far below list is one payment of many, whether or not the words say so.
        for unit, months in (("month", 1), ("quarter", 3), ("year", 12)):
            is_named = unit in item.between(*item.sentence) or unit == "month"
            if is_named and months < term and 0.45 < amount * term / months / price.amount < 1.25:
                return unit
        if amount > price.amount / 2:
            return None
    return (found[1] or found[2]) if found else None


def total(item: Tagged, mention: Mention, terms: Terms) -> Worth:
    """What a sum comes to over the whole deal."""
    once = of_amount(mention.number or 0, values.currency(mention, terms), terms)
    caps = [m for m in item.nearby() if m.kind == "money" and m.start > mention.start]
    if (
        caps
        and (mention.per or mention.each)
        and _CAP.search(item.between(mention.end, caps[0].start))
    ):
        return of_amount(caps[0].number or 0, values.currency(caps[0], terms), terms)
    count = _count(item, mention)
    if mention.each and not (count and count.kind == "number"):
        heads = _heads(item, mention)
        if heads is None and item.tag.role == "price":
            return unknown("the price is for each of an unstated number")
        once = once.times(heads or 1)
    if count and count.kind == "number" and not (mention.each and mention.per):
        return once.times(count.number or 1)
    if count and count.kind == "number":
        once, count = once.times(count.number or 1), None
    if count:
        months, each = months_in(count.number or 0, count.unit), months_in(1, mention.per)
        if not (months and each):
            return once.times(count.number or 1)
        paid = once.times(round(months / each, 6))
        if item.tag.role == "price" and months < (terms.term_months or 0):
            # The rest of the term is at list price.
            return paid.plus(of_percent(100, terms)).plus(of_months(-months, terms))
        return paid
    period = _period(item, mention, terms)
    months = months_in(1, period)
    if months is None or (period == "year" and not terms.term_months):
        return once
    if not terms.term_months or (item.tag.role == "back" and months < 1):
        return unknown(f"the sum is for each {period}, and the number of them is not known")
    return replace(once.times(terms.term_months / months), note=f"each {period} of the term")
