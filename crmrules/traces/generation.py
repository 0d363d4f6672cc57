"""Tells from an API's response that its generation failed or was cut short."""

from http import HTTPStatus
from typing import Any

from crmrules.traces.decoding import as_text, embedded, first, literal, shown

_REASON_KEYS = ("finish_reason", "finishReason", "stop_reason", "stopReason", "done_reason")
_STATE_KEYS = ("reason", "status", "state", "native_finish_reason")
"""Keys that have other uses too, and so count only with a value that is listed below."""
_FINISHED = (
    *("stop", "end", "eos", "complete", "finish", "done", "normal", "success"),
    *("tool_call", "toolcall", "tool_use", "function_call", "pause_turn", "compaction"),
    *("unknown", "unspecified", "none", "null"),
)
"""How the reasons for a whole reply begin. LangChain may write one twice, as in `stopstop`."""
_FAILED = ("error", "failed", "errored", "malformed_function_call", "malformed_model_output")
_CUT_SHORT = {
    "at the token limit": (
        *("length", "max_tokens", "max_output_tokens"),
        *("model_length", "model_context_window_exceeded"),
    ),
    "by a content filter": (
        *("content_filter", "content_filtered", "safety", "recitation", "blocklist"),
        *("prohibited_content", "spii", "image_safety", "guardrail_intervened"),
    ),
    "before it was finished": (
        *("incomplete", "in_progress", "queued", "cancelled", "streaming", "input_streaming"),
        *("interrupted", "suspended"),
    ),
}
_METADATA = ("response_metadata", "generation_info", "incomplete_details")
ERROR_KEYS = (
    *("error", "Error", "errors", "error_message", "errorMessage", "last_error"),
    *("exception", "fault"),
)
_CODE_KEYS = ("status", "status_code", "statusCode", "code")
_ERROR_OPENINGS = (
    *("error:", "error code:", "[error", "api error", "traceback (most recent call last)"),
    *("an error occurred (", "rate limit exceeded", "rate limit reached", "upstream connect error"),
)
_STATUS_LINES = frozenset(
    line.lower()
    for status in HTTPStatus
    if status >= 400
    for line in (f"{status.value} {status.phrase}", *[status.phrase] * (status >= 429))
)
_LONGEST_ERROR = 20_000


def _places(body: dict[str, Any]) -> list[dict[str, Any]]:
    """The response, its choices and its metadata, any of which may say how it ended."""
    listed = first(body, "choices", "candidates")
    inner = [*(listed if isinstance(listed, list) else ()), *map(body.get, _METADATA)]
    return [each for each in (*inner, body) if isinstance(each, dict)]


def _spelled(value: Any) -> str:
    """A reason in snake case, without the name of its enum."""
    value = value.get("unified") if isinstance(value, dict) else value
    name = str(value or "")[:80].lower().replace("-", "_").rpartition(".")[2]
    return name.removeprefix("finish_reason_")


def _ending(place: dict[str, Any]) -> str:
    key = next((key for key in _REASON_KEYS if place.get(key)), "")
    ending = _spelled(place.get(key))
    # vLLM gives the number of the token that it stopped at, and Gemini's enum has 1 for `STOP`.
    return "" if ending.isdecimal() and (key == "stop_reason" or ending == "1") else ending


def error(body: Any, plainly: bool = False) -> Any:
    """The error that a response holds, as the API wrote it, or None.

    With `plainly`, a failed status is not enough, since a structured reply may have one.
    """
    for place in _places(body) if isinstance(body, dict) else ():
        said = first(place, "message", "Message", "detail", "title")
        if found := named_error(place):
            return (said or found) if found is True else found
        if (ending := _ending(place)) in _FAILED:
            why = first(place, "finishMessage", "finish_message")
            return why or f"the generation ended with `{ending}`"
        is_error = "error" in (place.get("type"), place.get("object")) or "__type" in place
        if is_error or _http_status(place) or place.keys() == {"detail"}:
            return {**place, "message": said} if said else place
        has_failed = _spelled(place.get("status")) in _FAILED or place.get("success") is False
        if has_failed and not plainly:
            return said or "its status says that it failed"
    return None


def named_error(record: dict[str, Any]) -> Any:
    return next(filter(None, map(record.get, ERROR_KEYS)), None)


def error_in(text: str, plainly: bool = False) -> str | None:
    """The error that stands in place of a reply, where a program saved one as the agent's words."""
    if not 0 < len(text := text.strip()) <= _LONGEST_ERROR:
        return None
    if text.startswith(("{", "[{")):
        value = literal(embedded(text))
        found = error(value[0] if isinstance(value, list) and len(value) == 1 else value, plainly)
        return error_text(found) if found else None
    opening = text[:50].lower()
    if text[0] == "<":  # A gateway's error page
        opening = text[:400].lower().partition("<title>")[2].partition("</title>")[0]
    is_status = opening.rstrip(".") in _STATUS_LINES
    return text if is_status or opening.startswith(_ERROR_OPENINGS) or is_exception(text) else None


def is_exception(text: str) -> bool:
    """Whether a text opens as Python prints an exception: `openai.RateLimitError: ...`."""
    name = text[:120].replace("(", ":").partition(":")[0]
    return name.endswith(("Error", "Exception")) and all(map(str.isidentifier, name.split(".")))


def error_text(found: Any) -> str:
    found = found[0] if isinstance(found, list) and found else found
    message = first(found, "message", "Message", "error") if isinstance(found, dict) else None
    return error_text(message) if message else as_text(found)


def _http_status(found: Any) -> int:
    codes = (str(found.get(key)) for key in _CODE_KEYS) if isinstance(found, dict) else ()
    return next((int(c) for c in codes if len(c) == 3 and c.isdecimal() and c[0] in "45"), 0)


def status_of(found: Any) -> int:
    """The HTTP status that an error inside a status 200 stands for."""
    return _http_status(found) or 502


def cut_short(body: dict[str, Any]) -> str | None:
    """Words such as "the reply was cut off at the token limit", or None for a whole reply.

    Providers keep adding reasons, so one that is not known to mean a whole reply is not one.
    """
    for place in _places(body):
        if cause := known_cut(place):
            return cause
        ending = _ending(place)
        if ending and (not ending.startswith(_FINISHED) or ending.endswith(_FAILED)):
            return f"the reply may be cut off: it ended with {shown(ending)}"
    return None


def known_cut(record: dict[str, Any]) -> str | None:
    """For a record that is no response, whose `stop_reason` may be about something else."""
    states = {_ending(record), *(_spelled(record[key]) for key in _STATE_KEYS if key in record)}
    if record.get("truncated") is True or record.get("done") is False:
        states.add("incomplete")
    causes = (how for how, endings in _CUT_SHORT.items() if not states.isdisjoint(endings))
    return next((f"the reply was cut off {how}" for how in causes), None)
