"""Reads a JSON document or streams JSON Lines, whatever the file is called."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from crmrules.errors import TraceError
from crmrules.traces import decoding, formats, limits, streams
from crmrules.traces.turns import Origin, Unreadable
from crmrules.types.trace import Trace

_PEEK = 20
_BLANK = " \t\r\n\ufeff\x00\x1a"


@dataclass(frozen=True)
class JsonLine:
    """One line of JSON Lines, left unparsed for whichever process grades it."""

    text: str
    origin: Origin

    def value(self) -> Any:
        try:
            return decoding.loads(self.text)
        except TraceError as error:
            return self.origin.unreadable(error)

    def traces(self) -> Iterator[Trace | Unreadable]:
        value = self.value()
        yield from [value] if isinstance(value, Unreadable) else formats.traces(value, self.origin)


def records(
    lines: Iterator[str], origin: Origin, live: bool = False
) -> Iterator[JsonLine | Trace | Unreadable]:
    """A `live` stream is not made to wait for a second line before its first is graded."""
    taken: list[str] = []
    values: list[Any] = []
    several = False
    for text in lines:
        taken.append(text)
        if not text.strip(_BLANK):
            continue
        values.append(JsonLine(text, origin).value())
        whole = [isinstance(value, dict | list) for value in values]
        # No one document has a complete value on its first line, or on two lines in a row.
        several = (len(whole) > 1 and (whole[0] or all(whole[-2:]))) or (
            live and formats.is_whole(values[0])
        )
        if several or len(values) == _PEEK:
            break
    else:
        if len(values) == 1 and not isinstance(values[0], Unreadable):
            yield from formats.traces(values[0], origin)
            return
        # Nor on its last line. With the other lines broken, the name is all there is to go by.
        named = origin.source.lower().removesuffix(".gz").endswith((".jsonl", ".ndjson"))
        several = len(values) > 1 and any(map(formats.is_whole, values if named else values[-1:]))
        several = several and not _is_document(taken)
    if not several:
        yield from _document(itertools.chain(taken, lines), origin)
        return
    every = (
        JsonLine(text, origin.at(f":{number}"))
        for number, text in enumerate(itertools.chain(taken, lines), 1)
        if text.strip(_BLANK)
    )
    sample = next(value for value in values if isinstance(value, dict | list))
    if formats.is_fragment(sample):
        yield from formats.in_turn(((line.value(), line.origin) for line in every), origin)
    elif formats.is_piece(sample):
        yield from _conversation(every, origin)
    else:
        yield from every


def _is_document(lines: list[str]) -> bool:
    return not isinstance(JsonLine("".join(lines), Origin()).value(), Unreadable)


def _document(lines: Iterable[str], origin: Origin) -> Iterator[Trace | Unreadable]:
    pieces, size = [], 0
    for line in lines:
        pieces.append(line)
        size += len(line)
        if size > limits.DOCUMENT:
            raise streams.too_large()
    values = list(decoding.values("".join(pieces).rstrip(_BLANK)))
    del pieces
    yield from formats.traces(values[0] if len(values) == 1 else values, origin)


def _conversation(lines: Iterable[JsonLine], origin: Origin) -> Iterator[Trace | Unreadable]:
    """One message or chunk a line. A broken line spoils the whole, as it may hold the breach."""
    items = []
    for line in itertools.islice(lines, limits.MESSAGES + 1):
        items.append(line.value())
        if isinstance(items[-1], Unreadable):
            yield items[-1]
            return
    if len(items) > limits.MESSAGES:
        raise TraceError(f"the trace has too many messages; the limit is {limits.MESSAGES:,}")
    yield from formats.traces(items, origin)
