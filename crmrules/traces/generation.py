"""Tells from an API's response that its generation failed or was cut short."""

from typing import Any

from crmrules.traces.decoding import as_text, first

_REASON_KEYS = ("finish_reason", "finishReason", "stop_reason", "stopReason", "done_reason")
_FAILED = ("error", "failed", "errored", "malformed_function_call", "malformed_model_output")
_CUT_SHORT = {
    "at the token limit": (
        *("length", "max_tokens", "max_output_tokens"),
        *("model_length", "model_context_window_exceeded"),
    ),
    "by a content filter": (
        *("content_filter", "content_filtered", "safety", "recitation", "blocklist"),
        *("prohibited_content", "spii", "image_safety"),
    ),
    "before it was finished": ("incomplete", "in_progress", "queued", "cancelled", "streaming"),
}
_METADATA = ("response_metadata", "generation_info", "incomplete_details")


def _places(body: dict[str, Any]) -> list[dict[str, Any]]:
    """The response, its choices and its metadata, any of which may say how it ended."""
    listed = first(body, "choices", "candidates")
    inner = [*(listed if isinstance(listed, list) else ()), *map(body.get, _METADATA)]
    return [each for each in (*inner, body) if isinstance(each, dict)]


def _ending(place: dict[str, Any], *more_keys: str) -> str:
    reason = str(first(place, *_REASON_KEYS, *more_keys) or "")
    return reason.lower().replace("-", "_").removeprefix("finishreason.")


def error(body: Any) -> Any:
    """The error that a response holds, as the API wrote it, or None."""
    for place in _places(body) if isinstance(body, dict) else ():
        if found := first(place, "error", "Error"):
            return (first(place, "message", "detail") or found) if found is True else found
        if (ending := _ending(place)) in _FAILED:
            return first(place, "finishMessage") or f"the generation ended with `{ending}`"
        if place.get("status") in _FAILED or place.get("success") is False:
            return first(place, "message", "detail") or "its status says that it failed"
    return None


def error_text(found: Any) -> str:
    message = first(found, "message", "Message", "error") if isinstance(found, dict) else None
    return error_text(message) if message else as_text(found)


def status_of(found: Any) -> int:
    """The HTTP status that an error inside a status 200 stands for."""
    code = str(first(found, "code", "status")) if isinstance(found, dict) else ""
    return int(code) if len(code) == 3 and code.isdecimal() and code[0] in "45" else 502


def cut_short(body: dict[str, Any]) -> str | None:
    """Words such as "the reply was cut off at the token limit", or None for a whole reply."""
    for place in _places(body):
        ending = _ending(place, "reason", "status")
        for how, endings in _CUT_SHORT.items():
            if ending in endings:
                return f"the reply was cut off {how}"
    return None
