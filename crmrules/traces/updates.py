"""Reads what LangGraph's `stream_mode="updates"` yields, as one conversation."""

from collections.abc import Iterator
from typing import Any

from crmrules.errors import excerpt
from crmrules.traces import generation, messages, unread
from crmrules.traces.decoding import first
from crmrules.traces.turns import Origin, assemble
from crmrules.types.trace import Trace, Unread

_WRAPPERS = (
    *("request", "body", "params", "response", "result", "output", "completion", "input"),
    *("values", "channel_values", "checkpoint", "trace", "data", "error"),
    *("messages", "traces", "conversations", "runs", "spans", "simulations"),
)
"""Keys under which other formats keep a conversation, and which therefore show no node."""


def _nodes(chunk: Any) -> dict[str, Any] | None:
    """The update of each node, out of the tuple or the stream part that it may come in."""
    if isinstance(chunk, list | tuple) and len(chunk) in (2, 3):
        *labels, chunk = chunk
        if not all(label == "updates" or _is_namespace(label) for label in labels):
            return None
    elif isinstance(chunk, dict) and "data" in chunk:
        mode = str(first(chunk, "type", "event")).partition("|")[0]
        chunk = {"updates": chunk["data"], "metadata": {"__start__": None}}.get(mode)
    if not isinstance(chunk, dict) or len(chunk.keys() - {"__metadata__"}) != 1:
        return None
    is_update = all(isinstance(each, dict | list | tuple | None) for each in chunk.values())
    return chunk if is_update or "error" in chunk else None


def _is_namespace(label: Any) -> bool:
    return isinstance(label, list | tuple) and all(isinstance(step, str) for step in label)


def _writes(update: Any) -> Iterator[dict[str, Any]]:
    """A node that returns several commands has a list of updates."""
    for each in update if isinstance(update, list | tuple) else [update]:
        yield each if isinstance(each, dict) else {"value": getattr(each, "value", each)}


def _said(write: dict[str, Any]) -> list[Any]:
    if not (given := write.get("messages")):
        return []
    listed = given if isinstance(given, list) and not messages.role_of(given[0]) else [given]
    return [each.model_dump() if hasattr(each, "model_dump") else each for each in listed if each]


def may_begin(chunk: Any) -> bool:
    """Whether the first line of a file may be a chunk, and so must be read with the others."""
    return any(
        node not in _WRAPPERS
        and (node == "__interrupt__" or not isinstance(update, list) or _has_messages(update))
        for node, update in (_nodes(chunk) or {}).items()
    )


def _has_messages(update: Any) -> bool:
    return any("messages" in write for write in _writes(update))


def matches(chunks: list[Any]) -> bool:
    """Saved conversations under one key look alike, but each of those has a plain `user`."""
    if not all(map(_nodes, chunks)):
        return False
    return any(
        (said := _said(write))
        and not any(isinstance(each, dict) and each.get("role") == "user" for each in said)
        for chunk in chunks
        for node, update in (_nodes(chunk) or {}).items()
        if node not in _WRAPPERS
        for write in _writes(update)
    )


def trace(chunks: list[Any], origin: Origin) -> Trace:
    said: list[Any] = []
    rest: list[Unread] = []
    for chunk in chunks:
        for node, update in (_nodes(chunk) or {}).items():
            if node == "error" and not _has_messages(update):
                error = excerpt(generation.error_text(update))
                rest.append(unread.gap(f"the stream ended with an error: {error}"))
            for write in _writes(update):
                _merge(said, [each for each in _said(write) if not _is_removal(each)])
                rest += unread.leftovers(write, ("messages",))
    return assemble(messages.read(said), origin, {}, (), rest)


def _fields(message: Any) -> dict[str, Any]:
    return message.get("kwargs", message) if isinstance(message, dict) else {}


def _is_removal(message: Any) -> bool:
    """A message that is taken out of the state was said all the same."""
    return _fields(message).get("type") == "remove"


def _merge(said: list[Any], update: list[Any]) -> None:
    """A subgraph repeats its whole history, in which only some messages are new."""
    new: list[Any] = []
    for message in update:
        if _fields(message).get("id") and message in said:
            at = said.index(message)
            said[at:at], new = new, []
        else:
            new.append(message)
    said += new
