"""Reads one tool call or tool result, in any vendor's spelling."""

from typing import Any

from crmrules.errors import TraceError
from crmrules.traces import unread
from crmrules.traces.decoding import as_text, checked, first, loads, mapping, shown, whole
from crmrules.traces.turns import RawCall, RawMessage
from crmrules.types.trace import Unread

_CALL_ID = ("call_id", "tool_call_id", "tool_use_id", "toolCallId", "toolUseId", "callId", "id")
_NAME = ("name", "tool_name", "toolName", "function")
_ARGUMENTS = ("arguments", "args", "input", "parameters", "kwargs", "action", "server_tool_call")
_OUTPUT = ("content", "output", "result", "response", "text", "server_tool_call_response")
_PLAIN_KEYS = frozenset(["id", "type", "function", "index"])
_TAKEN = frozenset([
    *_NAME, *_ARGUMENTS, "custom", "tool_call", "toolInvocation", "rawInput", "view",
    # What a vendor's own tool was given, and what any tool returned
    "queries", "code", "actions", "operation", "revised_prompt", "pending_safety_checks",
    "output", "outputs", "result", "results", "error", "errorText", "approval",
])  # fmt: skip


def call(value: Any) -> RawCall:
    outer = mapping(value, "a tool call")
    inner = first(outer, "function", "custom", "tool_call")
    inner = inner if isinstance(inner, dict) else outer
    name = first(inner, *_NAME) or first(outer, *_NAME)
    if not isinstance(name, str) or not name.strip():
        raise TraceError("a tool call has no name")
    name = whole(name.strip())
    given = first(inner, *_ARGUMENTS)
    given = first(outer, *_ARGUMENTS) if given is None else given
    if outer.get("type") in ("custom", "custom_tool_call") and isinstance(given, str):
        given = {"input": given}
    is_plain = outer.keys() <= _PLAIN_KEYS
    identifier = whole(str((outer.get("id") if is_plain else first(outer, *_CALL_ID)) or ""))
    try:
        approval = str(outer.get("approval_request_id") or "")
        rest = [] if is_plain else _beside(outer, name)
        if not name.isprintable() or "<|" in name:  # No rule about the tool would know it.
            rest.append(unread.gap(f"the name of the tool {shown(name)} is garbled"))
        if name == "multi_tool_use.parallel":  # OpenAI's models may wrap their calls in this one.
            rest += unread.leftovers({name: given})
        size = len(given) if isinstance(given, str) else 0
        return RawCall(name, _arguments(given), identifier, approval, rest, size)
    except TraceError as error:
        which = f"call {shown(identifier)}" if identifier else "the call"
        raise TraceError(f"the arguments of {which} to {shown(name)}: {error}") from None


def _beside(outer: dict[str, Any], name: str) -> list[Unread]:
    """What a call holds beyond OpenAI's few keys."""
    if outer.get("parse_error"):
        raise TraceError(as_text(outer["parse_error"]))
    rest = unread.leftovers(outer, _TAKEN)
    if first(outer, "partialArgs", "partial_args") or outer.get("state") == "input-streaming":
        rest.append(unread.gap(f"the arguments of the call to {shown(name)} are unfinished"))
    return rest


def _arguments(given: Any) -> dict[str, Any]:
    for _ in range(2):
        if isinstance(given, str):
            given = loads(given) if given.strip() else None
    found: dict[str, Any] = checked(mapping(None if given == [] else given, "they"), "arguments")
    return found


def result(record: dict[str, Any]) -> RawMessage:
    content = first(record, *_OUTPUT)
    error = record.get("error")
    if content is None and isinstance(error, str | dict):
        content = (error.get("message") or error) if isinstance(error, dict) else error
    kind = str(content.get("type")) if isinstance(content, dict) else ""
    failed = (
        error
        or first(record, "is_error", "isError") in (True, "true", "True")
        or record.get("status") in ("error", "failed")
        or (isinstance(content, dict) and content.get("isError") is True)
        or str(record.get("type")) == "tool-error"
        or kind.startswith(("error-", "execution-denied"))
        or kind.endswith("_error")
    )
    return RawMessage(
        "tool",
        output(content),
        call_id=whole(str(first(record, *_CALL_ID) or "")),
        tool=str(first(record, *_NAME) or ""),
        is_error=bool(failed),
    )


def output(content: Any) -> str:
    """What a tool returned: the text of its content blocks, or its data as JSON."""
    if isinstance(content, dict):
        if content.keys() == {"type", "value"} and content["type"] in _WRAPPERS:
            return output(content["value"])
        if content.keys() <= _MCP_KEYS and _are_blocks(content.get("content")):
            return output(content["content"])
    if _are_blocks(content):
        texts = (document(block) or first(block, "text", "json", "content") for block in content)
        return "\n".join(as_text(text) for text in texts if text is not None)
    return as_text(content)


def document(block: dict[str, Any]) -> str:
    """The text of one of Anthropic's `document` and `search_result` blocks. A PDF has none."""
    source = block.get("source")
    if block.get("type") == "search_result":
        return output(block.get("content"))
    if block.get("type") == "document" and isinstance(source, dict):
        return output(source.get("data" if source.get("type") == "text" else "content"))
    return ""


_WRAPPERS = ("text", "json", "error-text", "error-json", "content")
_MCP_KEYS = {"content", "isError", "structuredContent", "_meta"}
_BLOCKS = ("text", "input_text", "output_text", "image", "input_image", "image_url", "input_file")


def _is_block(block: dict[str, Any]) -> bool:
    """A tool's own records may be typed `document` too, and are kept whole."""
    if block.get("type") == "document":
        return isinstance(source := block.get("source"), dict) and "type" in source
    if block.get("type") == "search_result":
        return _are_blocks(block.get("content"))
    return block.get("type") in _BLOCKS


def _are_blocks(content: Any) -> bool:
    return (
        isinstance(content, list)
        and bool(content)
        and all(
            isinstance(block, dict) and (_is_block(block) or block.keys() in ({"text"}, {"json"}))
            for block in content
        )
    )
