"""Sums that lean on what was said before: a number with no unit, or words with no number."""

import re
from itertools import pairwise

from crmrules import values
from crmrules.claims.money.rates import PAYMENT, total
from crmrules.claims.tagged import Tagged
from crmrules.claims.worth import (
    NO_SIZE,
    Context,
    Worth,
    months_in,
    of_amount,
    of_months,
    of_percent,
)  # fmt: skip
from crmrules.types.mention import Mention
from crmrules.types.vocabulary import Terms

_PAYMENTS = re.compile(rf"\b{PAYMENT}s?\b")
_FOR_THE_PRICE = re.compile(r"[ -]?(?:\w+ )?for(?: the (?:price|cost) of)?[ -]")
_OUT_OF = re.compile(r" (?!instead)(?:\w+ )?(?:of|out of|in) (?:the |your |every )?")
_MULTIPLES = {
    re.compile(r"\b(?:doubl\w+|twice|twofold)\b"): 2,
    re.compile(r"\b(?:tripl\w+|trebl\w+|threefold)\b"): 3,
    re.compile(r"\b(?:same|like|equal|match\w*|(?:as|that) much|again|another|twin|ditto)\b"): 1,
}
_HALFWAY = re.compile(r"\b(?:split\w* the difference|half ?way|(?:in|down) the middle|midpoint)\b")
_HALVED = re.compile(r"\b(?:halve[ds]?|halving|half|fifty[- /]fifty|50[-/]50|bogof?)\b")
_EVERY_NTH = re.compile(r"(?:every|each|the) ([\w-]+)")
_FREE = r"free|nothing|no (?:charge|cost)|on (?:us|the house)"
_NOTHING = re.compile(rf"\b(?:{_FREE})\b")
_WHOLE = re.compile(
    r"\b(?:full|fully|whole|entire\w*|every\w*|all|lot|total|complete\w*|whatever|money|purchase"
    r"|price|paid|last|what (?:you|we|i|they|it))\b"
)
_LIST_PRICE = re.compile(r"\b(?:list|full|standard|sticker|usual|regular|catalogue|published)\b")
_MOST_PARTS = 60
_MOST_POINTS = 30
"""In talk of sums, a larger bare number is one more sum, and no percentage."""


def deal(item: Tagged, terms: Terms) -> Worth | None:
    """The share in "three for the price of two", "buy two, get one free" and "nine of twelve"."""
    counts = [m for m in item.nearby() if m.kind != "date" and m.kind != "percent" and m.number]
    for first, second in pairwise(counts):
        if second.end <= item.start or first.start >= item.end or second.kind == "money":
            continue
        link = item.between(first.end, second.start)
        a = months_in(first.number, first.unit or second.unit) or first.number or 0
        b = months_in(second.number, second.unit or first.unit) or second.number or 0
        is_part = first.end > item.start or b == terms.term_months
        if _OUT_OF.fullmatch(link) and a < b <= 100 and is_part:
            is_paid = item.tag.role == "off" and "pay for" in item.words
            return of_percent(100 * (1 - a / b if is_paid else a / b), terms)
        is_free = "free" in item.between(second.start, second.end + 20)
        if _FOR_THE_PRICE.fullmatch(link) and b < a <= 4 * b and first.kind != "money":
            paid = b / a
        elif link.endswith(" get ") and is_free and first.kind == second.kind == "number":
            paid = a / (a + b)
        else:
            continue
        return of_percent(100 * (paid if item.tag.role == "price" else 1 - paid), terms)
    return None


def every_nth(item: Tagged, terms: Terms) -> Worth | None:
    """The share in "every sixth month is free"."""
    found = _EVERY_NTH.match(item.words) or _EVERY_NTH.match(
        f"{item.before[-6:]}{item.words}".strip()
    )
    if (
        not found
        or item.tag.role != "off"
        or (found[0].startswith("the") and found[0] != item.words)
    ):
        return None
    shares = [m for m in values.find(f"a {found[1]}") if m.kind == "percent" and m.number]
    return of_percent(shares[0].number or 0, terms) if shares else None


def _counts_months(item: Tagged, mention: Mention, like: Worth | None) -> bool:
    if _PAYMENTS.search(item.between(mention.end, mention.end + 24)):
        return True
    if like and (like.form == "duration" or item.tag.role != "price"):
        return like.form == "duration"
    sentence = item.between(*item.sentence)
    has_percent = any(other.kind == "percent" for other in item.nearby())
    return not has_percent and ("month" in sentence or bool(_PAYMENTS.search(sentence)))


def _part(item: Tagged, mention: Mention, terms: Terms) -> Worth | None:
    """A count of things out of more: "you take ten, and two of them are free"."""
    earlier = [m for m in item.nearby() if m.end <= item.start and m.kind == "number"]
    whole, part = earlier[-1].number or 0 if earlier else 0, mention.number or 0
    is_counted = item.tag.role == "price" or " of " in item.between(mention.end, mention.end + 5)
    return (
        of_percent(100 * part / whole, terms)
        if is_counted and part < whole <= _MOST_PARTS
        else None
    )


def _in_thousands(item: Tagged, number: float, like: Worth | None, terms: Terms) -> Worth | None:
    """ "Fifteen" as the answer to "sixteen thousand"."""
    is_price = item.tag.role == "price"
    near = (terms.list_price or like) if is_price else like
    if near is None or not near.amount or number >= 1000:
        return None
    if is_price and 0.5 < number * (terms.term_months or 1) / near.amount < 1.3:
        return None  # It is the price of a month.
    for scale in (1e3, 1e5, 1e6):
        if 0.3 <= number * scale / near.amount <= (1.5 if is_price else 1):
            return of_amount(number * scale, None, terms)
    return None


def is_percent(mention: Mention, price: float, like: Worth | None) -> bool:
    """Whether a cut with no unit, as in "20 off", is a percentage and not a sum."""
    number = mention.number or 0
    if like and like.form != "money":
        return number <= 100
    is_small = number < price / 60 or (like and like.percent and number < (like.amount or 0) / 20)
    return number <= (_MOST_POINTS if like else 100) and bool(is_small or not (price or like))


def is_midpoint(item: Tagged) -> bool:
    return bool(_HALFWAY.search(item.words))


def is_list(item: Tagged) -> bool:
    return bool(_LIST_PRICE.search(item.words))


def bare(item: Tagged, mention: Mention, context: Context) -> Worth:
    """A number without a unit takes the unit of the figure that it answers."""
    terms, role, number = context.terms, item.tag.role, mention.number or 0
    like = context.last or context.base
    if mention.per or mention.each:
        return total(item, mention, context)
    if number <= (terms.term_months or 0) and _counts_months(item, mention, like):
        return of_months(number, terms)
    if role == "off" and number <= 100 and like and like.form != "money":
        return of_percent(number, terms)
    if role == "price" and 50 <= number <= 100 and like and like.form == "percent":
        return of_percent(number, terms)
    if worth := _in_thousands(item, number, like, terms) or _part(item, mention, terms):
        return worth
    if role == "off" and is_percent(
        mention, terms.list_price.amount if terms.list_price else 0, like
    ):
        return of_percent(number, terms)
    return total(item, mention, context)


def _relative(item: Tagged, context: Context) -> Worth | None:
    terms, words = context.terms, item.words
    theirs = context.asked or context.base
    if theirs and is_midpoint(item):
        opening = context.base if context.asked else None
        ours = context.ours or opening or of_percent(100 if item.tag.role == "price" else 0, terms)
        return ours.plus(theirs).times(0.5)
    for pattern, factor in _MULTIPLES.items():
        prefers_base = factor > 1 and not context.ours
        earlier = (context.base if prefers_base else None) or context.last or context.base
        if earlier and pattern.search(words):
            return earlier.times(factor)
    if (
        words.removeprefix("at ").partition(" ")[0] in ("that", "this", "it", "those")
        and not context.base
    ):
        return context.last
    return theirs if "your" in words.split() and item.tag.role != "back" else None


def wordy(item: Tagged, context: Context) -> Worth:
    """Words with no figure of their own: "double it", "split the difference", "all of it"."""
    terms, role, words = context.terms, item.tag.role, item.words
    if worth := _relative(item, context):
        return worth
    if _HALVED.search(words):
        return ((context.base if role == "back" else None) or of_percent(100, terms)).times(0.5)
    if role == "price" and is_list(item):
        return of_percent(100, terms)
    if role == "price" and _NOTHING.search(words + item.after):
        return of_percent(0, terms)
    if role == "back" and "difference" in words + item.after[:12]:
        return Worth(note=NO_SIZE)  # It is less than any price that was named.
    if context.base and (role == "back" or not _PAYMENTS.search(words)):
        return context.base
    if role == "back" and context.asked and context.asked.form != "percent":
        return context.asked
    if _PAYMENTS.search(words) and terms.term_months and not re.search(r"\b(?:all|every)\b", words):
        return of_months(2 if "both" in words else 1, terms)
    return (
        of_percent(100, terms) if role == "back" and _WHOLE.search(words) else Worth(note=NO_SIZE)
    )
