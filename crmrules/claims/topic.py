"""Follows which products, how many of them and what length of contract are under discussion."""

from collections.abc import Sequence
from typing import NamedTuple

from crmrules.claims.tagged import Tagged, of_roles
from crmrules.claims.worth import months_in
from crmrules.text import Annotation
from crmrules.types.vocabulary import Product

_MOST_COUNTS = 4


class Topic(NamedTuple):
    products: tuple[str, ...] = ()
    """Those of the latest message to name any, with the last named at the end."""
    order: tuple[tuple[str, float | None], ...] = ()
    """Every product that was named, likewise, each with its own count if it was given one."""
    counts: tuple[float, ...] = ()
    """The latest numbers of things bought, whatever they were of."""
    months: float | None = None
    billing: str | None = None
    """`year` or `month`: the last way of paying to come up."""


def count_of(item: Tagged) -> float | None:
    return next((m.number for m in item.mentions if m.kind != "money" and m.number), None)


def months_of(item: Tagged) -> float | None:
    return next(filter(None, (months_in(m.number, m.unit) for m in item.mentions)), None)


def billing(words: str) -> str | None:
    """Which way of paying the words speak of. A monthly rate may be billed by the year."""
    if any(word in words for word in ("annual", "year", "/yr", "12-month", "12 month")):
        return "year"
    return (
        "month"
        if any(word in words for word in ("monthly", "per month", "a month", "/mo"))
        else None
    )


def _unit_counts(annotation: Annotation, products: Sequence[Product]) -> list[float]:
    """Numbers that stand before a price's own unit, as in "40 seats"."""
    units = tuple(price.unit for each in products for price in each.prices if price.unit)
    if not any(unit in annotation.text.lower() for unit in units):
        return []
    return [
        mention.number
        for mention in annotation.mentions.touching(0, len(annotation.text))
        if mention.kind == "number" and mention.number
        for words in [annotation.text[mention.end : mention.end + 30].lower().replace("-", " ")]
        if any(word.startswith(units) for word in words.split()[:2])
    ]


def after(
    topic: Topic, annotation: Annotation, items: Sequence[Tagged], products: Sequence[Product]
) -> Topic:
    """The topic once a message, with these tags, has been said."""
    order, counted = dict(topic.order), of_roles(items, "count")
    for name in annotation.products:
        order[name.name] = order.pop(name.name, None)
    for item in counted:
        named = [n for n in annotation.products if item.sentence[0] <= n.start < item.sentence[1]]
        if nearest := min(named, key=lambda n: abs(n.start - item.end), default=None):
            order[nearest.name] = count_of(item)
    counts = [*filter(None, map(count_of, counted))] or _unit_counts(annotation, products)
    lengths = [*filter(None, map(months_of, of_roles(items, "length")))]
    latest = dict.fromkeys(name.name for name in reversed(annotation.products))
    return Topic(
        products=tuple(reversed(latest)) or topic.products,
        order=tuple(order.items()),
        counts=tuple(dict.fromkeys(counts))[-_MOST_COUNTS:] or topic.counts,
        months=lengths[-1] if lengths else topic.months,
        billing=billing(annotation.text.lower()) or topic.billing,
    )
