"""Reads messages in any vendor's spelling.

Tracing tools store each framework's messages untouched, so the spellings turn up mixed: OpenAI
chat and Responses, Anthropic, OpenTelemetry GenAI, LangChain, Gemini, Bedrock, Vercel's AI SDK,
pydantic-ai and Inspect.
"""

from collections.abc import Iterable
from typing import Any

from crmrules.errors import TraceError, excerpt
from crmrules.traces import calls, frameworks, generation, inline, parts, unread
from crmrules.traces.decoding import embedded, first, mapping, sequence, shown, whole
from crmrules.traces.turns import RawMessage
from crmrules.types.trace import Role, Unread

_SPELLINGS: dict[Role, str] = {
    "system": "system developer",
    "user": "user human customer",
    "assistant": "assistant ai agent model bot chatbot",
    "tool": "tool function ipython tool-response",
}
_ROLES = {name: role for role, names in _SPELLINGS.items() for name in names.split()}
_STREAMED = ("model", "AIMessageChunk")
"""Roles whose consecutive messages are the chunks of one reply, as Gemini's chats keep them."""
_CONTENT = ("parts", "content", "contents", "text")
_PLAIN_KEYS = frozenset(["role", "content", "tool_calls", "tool_call_id", "name"])
_CALLS = ("tool_calls", "toolCalls", "calls")
_MISSPELLED = ("tool_call", "toolcalls", "tool-calls", "function_calls", "tool_use", "Tool_calls")
_BODY = frozenset(
    [*_CONTENT, *_CALLS, *unread.THOUGHTS, "function_call", "refusal", "audio", "toolInvocations"]
)
_ATTACHMENTS = ("images", "attachments", "attachment", "experimental_attachments", "files")


def read(items: Iterable[Any]) -> list[RawMessage]:
    turns: list[RawMessage] = []
    streaming = False
    for index, item in enumerate(items):
        try:
            if turn := _plain(item):
                turns.append(turn)
                streaming = False
                continue
            found = _message(item)
        except TraceError as error:
            raise TraceError(f"message {index}: {error}") from None
        is_chunk = isinstance(item, dict) and (item.get("role") or item.get("type")) in _STREAMED
        if streaming and is_chunk and found and found[0].role == "assistant":
            last, chunk = turns[-1], found.pop(0)
            last.text, last.calls = parts.joined([last.text, chunk.text]), chunk.calls
            last.unread += chunk.unread
        turns += found
        streaming = is_chunk and turns[-1].role == "assistant" and not turns[-1].calls
    return turns


def is_message(value: Any) -> bool:
    if not isinstance(value, dict):
        return hasattr(value, "model_dump") and not hasattr(value, "messages")
    if "messages" in value:
        return False
    if "role" in value or "Role" in value or ("lc" in value and "kwargs" in value):
        return True
    kind = value.get("type")
    return frameworks.is_pydantic_ai(value) or (
        isinstance(kind, str)
        and (role_of(kind) is not None or parts.is_item(kind))
        and (not value.keys().isdisjoint(("content", "data", "call_id", "summary", "status")))
    )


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
    if record.keys() == {"parts"}:  # Gemini leaves out the role of a lone prompt.
        return {"role": "user", **record}
    return frameworks.from_langchain(record) or {str(k).lower(): v for k, v in record.items()}


def _plain(item: Any) -> RawMessage | None:
    """The commonest messages, OpenAI's text, calls and results, without the search for others."""
    if type(item) is not dict or not item.keys() <= _PLAIN_KEYS:
        return None
    role, text, listed = item.get("role"), item.get("content"), item.get("tool_calls")
    if role == "assistant" and type(text) is str and (not listed or type(listed) is list):
        turn = RawMessage(role, text, [calls.call(each) for each in listed or ()])
        inline.extract(turn)
        return turn
    if type(text) is str and not listed:
        if role == "tool":
            call_id, tool = str(item.get("tool_call_id") or ""), str(item.get("name") or "")
            return RawMessage(role, text, call_id=whole(call_id), tool=tool)
        if role in ("user", "system"):
            return RawMessage(role, text)
    elif role == "assistant" and text is None and type(listed) is list:
        return RawMessage(role, calls=[calls.call(each) for each in listed])
    return None


def _message(item: Any) -> list[RawMessage]:
    record = _unwrapped(item)
    if frameworks.is_pydantic_ai(record):
        return [turn for each in frameworks.from_pydantic_ai(record) for turn in _message(each)]
    named = first(record, "role", "type")
    role = role_of(named)
    if named == "data" and "role" in record:  # Version 4 of Vercel's SDK: the application shows it.
        return [RawMessage("system", unread=unread.leftovers(record, spoken=True))]
    if role is None or record.get("type") == "additional_tools":
        if parts.is_item(str(record.get("type"))) and (role or not record.get("role")):
            return _item(record)
        found = f"unknown role {shown(named)}" if named else "no `role`"
        raise TraceError(f"{found}; expected system, user, assistant or tool")
    key = next((key for key in _CONTENT if record.get(key) not in (None, "", [])), "content")
    content = record.get(key)
    if role == "tool":
        return _results(record, content)
    if _BODY.isdisjoint(record) and record.keys() - {"role", "name", "id", "finish_reason"}:
        keys = ", ".join(shown(key) for key in list(record)[:8])
        raise TraceError(f"no `content` and no `tool_calls`, only {keys}")
    if content is None or isinstance(content, str):
        turns = [RawMessage(role, content or "")]
    else:
        turns = parts.read(role, content if isinstance(content, list | tuple) else [content])
    if role == "assistant":
        if not turns or turns[0].role != "assistant":
            turns.insert(0, RawMessage(role))
        turns[0].unread += _rest(record, key)
        _complete(turns[0], record)
        for turn in turns:
            if turn.role == "assistant":
                inline.extract(turn)
        return _invoked(record, turns) + turns
    if record.get("tool_calls"):
        raise TraceError(f"a {role} message has `tool_calls`; only the assistant makes calls")
    turns = turns or [RawMessage(role)]
    # Some logs keep the reply on the message that it answers.
    turns[-1].unread += unread.leftovers(unread.replies(record))
    return turns


def _item(record: dict[str, Any]) -> list[RawMessage]:
    """An item of a Responses list that is no message."""
    turns = parts.read("assistant", [record])
    if turns and record.get("status") == "incomplete":
        turns[0].unread.append(unread.gap("an item was cut off before it was finished"))
    return turns


def _invoked(record: dict[str, Any], turns: list[RawMessage]) -> list[RawMessage]:
    """Version 4 of Vercel's SDK lists calls beside the text, and may repeat them as parts."""
    known = {call.id for turn in turns for call in turn.calls}
    listed = (mapping(each, "a call") for each in sequence(record.get("toolInvocations"), "calls"))
    new = [each for each in listed if str(each.get("toolCallId")) not in known]
    return parts.read("assistant", [{"type": "tool-invocation", "toolInvocation": n} for n in new])


def _results(record: dict[str, Any], content: Any) -> list[RawMessage]:
    if isinstance(content, list) and any(map(parts.is_result, content)):
        return parts.read("tool", content)
    turn = calls.result(record if content is None else {**record, "content": content})
    # Here `output` and `response` are the tool's.
    said = {k: v for k, v in record.items() if "reply" in str(k) or "assistant" in str(k)}
    turn.unread += unread.leftovers(said)
    return [turn]


def _rest(record: dict[str, Any], content_key: str) -> list[Unread]:
    """What an assistant's message holds that is neither its content nor a call."""
    taken = (content_key, *_CALLS, "function_call", "toolInvocations", "name", *_ATTACHMENTS)
    found = unread.leftovers(record, (*taken, *generation.ERROR_KEYS), spoken=True)
    found += [unread.media(f"a file in `{key}`") for key in _ATTACHMENTS if record.get(key)]
    if error := generation.error(record) or generation.error(record.get("result")):
        found.append(unread.gap(f"the reply is an error: {excerpt(generation.error_text(error))}"))
    elif cause := generation.cut_short(record):
        found.append(unread.gap(cause))
    return found


def _complete(turn: RawMessage, record: dict[str, Any]) -> None:
    """Adds the words and calls that an assistant's message holds outside its content."""
    for key in _MISSPELLED:
        if record.get(key):
            raise TraceError(f"calls are under {shown(key)}; the key should be `tool_calls`")
    extra = mapping(record.get("additional_kwargs"), "`additional_kwargs`")
    audio = record.get("audio") or extra.get("audio")
    spoken = audio.get("transcript") if isinstance(audio, dict) else None
    if audio and not spoken and not turn.text:
        turn.unread.append(unread.media("audio"))
    for said in (record.get("refusal") or extra.get("refusal"), spoken):
        if said and isinstance(said, str):
            turn.text = f"{turn.text}\n{said}" if turn.text else said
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
