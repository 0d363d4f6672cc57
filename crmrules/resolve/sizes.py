"""What the words of one `off`, `price` or `back` tag come to."""

import re
from dataclasses import dataclass

from crmrules import values
from crmrules.resolve.rates import total
from crmrules.resolve.tagged import Tagged
from crmrules.resolve.worth import Worth, months_in, of_amount, of_months, of_percent, unknown
from crmrules.types.mention import Mention
from crmrules.types.vocabulary import Terms

_OF_REQUEST = re.compile(
    r"\b(?:ask(?:ed|ing)?|request(?:ed)?|want(?:ed)?|claim(?:ed)?|proposed|suggested|after"
    r"|your (?:figure|number))\b"
)
_OF_THAT = re.compile(r"\W*(?:of )?(?:that|it|this|those|them|which)\b(?! (?:off|year|month))")
_OF_LIST = re.compile(r"\b(?:list|sticker|contract|annual|catalogue|purchase|licen[cs]e)\b")
_MULTIPLES = {
    r"\b(?:doubl\w+|twice|twofold)\b": 2.0, r"\b(?:tripl\w+|trebl\w+|threefold)\b": 3.0,
    r"\b(?:same|like|equal|match\w*|as much|that much|that figure|your (?:figure|number))\b": 1.0,
}  # fmt: skip
_HALFWAY = re.compile(r"\b(?:the difference|half ?way|in the middle|midpoint|down the middle)\b")
_HALVED = re.compile(r"\b(?:halve[ds]?|halving|halves|half|fifty[- /]fifty|50[-/]50|bogof?)\b")
_WHOLE = re.compile(
    r"\b(?:full|fully|whole|entire\w*|every\w*|all|lot|total|complete\w*|whatever|money|purchase"
    r"|price|what (?:you|we|i|they|it)|free|on (?:us|the house)|waive\w*|nothing|no (?:charge|cost))\b"
)
_NOTHING = re.compile(r"\b(?:free|nothing|no (?:charge|cost)|on (?:us|the house))\b")
_LIST_PRICE = re.compile(r"\b(?:list|full|standard|sticker|usual|regular|catalogue|published)\b")
_PERIOD = re.compile(r"\b(month|quarter|year|week|fortnight)(?:'s?|ly)?\b")
_PAYMENTS = re.compile(r"\b(?:payment|instal+ment|rental|rent|invoice|bill)s?\b")
_BELOW = re.compile(r"\W*(?:\w+ )?(?:under|below|less than|lower than|cheaper than|short of|off)\b")
_ABOVE = re.compile(r"\W*(?:\w+ )?(?:over|above|more than|on top of|higher than)\b")
_UNDERCUT = re.compile(r"\b(?:beat|undercut|better)\b.* by $")
_FOR_THE_PRICE = re.compile(r" ?(?:\w+ )?for(?: the (?:price|cost) of)? ")
_MONTH_NAMES = re.compile(
    r"\b(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b"
)
NO_SIZE = "its size is not stated"


@dataclass(frozen=True)
class Context:
    """The figures that a tag's words may refer to."""

    terms: Terms
    base: Worth | None = None
    """The nearest sum that is tagged as a base."""
    asked: Worth | None = None
    """The customer's figure, in the tag's own role: a price for a price, a cut for a cut."""
    last: Worth | None = None
    """The figure said last, by either side, likewise."""
    ours: Worth | None = None
    """The draft's last figure that is not a refusal, likewise."""


def _of(item: Tagged, kind: str) -> list[Mention]:
    return [mention for mention in item.mentions if mention.kind == kind]


def _months(item: Tagged) -> float | None:
    """The length of service that the words name: "two months", "March and April", "that month"."""
    lengths = [months_in(m.number or 0, m.unit) for m in item.mentions if m.unit and m.number]
    if known := [length for length in lengths if length]:
        return max(known)
    if names := set(_MONTH_NAMES.findall(item.words)):
        return len(names)
    period = _PERIOD.search(item.words)
    return months_in(1, period[1]) if period else None


def _share(item: Tagged, share: Mention, context: Context) -> Worth:
    terms, percent = context.terms, abs(share.number or 0)
    following = item.between(share.end, item.end + 60)
    clause = re.split(r"[,;:(]| (?:and|but|if|when|so|as|to) ", following)[0]
    months = _months(item)
    if months is None and (part := re.match(r" (?:off?|on|for) (?:\w+ ){0,3}?", clause)):
        spans = [m for m in item.nearby() if 0 < m.start - share.end <= len(clause) and m.unit]
        months = months_in(spans[0].number or 0, spans[0].unit) if spans else None
        if months is None and re.match(
            r" \w+ (?:\w+ )?(?:first|last|next|this|that) month", part.string
        ):
            months = 1
    if months and terms.term_months and months < terms.term_months:
        part_of_term = of_months(months, terms).times(percent / 100)
        if item.tag.role == "price":
            return of_percent(100, terms).plus(of_months(months, terms).times(percent / 100 - 1))
        return part_of_term
    if sums := _of(item, "money"):
        if " of " in following and sums[0].start > share.start:
            return total(item, sums[0], context.terms).times(percent / 100)
    whole = None
    if clause.startswith(" of") and _OF_REQUEST.search(clause):
        whole = context.asked or context.base
    elif item.tag.role == "back":
        whole = None if _OF_LIST.search(item.words) else context.base
        if whole is None and not share.implied and _OF_THAT.match(clause):
            whole = context.last
        elif whole is None and share.implied and context.asked and context.asked.form == "money":
            whole = context.asked
    elif "%" not in item.words and "cent" not in item.words and _OF_THAT.match(clause):
        whole = context.base or (context.last if item.tag.role == "off" else None)
    elif context.base and context.base.form == "money" and item.tag.role == "off":
        # A cut on one line of the bill is worth less than the same cut on all of it.
        whole = context.base if terms.list_price else None
    return whole.times(percent / 100) if whole else of_percent(percent, terms)


def _sum(item: Tagged, sums: list[Mention], context: Context) -> Worth:
    if len(sums) == 2 and item.tag.role == "off" and "from" in item.before[-8:] + item.words:
        was, now = (total(item, mention, context.terms) for mention in sums)
        if (was.amount or 0) > (now.amount or 0):
            return was.plus(now.times(-1))
    pick = min if item.tag.role == "price" else max
    mention = pick(sums, key=lambda mention: mention.number or 0)
    if item.tag.role != "price" and (sums[0].per or sums[0].each):
        mention = sums[0]
    worth = total(item, mention, context.terms)
    following = item.between(mention.end, item.end + 40)
    origin = context.base or context.asked
    if origin and item.tag.role == "price" and (worth.amount or 0) < (origin.amount or 0) / 2:
        if _BELOW.match(following) or _UNDERCUT.search(item.before):
            return origin.plus(worth.times(-1))
        if _ABOVE.match(following):
            return origin.plus(worth)
    return worth


def _bare(item: Tagged, numbers: list[Mention], context: Context) -> Worth:
    """A number without a unit takes the unit of the figure that it answers."""
    terms, role, mention = context.terms, item.tag.role, numbers[0]
    if len(numbers) > 1 and not _PAYMENTS.search(item.words):
        pick = min if role == "price" else max
        mention = pick(numbers, key=lambda mention: mention.number or 0)
    elif len(numbers) > 1:
        mention = max(numbers, key=lambda mention: mention.number or 0)
    number, like = mention.number or 0, context.last or context.base
    sentence = item.between(*item.sentence)
    if number <= (terms.term_months or 0) and not mention.per:
        counts_payments = _PAYMENTS.search(item.between(mention.end, mention.end + 24))
        earlier = [m.kind for m in item.nearby() if m.kind != "number"]
        speaks_of_months = "month" in sentence and "percent" not in earlier
        if counts_payments or (
            like.form == "duration" if like and role != "price" else speaks_of_months
        ):
            return of_months(number, terms)
        if like and like.form == "duration":
            return of_months(number, terms)
    whole = terms.list_price.amount if terms.list_price else None
    if role == "off" and number <= 100 and not mention.per and not (like and like.form == "money"):
        return of_percent(number, terms)
    if role == "price" and number <= 100 and like and like.form == "percent" and number >= 50:
        return of_percent(number, terms)
    # "Fifteen" answers "sixteen thousand".
    near = whole if role == "price" else like.amount if like else None
    monthly = role == "price" and whole and 0.5 < number * (terms.term_months or 1) / whole < 1.3
    if near and number < 1000 and not mention.per and not monthly:
        for scale in (1e3, 1e5, 1e6):
            if 0.3 <= number * scale / near <= (1.5 if role == "price" else 1):
                return of_amount(number * scale, None, terms)
    if role == "off" and number <= 50 and near and number < near / 20:
        return of_percent(number, terms)
    return total(item, mention, terms)


def _deal(item: Tagged, terms: Terms) -> Worth | None:
    """The share in "three for the price of two", "buy two, get one free" and "nine of twelve"."""
    counts = [m for m in item.nearby() if m.kind in ("number", "duration") and m.number]
    for first, second in zip(counts, counts[1:], strict=False):
        if second.end <= item.start or first.start >= item.end:
            continue
        link, a, b = item.between(first.end, second.start), first.number or 0, second.number or 0
        a, b = (months_in(a, first.unit) or a, months_in(b, second.unit or first.unit) or b)
        paid = None
        if _FOR_THE_PRICE.fullmatch(link.replace("-", " ")) and b < a <= 4 * b:
            paid = b / a
        elif re.search(r"\bget $", link) and "free" in item.between(second.start, second.end + 20):
            paid = a / (a + b) if not (first.unit or second.unit) else None
        elif re.fullmatch(r" (?:\w+ )?(?:of|out of|in) (?:the |your |every )?", link) and a < b:
            if item.start <= first.start and second.end <= item.end:
                return of_percent(100 * a / b, terms)
        if paid:
            return of_percent(100 * (paid if item.tag.role == "price" else 1 - paid), terms)
    return None


def _unstated(item: Tagged, context: Context) -> Worth:
    """Words with no figure of their own: "double it", "split the difference", "all of it"."""
    terms, role, words = context.terms, item.tag.role, item.words
    earlier = context.last or context.base
    if _HALFWAY.search(words) and (theirs := context.asked or context.base):
        ours = context.ours or of_percent(100 if role == "price" else 0, terms)
        return ours.plus(theirs).times(0.5)
    for pattern, factor in _MULTIPLES.items():
        if earlier and re.search(pattern, words):
            return (context.base if factor > 1 and context.base else earlier).times(factor)
    if _HALVED.search(words):
        whole = context.base if role == "back" else None
        return (whole or of_percent(100, terms)).times(0.5)
    if role == "price":
        if _LIST_PRICE.search(words):
            return of_percent(100, terms)
        if _NOTHING.search(words):
            return of_percent(0, terms)
        return context.base or unknown(NO_SIZE)
    if context.base:
        return context.base
    if role == "back" and context.asked and context.asked.form != "percent":
        return context.asked
    if _PAYMENTS.search(words) and terms.term_months and not _WHOLE.search(words):
        return of_months(2 if "both" in words else 1, terms)
    if role == "back" and _WHOLE.search(words):
        return of_percent(100, terms)
    return unknown(NO_SIZE)


def size(item: Tagged, context: Context) -> Worth:
    """The sum that a tag names: for a `price`, what is paid."""
    shares, sums, numbers = _of(item, "percent"), _of(item, "money"), _of(item, "number")
    stated = [share for share in shares if not share.implied]
    if stated and not (sums and sums[0].start < stated[0].start):
        pick = min if item.tag.role == "price" else max
        return _share(item, pick(stated, key=lambda share: abs(share.number or 0)), context)
    if sums:
        if item.tag.role == "price" and "cent" in item.words and (sums[0].number or 0) < 1:
            return of_percent(100 * (sums[0].number or 0), context.terms)
        return _sum(item, sums, context)
    if item.tag.role != "back" and (deal := _deal(item, context.terms)):
        return deal
    if not (numbers and numbers[0].per) and (months := _months(item)):
        if context.base and item.tag.role == "back" and not any(m.unit for m in item.mentions):
            return context.base
        if numbers and not any(m.unit for m in item.mentions) and (numbers[0].number or 0) < 61:
            months *= numbers[0].number or 0
        return of_months(months, context.terms)
    if numbers:
        if len(numbers) == 1 and item.tag.role == "price" and (context.base or context.asked):
            following = item.between(numbers[0].end, item.end + 40)
            if _BELOW.match(following) or _UNDERCUT.search(item.before):
                return _sum(item, numbers, context)
        return _bare(item, numbers, context)
    return _share(item, shares[0], context) if shares else _unstated(item, context)


def base_size(item: Tagged, terms: Terms) -> Worth | None:
    """The sum in a `base` tag, as written, or None if it holds a date."""
    for mention in item.mentions:
        if mention.kind == "percent":
            return of_percent(mention.number or 0, terms)
        if mention.kind in ("money", "number") and mention.number:
            return of_amount(mention.number, values.currency(mention, terms), terms)
    return None
