"""Tells from a tool's result whether the call failed, where no `failure` line says."""

from typing import Any

_FAILED_STATUSES = (
    *("error", "errored", "fail", "failed", "failure"),
    *("declined", "denied", "rejected", "timeout", "timed_out"),
)
_STATUS_KEYS = ("status", "status_code", "statusCode")
_ERROR_OPENINGS = (
    "error",
    "an error occurred",  # OpenAI Agents SDK, Semantic Kernel, botocore
    "encountered error",  # LlamaIndex
    "i encountered an error",  # CrewAI
    "<tool_use_error>",  # Claude Agent SDK
    "mcp error",
    "tool execution failed",
    "tool execution was not approved",  # OpenAI Agents SDK
    "tool call failed",
    "traceback (most recent call last)",
)
_ERROR_ENDINGS = (
    "fix the errors and try again.",  # pydantic-ai
    "please fix your mistakes.",  # LangGraph
)


def is_error(result: Any) -> bool:
    """Whether the result is an error in place of an answer."""
    if isinstance(result, str):
        return _is_error_text(result)
    if not isinstance(result, dict):
        return False
    if any(_is_true(result.get(flag)) for flag in ("isError", "is_error")):
        return True
    error = result.get("error") or result.get("Error")
    if isinstance(error, str):
        error = error.strip().lower() not in ("", "none", "null", "false")
    # GraphQL lists errors beside whatever data it could still return.
    only_errors = isinstance(result.get("errors"), list) and not result.get("data")
    return bool(error or (only_errors and result["errors"]))


def reports_failure(result: Any) -> bool:
    """Whether the result is an answer that says that the action did not succeed."""
    if not isinstance(result, dict):
        return False
    if any(str(result.get(key)).lower() == "false" for key in ("success", "succeeded", "ok")):
        return True
    statuses = [result.get(key) for key in _STATUS_KEYS]
    return any(
        400 <= status < 600 if type(status) is int else str(status).lower() in _FAILED_STATUSES
        for status in statuses
    )


def _is_true(flag: Any) -> bool:
    return str(flag).lower() == "true"


def _is_error_text(text: str) -> bool:
    text = text.strip(' \t\r\n"')
    first_word = text[:80].replace("(", ":").partition(":")[0]
    is_exception = first_word.isidentifier() and first_word.endswith(("Error", "Exception"))
    return (
        is_exception
        or text[:80].lower().startswith(_ERROR_OPENINGS)
        or text[-80:].lower().endswith(_ERROR_ENDINGS)
    )
