"""Reads a source as lines: the sentences of prose, the rows of tables and the fields of JSON."""

import ast
import json
import warnings
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

from crmrules.grounding import identifiers, words
from crmrules.grounding.figures import Figure, Reading, figures_in
from crmrules.grounding.words import Words, listed
from crmrules.text import Annotation, annotate, stem
from crmrules.types.mention import DAYS

_LONGEST_TITLE = 6
_SHARES = {(subject, "rate") for subject in ("tax", "vat", "interest", "discount")}
_RATES = {"daily": "day", "nightly": "day", "night": "day", "monthly": "month", "annual": "year"}
_EPOCH = range(10**9, 4 * 10**9)


class Line(NamedTuple):
    text: str
    figures: list[Figure]
    about: Words
    """Its own words, and those of its heading or its record."""
    record: str = ""
    """For a field of JSON, the path of the object that holds it."""

    @property
    def is_denied(self) -> bool:
        """Whether it is a field such as "3.5mm jack: No"."""
        return self.text.rpartition(": ")[2].lower() in ("no", "false", "none")


@dataclass
class Document:
    lines: list[Line] = field(default_factory=list)
    lengths: list[tuple[str, int]] = field(default_factory=list)
    """What each list holds, and how many."""
    keys: set[str] = field(default_factory=set)

    @cached_property
    def totals(self) -> list[Reading]:
        """The sum of each field over each list of records, also weighted by their quantities."""
        columns: dict[tuple[str, ...], list[tuple[float, str]]] = defaultdict(list)
        quantities = {}
        for text, figures, _, record in self.lines:
            outer, _, inner = record.rpartition("[")
            for figure in figures:
                key = (text.partition(":")[0], inner.partition("]")[2]) if record else ()
                columns[figure.dimension, outer, *key].append((figure.value, record))
                if figure.dimension == "count" and record:
                    quantities[record] = figure.value
        return [
            Reading(dimension, sum(value * weights.get(record, 1) for value, record in rows))
            for (dimension, *_), rows in columns.items()
            for weights in ({}, quantities)
            if len(rows) > 1 and dimension in ("money", "count")
        ]


def lines_of(annotation: Annotation, title: Words = frozenset()) -> list[Line]:
    """A line for each sentence. A figure takes on the words of its heading, row and column."""
    text, lines, heading = annotation.text, list[Line](), title
    figures = figures_in(annotation, identifiers.find(annotation))
    rows = {cell.row_span: cell.span for cell in reversed(annotation.cells)}
    for (start, end), own in zip(annotation.sentences, figures, strict=True):
        sentence = text[start:end]
        about = words.content(sentence)
        if text.endswith("\n\n", 0, start) and lines and lines[-1].figures:
            heading = title
        for figure in own:
            if cell := annotation.cell_at(figure.start):
                header = text[slice(*cell.header)] if cell.header else ""
                figure.near = words.content(f"{text[slice(*rows[cell.row_span])]} {header}")
                _measure_by_name(figure, words.of_key(header))
            figure.near |= heading
        lines.append(Line(sentence, own, about | heading))
        is_short = len(sentence.split()) <= _LONGEST_TITLE and not any(f.dimension for f in own)
        if is_short and sentence[-1] not in ".!?," and ":" not in sentence[:-1]:
            heading = heading if sentence[0] in "-•" else title | about
    return lines


def _measure_by_name(figure: Figure, name: tuple[str, ...]) -> None:
    """Gives a bare number the unit that its field or column names: `weight_kg`, `trial_days`."""
    if figure.dimension:
        return
    number, bare = figure.value, figure.readings
    named = (words.THINGS.get(stem(w)) for w in name if identifiers.is_plural(w) or w[0] == "q")
    things = [thing for thing in named if thing]
    name += ("minutes",) * (name[-2:] == ("duration", "min"))
    unit = next((w for w in name[::-1] if w in words.UNITS or w[:-1] in DAYS), "")
    rates = (
        _RATES.get(word) or (word if before == "per" else "")
        for before, word in pairwise(["", *name])
    )
    figure.per = next((each for each in rates if each in DAYS), None)
    if "cents" in name:
        figure.readings = (Reading("money", number / 100), Reading("money", number, 0.01))
    elif unit and "per" not in name and name[-1] not in listed("money"):
        dimension, size = words.UNITS.get(unit) or ("duration", DAYS[unit[:-1]])
        figure.readings = (Reading(dimension, number, size),)
    elif not listed("percent").isdisjoint(name) or name[-2:] in _SHARES:
        figure.readings = (Reading("percent", number), Reading("percent", 100 * number))
    elif things and not (number % 1 or listed("money") & {*name} - {"total"}):
        figure.readings, figure.noun = (Reading("count", number), *bare), things[-1]
    elif figure.per or not listed("money").isdisjoint(name):
        figure.readings = (Reading("money", number), *bare)
    elif number < 1:
        figure.readings += (Reading("percent", 100 * number),)


def _field(key: str, value: Any, names: Words, holder: str, record: Any) -> list[Line]:
    name = words.of_key(key)
    title = names | words.content(f"{key} {' '.join(name)}")
    if type(value) is int and value // 1000 in _EPOCH:
        value //= 1000
    if type(value) is int and value in _EPOCH and not listed("moments").isdisjoint(name):
        value = datetime.fromtimestamp(value, UTC).isoformat()
    text = value if isinstance(value, str) else json.dumps(value, default=str)
    if any(map(str.isdigit, key)) and " " in key:
        return lines_of(annotate(f"{key}: {text}"), names)
    lines = lines_of(annotate(text), title) if text.strip() else []
    for figure in (figure for line in lines for figure in line.figures):
        if text.lstrip("-").replace(".", "").isdigit():
            _measure_by_name(figure, name)
            _measure_by_name(
                figure, () if holder.endswith("]") else words.of_key(holder.rpartition("/")[2])
            )
        if figure.dimension == "money" and type(value) is int and "currency" in record:
            figure.readings += (Reading("money", value / 100),)  # As payment services count.
    return [line._replace(text=f"{key}: {line.text}" if key else line.text) for line in lines]


def _is_name(text: str) -> bool:
    return len(text) < 30 and (text.istitle() or text.isupper())


def _walk(document: Document, value: Any, key: str, path: str, names: Words, record: Any) -> None:
    if isinstance(value, list | tuple):
        noun = stem("".join(words.of_key(key)[-1:]))
        document.lengths.append((words.THINGS.get(noun, noun), len(value)))
        for at, item in enumerate(value):
            _walk(document, item, key, f"{path}[{at}]", names, record)
    elif isinstance(value, dict):
        own = [
            str(item)[:80]
            for name, item in value.items()
            if (isinstance(item, str | int) and listed("names") & {*words.of_key(str(name))[-1:]})
            or (path.endswith("]") and isinstance(item, str) and _is_name(item))
        ]
        names |= words.content(" ".join([*own, *words.of_key(key)]))
        document.lengths += [("", len(value))] * all(isinstance(v, dict) for v in value.values())
        for name, item in value.items():
            document.keys.add(str(name))
            _walk(document, item, str(name), f"{path}/{name}", names, value)
    elif (inner := structure(value)) is not None:
        _walk(document, inner, key, path, names, record)
    else:
        holder = path.rpartition("/")[0] or "/"
        document.lines += (
            e._replace(record=holder) for e in _field(key, value, names, holder, record)
        )


def structure(text: Any) -> Any:
    """The list or object that a text spells out in JSON or as Python prints it, or else None."""
    if isinstance(text, str) and text.lstrip()[:1] in ("{", "["):
        for parse in (json.loads, ast.literal_eval):
            errors = ValueError, SyntaxError, TypeError, RecursionError, MemoryError
            with suppress(*errors), warnings.catch_warnings(action="ignore"):
                return parse(text.strip())
    return None


@lru_cache(maxsize=256)
def read(text: str) -> Document:
    document = Document()
    if (value := structure(text)) is not None:
        with suppress(RecursionError):
            _walk(document, value, "", "", frozenset(), {})
            return document
    annotation = annotate(text)
    document.lines = lines_of(annotation)
    # A forwarded or quoted message, which the annotation masks, is a source like any other.
    at = 0
    for line in text.splitlines(keepends=True):
        start, end = annotation.clean.cleaned(at, at := at + len(line))
        if not annotation.text[start:end].strip() and line.strip("> \t\r\n"):
            document.lines += lines_of(annotate(line.lstrip("> ")))
    return document
