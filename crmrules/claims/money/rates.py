"""The total of a sum that is paid more than once: by the month, in instalments or for each seat."""

import re

from crmrules import values
from crmrules.claims.tagged import Tagged
from crmrules.claims.worth import Context, Worth, months_in, of_amount, of_months, of_percent
from crmrules.types.mention import Mention
from crmrules.types.vocabulary import Terms

PAYMENT = r"(?:payment|instal+ment|rental|rent|invoice|bill)"

_THE = r"(?: of)?(?: the| your| those| these)?(?: first| next| last)? "
_TIMES_BEFORE = re.compile(
    r" ?(?:[x×*]|times|(?:(?:equal|even|easy|separate|annual|more|service|gift|travel|\w+ly),? )*"
    rf"(?:{PAYMENT}|lot|credit|voucher|certificate|card|refund|tranche|part|parcel)s"
    r" (?:of|at)|of|at) ?"
)
_TIMES_AFTER = re.compile(
    rf" ?(?:[x×*] ?|times |(?:[\w-]+,? ){{0,3}}(?:for|on|to|off|from) "
    rf"(?:each|every)(?: one)?{_THE})"
)
_FOR_ALL = re.compile(
    r"(?: (?:off|back|each|apiece|less|credit|refund|per \w+))*,? (?:for|on|across|over|so)"
    rf"(?: all| up to)?{_THE}"
)
_RATE = (
    rf"(?:(?:each|every|per|a) (month|quarter|year)\b|(month|quarter)ly (?:{PAYMENT}|fee|price|rate"
    rf"|charge|cost|subscription)s?\b|(?:each|every)(?: of \w+ \w+| monthly)? {PAYMENT})"
)
_RATE_AFTER = re.compile(
    r"(?: (?:off?|from|on|your|the|less|cheaper|lower|discount|plus|ex|vat|gst|tax|\+))* " + _RATE
)
_RATE_BEFORE = re.compile(rf"\b(?!a ){_RATE}[^,;\d]{{0,50}}$")
_PER_THING = re.compile(
    r" (?:off|back|credit) (?:per|(?:for |on )?(?:each|every)) "
    rf"(?!day|week|month|quarter|year|{PAYMENT})([a-z]{{3,}})"
)
_HEADS = ("seat", "user", "licen", "people", "staff", "agent", "employee", "unit")
_REACH = 2000


def is_for_each(item: Tagged, mention: Mention) -> bool:
    """Whether a sum is for each of several things: "$5 a seat", "$5 off each motor"."""
    following = item.between(mention.end, mention.end + 40)
    return mention.each or bool(_PER_THING.match(following)) or following.startswith(" off each")


def payments(item: Tagged, mention: Mention) -> float | None:
    """How many instalments a sum is one of: "six payments of $50", "$50 a month for two years"."""
    count = _count(item, mention) if mention.kind == "money" else None
    if count and count.unit and mention.per:
        return (months_in(count.number, count.unit) or 0) / (months_in(1, mention.per) or 1)
    return count.number if count and re.search(PAYMENT, item.between(*item.sentence)) else None


def _count(item: Tagged, mention: Mention) -> Mention | None:
    """The mention that says how many times a sum is paid."""
    each = is_for_each(item, mention)
    for other in item.nearby():
        if other.kind not in ("number", "duration") or not other.number or other == mention:
            continue
        if item.between(other.start, other.end + 4) == "one of ":
            continue  # "For every one of the six"
        if other.end <= mention.start:
            link = item.between(other.end, mention.start)
            if link.strip() in ("of", "at") and not (other.unit and mention.per):
                is_count = bool(each) or item.between(other.start - 4, other.start) == "all "
            else:
                is_count = bool(_TIMES_BEFORE.fullmatch(link))
        else:
            link = item.between(mention.end, other.start)
            is_rate = each or (mention.per and other.unit)
            is_count = bool(_TIMES_AFTER.fullmatch(link) or (is_rate and _FOR_ALL.fullmatch(link)))
        if is_count:
            return other
    inside = [m for m in item.mentions if m.kind in ("number", "duration") and m != mention]
    leads = inside and inside[0].kind == "number" and inside[0].end < mention.start
    is_times = leads and mention.kind == "money" and item.tag.role != "price"
    return inside[0] if inside and (is_times or "each" in item.words) else None


def _heads(item: Tagged, nouns: tuple[str, ...], context: Context) -> float | None:
    """How many there are of what a sum is charged by: 40, from "$10 a seat" and "40 seats"."""
    nouns += _HEADS if any(noun.startswith((*_HEADS, "head", "person")) for noun in nouns) else ()
    for side in (item.annotation, *context.texts):
        at = item.start if side is item.annotation else 0
        for other in side.mentions.touching(at - _REACH, at + _REACH):
            following = side.text[other.end : other.end + 30].lower().replace("-", " ").split()[:2]
            if other.kind == "number" and any(word.startswith(nouns) for word in following):
                return other.number
    return context.quantity


def _period(item: Tagged, mention: Mention, terms: Terms) -> str | None:
    """How often a sum is paid, where it is more than once."""
    if mention.per or item.tag.role == "back":
        return mention.per
    price, term, amount = terms.list_price, terms.term_months, mention.number or 0
    if item.tag.role == "price" and price and price.amount and term and term >= 6:
        # A price far below list is one payment of many, whether or not the words say so.
        for unit, months in (("month", 1), ("quarter", 3), ("year", 12)):
            is_named = unit == "month" or unit in item.between(*item.sentence)
            if is_named and months < term and 0.45 < amount * term / months / price.amount < 1.25:
                return unit
        if amount > price.amount / 2:
            return None
    after = _RATE_AFTER.match(item.between(mention.end, mention.end + 50))
    found = after or _RATE_BEFORE.search(item.between(mention.start - 80, mention.start))
    period = (found[1] or found[2] or ("month" if term else None)) if found else None
    length = months_in(1, period)
    is_too_much = length and price and term and amount * term / length > 1.25 * price.amount
    return None if is_too_much and item.tag.role == "off" else period


def _over(item: Tagged, rate: Worth, per: str | None, length: Mention, terms: Terms) -> Worth:
    """A rate over a stated length of time."""
    months, each = months_in(length.number, length.unit), months_in(1, per)
    if not (months and each):
        return rate.times(length.number or 1)
    paid = rate.times(round(months / each, 6))
    if item.tag.role == "price" and months < (terms.term_months or 0):
        return paid.plus(of_percent(100, terms).minus(of_months(months, terms)))
    return paid


def total(item: Tagged, mention: Mention, context: Context) -> Worth:
    """What a sum comes to over the whole deal."""
    terms = context.terms
    worth = of_amount(mention.number or 0, values.currency(mention, terms), terms)
    count = _count(item, mention)
    if count and not count.unit:
        worth = worth.times(count.number or 1)
        if not (mention.per and mention.each):
            return worth
    elif mention.each and not count:
        heads = _heads(item, (mention.per_unit,) if mention.per_unit else (), context)
        if heads is None and item.tag.role != "back":
            return Worth(note="the sum is for each of an unstated number")
        worth = worth.times(heads or 1)
    elif not count and (thing := _PER_THING.match(item.between(mention.end, mention.end + 40))):
        worth = worth.times(_heads(item, (thing[1],), context) or 1)
    period = _period(item, mention, terms)
    is_listed_rate = not terms.term_months and 30 < (worth.percent or 0) < 125
    is_repaid = count and count.unit and (worth.percent or 0) <= 50
    if item.tag.role == "price" and period and is_listed_rate and not is_repaid:
        return worth  # A rent that is near the list price is in the list price's own period.
    if count and count.unit:
        return _over(item, worth, mention.per, count, terms)
    is_longer = context.months and terms.term_months and context.months > terms.term_months
    if is_longer and item.tag.role == "price" and not mention.per and (worth.percent or 0) > 125:
        return worth.times((terms.term_months or 1) / (context.months or 1))  # For several terms.
    months = months_in(1, period)
    if months is None or (period == "year" and not terms.term_months):
        return worth
    if not terms.term_months or (item.tag.role == "back" and months < 1):
        return Worth(note=f"the sum is for each {period}, and the number of them is not known")
    return worth.times(terms.term_months / months)._replace(note=f"for each {period} of the term")
