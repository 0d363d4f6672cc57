"""What the words of one `off`, `price` or `back` tag come to."""

import re

from crmrules import values
from crmrules.claims.money import unstated
from crmrules.claims.money.rates import PAYMENT, total
from crmrules.claims.money.worth import Context, Worth, months_in, of_amount, of_months, of_percent
from crmrules.claims.tagged import Tagged
from crmrules.types.mention import Mention

_OF_REQUEST = re.compile(
    r" of .*\b(?:ask|request|want|claim|propos|suggest|after\b|your (?:figure|number))"
)
_OF_THAT = re.compile(r" (?:of )?(?:that|it|this|those|them)\b(?! (?:off|year|month))")
_OF_SUM = re.compile(r" of (?:(?:the|your|that|this) (?:[\w'-]+ )?)?")
_OF_LIST = re.compile(r"\b(?:list|sticker|contract|annual|catalogue|purchase|licen[cs]e)\b")
_CLAUSE_END = re.compile(r"[;:(]|, | (?:and|but|if|when|so|as|to) ")
_FOR_PERIOD = re.compile(
    r"(?: (?:off|price|discount|back))? (?:(?:off?|on|for|in|during) )?(?:the |your )?"
    r"(?:(?:first|next|last|final|opening|this|that) )"
)
_FOR_LENGTH = re.compile(r"(?: (?:off|price|discount))? for | of | ")
_STANDS = re.compile(r"\b(?:hold\w*|valid|keep\w*|open|honou?r\w*)\b")
_EXTRA = re.compile(r" (?:set-?up|install|deliver|onboard|train|ship|add-?on|survey|call-?out)")
_PERIOD_AT = re.compile(r" (?:at|are|is|will be|for)(?: \w+)? ")
_PERIOD = re.compile(r"\b(month|quarter|year|week|fortnight)(?:s|ly)?\b")
_MONTH_NAMES = re.compile(
    r"\b(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b"
)
_NUMBERED = re.compile(rf"(?:month|{PAYMENT})s? ")
_THROUGH = re.compile(r" (?:to|through|thru) | ?[-–] ?")
_BELOW = re.compile(r" (?:\w+ )?(?:under|below|less than|lower than|cheaper than|short of|off)\b")
_ABOVE = re.compile(r" (?:\w+ )?(?:over|above|more than|on top of|higher than)\b")
_NO_PRICE = re.compile(
    r" (?:over|under) (?:[\w-]+ ){0,3}?(?:years?|months?|term|period|contract|plan|agreement|lease)"
    r"\b(?!'s| price| rate| quote)"
)
_UNDERCUT = re.compile(r"\b(?:beat|undercut|better)\b.* by $")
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
        return max(lengths)
    if names := set(_MONTH_NAMES.findall(item.words)):
        return len(names)
    numbers, shares = _of(item, "number"), _of(item, "percent")
    if numbers and _NUMBERED.match(item.words):
        first, last = numbers[0], numbers[-1]
        if _THROUGH.fullmatch(item.between(first.end, last.start)):
            return abs((last.number or 0) - (first.number or 0)) + 1
        return len(numbers)  # "Months one and twelve"
    period = _PERIOD.search(item.between(shares[0].end if shares else item.start, item.end))
    count = numbers[0].number if numbers else 2 if "both" in item.words else 1
    return months_in(count, period[1]) if period and (count or 0) <= 60 else None


def _limited_to(item: Tagged, share: Mention) -> float | None:
    """The months that a share applies to: "half price for the first three months"."""
    for other in item.nearby():
        months = months_in(other.number, other.unit) if other.kind == "duration" else None
        if months and other.start >= share.end:
            link = item.between(share.end, other.start)
            # "For 30 days" and "valid for two months" say how long the offer stands.
            is_length = other.unit == "month" and "-" not in item.between(other.start, other.end)
            is_length = is_length and not _STANDS.search(item.before)
            is_opening = _FOR_PERIOD.fullmatch(link) and (other.unit == "month" or "first" in link)
            if is_opening or (is_length and _FOR_LENGTH.fullmatch(link)):
                return months
        elif months and _PERIOD_AT.fullmatch(item.between(other.end, share.start)):
            return months if "first" in item.between(other.start - 8, other.end) else None
    following = item.between(share.end, share.end + 60)
    lead = _FOR_PERIOD.match(following)
    period = _PERIOD.match(following, lead.end()) if lead else None
    is_named = period and not following.startswith((" this ", " next ", " off this ", " off next "))
    return months_in(1, period[1]) if period and is_named else None


def _whole(item: Tagged, share: Mention, context: Context) -> Worth | None:
    """What a share is a share of, if not the list price."""
    clause = _CLAUSE_END.split(item.between(share.end, item.end + 60))[0]
    if _OF_REQUEST.match(clause):
        return context.asked or context.base
    named = [m for m in item.nearby() if m.kind == "money" and m.start > share.end][:1]
    link = item.between(share.end, named[0].start) if named else ""
    if _OF_SUM.fullmatch(link) and item.tag.role == "back":
        return total(item, named[0], context)
    is_extra = named and _EXTRA.match(item.between(named[0].end, named[0].end + 20))
    if is_extra and context.terms.list_price and re.fullmatch(r" (?:off|on) (?:the |your )?", link):
        return total(item, named[0], context)
    if item.tag.role == "back":
        if context.base and not _OF_LIST.search(item.words + clause):
            return context.base
        if share.implied:
            return context.asked if context.asked and context.asked.form == "money" else None
        return context.last if _OF_THAT.match(clause) else None
    is_fraction = not re.search(r"%|cent", item.words)
    if is_fraction and _OF_THAT.match(clause):
        return context.base or (context.last if item.tag.role == "off" else None)
    return None


def _share(item: Tagged, share: Mention, context: Context) -> Worth:
    terms, part = context.terms, abs(share.number or 0) / 100
    months = _months(item) or _limited_to(item, share)
    if months and months < (terms.term_months or 0):
        if item.tag.role == "price":
            return of_percent(100, terms).minus(of_months(months, terms).times(1 - part))
        return of_months(months, terms).times(part)
    whole = _whole(item, share, context)
    return whole.times(part)._replace(note=None) if whole else of_percent(100 * part, terms)


def _offset(item: Tagged, mention: Mention, context: Context) -> Worth | None:
    """A price that is set by another: "$400 under their quote"."""
    origin = context.base or (context.last if item.adds else context.asked)
    if item.tag.role != "price" or not origin or (mention.number or 0) >= (origin.amount or 0) / 2:
        return None
    step = of_amount(mention.number or 0, values.currency(mention, context.terms), context.terms)
    following = item.between(mention.end, item.end + 40)
    if _NO_PRICE.match(following):
        return None
    if item.tag.link == "lowers" or _BELOW.match(following) or _UNDERCUT.search(item.before):
        return origin.minus(step)
    return origin.plus(step) if item.adds or _ABOVE.match(following) else None


def _sum(item: Tagged, sums: list[Mention], context: Context) -> Worth:
    role, terms = item.tag.role, context.terms
    if role == "price" and "cent" in item.words and (sums[0].number or 0) < 1:
        return of_percent(100 * (sums[0].number or 0), terms)
    is_change = "from" in item.before[-8:] + item.words or " to " in item.words
    if len(sums) == 2 and role == "off" and is_change:
        was, now = (total(item, mention, context) for mention in sums)
        if (was.amount or 0) > (now.amount or 0):
            return was.minus(now)
    is_rate = role != "price" and (sums[0].per or sums[0].each) and not sums[-1].per
    mention = sums[0] if is_rate else _best(item, sums)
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
