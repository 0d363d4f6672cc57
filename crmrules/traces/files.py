"""Walks paths and cuts files into records, which a worker can read by itself."""

import itertools
import os
import sys
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from crmrules.errors import TraceError
from crmrules.traces import decoding, formats, limits, streams
from crmrules.traces.turns import Origin, Unreadable
from crmrules.types.trace import Trace


@dataclass(frozen=True)
class Line:
    """One line of JSON Lines, not yet parsed."""

    text: str
    origin: Origin


Record = Line | Trace | Unreadable


def expand(record: Record) -> Iterator[Trace | Unreadable]:
    if not isinstance(record, Line):
        yield record
        return
    try:
        value = decoding.loads(record.text)
    except TraceError as error:
        yield record.origin.unreadable(error)
    else:
        yield from formats.traces(value, record.origin)


def records(paths: Iterable[str | os.PathLike[str]]) -> Iterator[Record]:
    for path in paths:
        origin = Origin(str(path), str(path))
        try:
            text = Path(path).read_text()
            if str(path).endswith("l"):
                for n, line in enumerate(text.splitlines(), 1):
                    yield Line(line, origin.at(f":{n}"))
            else:
                yield from formats.traces(decoding.loads(text), origin)
        except (OSError, TraceError) as error:
            yield origin.unreadable(error)
