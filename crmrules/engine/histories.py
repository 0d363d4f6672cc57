"""Parses a live conversation's history, of which only the latest turns are new."""

import copy
import threading
from collections.abc import Hashable, Iterator, Mapping
from itertools import islice
from typing import Any, NamedTuple

from cachetools import TTLCache
from pydantic import BaseModel

from crmrules.engine.progress import KEPT_SECONDS, TURNS_SEARCHED
from crmrules.errors import TraceError
from crmrules.traces import coerce, limits
from crmrules.types.trace import Trace

OPENING = {"role": "user", "content": "."}
_CLOSING = {"role": "assistant", "content": "."}
_KEPT_CHARACTERS = 128 << 20


class _Parsed(NamedTuple):
    """The finished turns of a conversation. `items` is a copy, since the caller's may change."""

    items: list[Any]
    envelope: Mapping[str, Any]
    trace: Trace
    size: int


_RECENT: TTLCache[Hashable, _Parsed] = TTLCache(
    _KEPT_CHARACTERS, KEPT_SECONDS, getsizeof=lambda p: p.size
)
_LOCK = threading.Lock()


def plain(value: Any) -> Any:
    """A vendor's message object, or a DraftEmail, as JSON."""
    return (
        value.model_dump(mode="json", exclude_none=True) if isinstance(value, BaseModel) else value
    )


def parse_whole(items: list[Any], envelope: Mapping[str, Any]) -> Trace:
    """As for any trace, except that there need be no messages, and none from the agent."""
    trace = coerce({**envelope, "messages": [*map(plain, items), OPENING, _CLOSING]})
    return trace.model_copy(update={"messages": trace.messages[:-2]})


def parse(items: list[Any], envelope: Mapping[str, Any]) -> Trace:
    """What `parse_whole` gives, without parsing again the turns that a recent call had."""
    try:
        if (finished := _finished(items, envelope)) and (
            trace := _extended(finished.trace, items[len(finished.items) :])
        ):
            return trace
    except (TraceError, TypeError, RecursionError):
        pass  # The whole history gives the error its place, and needs nothing to be copied.
    return parse_whole(items, envelope)


def _finished(items: list[Any], envelope: Mapping[str, Any]) -> _Parsed | None:
    def key(end: int) -> Hashable:
        return end, hash(repr([items[1], *items[max(1, end - 3) : end]]))

    def saved_at(end: int) -> _Parsed | None:
        with _LOCK:
            saved = _RECENT.get(key(end))
        return saved if saved and (saved.items, saved.envelope) == (items[:end], envelope) else None

    openings = islice(_openings(items), TURNS_SEARCHED)
    if not (end := next(openings, 0)):
        return None
    if parsed := saved_at(end):
        return parsed
    earlier = next(filter(None, map(saved_at, openings)), None)
    known, size = (earlier.items, earlier.size) if earlier else ([], len(repr(envelope)))
    added, envelope = copy.deepcopy((items[len(known) : end], envelope))
    if (size := size + len(repr(added))) > min(limits.TRACE, _KEPT_CHARACTERS):
        return None
    trace = (earlier and _extended(earlier.trace, added)) or parse_whole(known + added, envelope)
    parsed = _Parsed(known + added, envelope, trace, size)
    with _LOCK:
        _RECENT[key(end)] = parsed
    return parsed


def _openings(items: list[Any]) -> Iterator[int]:
    """Where the customer speaks after the agent, latest first."""

    def role(item: Any) -> object:
        return item.get("role") if isinstance(item, dict) else getattr(item, "role", None)

    for at in range(len(items) - 1, 0, -1):
        if role(items[at]) == "user" and role(items[at - 1]) in ("assistant", "tool"):
            content = items[at].get("content") if isinstance(items[at], dict) else None
            # Anthropic's API has tools' results in the customer's role.
            if isinstance(content, str) or "tool_result" not in repr(content):
                yield at


def _extended(before: Trace, items: list[Any]) -> Trace | None:
    """None where the later messages cannot be understood without the earlier ones."""
    later, offset = parse_whole(items, {}), len(before.messages)
    if later.warnings or offset + len(later.messages) > limits.MESSAGES:
        return None
    messages = []
    for message in later.messages:
        if message.role == "tool":
            if message.answers is None:
                return None
            at, number = message.answers
            message = message.model_copy(update={"answers": (at + offset, number)})
        messages.append(message)
    joined = {"messages": before.messages + tuple(messages)}
    return before.model_copy(update=joined | {"context": before.context + later.context})
