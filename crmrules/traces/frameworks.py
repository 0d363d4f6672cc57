"""Respells the messages of LangChain and pydantic-ai, a LangGraph state and a Bedrock log."""

from typing import Any

from crmrules.traces.decoding import as_text, first, mapping, sequence

_PROMPT_ROLES = {"system-prompt": "system", "user-prompt": "user"}
_FAILED_OUTCOMES = ("failed", "denied", "interrupted")


def is_pydantic_ai(record: dict[str, Any]) -> bool:
    return record.get("kind") in ("request", "response") and "parts" in record


def from_pydantic_ai(record: dict[str, Any]) -> list[dict[str, Any]]:
    """A `ModelResponse` is one message. A `ModelRequest` is one for each of its parts."""
    parts = [_part(mapping(part, "a part")) for part in sequence(record["parts"], "`parts`")]
    if record["kind"] == "response":
        kept = {key: record.get(key) for key in ("state", "finish_reason", "metadata")}
        return [{"role": "assistant", "parts": parts, **kept}]
    return [_requested(part) for part in parts]


def _part(part: dict[str, Any]) -> dict[str, Any]:
    failed = part.get("outcome") in _FAILED_OUTCOMES or part.get("part_kind") == "retry-prompt"
    return {**part, "type": part.get("part_kind"), "is_error": failed}


def _requested(part: dict[str, Any]) -> dict[str, Any]:
    kind, content = str(part["type"]), part.get("content")
    if part.get("tool_name") and kind in ("tool-return", "retry-prompt"):
        return {**part, "role": "tool"}
    if kind == "speech":
        return {"role": "user", "content": part.get("transcript")}
    if kind in _PROMPT_ROLES:
        return {"role": _PROMPT_ROLES[kind], "content": content}
    # The other parts of a request are the framework's own words to the model.
    return {"role": "system", "content": as_text(content)}


def from_langchain(record: dict[str, Any]) -> dict[str, Any] | None:
    """The message in a serialised constructor, or in the form of `message_to_dict`."""
    if "lc" in record and isinstance(record.get("kwargs"), dict):
        return {"role": (sequence(record.get("id"), "`id`") or [None])[-1], **record["kwargs"]}
    if isinstance(record.get("data"), dict) and "content" in record["data"]:
        return {"role": record.get("type"), **record["data"]}
    return None


def from_langgraph(record: dict[str, Any]) -> dict[str, Any] | None:
    """A thread, its state or a checkpoint, as a trace with the state's other keys beside it."""
    if isinstance(saved := record.get("checkpoint"), dict) and "channel_values" in saved:
        record = {**record, "checkpoint": None, **saved}
    values = first(record, "values", "channel_values")
    if not (isinstance(values, dict) and "messages" in values) or "messages" in record:
        return None
    checkpoint, tasks = record.get("checkpoint"), record.get("tasks")
    listed = tasks if isinstance(tasks, list) else []
    errors = (task.get("error") for task in listed if isinstance(task, dict))
    stopped = "the thread's status is `error`" if record.get("status") == "error" else None
    return {
        "id": first(
            {**(checkpoint if isinstance(checkpoint, dict) else {}), **record}, "thread_id"
        ),
        "error": next(filter(None, errors), stopped),
        **{key: value for key, value in record.items() if value is not values},
        **values,
    }


def from_bedrock_log(record: dict[str, Any]) -> dict[str, Any] | None:
    """A record of model invocation logging, as a request and its response."""
    if record.get("schemaType") != "ModelInvocationLog":
        return None
    return {
        "id": record.get("requestId"),
        "timestamp": record.get("timestamp"),
        "error": record.get("errorCode"),
        "request": mapping(record.get("input"), "`input`").get("inputBodyJson"),
        "response": mapping(record.get("output"), "`output`").get("outputBodyJson"),
    }
