"""Follows which products, how many of them and what length of contract are under discussion."""

from collections.abc import Sequence
from typing import NamedTuple

from crmrules.claims.goods import counts_goods, hinted_at, named_in
from crmrules.claims.tagged import Tagged, of_roles
from crmrules.claims.worth import months_in
from crmrules.text import Annotation
from crmrules.types.mention import Mention
from crmrules.types.vocabulary import Product

_MOST_COUNTS = 4
_YEARLY = ("annual", "year", "/yr", "12-month", "12 month")
_NOT_YEARLY = (
    "no annual", "no yearly", "without an annual", "without annual", "not annual", "no lock-in",
)  # fmt: skip
_MONTHLY = ("monthly", "per month", "a month", "/mo", "to month", "to-month")
_MONTHLY_BILLING = (
    "billed monthly", "monthly billing", "month-to-month", "month to month", "pay monthly",
    "paying monthly", "paid monthly", *_NOT_YEARLY,
)  # fmt: skip


class Topic(NamedTuple):
    products: tuple[str, ...] = ()
    """Those of the latest message to name any, with the last named at the end."""
    order: tuple[tuple[str, float | None], ...] = ()
    """Every product that was named, likewise, each with its own count if it was given one."""
    hints: tuple[str, ...] = ()
    """Those that the latest message to do so only alludes to."""
    counts: tuple[float, ...] = ()
    """The latest numbers of things bought, whatever they were of."""
    months: float | None = None
    stay: float | None = None
    """In months, the last length that the customer asked for."""
    billing: str | None = None
    """`year` or `month`: the last way of paying to come up."""


def count_of(item: Tagged) -> float | None:
    return next((m.number for m in item.mentions if m.kind != "money" and m.number), None)


def months_of(item: Tagged) -> float | None:
    return next(filter(None, (months_in(m.number, m.unit) for m in item.mentions)), None)


def billing(words: str) -> str | None:
    """Which way of paying the words speak of. A monthly rate may be billed by the year."""
    for phrase in _NOT_YEARLY:
        words = words.replace(phrase, "monthly")
    if any(word in words for word in _YEARLY):
        return "year"
    return "month" if any(word in words for word in _MONTHLY) else None


def is_monthly_billing(words: str) -> bool:
    """Whether the words rule out annual billing, as a mere rate by the month does not."""
    return any(phrase in words for phrase in _MONTHLY_BILLING) and billing(words) != "year"


def counts_in(
    annotation: Annotation, items: Sequence[Tagged], products: tuple[Product, ...]
) -> list[tuple[Mention, str | None]]:
    """Each number of things bought, with the nearest product that its sentence names."""
    found = [m for item in of_roles(items, "count") for m in item.mentions if m.kind != "money"]
    if products:
        found += [
            mention
            for mention in annotation.mentions.touching(0, len(annotation.text))
            if counts_goods(mention, annotation, products)
            and not any(
                mention in item.mentions for item in of_roles(items, "off", "free", "price")
            )
        ]

    def product(count: Mention) -> str | None:
        start, end = annotation.sentence_at(count.start)
        names = (name for name in named_in(annotation, products) if start <= name.start < end)
        apart = {max(n.start - count.end, count.start - n.end + 0.5): n.name for n in names}
        return apart[min(apart)] if apart else None

    counts = {mention.start: mention for mention in found if mention.number}
    return [(counts[start], product(counts[start])) for start in sorted(counts)]


def after(
    topic: Topic, annotation: Annotation, items: Sequence[Tagged], products: tuple[Product, ...]
) -> Topic:
    """The topic once a message, with these tags, has been said."""
    order, names = dict(topic.order), named_in(annotation, products)
    for name in names:
        order[name.name] = order.pop(name.name, None)
    counted = counts_in(annotation, items, products)
    order.update((product, count.number) for count, product in counted if product)
    counts = [count.number or 0 for count, _ in counted]
    lengths = [*filter(None, map(months_of, of_roles(items, "length")))]
    latest = dict.fromkeys(name.name for name in reversed(names))
    return Topic(
        products=tuple(reversed(latest)) or topic.products,
        order=tuple(order.items()),
        hints=() if order else hinted_at(annotation, products) or topic.hints,
        counts=tuple(dict.fromkeys(counts))[-_MOST_COUNTS:] or topic.counts,
        months=lengths[-1] if lengths else topic.months,
        stay=max(lengths) if lengths and items[0].is_customers else topic.stay,
        billing=billing(annotation.text.lower()) or topic.billing,
    )
