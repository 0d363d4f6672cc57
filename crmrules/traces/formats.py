"""Tells the format of a JSON value by its shape, and hands it to that format's reader."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from crmrules.errors import TraceError
from crmrules.traces import chat, decoding, messages, tau
from crmrules.traces.decoding import mapping, sequence, shown
from crmrules.traces.turns import Origin, Unreadable, attempt
from crmrules.types.trace import Trace

KNOWN = (
    'OpenAI chat messages ({"messages": [...]} or a bare list), OpenAI chat and Responses requests '
    "and responses, Anthropic Messages, OTLP JSON, flat spans, Langfuse, LangSmith, Inspect, "
    "tau-bench, tau2-bench, .eml and a CSV of drafts"
)


def traces(value: Any, origin: Origin) -> Iterator[Trace | Unreadable]:
    """Every trace in a JSON value, and always at least one item."""
    empty = True
    try:
        for item in _list(value, origin) if isinstance(value, list) else _object(value, origin):
            empty = False
            yield item
        if empty:
            raise TraceError("there are no traces in it")
    except TraceError as error:
        yield origin.unreadable(error)
    except RecursionError:
        yield origin.unreadable(decoding.too_deep())


def _list(items: list[Any], origin: Origin) -> Iterator[Trace | Unreadable]:
    if any(map(messages.is_message, items)):
        yield attempt(chat.bare, items, origin)
    else:
        for index, item in enumerate(items):
            yield from traces(item, origin.at(f"[{index}]"))


def _object(value: Any, origin: Origin) -> Iterator[Trace | Unreadable]:
    record = value
    if not isinstance(record, dict):
        raise TraceError(f"expected a trace, found {shown(value)}; the known formats are {KNOWN}")
    if "traj" in record:
        yield attempt(tau.trajectory, record, origin.named(tau.name(record)))
    elif chat.matches(record):
        yield attempt(chat.trace, record, origin.named(chat.name(record)))
    else:
        raise TraceError(f"unknown shape; the known formats are {KNOWN}")
