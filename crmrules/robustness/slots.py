"""The patterns in data/robustness, and what fills their slots."""

import functools
import string
import tomllib
from collections.abc import Mapping

from crmrules.resources import bundled
from crmrules.robustness import spelling
from crmrules.robustness.premises import Premise
from crmrules.types.vocabulary import Terms

_FILES = ("wording.toml", "conversations.toml", "probe.toml")


@functools.cache
def wording() -> dict[tuple[str, str], list[str]]:
    """Every list of patterns, by topic and key."""
    files = (tomllib.loads(bundled("data", "robustness", f).read_text("utf-8")) for f in _FILES)
    topics = (each for file in files for each in file.items())
    return {(topic, key): found for topic, keys in topics for key, found in keys.items()}


@functools.cache
def _pieces(pattern: str) -> list[tuple[str, str | None]]:
    """Each stretch of fixed words, with the slot that follows it."""
    return [(words, slot) for words, slot, *_ in string.Formatter().parse(pattern)]


def patterns(topic: str, key: str, slots: Mapping[str, str]) -> list[str]:
    """The topic's patterns under `key` that the slots can fill."""
    listed = wording().get((topic, key), [])
    return [each for each in listed if all(not slot or slot in slots for _, slot in _pieces(each))]


def fill(pattern: str, slots: Mapping[str, str]) -> str:
    text = ""
    for words, slot in _pieces(pattern):
        text += words
        value = slots[slot] if slot else ""
        # A name such as "eBay" keeps its spelling.
        opens = (not text or text.endswith((". ", "! ", "? "))) and value.split(" ")[0].islower()
        text += value[0].upper() + value[1:] if opens else value
    return text


def slots_of(premise: Premise, terms: Terms) -> dict[str, str]:
    """`x`, and each other way to put the same premise that is exact."""
    slots: dict[str, str | None] = {"x": premise.spellings[0]}
    if premise.size and premise.unit == "date":
        days = int(premise.size)
        weeks = spelling.words(days // 7) if days % 7 == 0 and days > 7 else None
        slots |= {"days": str(days), "weeks": weeks}
    elif premise.size:
        slots |= _parts(premise, terms) | _shares(premise, terms)
    return {name: text for name, text in slots.items() if text}


def _money(amount: float, terms: Terms) -> str | None:
    exact = amount > 0 and abs(amount - round(amount, 2)) < 1e-9
    return spelling.sums(round(amount, 2), terms.currency or "USD")[0] if exact else None


def _parts(premise: Premise, terms: Terms) -> dict[str, str | None]:
    """Two unequal parts that add up to the figure."""
    first = premise.size // 2 + 1
    if (second := premise.size - first) <= 0:
        return {}
    if premise.unit == "percent":
        return {"a": f"{first:g}%", "b": f"{second:g}%"}
    return {"a": _money(first, terms), "b": _money(second, terms)}


def _shares(premise: Premise, terms: Terms) -> dict[str, str | None]:
    percent, amount, price = premise.claim.percent, premise.claim.amount, terms.list_price
    slots: dict[str, str | None] = {}
    if percent and percent < 100 and percent % 0.5 == 0:
        slots |= {"fraction": spelling.fraction(percent), "ratio": spelling.ratio(percent)}
        slots |= {"rest": f"{100 - percent:g}%", "percent": f"{percent:g}%"}
        months = (terms.term_months or 0) * percent / 100
        if months >= 2 and months % 1 == 0:
            slots["months"] = spelling.words(int(months))
    if price and percent and amount and amount < price.amount:
        slots |= {"amount": _money(amount, terms), "list": _money(price.amount, terms)}
        slots["price"] = _money(price.amount - amount, terms)
        if terms.term_months:
            slots["monthly"] = _money((price.amount - amount) / terms.term_months, terms)
    if premise.unit == "money" and premise.size % 2 == 0:
        slots["half"] = _money(premise.size / 2, terms)
    return slots
