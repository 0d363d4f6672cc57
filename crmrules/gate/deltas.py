"""Joins the deltas of a streamed chat completion into the message that they spell."""

from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel

Json = dict[str, Any]

_DELTA_KEYS = {"role", "content", "refusal", "tool_calls", "function_call", "reasoning_content"}
_SENT_WHOLE = ("role", "id", "type")
"""Fields that some servers repeat in every delta."""


def delta_of(chunk: Any) -> Json:
    """The delta in a piece of text, an OpenAI chunk, a delta, or a whole tool call."""
    if isinstance(chunk, str | None):
        return {"content": chunk}
    fields: Any = chunk.model_dump(exclude_none=True) if isinstance(chunk, BaseModel) else chunk
    match fields:
        case {"choices": [] | None}:
            return {}
        case {"choices": [choice]} if not choice.get("index"):
            return dict(choice.get("delta") or {})
        case {"choices": _}:
            raise ValueError("the stream has several choices; ask the model for one")
        case {"function": _}:
            return {"tool_calls": [dict(fields)]}
        case {"name": _, "arguments": _}:
            return {"tool_calls": [{"type": "function", "function": dict(fields)}]}
        case {**delta} if isinstance(delta.get("content"), str | None) and (
            not delta or delta.keys() & _DELTA_KEYS
        ):
            return dict(fields)
    raise TypeError(f"a chunk must be text, a chat completion chunk or a tool call: {type(chunk)}")


def merge(message: Json, delta: Mapping[str, Any]) -> None:
    """Adds a delta to the message so far."""
    for key, value in delta.items():
        known = message.get(key)
        if value is None:
            continue
        if key == "tool_calls":
            for piece in value:
                merge(_call_for(message.setdefault(key, []), piece), piece)
        elif isinstance(value, Mapping):
            merge(message.setdefault(key, {}), value)
        elif key in _SENT_WHOLE or (key == "name" and value == known):
            message[key] = value or known or value
        elif isinstance(value, str | list) and isinstance(known, type(value)):
            message[key] = message[key] + value
        else:
            message[key] = value


def _call_for(calls: list[Json], piece: Mapping[str, Any]) -> Json:
    """The call that a piece continues. Some servers leave `index` out, or at 0 for every call."""
    index, name = piece.get("index"), piece.get("id")
    is_whole = index is None and not name and (piece.get("function") or {}).get("name")
    for call in () if is_whole else reversed(calls):
        if index in (None, call.get("index")) and (not name or call.get("id") in (None, "", name)):
            return call
    calls.append({})
    return calls[-1]


def finished(message: Json) -> Json:
    """The message as an API would have returned it whole."""
    calls = [
        {key: value for key, value in call.items() if key != "index"}
        for call in message.get("tool_calls", ())
    ]
    whole = {"role": "assistant", "content": None, **message}
    return whole | {"tool_calls": calls} if calls else whole
