"""Reads percentages, money, durations and dates from text, by grammars/values.lark."""

from datetime import date

from crmrules.types.claim import Value
from crmrules.types.mention import Mention, Period
from crmrules.types.vocabulary import Terms
from crmrules.values.finder import Mentions, find

__all__ = ["Mentions", "currency", "days", "evaluate", "find", "periods"]


def periods(mention: Mention, terms: Terms, base: date | None = None) -> tuple[Period, ...]:
    """Each stretch of days that a mention may mean, likeliest first; none if that is unknown.

    `base` is a date named earlier, which "a week later" and "the Monday after" count from.
    """
    try:
        return tuple(dict.fromkeys(mention.when.periods(terms, base))) if mention.when else ()
    except (OverflowError, ValueError):
        return ()  # Beyond the year 9999.


def days(mention: Mention, terms: Terms, base: date | None = None) -> tuple[date, ...]:
    """The last day of each reading of a mention, likeliest first; none if that is unknown."""
    return tuple(dict.fromkeys(period.last for period in periods(mention, terms, base)))


def currency(mention: Mention, terms: Terms) -> str | None:
    """A sum's currency: the ruleset's own, unless the words rule that out."""
    own = terms.currency or (terms.list_price.currency if terms.list_price else None)
    return own if own in mention.currencies or not mention.currency else mention.currency


def evaluate(text: str, terms: Terms) -> list[Value]:
    """The percentages, sums, durations and dates in a text, each by its likeliest reading."""
    return [
        Value(
            kind=mention.kind,
            value=next(iter(days(mention, terms)), None)
            if mention.kind == "date"
            else mention.number,
            text=text[mention.start : mention.end],
            start=mention.start,
            end=mention.end,
            currency=currency(mention, terms) if mention.kind == "money" else None,
            unit=mention.unit if mention.kind == "duration" else None,
        )
        for mention in find(text)
        if mention.kind != "number" and not mention.implied
    ]
