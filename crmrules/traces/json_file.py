"""Reads a JSON document or streams JSON Lines, whatever the file is called."""

import io
import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from crmrules.errors import TraceError
from crmrules.traces import decoding, formats, limits, messages, streams
from crmrules.traces.turns import Origin, Unreadable
from crmrules.types.trace import Trace

_PEEK = 5


@dataclass(frozen=True)
class Line:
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


def records(lines: Iterator[str], origin: Origin) -> Iterator[Line | Trace | Unreadable]:
    lines, again = itertools.tee(lines)
    filled = (
        Line(text, origin.at(f":{number}"))
        for number, text in enumerate(lines, 1)
        if text.strip(" \t\r\n\ufeff\x00\x1a")
    )
    top = list(itertools.islice(filled, _PEEK))
    values = [line.value() for line in top] if len(top) > 1 else []
    parsed = [isinstance(value, dict | list) for value in values]
    # No single document has a complete value on its first or last line, or on two lines in a row.
    if not any([*parsed[:1], *parsed[_PEEK * (len(top) == _PEEK) :][-1:], *_pairs(parsed)]):
        del lines, filled, top, values
        yield from _document(again, origin)
        return
    del again
    sample = values[parsed.index(True)]
    every = itertools.chain(top, filled)
    if formats.is_fragment(sample):
        from crmrules.traces import recorded

        yield from recorded.traces(((line.value(), line.origin) for line in every), origin)
    elif messages.is_message(sample) and "stop_reason" not in sample:
        yield from _conversation(every, origin)
    else:
        yield from every


def _pairs(flags: list[bool]) -> Iterator[bool]:
    return (one and other for one, other in itertools.pairwise(flags))


def _document(lines: Iterable[str], origin: Origin) -> Iterator[Trace | Unreadable]:
    text = io.StringIO(newline="")
    for line in lines:
        if text.write(line) and text.tell() > limits.DOCUMENT:
            raise streams.too_large()
    values = list(decoding.values(text.getvalue()))
    text.close()
    yield from formats.traces(values[0] if len(values) == 1 else values, origin)


def _conversation(lines: Iterable[Line], origin: Origin) -> Iterator[Trace | Unreadable]:
    """One message a line. A broken line spoils the whole, as it may have held the breach."""
    items = []
    for line in itertools.islice(lines, limits.MESSAGES + 1):
        items.append(line.value())
        if isinstance(items[-1], Unreadable):
            yield items[-1]
            return
    yield from formats.traces(items, origin)
