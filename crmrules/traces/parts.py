"""Reads the parts of a message's content. A part of no known kind is an error, never skipped."""

from collections.abc import Iterable
from typing import Any

from crmrules.errors import TraceError
from crmrules.traces import calls, generation, media, unread
from crmrules.traces.decoding import embedded, first, mapping, shown
from crmrules.traces.turns import RawMessage
from crmrules.types.trace import Role

# Each name is a part's `type`, or its one key in Gemini and Bedrock, whose parts have no type.
_SILENT = frozenset([
    *unread.THOUGHTS,
    # OpenAI Responses
    "additional_tools", "compaction", "compaction_trigger", "configuration_update",
    "current_time_reminder", "mcp_approval_response", "mcp_list_tools", "program",
    "program_output", "reasoning_deadline", "reasoning_text", "summary_text", "tool_search_output",
    # Anthropic
    "container_upload", "fallback", "mcp_tool_listing", "tool_addition", "tool_removal",
    # Gemini
    "thoughtSignature", "thought_signature", "executableCode", "executable_code",
    "codeExecutionResult", "code_execution_result", "toolCall", "tool_call", "toolResponse",
    "tool_response",
    # Bedrock Converse
    "cachePoint", "searchResult", "toolAddition", "toolRemoval",
    # Vercel AI SDK
    "redacted-reasoning", "source", "source-document", "source-url", "step-start",
    "tool-approval-request", "tool-approval-response", "reasoning-file", "custom",
    # pydantic-ai
    "capability", "retry-feedback",
])  # fmt: skip
"""By their specifications, these hold no speech."""
_SETTINGS = ("metadata", "resolution", "processing")
"""The endings of the keys that describe one of Gemini's parts, such as `videoMetadata`."""
_KEYED_CALL = ("function_call", "functionCall", "toolUse")
_KEYED_RESULT = ("function_response", "functionResponse", "toolResult")
_CALL_ENDINGS = ("tool_use", "_call", "-call", "mcp_approval_request")
_RESULT_ENDINGS = (
    *("tool_result", "tool-result", "tool_return", "tool-return", "tool-error"),
    *("_call_output", "_call_response"),
)
_TEXT_KEYS = ("text", "refusal", "content")
_READ_AS_TEXT = ("citationsContent", "guardContent", "providerMetadata", "provider_details")
_CAPTIONS = ("caption", "title", "text")


def is_item(kind: str) -> bool:
    """Whether a `type` names something that a Responses list holds beside its messages."""
    is_known = kind in _SILENT or kind in media.KINDS or kind == "item_reference"
    return is_known or kind.endswith(_CALL_ENDINGS + _RESULT_ENDINGS)


def is_result(part: Any) -> bool:
    if not isinstance(part, dict) or _is_invocation(part):
        return False
    return str(part.get("type")).endswith(_RESULT_ENDINGS) or bool(first(part, *_KEYED_RESULT))


def _is_invocation(part: dict[str, Any]) -> bool:
    """The Vercel AI SDK's `tool-NAME`, which holds a call and, once it has run, its result."""
    kind = str(part.get("type"))
    has_state = "state" in part or "toolInvocation" in part
    return has_state and (kind.startswith("tool-") or kind == "dynamic-tool")


def read(role: Role, parts: Iterable[Any]) -> list[RawMessage]:
    """One turn for each result among the parts, and one for each run of text and calls."""
    turns: list[RawMessage] = []
    texts: dict[RawMessage, list[str]] = {}

    def speaker() -> RawMessage:
        if not turns or turns[-1] not in texts:
            turns.append(RawMessage(role))
            texts[turns[-1]] = []
        return turns[-1]

    for given in parts:
        part = {"text": given} if isinstance(given, str) else mapping(given, "`content`")
        if part.get("type") == "non_standard":  # LangChain's wrapper of a vendor's own block.
            part = mapping(part.get("value"), "`value`")
        kind = str(part.get("type") or "")[:80]
        if is_result(part):
            turns.append(calls.result(mapping(first(part, *_KEYED_RESULT) or part, "a result")))
        elif role == "assistant" and _is_call(part, kind):
            part = _invocation(part) if _is_invocation(part) else part
            keyed = first(part, *_KEYED_CALL)
            made = calls.call(keyed or _hosted(part, kind))
            speaker().calls.append(made)
            texts[speaker()] += [(_text(part, kind) or "") if keyed else "", _APART]
            returned = first(part, "output", "results", "outputs", "result")
            if kind == "image_generation_call" and returned:
                returned = None
                speaker().unread.append(unread.media("an image"))
            if returned is not None or part.get("error"):
                turns.append(calls.result({**part, "content": returned}))
                turns[-1].answers = made
        elif role != "assistant" and (passage := calls.document(part) or media.attached(part)):
            speaker().passages += (passage,)
        elif role != "assistant":
            if (text := _text(part, kind) or media.transcript(part)) is not None:
                texts[speaker()] += [_APART, text] if role == "system" else [text]
        elif not _is_silent(part, kind):
            texts[speaker()] += _spoken(part, kind, speaker())
    for turn, pieces in texts.items():
        turn.text = joined(pieces)
    return turns


def _is_call(part: dict[str, Any], kind: str) -> bool:
    return kind.endswith(_CALL_ENDINGS) or bool(first(part, *_KEYED_CALL)) or _is_invocation(part)


def _invocation(part: dict[str, Any]) -> dict[str, Any]:
    inner = mapping(part.get("toolInvocation") or part, "`toolInvocation`")
    name = inner.get("toolName") or str(part["type"]).removeprefix("tool-")
    denied = "the call was denied" if inner.get("state") == "output-denied" else None
    read = {"type": "", "name": name, "error": inner.get("errorText") or denied}
    # Arguments that the tool's schema refused are kept apart.
    refused = inner.get("rawInput")
    return {**inner, **read} | ({"args": refused} if isinstance(refused, dict) else {})


def _hosted(part: dict[str, Any], kind: str) -> dict[str, Any]:
    """A call, with a name and arguments if the vendor runs the tool, as in `web_search_call`."""
    is_named = _is_invocation(part) or "toolCallId" in part
    if kind.endswith("_call") and not kind.endswith(("function_call", "tool_call", "mcp_call")):
        given = {key: part[key] for key in ("queries", "code", "actions") if part.get(key)}
        if isinstance(part.get("action"), str):
            given["action"] = part["action"]
        arguments = part.get("operation") or given or None
        if isinstance(query := embedded(part.get("arguments")), str) and query:
            part = {**part, "arguments": {"input": query}}
        return part if is_named else {"name": kind[:-5], "arguments": arguments, **part}
    if "tool_type" in part and isinstance(text := embedded(part.get("arguments")), str) and text:
        # Inspect keeps the bare query or code of such a tool.
        return {**part, "arguments": {"input": text}}
    return part


def _names(part: dict[str, Any], kind: str) -> list[str]:
    given = (key for key, value in part.items() if value is not None)
    return [kind] if kind else [key for key in given if not str(key).lower().endswith(_SETTINGS)]


def _is_silent(part: dict[str, Any], kind: str) -> bool:
    if part.get("thought") is True:
        return True
    names = set(_names(part, kind)) - {"thought"}
    return not names.isdisjoint(_SILENT) and names.isdisjoint((*media.KINDS, *_TEXT_KEYS))


def _spoken(part: dict[str, Any], kind: str, turn: RawMessage) -> list[str]:
    """The pieces of text in one of the agent's parts. What else it holds is noted on the turn."""
    if kind == "item_reference":
        if not str(part.get("id")).startswith("rs_"):  # That is the id of a reasoning item.
            turn.unread.append(unread.gap(f"the item {shown(part.get('id'))} is not in the trace"))
        return []
    if cause := generation.known_cut(part):
        turn.unread.append(unread.gap(cause))
    if isinstance(guarded := part.get("guardContent"), dict) and "image" in guarded:
        part = guarded
    if medium := next((name for name in _names(part, kind) if name in media.KINDS), None):
        if words := media.transcript(part) or media.attached(part):
            turn.unread += unread.leftovers({key: part.get(key) for key in _CAPTIONS})
            return [_APART, words, _APART]
        turn.unread.append(unread.media(f"a part of the kind `{medium}`"))
    if (text := _text(part, kind)) is not None:
        taken = [key for key in _TEXT_KEYS if part.get(key) == text]
        turn.unread += unread.leftovers(part, (*taken, *_READ_AS_TEXT), spoken=True)
        return [text]
    if kind == "data" or kind.startswith("data-"):  # The application decides how to show it.
        turn.unread += unread.leftovers({kind: part.get("data")}, spoken=True)
    elif kind in ("text", "output_text") and not unread.leftovers(part):
        turn.unread.append(unread.media("a part of text"))
    elif not medium and _names(part, kind):
        what = f"type {shown(kind)}" if kind else "keys " + ", ".join(map(shown, list(part)[:8]))
        raise TraceError(f"cannot read a part of the content with {what}")
    return []


def _text(part: dict[str, Any], kind: str) -> str | None:
    if kind in media.KINDS or kind in _SILENT or part.get("thought") is True:
        return None
    if isinstance(cited := part.get("citationsContent"), dict):
        listed = cited.get("content")
        inner = listed if isinstance(listed, list) else []
        return "".join(_text(mapping(each, "`content`"), "") or "" for each in inner)
    guarded = part.get("guardContent")
    for key in _TEXT_KEYS:
        text = (guarded if isinstance(guarded, dict) else part).get(key)
        text = first(text, "value", "text") if isinstance(text, dict) else text
        if isinstance(text, str):
            return text
    return None


_APART = "\x00apart"
"""Stands between pieces that the customer did not see as one run of text."""


def joined(pieces: Iterable[str]) -> str:
    """Pieces run on, as a client shows them, unless one plainly starts a block of its own."""
    out: list[str] = []
    apart = False
    for piece in filter(None, pieces):
        if piece is _APART:
            apart = True
            continue
        tail, head = out[-1][-2:] if out else " ", piece[0]
        if not (tail[-1].isspace() or head.isspace()) and (apart or _starts_anew(tail, head)):
            out.append("\n")
        out.append(piece)
        apart = False
    return "".join(out)


def _starts_anew(tail: str, head: str) -> bool:
    if tail[-1] in ".!?:":
        return head.isalpha() or head in "-#$€£" or (head.isdigit() and not tail[0].isdigit())
    if tail[-1].islower():
        return head.isupper() or head.isdigit() or head in "$€£"
    return head.isupper() and (tail[-1] in "%," or tail[-1].isdigit())
