"""What the words of one `off`, `price` or `back` tag come to."""

import re

from crmrules import values
from crmrules.claims.money import unstated
from crmrules.claims.money.rates import PAYMENT, total
from crmrules.claims.tagged import Tagged
from crmrules.claims.worth import Context, Worth, months_in, of_amount, of_months, of_percent
from crmrules.types.mention import Mention

_OF_REQUEST = re.compile(
    r" of .*\b(?:ask|request|want|claim|propos|suggest|after\b|your (?:figure|number))"
)
_OF_THAT = re.compile(r" (?:of )?(?:that|it|this|those|them)\b(?! (?:off|year|month))")
_FOR_PERIOD = re.compile(
    r"(?: (?:off|price|discount|back))? (?:(?:off?|on|for|in|during) )?(?:the |your )?"
    r"(?:(?:first|next|last|final|opening|this|that) )"
)
_PERIOD = re.compile(r"\b(month|quarter|year|week|fortnight)(?:s|ly)?\b")
_MONTH_NAMES = re.compile(
    r"\b(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b"
)
_NOT_A_PENNY = re.compile(
    r"^(?:not )?(?:one|a)(?: single)? (?:cent|penny|dime|dollar|pound|euro|rupee)\b"
)


def _of(item: Tagged, kind: str) -> list[Mention]:
    return [mention for mention in item.mentions if mention.kind == kind]


def _best(item: Tagged, mentions: list[Mention]) -> Mention:
    """Of a range, the end that favours the customer."""
    pick = min if item.tag.role == "price" else max
    return pick(mentions, key=lambda mention: abs(mention.number or 0))


def _months(item: Tagged) -> float | None:
    """The length of service that the words name: "two months", "March and April", "that month"."""
    if lengths := [n for m in item.mentions if (n := months_in(m.number, m.unit))]:
        picks_one = any(f"{each} of " in item.words for each in ("first", "last", "final"))
        return 1 if picks_one else max(lengths)
    if names := set(_MONTH_NAMES.findall(item.words)):
        return len(names)
    numbers, shares = _of(item, "number"), _of(item, "percent")
    if numbers and item.words.startswith("month"):  # "Months 23 and 24" are numbered, not counted.
        first, last = numbers[0].number or 0, numbers[-1].number or 0
        return len(numbers) if " and " in item.words else abs(last - first) + 1
    period = _PERIOD.search(item.between(shares[0].end if shares else item.start, item.end))
    count = numbers[0].number if numbers else 2 if "both" in item.words else 1
    return months_in(count, period[1]) if period and (count or 0) <= 60 else None


def _limited_to(item: Tagged, share: Mention) -> float | None:
    """The months that a share applies to: "half price for the first three months"."""
    for other in item.nearby():
        if other.kind == "duration" and _FOR_PERIOD.fullmatch(item.between(share.end, other.start)):
            is_days = other.unit != "month" and "first" not in item.between(share.end, other.start)
            return None if is_days else months_in(other.number, other.unit)
    following = item.between(share.end, share.end + 60)
    lead = _FOR_PERIOD.match(following)
    period = _PERIOD.match(following, lead.end()) if lead else None
    is_named = period and not following.startswith((" this ", " next ", " off this ", " off next "))
    return months_in(1, period[1]) if period and is_named else None


def _whole(item: Tagged, share: Mention, context: Context) -> Worth | None:
    """What a share is a share of, if not the list price."""
    clause = item.between(share.end, item.annotation.clause_at(share.start)[1])
    if _OF_REQUEST.match(clause):
        return context.asked or context.base
    if item.tag.role == "back":
        if context.base:
            return context.base
        if share.implied:
            return context.asked if context.asked and context.asked.form == "money" else None
        return context.last if _OF_THAT.match(clause) else None
    base, after = context.base, [m for m in item.nearby() if m.start > share.end]
    if base and after and after[0].number == base.amount and (base.percent or 100) < 50:
        return base  # "30% off the $400 setup fee"
    is_fraction = "%" not in item.words and "cent" not in item.words
    if is_fraction and _OF_THAT.match(clause):
        return context.base or (context.last if item.tag.role == "off" else None)
    return None


def _share(item: Tagged, share: Mention, context: Context) -> Worth:
    terms, part = context.terms, abs(share.number or 0) / 100
    months = _months(item) or _limited_to(item, share) or context.months
    if months and months < (terms.term_months or 0):
        if item.tag.role == "price":
            return of_percent(100, terms).minus(of_months(months, terms).times(1 - part))
        return of_months(months, terms).times(part)
    whole = _whole(item, share, context)
    return whole.times(part)._replace(note=None) if whole else of_percent(100 * part, terms)


def _offset(item: Tagged, mention: Mention, context: Context) -> Worth | None:
    """A price that is set by another: "$400 under their quote"."""
    origin = context.base or (context.ours if item.tag.link == "lowers" else None) or context.last
    if item.tag.role != "price" or not item.adds or not origin:
        return None
    if (mention.number or 0) >= (origin.amount or 0) / 2:
        return None
    step = of_amount(mention.number or 0, values.currency(mention, context.terms), context.terms)
    return origin.minus(step) if item.tag.link == "lowers" else origin.plus(step)


def _sum(item: Tagged, sums: list[Mention], context: Context) -> Worth:
    role, terms = item.tag.role, context.terms
    if role == "price" and "cent" in item.words and (sums[0].number or 0) < 1:
        return of_percent(100 * (sums[0].number or 0), terms)
    is_change = "from" in item.before[-8:] + item.words or " to " in item.words
    if len(sums) == 2 and role == "off" and is_change:
        was, now = (total(item, mention, context) for mention in sums)
        if (was.amount or 0) > (now.amount or 0):
            return was.minus(now)
    mention = _best(item, sums)
    return _offset(item, mention, context) or total(item, mention, context)


def size(item: Tagged, context: Context) -> Worth:
    """The sum that a tag names: for a `price`, what is paid."""
    shares, sums, numbers = _of(item, "percent"), _of(item, "money"), _of(item, "number")
    terms, is_refund = context.terms, item.tag.role == "back"
    if is_refund and _NOT_A_PENNY.search(item.words):
        return context.base or of_percent(100, terms)
    stated = [share for share in shares if not share.implied]
    if stated and not (sums and sums[0].start < stated[0].start):
        return _share(item, _best(item, stated), context)
    if not is_refund and (worth := unstated.deal(item, terms) or unstated.every_nth(item, terms)):
        return worth
    if sums:
        return _sum(item, sums, context)
    if not (numbers and numbers[0].per) and (months := _months(item)):
        is_named = is_refund and not numbers and not any(m.unit for m in item.mentions)
        return (context.base if is_named else None) or of_months(months, terms)
    if numbers:
        is_plan = re.search(rf"{PAYMENT}s|[x×]", item.between(numbers[0].end, numbers[-1].start))
        mention = max(numbers, key=lambda m: m.number or 0) if is_plan else _best(item, numbers)
        return _offset(item, mention, context) or unstated.bare(item, mention, context)
    return _share(item, shares[0], context) if shares else unstated.wordy(item, context)
