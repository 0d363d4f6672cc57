"""Gathers the spans, runs or observations of each trace, which a file may hold in any order."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from types import ModuleType
from typing import Any

from crmrules.errors import TraceError
from crmrules.traces import decoding, langfuse, langsmith, otel, rebuilding
from crmrules.traces.steps import Step
from crmrules.traces.turns import Origin, Unreadable, assemble
from crmrules.types.trace import Trace

_TRACERS = (langsmith, langfuse, otel)


def tracer(value: Any) -> ModuleType | None:
    """The reader whose format a value has."""
    if not isinstance(value, dict):
        return None
    return next((each for each in _TRACERS if each.matches(value)), None)


def traces(values: Iterable[tuple[Any, Origin]], origin: Origin) -> Iterator[Trace | Unreadable]:
    """Sorts on disk, so that memory holds one trace at a time. Yields at least one item."""
    empty = True
    try:
        with closing(sqlite3.connect("", check_same_thread=False)) as store:
            store.execute("create table part (tracer, trace, body)")
            store.execute("create index by_trace on part (tracer, trace)")
            for value, place in values:
                if fault := _keep(store, value, place):
                    empty = False
                    yield fault
            names = "select tracer, trace from part group by tracer, trace order by min(rowid)"
            for number, name in store.execute(names):
                rows = store.execute(
                    "select body from part where tracer = ? and trace = ? order by rowid",
                    (number, name),
                )
                parts = [json.loads(body) for (body,) in rows]
                if found := _trace(_TRACERS[number], parts, origin.named(name)):
                    empty = False
                    yield found
    except sqlite3.Error as error:
        raise TraceError(f"cannot sort its spans in a temporary file: {error}") from None
    if empty:
        yield origin.unreadable("it has no spans with GenAI or OpenInference attributes")


def _keep(store: sqlite3.Connection, value: Any, place: Origin) -> Unreadable | None:
    if isinstance(value, Unreadable):
        return value
    reader = tracer(value)
    assert reader is not None
    try:
        for name, part in reader.fragments(value):
            row = (_TRACERS.index(reader), decoding.whole(name), json.dumps(part, default=str))
            store.execute("insert into part values (?, ?, ?)", row)
    except TraceError as error:
        return place.unreadable(error)
    except RecursionError:
        return place.unreadable(decoding.too_deep())
    return None


def _trace(reader: ModuleType, parts: list[Any], origin: Origin) -> Trace | Unreadable | None:
    try:
        found: list[Step] = reader.steps(parts)
        if not found:
            return None
        turns, rest = rebuilding.conversation(found)
        start = min((step.start for step in found if step.start >= 10**17), default=None)
        context = [passage for step in found for passage in step.retrieved]
        attached = (text for step in found for turn in step.inputs for text in turn.passages)
        context += dict.fromkeys(attached)
        return assemble(turns, origin, {"date": start, "context": context}, (), rest)
    except TraceError as error:
        return origin.unreadable(error)
    except RecursionError:
        return origin.unreadable(decoding.too_deep())
