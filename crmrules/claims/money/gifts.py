"""Gives a waived fee, a free add-on or some free units their worth on the price list."""

from collections.abc import Iterator

from crmrules import values
from crmrules.claims import topic
from crmrules.claims.goods import GENERIC, stems
from crmrules.claims.money.subjects import Subject
from crmrules.claims.tagged import Tagged
from crmrules.claims.worth import Valuation
from crmrules.text import stem, tokenize

_REFERS_BACK = stems(
    "it that this them one ours cost fee charge free waived included complimentary"
)
_PRONOUNS = {"it", "its", "them", "they", "theyre"}


def nth(words: str) -> float | None:
    """Which one of several the words pick: 4 for "the fourth chair"."""
    if "second" in words.split():
        return 2
    shares = (
        m for word in words.split() if word.endswith(("th", "rd")) for m in values.find(f"a {word}")
    )
    return next((round(100 / m.number) for m in shares if m.kind == "percent" and m.number), None)


def is_whole_deal(item: Tagged) -> bool:
    """Whether a gift is of the one thing on sale, by a pronoun or as "the whole system"."""
    words = item.words.replace("'", "").split()
    return {*words} <= _PRONOUNS or not {"whole", "entire"}.isdisjoint(words)


def _given(subject: Subject) -> list[str]:
    """The products that a gift is of: by name, by price, by a word in common, or by reference."""
    item, products = subject.item, subject.products
    sums, words = (
        {m.number for m in item.mentions if m.kind == "money" and m.number},
        stems(item.words),
    )
    priced = [name for name, each in products.items() if sums & {p.amount for p in each.prices}]
    stemmed = (stem(token.text) for token in tokenize(item.words) if token.text.isalpha())
    telling = [word for word in stemmed if word not in _REFERS_BACK | GENERIC | {"your"}]
    alike = [
        name
        for name, each in products.items()
        if stems(" ".join(each.spellings)) & {*(telling if name in subject.order else telling[:1])}
    ]
    is_counted = any(each.kind == "number" and not each.implied for each in item.mentions)
    units = {price.unit or "" for name in subject.names[:1] for price in products[name].prices}
    own = _REFERS_BACK | stems(" ".join(units))
    refers_back = not sums and (words & own or nth(item.words) or not words)
    return (
        subject.inside
        or priced[:1]
        or alike[:1]
        or (subject.names[:1] if refers_back or is_counted else [])
    )


def gifts(subject: Subject) -> Iterator[Valuation]:
    item = subject.item
    counted = (m.number for m in item.mentions if m.kind == "number" or m.unit == "hour")
    free = None if nth(item.words) else next(counted, None)
    months = [*filter(None, map(topic.months_of, subject.beside("length")))]
    for name in _given(subject):
        price, share = subject.price(name), 1.0
        if price.period and months:
            share = min(1, months[0] / subject.months(name))
        bought = [count for count in subject.counts(name) if free and count > free]
        if price.unit and free and bought:
            share *= free / bought[0]
        yield Valuation(item, subject.worth(name, 100 * share / (nth(item.words) or 1)), name)
