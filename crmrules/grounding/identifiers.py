"""Finds codes, links, e-mail addresses, telephone numbers and street addresses."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from crmrules.grounding import words
from crmrules.grounding.words import listed
from crmrules.text import Annotation, tokenize

_STREETS = "|".join(map(str.title, sorted(listed("streets"))))
_DOMAINS = "|".join(sorted(listed("domains")))
_FORMS = {
    "link": re.compile(
        r"(?<![\w@.-])(?:(?i:https?://|www\.)"
        rf"|(?:[^\W_][\w-]{{0,62}}\.){{1,5}}(?:{_DOMAINS})(?![\w@-]|\.\w)(?=/|\W|$))"
        r"(?:[^\s<>\"'`\])|*]*[\w/=}])?"
    ),
    "e-mail address": re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,5}"),
    "phone number": re.compile(
        r"(?<![\w.$€£#/-])(?:\+\d{1,3}(?:[ .-]?\(?\d{2,5}\)?){3,5}"
        r"|(?:1[ .-])?(?:\(\d{3}\) ?|\d{3}[ .-])\d{3}[ .-]\d{4}|1-8\d\d-[A-Z\d-]{7,9}"
        r"|\(?0\d{2,4}\)?[ -]\d{3,4}[ -]?\d{3,4}|\d{3}-(?!\d\d[05]0)\d{4})(?![\w-])"
    ),
    "address": re.compile(
        r"(?<![\w$€£.,:-])\d{1,5}[A-Za-z]?,? (?:(?:[A-Z][\w'.-]{0,20}|\d+(?:st|nd|rd|th)) ){1,3}"
        rf"(?:{_STREETS})\b|\bP\.? ?O\.? Box \d+|\b[A-Z]{{1,2}}\d[A-Z\d]? \d[A-Z][A-Z\d]\b"
    ),
}
_CHUNK = re.compile(r"#?[^\W_]+(?:(?:[-_/.:]|(?<=\d),(?=\d{3}))[^\W_]+)*")
_LONGEST_NUMBER = 6


class Identifier(NamedTuple):
    start: int
    end: int
    form: str
    """A key of `_FORMS`, "identifier", or "term" for an everyday word such as "B2B"."""


def is_plural(word: str) -> bool:
    is_word = word.isalpha() and not word.isupper() and word.lower() not in listed("not_plural")
    return is_word and word.endswith("s") and not word.endswith(("ss", "us", "is"))


def _is_measure(parts: list[str]) -> bool:
    """Whether the letters among digits are units or words: "2x500ml", "6.5-inch", "mid-2019"."""
    return all(
        part.lower() in words.UNITS
        or part.lower() in listed("affixes")
        or (len(part) > 2 and part[1:].islower() and "_" not in parts and len(parts) != 2)
        or (at and part.islower() and len(parts) == 2)
        for at, part in enumerate(parts)
        if part.isalpha()
    )


def _is_code(chunk: str, before: str, after: str) -> bool:
    """By its shape, or by a word such as "order" or "code" before it."""
    cue = next((w for w in words.lowered(before)[::-1] if w not in listed("before_code")), "")
    is_named = cue in listed("codes") and before.rstrip()[-1:] not in (",", ";", "!", "?")
    is_cued = is_named or (cue in listed("numbered") and before.lower().rstrip(": ").endswith(cue))
    digits = sum(map(str.isdigit, chunk))
    if not digits:
        is_word = chunk in listed("capitals") or chunk.endswith(("ED", "ING")) or before.isupper()
        is_code = chunk.isupper() and len(chunk) > 3 and not is_word
        return (is_code and (is_named or chunk.count("-") > 1)) or (is_named and "_" in chunk)
    parts = [token.text for token in tokenize(chunk)]
    if chunk[0] == "#":
        return len(chunk) > 2
    if chunk.isdigit():
        is_long = digits > _LONGEST_NUMBER or (chunk[0] == "0" and digits > 3)
        is_count = is_plural("".join(words.lowered(after)[:1])) and after.startswith(" ")
        return (is_long or (is_cued and digits > 2)) and not is_count
    if not any(map(str.isalpha, chunk)):
        joints = chunk.count("-") + max(part.count(".") for part in parts) * ("-" not in chunk)
        return "," not in chunk and (joints > 1 or ("-" in chunk and is_cued and digits > 4))
    is_model = parts[0].isupper() and parts[1].isdigit()
    is_version = len(parts) == 2 and chunk.count(".") > 1
    is_code = is_model or is_version or (is_named and chunk.isupper())
    return is_code or (len(chunk) > 2 and not _is_measure(parts))


def _candidates(annotation: Annotation) -> Iterator[Identifier]:
    text = annotation.text
    yield from addresses(text)
    for found in _CHUNK.finditer(text):
        chunk, (start, end) = found[0], found.span()
        if chunk.isalpha() and not chunk.isupper():
            continue
        values = [
            each for each in annotation.mentions.touching(start, end) if each.kind != "number"
        ]
        if not listed("terms").isdisjoint([chunk.lower(), chunk.lower().partition("-")[0]]):
            if not any(each.start < start or each.end > end for each in values):
                yield Identifier(start, end, "term")
        elif not (values and values[0].start <= start and values[-1].end >= end):
            before = text[max(0, start - 40) : start].rpartition("\n")[2]
            if _is_code(chunk, before, text[end : end + 24]):
                yield Identifier(start, end, "identifier")


def addresses(text: str) -> Iterator[Identifier]:
    """The identifiers that have a fixed form."""
    for form, pattern in _FORMS.items():
        yield from (Identifier(*found.span(), form) for found in pattern.finditer(text))


def find(annotation: Annotation) -> list[Identifier]:
    """The identifiers of a text, in order and without overlap."""
    kept: list[Identifier] = []
    for each in sorted(_candidates(annotation), key=lambda each: (each.start, -each.end)):
        if not kept or each.start >= kept[-1].end:
            kept.append(each)
    return kept


def in_argument(key: str, annotation: Annotation) -> list[Identifier]:
    """A name such as `order_id` makes all of a value an identifier, whatever its shape."""
    name, text = words.of_key(key), annotation.text
    if not listed("chosen").isdisjoint([*name, "_".join(name)]):
        return []
    found = [each for each in find(annotation) if each.form != "term"]
    last = name[-1].removesuffix("s") if name else ""
    if last not in listed("codes") | listed("numbered"):
        return [each for each in found if not text[each.start : each.end].isdigit()]
    is_dated = any(each.kind == "date" and each.start == 0 for each in annotation.mentions)
    is_shaped = len(text) > 2 if any(map(str.isdigit, text)) else text.isupper() and len(text) > 4
    is_whole = last in ("id", "sku") or (is_shaped and not is_dated)
    is_whole &= bool(_CHUNK.fullmatch(text)) and text.lower() not in listed("placeholders")
    if is_whole and all(each.form == "identifier" for each in found):
        return [Identifier(0, len(text), "identifier")]
    return found
