"""Reads messages in any vendor's spelling.

Tracing tools store each framework's messages untouched, so the spellings turn up mixed: OpenAI
chat and Responses, Anthropic, OpenTelemetry GenAI, LangChain, Gemini, Bedrock and Inspect.
"""

import re
from collections.abc import Iterable
from typing import Any

from crmrules.errors import TraceError
from crmrules.traces import calls
from crmrules.traces.decoding import embedded, first, mapping, sequence, shown, whole
from crmrules.traces.turns import Turn
from crmrules.types.trace import Role

_SPELLINGS: dict[Role, str] = {
    "system": "system developer",
    "user": "user human customer",
    "assistant": "assistant ai agent model bot chatbot",
    "tool": "tool function ipython tool-response",
}
_ROLES = {name: role for role, names in _SPELLINGS.items() for name in names.split()}
_CONTENT = ("content", "parts", "contents", "text")
_PLAIN_KEYS = frozenset(["role", "content", "tool_calls", "tool_call_id", "name"])
_CALLS = ("tool_calls", "toolCalls", "calls")
_MISSPELLED = ("tool_call", "toolcalls", "tool-calls", "function_calls", "tool_use", "Tool_calls")
THOUGHTS = ("reasoning", "reasoning_content", "reasoning_details", "reasoningText", "thinking")
_BODY = frozenset([*_CONTENT, *_CALLS, *THOUGHTS, "function_call", "refusal", "audio"])
_CALL = re.compile(r"(\w+_)?tool_use|\w+[_-]call|mcp_approval_request")
_RESULT = re.compile(r"(\w+_)?tool[_-](result|return)|\w+_call_(output|response)")
_KEYED_CALL = ("function_call", "functionCall", "toolUse")
_KEYED_RESULT = ("function_response", "functionResponse", "toolResult")
_UNSPOKEN = re.compile(
    r".*(thinking|reasoning|image|audio|video|file|document|compaction|inline_?data).*"
    r"|blob|uri|data|source|step-start|container_upload|cachePoint|item_reference"
    r"|mcp_list_tools|mcp_approval_response",
    re.IGNORECASE,
)
_INLINE_THOUGHT = re.compile(r"(?:\s*<(think|thinking)>.*?</\1>)+", re.DOTALL)
_THOUGHT_ENDS = re.compile(r"^</think>\r?$", re.MULTILINE)


def read(items: Iterable[Any]) -> list[Turn]:
    turns: list[Turn] = []
    for index, item in enumerate(items):
        try:
            turns += _message(item)
        except TraceError as error:
            raise TraceError(f"message {index}: {error}") from None
    return turns


def is_message(value: Any) -> bool:
    if not isinstance(value, dict):
        return hasattr(value, "model_dump") and not hasattr(value, "messages")
    if "messages" in value:
        return False
    if "role" in value or "Role" in value or ("lc" in value and "kwargs" in value):
        return True
    kind = value.get("type")
    return (
        isinstance(kind, str)
        and (role_of(kind) is not None or _is_item(kind))
        and (not value.keys().isdisjoint(("content", "data", "call_id", "summary", "status")))
    )


def _is_item(kind: str) -> bool:
    return len(kind) < 80 and any(form.fullmatch(kind) for form in (_CALL, _RESULT, _UNSPOKEN))


def role_of(name: Any) -> Role | None:
    if not isinstance(name, str):
        return None
    return _ROLES.get(name) or _ROLES.get(
        name.strip().lower().removesuffix("chunk").removesuffix("message")
    )


def _unwrapped(item: Any) -> dict[str, Any]:
    """A message out of LangChain's three wrappers, with its keys in lower case."""
    if isinstance(item, list | tuple) and len(item) == 2 and role_of(item[0]):
        return {"role": item[0], "content": item[1]}
    record = mapping(item, "a message")
    if "role" in record and "Content" not in record:
        return record
    if "lc" in record and isinstance(record.get("kwargs"), dict):
        return {"role": (sequence(record.get("id"), "`id`") or [None])[-1], **record["kwargs"]}
    if isinstance(record.get("data"), dict) and role_of(record.get("type")):
        return {"role": record["type"], **record["data"]}
    return {str(key).lower(): value for key, value in record.items()}


def _plain(item: Any) -> Turn | None:
    """The commonest messages, OpenAI's text, calls and results, without the search for others."""
    if type(item) is not dict or not item.keys() <= _PLAIN_KEYS:
        return None
    role, text, listed = item.get("role"), item.get("content"), item.get("tool_calls")
    if type(text) is str and not listed:
        if role == "tool":
            call_id, tool = str(item.get("tool_call_id") or ""), str(item.get("name") or "")
            return Turn(role, text, call_id=whole(call_id), tool=tool)
        if role in ("user", "system") or (role == "assistant" and "</think" not in text):
            return Turn(role, text)
    elif role == "assistant" and text is None and type(listed) is list:
        return Turn(role, calls=[calls.call(each) for each in listed])
    return None


def _message(item: Any) -> list[Turn]:
    if turn := _plain(item):
        return [turn]
    record = _unwrapped(item)
    named = first(record, "role", "type")
    role = role_of(named)
    if role is None:
        if not record.get("role") and isinstance(named, str) and _is_item(named):
            return _parts("assistant", [record])
        found = f"unknown role {shown(named)}" if named else "no `role`"
        raise TraceError(f"{found}; expected system, user, assistant or tool")
    content = first(record, *_CONTENT)
    if role == "tool":
        return _results(record, content)
    if _BODY.isdisjoint(record) and record.keys() - {"role", "name", "id", "finish_reason"}:
        keys = ", ".join(shown(key) for key in list(record)[:8])
        raise TraceError(f"no `content` and no `tool_calls`, only {keys}")
    if content is None or isinstance(content, str):
        turns = [Turn(role, content or "")]
    else:
        turns = _parts(role, content if isinstance(content, list | tuple) else [content])
    if role == "assistant":
        if not turns or turns[0].role != "assistant":
            turns.insert(0, Turn(role))
        _complete(turns[0], record)
    elif record.get("tool_calls"):
        raise TraceError(f"a {role} message has `tool_calls`; only the assistant makes calls")
    return turns or [Turn(role)]


def _results(record: dict[str, Any], content: Any) -> list[Turn]:
    if isinstance(content, list) and any(_is_result(part) for part in content):
        return _parts("tool", content)
    return [calls.result(record if content is None else {**record, "content": content})]


def _is_result(part: Any) -> bool:
    return isinstance(part, dict) and bool(
        _RESULT.fullmatch(str(part.get("type"))[:80]) or first(part, *_KEYED_RESULT)
    )


def _complete(turn: Turn, record: dict[str, Any]) -> None:
    """Adds what an assistant's message holds outside its content."""
    for key in _MISSPELLED:
        if record.get(key):
            raise TraceError(f"calls are under {shown(key)}; the key should be `tool_calls`")
    extra = mapping(record.get("additional_kwargs"), "`additional_kwargs`")
    audio = record.get("audio")
    spoken = audio.get("transcript") if isinstance(audio, dict) else None
    for said in (record.get("refusal") or extra.get("refusal"), spoken):
        if isinstance(said, str):
            turn.text = _joined([turn.text, said])
    end = _end_of_thought(turn.text)
    turn.text = " " * end + turn.text[end:]
    listed = embedded(next(filter(None, map(record.get, _CALLS)), extra.get("tool_calls")))
    listed = [listed] if isinstance(listed, dict) else sequence(listed, "`tool_calls`")
    listed += sequence(record.get("invalid_tool_calls"), "`invalid_tool_calls`")
    if not listed and (older := record.get("function_call") or extra.get("function_call")):
        listed = [older]
    if listed:
        # LangChain lists again the calls that the content already holds as blocks.
        made = [calls.call(each) for each in listed]
        again = {(call.id, call.name) for call in made}
        turn.calls = [call for call in turn.calls if (call.id, call.name) not in again] + made


def _end_of_thought(text: str) -> int:
    """Some chat templates open `<think>` in the prompt, so that the reply only closes it."""
    if thought := _INLINE_THOUGHT.match(text):
        return thought.end()
    closed = _THOUGHT_ENDS.search(text)
    return closed.end() if closed and "<think>" not in text[: closed.start()] else 0


def _parts(role: Role, parts: Iterable[Any]) -> list[Turn]:
    """One turn for each result among the parts, and one for each run of text and calls."""
    turns: list[Turn] = []
    texts: dict[Turn, list[str]] = {}

    def speaker() -> Turn:
        if not turns or turns[-1] not in texts:
            turns.append(Turn(role))
            texts[turns[-1]] = []
        return turns[-1]

    for given in parts:
        part = {"text": given} if isinstance(given, str) else mapping(given, "`content`")
        kind = str(part.get("type") or "")[:80]
        if _is_result(part):
            turns.append(calls.result(mapping(first(part, *_KEYED_RESULT) or part, "a result")))
        elif role == "assistant" and (_CALL.fullmatch(kind) or first(part, *_KEYED_CALL)):
            made = calls.call(first(part, *_KEYED_CALL) or _hosted(part, kind))
            speaker().calls.append(made)
            returned = first(part, "output", "results", "outputs", "result")
            returned = None if kind == "image_generation_call" else returned
            if returned is not None or part.get("error"):
                turns.append(calls.result({**part, "content": returned}))
                turns[-1].answers = made
        elif role != "assistant" and (passage := calls.document(part)):
            speaker().passages += (passage,)
        elif (text := _text(part, kind, role)) is not None:
            texts[speaker()].append(text)
    for turn, pieces in texts.items():
        turn.text = _joined(pieces)
    return turns


def _hosted(part: dict[str, Any], kind: str) -> dict[str, Any]:
    """A call, with a name and arguments if the vendor runs the tool, as in `web_search_call`."""
    if kind.endswith("_call") and not kind.endswith(("function_call", "tool_call", "mcp_call")):
        given = {key: part[key] for key in ("queries", "code") if part.get(key)}
        arguments = part.get("operation") or given or None
        return {"name": kind.removesuffix("_call"), "arguments": arguments, **part}
    if "tool_type" in part and isinstance(text := embedded(part.get("arguments")), str) and text:
        # Inspect keeps the bare query or code of such a tool.
        return {**part, "arguments": {"input": text}}
    return part


def _text(part: dict[str, Any], kind: str, role: Role) -> str | None:
    if part.get("thought") is True or _UNSPOKEN.fullmatch(kind):
        transcript = part.get("transcript")
        return transcript if isinstance(transcript, str) else None
    for key in ("text", "refusal", "content"):
        text = part.get(key)
        text = text.get("value") if isinstance(text, dict) else text
        if isinstance(text, str):
            return text
    unspoken = not kind and any(_UNSPOKEN.fullmatch(str(key)[:80]) for key in part)
    if role != "assistant" or unspoken or part.keys() <= {"type"}:
        return None
    what = f"type {shown(kind)}" if kind else "keys " + ", ".join(map(shown, list(part)[:8]))
    raise TraceError(f"cannot read a part of the content with {what}")


def _joined(pieces: Iterable[str]) -> str:
    """Parts go on lines of their own, unless one was split off in the middle of a sentence."""
    out: list[str] = []
    for piece in filter(None, pieces):
        last, head = out[-1][-1] if out else " ", piece[0]
        if not (last.isspace() or last in "($€£¥₹" or head.isspace() or head in ".,;:!?%)"):
            out.append("\n")
        out.append(piece)
    return "".join(out)
