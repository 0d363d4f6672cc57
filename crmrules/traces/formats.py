"""Tells the format of a JSON value by its shape, and hands it to that format's reader."""

from collections.abc import Iterator
from typing import Any

from crmrules.errors import TraceError
from crmrules.traces import chat, decoding, messages, tau
from crmrules.traces.decoding import first, mapping, sequence, shown
from crmrules.traces.turns import Origin, Unreadable, attempt
from crmrules.types.trace import Trace

KNOWN = (
    'the known formats are OpenAI chat messages ({"messages": [...]} or a bare list), OpenAI chat '
    "and Responses requests and responses, Anthropic Messages, OTLP JSON, flat spans, Langfuse, "
    "LangSmith, Inspect, tau-bench, tau2-bench, .eml and a CSV of drafts"
)
_COLLECTIONS = ("traces", "conversations", "data", "runs", "spans", "trace")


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


def is_fragment(value: Any) -> bool:
    """Whether a value is a tracer's record, whose trace may go on in the values after it."""
    if not isinstance(value, dict) or "messages" in value or "traj" in value or "role" in value:
        return False
    from crmrules.traces import recorded

    return recorded.tracer(value) is not None


def _list(items: list[Any], origin: Origin) -> Iterator[Trace | Unreadable]:
    places = ((item, origin.at(f"[{index}]")) for index, item in enumerate(items))
    if items and is_fragment(items[0]):
        from crmrules.traces import recorded

        yield from recorded.traces(places, origin)
    elif any(map(messages.is_message, items)) and not any(map(is_whole, items)):
        yield attempt(chat.bare, items, origin)
    elif not any(isinstance(item, dict | list) for item in items):
        raise TraceError(f"the list holds no messages and no traces; {KNOWN}")
    else:
        for item, place in places:
            if isinstance(item, list) and len(item) == 1 and isinstance(item[0], list):
                raise TraceError(f"lists are nested too deeply to be traces; {KNOWN}")
            yield from traces(item, place)


def is_whole(value: Any) -> bool:
    """Whether a value is a trace by itself. Anthropic's response is also shaped like a message."""
    return isinstance(value, dict) and not value.keys().isdisjoint(("messages", "traj", "choices"))


def _object(record: Any, origin: Origin) -> Iterator[Trace | Unreadable]:
    if not isinstance(record, dict):
        raise TraceError(f"expected a trace, found {shown(record)}; {KNOWN}")
    if "traj" in record:
        yield attempt(tau.trajectory, record, origin.named(tau.name(record)))
    elif "simulations" in record:
        for index, item in enumerate(sequence(record["simulations"], "`simulations`")):
            run, place = mapping(item, "a simulation"), origin.at(f"[{index}]")
            yield attempt(tau.simulation, run, place.named(tau.name(run)), record)
    elif "messages" in record and "termination_reason" in record:
        yield attempt(tau.simulation, record, origin.named(tau.name(record)), {})
    elif isinstance(record.get("eval"), dict) or ("messages" in record and "epoch" in record):
        from crmrules.traces import inspect_log

        samples = [record] if "messages" in record else sequence(record.get("samples"), "`samples`")
        for index, item in enumerate(samples):
            yield inspect_log.sample(item, origin.at(f"[{index}]"), record)
    elif is_fragment(record):
        yield from _list([record], origin)
    elif chat.matches(record):
        yield attempt(chat.trace, record, origin.named(chat.name(record)))
    elif isinstance(inner := first(record, *_COLLECTIONS), list | dict):
        yield from traces(inner, origin)
    else:
        keys = ", ".join(shown(key) for key in list(record)[:6])
        found = f"an object with the keys {keys}" if keys else "an empty object"
        raise TraceError(f"unknown format: {found}; {KNOWN}")
