"""Reads the trace envelope, and the requests and responses of OpenAI's and Anthropic's APIs."""

import re
from typing import Any

from crmrules.errors import TraceError
from crmrules.traces import dates, messages
from crmrules.traces.decoding import as_text, embedded, first, mapping, sequence, whole
from crmrules.traces.turns import Origin, Turn, assemble
from crmrules.types.trace import Trace

_TIMES = ("timestamp", "created", "created_at")
_REPLY = ("response", "output", "completion", "reply")
_INSTRUCTIONS = ("system", "instructions", "system_instruction", "systemInstruction")
_REQUEST = ("request", "body", "params")
_RESPONSE = ("response", "result")
_EVENT_STREAM = re.compile(r"\s*(?:event: \S+\s+)?data: ?\{")


def matches(record: dict[str, Any]) -> bool:
    return _is_body(record) or any(_wrapped(record, keys) for keys in (_REQUEST, _RESPONSE))


def _is_body(body: dict[str, Any]) -> bool:
    return (
        "messages" in body
        or "choices" in body
        or body.get("object") == "response"
        or ("input" in body and "model" in body)
        or any(_are_messages(body.get(key)) for key in ("input", "output"))
        or messages.is_message(body)
    )


def _are_messages(value: Any) -> bool:
    return isinstance(value, list) and any(map(messages.is_message, value[:5]))


def _bodies(record: dict[str, Any]) -> list[dict[str, Any]]:
    """The record, then any request and response that it wraps, as logs and batch files do."""
    if record.keys().isdisjoint(_REQUEST + _RESPONSE):
        return [record]
    return [record, *filter(None, (_wrapped(record, keys) for keys in (_REQUEST, _RESPONSE)))]


def _wrapped(record: dict[str, Any], keys: tuple[str, ...]) -> dict[str, Any] | None:
    inner = embedded(first(record, *keys))
    if not isinstance(inner, dict):
        return None
    body = embedded(first(inner, "body", "message"))
    body = body if isinstance(body, dict) else inner
    return body if _is_body(body) else None


def _is_stored(body: dict[str, Any]) -> bool:
    """Whether a Responses call belongs to a conversation whose history the server keeps."""
    return bool(body.get("conversation")) and ("input" in body or body.get("object") == "response")


def _unanswered(record: dict[str, Any]) -> str:
    """The warning for a `response` with no reply. Beside a request, it must not pass unread."""
    response = record["response"]
    for part in (response, response.get("body")) if isinstance(response, dict) else ():
        if isinstance(part, dict) and part.get("error"):
            return f"the response is an error: {whole(as_text(part['error']))[:200]}"
    cause = "`response` is not a whole response of OpenAI's or Anthropic's API"
    if _wrapped(record, _REQUEST):
        raise TraceError(cause)
    return f"{cause}. It was not graded."


def name(record: dict[str, Any]) -> Any:
    return (
        first(record, "id", "trace_id", "conversation_id")
        if "custom_id" not in record
        else (record["custom_id"])
    )


def trace(record: dict[str, Any], origin: Origin) -> Trace:
    bodies = _bodies(record)
    spoken = [body for body in bodies if _is_body(body)]
    instructions = next(filter(None, map(system, spoken)), [])
    turns = [turn for body in spoken for turn in (*history(body), *reply(body))]
    warnings = []
    if _wrapped(record, _RESPONSE) is None:
        beside = first(record, *_REPLY)
        if isinstance(beside, str) and _EVENT_STREAM.match(beside):
            raise TraceError("the response is a stream of events; save the whole completion")
        if isinstance(beside, str) and all(beside != turn.text for turn in turns[-1:]):
            turns += messages.read([{"role": "assistant", "content": beside}])
        elif _are_messages(record.get("response")):
            turns += together(messages.read(record["response"]))
        elif record.get("response") and not isinstance(beside, str):
            warnings.append(_unanswered(record))
    if any(body.get("previous_response_id") or _is_stored(body) for body in spoken):
        warnings.append("this continues an earlier response, whose messages are not in the trace")
    envelope = {str(key).strip().lower(): value for key, value in record.items()}
    stamp = next(filter(None, (first(body, *_TIMES) for body in (envelope, *bodies))), None)
    if stamp and not first(envelope, "date"):
        try:
            envelope["date"] = dates.day(stamp)
        except TraceError as error:
            warnings.append(f"{error}. It was not used.")
    return assemble(turns and instructions + turns, origin, envelope, warnings)


def system(body: dict[str, Any]) -> list[Turn]:
    """The instructions that stand beside the messages."""
    given = first(body, *_INSTRUCTIONS)
    if not given:
        return []
    if _are_messages(given):
        return messages.read(given)
    content = given.get("parts", given) if isinstance(given, dict) else given
    return messages.read([{"role": "system", "content": content}])


def history(body: dict[str, Any]) -> list[Turn]:
    """The messages of a request."""
    if "messages" in body:
        return messages.read(sequence(embedded(body["messages"]), "`messages`"))
    given = body.get("input")
    if isinstance(given, str):
        return [Turn("user", given)]
    return together(messages.read(sequence(given, "`input`")))


def reply(body: dict[str, Any]) -> list[Turn]:
    """The messages of a response. Each of several choices is graded, as any may have been sent."""
    if body.get("object") == "chat.completion.chunk" and not _is_assembled(body):
        raise TraceError("this is one chunk of a streamed reply; save the whole completion")
    if "choices" in body:
        choices = [mapping(each, "a choice") for each in sequence(body["choices"], "`choices`")]
        return messages.read({"role": "assistant", **_chosen(choice)} for choice in choices)
    if messages.is_message(body):
        return messages.read([body])
    if body.get("object") == "response" and body.get("error") and not body.get("output"):
        raise TraceError(f"the response is an error: {as_text(body['error'])[:200]}")
    if body.get("object") == "response" or _are_messages(body.get("output")):
        return together(messages.read(sequence(body.get("output"), "`output`")))
    return []


def _is_assembled(chunk: dict[str, Any]) -> bool:
    """Tracers join a stream's deltas into a message, and keep the last chunk's other fields."""
    choices = sequence(chunk.get("choices"), "`choices`")
    return bool(choices) and all(mapping(each, "a choice").get("message") for each in choices)


def _chosen(choice: dict[str, Any]) -> dict[str, Any]:
    if "message" not in choice and "text" not in choice:
        raise TraceError("a choice has no `message`")
    return mapping(choice.get("message"), "`message`") or {"content": choice.get("text")}


def together(turns: list[Turn]) -> list[Turn]:
    """Joins calls to the assistant's turn just before, as Responses lists each as its own item."""
    joined: list[Turn] = []
    for turn in turns:
        if joined and turn.calls and not turn.text and joined[-1].role == "assistant":
            joined[-1].calls += turn.calls
        else:
            joined.append(turn)
    return joined


def bare(items: list[Any], origin: Origin) -> Trace:
    """A list of messages with nothing around it."""
    turns = messages.read(items)
    has_items = any(isinstance(item, dict) and "call_id" in item for item in items)
    return assemble(together(turns) if has_items else turns, origin, {})
