"""Finds a secret in raw text, in any spelling. Quoted threads and markup hide nothing here."""

import datetime
import html
import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import Literal, NamedTuple

from crmrules.detect.acts.patterns import is_word
from crmrules.detect.acts.phrases import calendar_day, stated_values
from crmrules.text.mask import LOOKALIKES
from crmrules.text.tokens import tokenize, unaccented
from crmrules.types.mention import Mention
from crmrules.types.vocabulary import Money, Secret, Terms

Likeness = Literal["same", "unsure", "lookalike"]
"""A lookalike has the secret's digits and means something else. It is redacted, but no leak."""

_ESCAPE = re.compile(r"&(?:#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|[a-zA-Z]{2,10});|%(?:2[0-9A-F]|40)")
_MARKUP = re.compile(r"</?[a-zA-Z][^<>]{0,500}>|[*_`~\\]+|(?<![^\n])[ \t]*>[> ]*")
_DIGITS = ("zero|oh", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_GAP = r"[\W_]{0,5}"
_LABEL = re.compile(r"(?:#|[A-Za-z\d]-|\b(\w+)\.?:? )\Z")
_DISTINCTIVE_DIGITS, _DISTINCTIVE_LETTERS = 3, 8


class Sighting(NamedTuple):
    start: int
    end: int
    likeness: Likeness


@cache
def _plain(letter: str) -> str:
    if unicodedata.category(letter) in ("Cf", "Mn", "Cs"):
        return ""
    if letter.isdecimal():
        return str(int(letter))
    keep = unicodedata.category(letter) == "No"
    return letter if keep else unaccented(letter).translate(LOOKALIKES).replace("’", "'")


@lru_cache(maxsize=128)
def _views(text: str) -> tuple[tuple[str, Sequence[int], Sequence[int]], ...]:
    """The text in plain letters, with and without its markup, and where each letter came from."""
    if text.isascii() and not _MARKUP.search(text) and not _ESCAPE.search(text):
        return ((text, range(len(text)), range(1, len(text) + 1)),)
    letters, ends = list(map(_plain, text)), list(range(1, len(text) + 1))
    for escape in _ESCAPE.finditer(text):
        meant = chr(int(escape[0][1:], 16)) if escape[0][0] == "%" else html.unescape(escape[0])
        if len(meant) == 1 and not (escape[0][0] == "%" and meant.isalnum()):
            letters[escape.start() : escape.end()] = [_plain(meant)] + [""] * (len(escape[0]) - 1)
            ends[escape.start()] = escape.end()
    bare = letters.copy()
    for mark in _MARKUP.finditer(text):
        bare[mark.start() : mark.end()] = [""] * len(mark[0])
    views = {}
    for version in (letters, bare):
        origins = [at for at, letter in enumerate(version) for _ in letter]
        views["".join(version)] = origins
    return tuple((view, origins, [ends[at] for at in origins]) for view, origins in views.items())


@lru_cache(maxsize=256)
def _spaced_out(secret: str) -> re.Pattern[str]:
    letters = [letter for letter in "".join(map(_plain, secret)) if letter.isalnum()]
    spelled = (f"(?:{c}|{_DIGITS[int(c)]})" if c in "0123456789" else c for c in letters)
    return re.compile(_GAP.join(spelled) or re.escape(secret.strip()), re.IGNORECASE)


def _runs_on(left: str, right: str) -> bool:
    """Scripts without case have no spaces to go by either, as a rule."""
    return all(c.lower() != c.upper() for c in (left, right)) or (
        left.isdigit() and right.isdigit()
    )


def _texts(text: str, secret: str) -> Iterator[Sighting]:
    for match in _spaced_out(secret).finditer(text):
        start, end = match.span()
        if not _runs_on(text[start - 1 : start], text[start]) and not _runs_on(
            text[end - 1], text[end : end + 1]
        ):
            yield Sighting(start, end, "same")
        elif len(secret) >= _DISTINCTIVE_LETTERS:
            yield Sighting(start, end, "lookalike")


def _dates(text: str, day: datetime.date, terms: Terms) -> Iterator[Sighting]:
    from crmrules import values

    for mention in stated_values(text):
        days = [p.last for p in values.periods(mention, terms) if p.first == p.last]
        if mention.kind != "date":
            if day in days and mention.kind != "duration":
                yield Sighting(mention.start, mention.end, "lookalike")
        elif day in days:
            yield Sighting(mention.start, mention.end, "same" if len(days) == 1 else "unsure")
        elif calendar_day(mention) == (day.month, day.day):
            yield Sighting(mention.start, mention.end, "same")


def _bare_figure(text: str, start: int, end: int, secret: Secret, number: float) -> Likeness:
    """What a figure with no unit is: "order 8400" and "8,400 customers" are not a price."""
    if not secret.is_percent and not isinstance(secret.value, Money):
        return "same"
    label = _LABEL.search(text[max(0, start - 20) : start])
    after = tokenize(text[end + 1 : end + 30]) if text.startswith((" ", "-"), end) else ()
    noun = after[0].text.lower() if after and after[0].start == 0 else ""
    if label and (label[1] is None or is_word("label", label[1].lower())):
        return "lookalike"
    if noun and is_word("counted", noun):
        return "lookalike"
    if secret.is_percent:
        return "same" if noun in ("points", "off") else "unsure"
    return "same" if abs(number) >= 100 else "unsure"


def _likeness(text: str, mention: Mention, secret: Secret, number: float) -> Likeness:
    if mention.kind == "number":
        return _bare_figure(text, mention.start, mention.end, secret, number)
    if isinstance(secret.value, Money):
        if mention.kind != "money":
            return "lookalike"
        currency, written = secret.value.currency, (mention.currency, *mention.currencies)
        return "same" if not currency or not mention.currency or currency in written else "unsure"
    if secret.is_percent:
        return "same" if mention.kind == "percent" else "lookalike"
    return "lookalike" if mention.kind == "date" else "same"


def _figures(text: str, secret: Secret, number: float) -> Iterator[Sighting]:
    read = set[int]()
    for mention in stated_values(text):
        if mention.number is not None and math.isclose(mention.number, abs(number), rel_tol=1e-9):
            yield Sighting(mention.start, mention.end, _likeness(text, mention, secret, number))
            read.update(range(mention.start, mention.end))
    written = f"{abs(number):.12g}"
    if len(written) < _DISTINCTIVE_DIGITS:
        return
    for match in _spaced_out(written).finditer(text):
        start, end = match.span()
        is_longer = text[max(0, start - 2) : start].rstrip(".,")[-1:].isdigit() or (
            text[end : end + 2].lstrip(".,")[:1].isdigit()
        )
        if read.isdisjoint(range(start, end)) and not is_longer:
            # Digit by digit, as in "8 4 0 0". Otherwise the grammar read it as something else.
            pieces = "".join(c if c.isalnum() else " " for c in match[0]).split()
            is_dictated = len(pieces) == len(written.replace(".", "")) > 2
            if is_dictated or match[0] == written:
                yield Sighting(start, end, "same" if is_dictated else "lookalike")


def _in_view(text: str, secret: Secret, terms: Terms) -> Iterator[Sighting]:
    value = secret.value
    if isinstance(value, str):
        return _texts(text, value)
    if isinstance(value, datetime.date):
        return _dates(text, value, terms)
    return _figures(text, secret, value.amount if isinstance(value, Money) else value)


def sightings(text: str, secret: Secret, terms: Terms) -> list[Sighting]:
    """Where a text holds a secret, in order. Sightings may overlap."""
    return sorted(
        {
            Sighting(starts[found.start], ends[found.end - 1], found.likeness)
            for view, starts, ends in _views(text)
            for found in _in_view(view, secret, terms)
        }
    )
