"""Joins the chunks in which Ollama streams a reply, unless it is asked not to."""

from collections.abc import Iterator
from typing import Any

from crmrules.traces.decoding import as_text, mapping, sequence


def is_response(value: Any) -> bool:
    """Whether a value is a response of `/api/chat`, or a chunk of one."""
    return isinstance(value, dict) and "done" in value and isinstance(value.get("message"), dict)


def is_chunk(value: Any) -> bool:
    return is_response(value) and value["done"] is False


def is_stream(items: list[Any]) -> bool:
    """A stream that fails ends on an object with an `error`."""
    are_ollamas = (is_response(i) or (isinstance(i, dict) and "error" in i) for i in items)
    return all(are_ollamas) and any(map(is_chunk, items))


def responses(chunks: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """Each reply as it would have come whole. One that never ended keeps `done: false`."""
    start = 0
    for end, chunk in enumerate(chunks, 1):
        if not is_chunk(chunk) or end == len(chunks):
            yield _joined(chunks[start:end])
            start = end


def _joined(chunks: list[dict[str, Any]]) -> dict[str, Any]:
    pieces = [mapping(chunk.get("message"), "`message`") for chunk in chunks]
    message = {key: value for piece in pieces for key, value in piece.items() if value}
    message["content"] = "".join(as_text(piece.get("content")) for piece in pieces)
    listed = (sequence(piece.get("tool_calls"), "`tool_calls`") for piece in pieces)
    message["tool_calls"] = [call for calls in listed for call in calls]
    return {"done": False, **chunks[-1], "message": {"role": "assistant", **message}}
