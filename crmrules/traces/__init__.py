"""Reads conversations from the files that people have. The format is told from the content."""

import itertools
import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from crmrules.errors import TraceError
from crmrules.traces import decoding, files, formats
from crmrules.traces.turns import Origin, Unreadable
from crmrules.types.trace import Trace

__all__ = ["Unreadable", "coerce", "read"]

_Path = str | os.PathLike[str]


def read(paths: _Path | Iterable[_Path]) -> Iterator[Trace | Unreadable]:
    """Every trace in some files, folders or `-` for standard input, lazily and in order.

    A fault never raises: it takes the place of its trace or file as an `Unreadable`.
    """
    for record in files.records([paths] if isinstance(paths, str | os.PathLike) else paths):
        yield from files.expand(record)


def _is_json(text: str) -> bool:
    return "".join(text[:1000].split()).removeprefix("[").startswith('{"')


def coerce(value: Any) -> Trace:
    """The one trace in a dict, a list of messages, JSON, a path or a `Trace`, or a TraceError."""
    if isinstance(value, Trace):
        return value
    if isinstance(value, Unreadable):
        raise TraceError(value.error)
    if isinstance(value, str) and _is_json(value):
        value = decoding.loads(value)
    if isinstance(value, str | os.PathLike):
        found = read(value)
    else:
        if isinstance(value, Mapping):
            value = dict(value)
        elif isinstance(value, tuple):
            value = list(value)
        elif hasattr(value, "model_dump"):
            value = value.model_dump()
        found = formats.traces(value, Origin())
    one, *more = itertools.islice(found, 2)
    if isinstance(one, Unreadable):
        raise TraceError(one.error)
    if more:
        place = f"{os.fspath(value)}: " if isinstance(value, str | os.PathLike) else ""
        raise TraceError(
            f"{place}expected one trace, found several; loop over `crmrules.traces.read(path)`"
        )
    return one
