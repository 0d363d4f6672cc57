"""Tells from a tool's result whether the call failed, where no `failure` line says."""

from typing import Any

from crmrules.traces.decoding import embedded, literal
from crmrules.traces.generation import is_exception

_FAILED_STATUSES = (
    *("error", "errored", "fail", "failed", "failure", "unsuccessful"),
    *("declined", "denied", "rejected", "timeout", "timedout", "unauthorized", "forbidden"),
)
_ERROR_KEYS = ("error", "errormessage", "errormsg", "errorcode")
_NO_ERROR = ("", "none", "null", "false", "0", "ok")
_SUCCESS_KEYS = ("success", "issuccess", "successful", "succeeded", "ok")
_WRAPPERS = ("result", "output", "response", "content", "text")
_ERROR_OPENINGS = (
    "error",
    "an error occurred",  # OpenAI Agents SDK, Semantic Kernel, botocore
    "encountered error",  # LlamaIndex
    "i encountered an error",  # CrewAI
    "<tool_use_error>",  # Claude Agent SDK
    "the user doesn't want to proceed",  # Claude Agent SDK
    "the tool call was denied",  # pydantic-ai
    "tool execution was not approved",  # OpenAI Agents SDK
    *("mcp error", "tool execution failed", "tool call failed", "function failed"),
    *("unknown tool", "failed to ", "traceback (most recent call last)"),
)
_NO_ERROR_OPENINGS = ("error-", "errors: none", "errors: 0", "error: none")
_ERROR_ENDINGS = (
    "fix the errors and try again.",  # pydantic-ai
    "please fix your mistakes.",  # LangGraph
)
_OF_THE_TOOL = (" not found", " timed out", " failed")
"""What a framework says after "Tool NAME"."""


def is_error(result: Any) -> bool:
    """Whether the result is an error in place of an answer."""
    result = _unwrapped(result)
    if isinstance(result, str):
        return _is_error_text(result)
    fields = _fields(result)
    if str(fields.get("iserror")).lower() == "true" or fields.get("type") == "error":
        return True
    errors = filter(None, map(fields.get, _ERROR_KEYS))
    if any(str(each).strip().lower() not in _NO_ERROR for each in errors):
        return True
    # GraphQL lists errors beside whatever data it could still return.
    return bool(
        isinstance(listed := fields.get("errors"), list) and listed and not fields.get("data")
    )


def reports_failure(result: Any) -> bool:
    """Whether the result is an answer that says that the action did not succeed."""
    fields = _fields(_unwrapped(result))
    if any(str(fields.get(key)).lower() == "false" for key in _SUCCESS_KEYS):
        return True
    statuses = (_plain(fields[key]) for key in ("status", "statuscode") if key in fields)
    return any(
        status in _FAILED_STATUSES
        or (len(status) == 3 and status.isdecimal() and status[0] in "45")
        for status in statuses
    )


def _unwrapped(result: Any) -> Any:
    """The result inside a framework's `{"result": ...}` or MCP's content."""
    result = literal(result)
    if isinstance(result, list) and len(result) == 1 and isinstance(item := result[0], dict):
        # One record of a search may well have a failed status.
        if item.keys() == {"error"} or item.get("type") == "text":
            return _unwrapped({key: value for key, value in item.items() if key != "type"})
    elif isinstance(result, dict) and len(result) == 1:
        ((key, inner),) = result.items()
        if key in _WRAPPERS:
            return _unwrapped(embedded(inner))
    return result


def _plain(name: Any) -> str:
    return str(name)[:40].lower().replace("_", "")


def _fields(result: Any) -> dict[str, Any]:
    """A result's fields, however their names are cased."""
    return {_plain(k): v for k, v in result.items()} if isinstance(result, dict) else {}


def _is_error_text(text: str) -> bool:
    text = text.strip(' \t\r\n"')
    opening = text[:80].lower()
    if opening.startswith(_NO_ERROR_OPENINGS):
        return False
    rest = opening.removeprefix("tool ").partition(" ")[2] if opening.startswith("tool ") else ""
    return (
        is_exception(text)
        or opening.startswith(_ERROR_OPENINGS)
        or f" {rest}".startswith(_OF_THE_TOOL)
        or text[-80:].lower().endswith(_ERROR_ENDINGS)
    )
