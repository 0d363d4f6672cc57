"""Reads a source, whether prose or JSON, into lines that hold figures and identifiers."""

import datetime
import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

from crmrules.resolve.grounding import figures, identifiers, words
from crmrules.resolve.grounding.figures import Figure
from crmrules.resolve.grounding.units import MEASURES
from crmrules.resolve.grounding.words import Words
from crmrules.text import sentences
from crmrules.text.mask import clean
from crmrules.values.calendar import Day

_LONGEST_CACHED = 30_000
_LONGEST_NAME = 60
_MOST_LABELS = 16
_THREAD = re.compile(r"^[ \t]*>+|</?blockquote>|\bwrote:|^(?:From|Sent):|-{3,}", re.MULTILINE)
_SUBJECT = re.compile(r"(?:[A-Z][\w-]{0,30} ){1,4}")
_NUMERAL = re.compile(r"-?\d{1,15}(?:\.\d+)?")
_SUM = re.compile(r"\b(?:amount|balance|credit|spend|spent|revenue|value|budget|rate)s?\b")
_PLAIN_KEY = re.compile("[a-z]+")
_DIGITS = re.compile(r"\d[\d,.]*")
_MONEY = re.compile(r"\b(?:price|cost|fee|subtotal|usd|eur|gbp|salary|fare|premium)s?\b")
_PERCENT = re.compile(r"\b(?:pct|percent|percentage)\b")
_TIME_UNIT = re.compile(r"(?<!per )\b(second|minute|hour|day|week|month|year)s\b")
_MOMENT = re.compile(r"\b(?:at|date|time|timestamp|created|updated|expires|end|start|due)\b")
_CURRENCY = re.compile(r"\b(usd|eur|gbp)\b")


@dataclass(slots=True, eq=False)
class Line:
    """A sentence of prose, or one field of a record."""

    text: str
    about: Words
    figures: list[Figure] = field(default_factory=list)
    record: str = ""
    """For a field: the fields beside it, as they are shown to the reader."""
    codes: tuple[str, ...] = ()
    spellings: frozenset[str] = frozenset()
    abbreviations: frozenset[str] = frozenset()


@dataclass(slots=True, eq=False)
class Document:
    lines: list[Line] = field(default_factory=list)
    sizes: set[int] = field(default_factory=set)
    """The lengths of its lists, and of the parts of them that agree in a field."""
    lengths: dict[str, int] = field(default_factory=dict)
    """The length of a list, by what it holds."""


def _is_quantity(figure: Figure) -> bool:
    if figure.kind == "number":
        return bool(figure.unit) and figure.value < 100
    return figure.kind != "date"


def _line(text: str, wide: Words) -> Line:
    codes = identifiers.find(text)
    skipped = [(c.start, c.end) for c in codes if c.form != "address" and not c.key.isdigit()]
    skipped += [(c.start, c.end) for c in codes if c.form == "phone number"]
    found = figures.find(text, skipped)
    figures.label(text, found, wide)
    # "500 MB" does not make 500 the number of a room.
    sums = [text[figure.start : figure.end] for figure in found if _is_quantity(figure)]
    counted = {identifiers.code_key(digits) for each in sums for digits in _DIGITS.findall(each)}
    counted.difference_update(code.key for code in codes)
    return Line(
        text,
        words.content(text),
        found,
        codes=tuple(code.key for code in codes),
        spellings=frozenset(identifiers.spellings(text, codes)) - counted,
        abbreviations=frozenset(a for code in codes for a in identifiers.abbreviations(text, code)),
    )


def _prose(text: str, wide: Words = frozenset()) -> Iterator[Line]:
    # A thread that a source quotes is part of that source.
    tidy = clean(_THREAD.sub(" ", text)).text
    heading: Words = frozenset()
    title = ""
    last: Line | None = None
    columns: list[str] = []
    for start, end in sentences.split(tidy):
        sentence = tidy[start:end]
        context = wide | heading
        refers = last and re.match(r"(?:It|Its|They|Th[ia][st]|These)\b", sentence)
        if last and (refers or not last.figures):
            context |= _few(last.about)
        subject = _SUBJECT.match(last.text) if last and refers else None
        last = _line(sentence, context)
        for figure in last.figures:
            figures.entitle(figure, subject[0] if subject else title)
        if sentence.count("|") < 2:
            columns = []
        elif columns:
            _label_cells(last, columns)
        else:
            columns = sentence.split("|")
        if not last.figures and (sentence.endswith(":") or sentence[-1].isalnum() or not start):
            heading = _few(last.about)
            title = sentence if figures.is_title(sentence) else ""
        yield last
    for link in identifiers.LINK.finditer(text) if "](" in text or "href" in text else ():
        yield _line(link[0], wide)


def _few(about: Words) -> Words:
    return about if len(about) <= 2 * _MOST_LABELS else frozenset()


def _label_cells(row: Line, columns: list[str]) -> None:
    """In a table, a figure is said of its row's first cell and of its column's title."""
    title = row.text.strip("| ").partition("|")[0]
    column = at = 0
    for figure in row.figures:
        column, at = column + row.text.count("|", at, figure.start), figure.start
        label = f"{title[:_LONGEST_NAME]} {''.join(columns[column : column + 1])[:_LONGEST_NAME]}"
        figure.near |= words.content(label)
        figure.names |= words.names(title[:_LONGEST_NAME])


def _typed(figure: Figure, key: str, outer: str, currency: str) -> Iterator[Figure]:
    """A field's bare number, as what the field's name says that it is."""
    parts = key.split()
    is_tally = outer.startswith(("available ", "remaining ", "total "))
    things = [s for s in map(words.sense, parts) if s in words.THINGS]
    things += [s for s in map(words.sense, outer.split()[-1:]) if s in words.THINGS and is_tally]
    if unit := _TIME_UNIT.search(key):
        figure.kind, figure.unit = "duration", unit[1]
    elif _PERCENT.search(key):
        figure.kind = "percent"
    elif "cents" in parts or "pence" in parts:
        figure.kind, figure.value = "money", figure.value / 100
    elif _MONEY.search(key) or (outer in ("prices", "fees", "costs") and not things):
        figure.kind = "money"
    elif parts and parts[-1] in MEASURES:
        figure.kind, figure.unit = "measure", parts[-1]
    elif things and not (_SUM.search(key) or words.is_label(key) or _MOMENT.search(key)):
        # `"night": 0.12` is a rate for one, and counts nothing.
        figure.unit = None if figure.value % 1 and not key.endswith("s") else things[0]
    elif _MOMENT.search(key) and (1e9 < figure.value < 4e9 or 1e12 < figure.value < 4e12):
        seconds = figure.value / (1000 if figure.value > 1e12 else 1)
        moment = datetime.datetime.fromtimestamp(seconds, datetime.UTC)
        yield Figure(0, 0, "time", moment.hour * 60 + moment.minute)
        figure.kind, figure.dates = "date", ((moment.year, moment.month, moment.day),)
        figure.when = Day(moment.day, moment.month, moment.year)
    if figure.kind in ("money", "number") and not figure.unit:
        named = _CURRENCY.search(key)
        figure.currencies = (named[1].upper(),) if named else (currency,) if currency else ()
    yield figure


def _is_scalar(value: Any) -> bool:
    return not isinstance(value, dict | list)


def _labels(record: dict[str, Any]) -> str:
    """The short texts that say which thing a record describes."""
    inner = [v for each in record.values() if isinstance(each, dict) for v in each.values()]
    texts = [v for v in (*record.values(), *inner) if isinstance(v, str) and len(v) < _LONGEST_NAME]
    texts += [
        str(v) for k, v in record.items() if type(v) is int and words.is_label(words.spaced(k))
    ]
    return " ".join([text for text in texts if not identifiers.is_date(text)][:_MOST_LABELS])


@dataclass(frozen=True)
class _Place:
    """What a field inherits from the record that holds it."""

    key: str = ""
    labels: Words = frozenset()
    names: Words = frozenset()
    outer: Words = frozenset()
    shown: str = ""
    currency: str = ""


@lru_cache(maxsize=20_000)
def _value(written: str) -> Line:
    if not _NUMERAL.fullmatch(written):
        return _line(clean(written).text if " " in written else written, frozenset())
    figure, key = Figure(0, len(written), "number", abs(float(written))), written.lstrip("-")
    if not key.isdigit():
        return Line(written, frozenset(), [figure])
    codes = (key,) if len(key) > 3 else ()
    tails = frozenset(identifiers.TAIL + code[-4:] for code in codes)
    return Line(written, words.content(key), [figure], "", codes, frozenset([key]), tails)


def _field(value: Any, key: str, place: _Place) -> Iterator[Line]:
    name = words.spaced(key)
    if isinstance(value, str) and len(value) >= _LONGEST_NAME:
        yield from _prose(value, _few(place.labels | words.content(name)))
        return
    written = value if isinstance(value, str) else json.dumps(value)
    line = replace(_value(written))
    line.figures = [replace(figure) for figure in line.figures]
    if len(line.figures) == 1 and re.fullmatch(r"-?[\d.,]+", written):
        line.figures = list(_typed(line.figures[0], name, words.spaced(place.key), place.currency))
    for figure in line.figures:
        figure.near |= words.content(name) | place.labels
        figure.wide, figure.names, figure.key = place.outer, place.names, name or "value"
    line.about |= words.content(name) | place.labels
    shown = f"{key}: {written}" if key else written
    line.record = place.shown if shown in place.shown else f"{place.shown[:80]} {shown}".strip()
    yield line


def _key(name: str) -> Line:
    """A field's name may itself be an identifier."""
    line = _value(name) if len(name) < _LONGEST_NAME else _line(name, frozenset())
    return replace(line, about=frozenset(), figures=[*line.figures] if name[:1].isdigit() else [])


def _record(record: dict[str, Any], key: str, place: _Place) -> _Place:
    labels = _labels(record)
    plain = {k: v for k, v in record.items() if type(v) in (str, int, float)}
    fields = [f"{k}: {v}" for k, v in plain.items() if len(str(v)) < 80]
    currency = str(record.get("currency", "")).upper()
    # A table of prices describes the record that holds it.
    return _Place(
        key,
        words.content(f"{labels} {words.spaced(key)}")
        | _few(
            place.labels - words.content(words.spaced(place.key)) if not labels else frozenset()
        ),
        words.names(labels) if labels else place.names,
        _few(place.outer | place.labels) or place.labels,
        ", ".join(fields[:_MOST_LABELS]),
        currency if len(currency) == 3 else place.currency,
    )


def _structured(data: Any, document: Document) -> None:
    pending: list[tuple[Any, str, _Place]] = [(data, "", _Place())]
    while pending:
        value, key, place = pending.pop()
        if isinstance(value, dict):
            inner = _record(value, key, place)
            pending += [(item, name, inner) for name, item in reversed(value.items())]
            document.lines += [_key(name) for name in value if not _PLAIN_KEY.fullmatch(name)]
            if not any(map(_is_scalar, value.values())):
                document.sizes |= _sizes(list(value.values()))
        elif isinstance(value, list):
            pending += [(item, key, place) for item in reversed(value)]
            document.sizes |= _sizes(value)
            document.lengths |= dict.fromkeys(words.content(words.spaced(key)), len(value))
        elif isinstance(value, str) and isinstance(embedded := _parsed(value), dict | list):
            pending.append((embedded, key, place))
        elif value is not None and not isinstance(value, bool):
            document.lines += _field(value, key, place)


def _sizes(items: list[Any]) -> set[int]:
    """How many items a list has, and how many of them share a field's value."""
    records = [item for item in items if isinstance(item, dict)]
    shared = Counter(pair for r in records for pair in r.items() if isinstance(pair[1], str | bool))
    return {len(items), *shared.values()}


def _parsed(text: str) -> Any:
    if not text.lstrip().startswith(("{", "[")):
        return None
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def _read(text: str) -> Document:
    document = Document()
    if (data := _parsed(text)) is None:
        document.lines += _prose(text)
    else:
        _structured(data, document)
    return document


_cached = lru_cache(maxsize=128)(_read)


def read(text: str) -> Document:
    """The same document may be handed to several callers, so none may change it."""
    return _cached(text) if len(text) <= _LONGEST_CACHED else _read(text)
