"""Reads the trace envelope: messages, or a request and its response, and the keys beside them."""

from typing import Any

from crmrules.errors import TraceError, excerpt
from crmrules.traces import bodies, dates, generation, messages, order, unread
from crmrules.traces.decoding import embedded, first, mapping, sequence
from crmrules.traces.turns import Origin, RawMessage, assemble
from crmrules.types.trace import Trace, Unread

_TIMES = ("timestamp", "created", "created_at", "createTime", "create_time")
_REPLY = ("response", "output", "completion", "reply", "assistant_response", "final_output")
_REQUEST = ("request", "body", "params")
_RESPONSE = ("response", "result", "output", "completion")
_ENVELOPE = ("id", "scenario", "date", "facts", "context", "corpus", "messages")
_ENDING_KEYS = ("finish_reason", "finishReason", "truncated")
_NO_REPLY = "the request has no reply"


def matches(record: dict[str, Any]) -> bool:
    wrapped = (_wrapped(record, keys) for keys in (_REQUEST, _RESPONSE))
    return bodies.is_body(record) or any(wrapped)


def _wrapped(record: dict[str, Any], keys: tuple[str, ...]) -> tuple[str, dict[str, Any]] | None:
    """The request or response that a record wraps, as logs and batch files do, and its key."""
    for key in keys:
        inner: Any = embedded(record[key]) if key in record else None
        inner = inner.model_dump() if hasattr(inner, "model_dump") else inner
        if isinstance(inner, dict) and key not in bodies.keys_read(record):
            body = embedded(first(inner, "body", "message"))
            body = body if isinstance(body, dict) and not bodies.is_body(inner) else inner
            if bodies.is_body(body):
                return key, body
    return None


def name(record: dict[str, Any]) -> Any:
    if "custom_id" in record:
        return record["custom_id"]
    return first(record, "id", "trace_id", "conversation_id", "responseId", "response_id")


def trace(record: dict[str, Any], origin: Origin) -> Trace:
    request, response = _wrapped(record, _REQUEST), _wrapped(record, _RESPONSE)
    wrapped = dict(filter(None, (request, response)))
    spoken = [*([record] if bodies.is_body(record) else []), *wrapped.values()]
    instructions = next(filter(None, map(bodies.system, spoken)), [])
    turns = [turn for body in spoken for turn in (*bodies.history(body), *bodies.reply(body))]
    taken = [*wrapped, *(bodies.keys_read(record) if spoken[0] is record else ())]
    taken += [key for key in record if str(key).strip().lower() in _ENVELOPE]
    for key in _REPLY:
        if key in record and key not in taken and (said := _beside(record, key)):
            taken.append(key)
            turns += [] if _repeats(said, turns) else said
    if request and not response and record.get("response") and "response" not in taken:
        raise TraceError("`response` is not a whole response of a known API")
    rest = unread.leftovers(record, (*taken, *generation.ERROR_KEYS))
    rest += [each for b in wrapped.values() for each in unread.leftovers(b, bodies.keys_read(b))]
    expects_reply = request or any(map(bodies.is_response, spoken)) or record.keys() & _REPLY
    rest += _failure(record, turns, bool(expects_reply))
    if link := next(filter(None, map(_stored_history, spoken)), None):
        missing = f"`{link}` names earlier messages that are not in the trace"
        rest.append(unread.gap(f"{missing}; put them in `input` in its place"))
    warnings = []
    envelope = {str(key).strip().lower(): value for key, value in record.items()}
    stamp = next(filter(None, (first(body, *_TIMES) for body in (envelope, *spoken))), None)
    if stamp and not first(envelope, "date"):
        try:
            envelope["date"] = dates.day(stamp)
        except TraceError as error:
            warnings.append(f"{error}. It was not used.")
    return assemble(turns and instructions + turns, origin, envelope, warnings, rest)


def _stored_history(body: dict[str, Any]) -> str | None:
    """The key by which a call goes on from messages that the server keeps."""
    if body.get("conversation") and ("input" in body or body.get("object") == "response"):
        return "conversation"
    return "previous_response_id" if body.get("previous_response_id") else None


def _beside(record: dict[str, Any], key: str) -> list[RawMessage]:
    """The reply that stands beside the messages, as text or as more messages."""
    given = record[key]
    value = embedded(given)
    bodies.refuse_error(value)
    if bodies.are_messages(value) or messages.is_message(value):
        return bodies.together(messages.read(value if isinstance(value, list) else [value]))
    if not isinstance(given, str) or not given.strip():
        return []
    if error := generation.error_in(given):
        raise TraceError(f"the response is an error: {excerpt(error)}")
    if any(line.replace(" ", "", 1).startswith("data:{") for line in given.lstrip().split("\n", 2)):
        raise TraceError("the response is a stream of events; save the whole completion")
    return messages.read([{"role": "assistant", "content": given}])


def _repeats(said: list[RawMessage], turns: list[RawMessage]) -> bool:
    def content(some: list[RawMessage]) -> list[object]:
        return [(t.role, t.text, [(c.name, c.arguments) for c in t.calls]) for t in some]

    return content(said) == content(turns[-len(said) :])


def _failure(record: dict[str, Any], turns: list[RawMessage], expects_reply: bool) -> list[Unread]:
    """An error beside the messages, or a request that has no answer."""
    answered = bool(turns) and turns[-1].role == "assistant"
    if not expects_reply and all(key in _ENVELOPE for key in record):
        return []
    result = record.get("result")
    error = generation.named_error(record)
    if not answered:  # Beside a reply, a status or a result may be that of a test.
        error = error or generation.error(record) or generation.error(result)
    if error:
        cause = f"the generation ended with an error: {excerpt(generation.error_text(error))}"
        if not answered:
            raise TraceError(cause)
        return [unread.gap(cause)]
    if cut := generation.known_cut({key: record.get(key) for key in _ENDING_KEYS}):
        return [unread.gap(cut)]
    ran_a_tool = bool(turns) and turns[-1].answers is not None
    return [unread.gap(_NO_REPLY)] if expects_reply and not (answered or ran_a_tool) else []


def bare(items: list[Any], origin: Origin, paged: bool = False, partial: bool = False) -> Trace:
    """A list of messages with nothing around it."""
    turns = messages.read(order.oldest_first(items, paged))
    has_items = any(isinstance(item, dict) and "call_id" in item for item in items)
    rest = [unread.gap("this is one page of a longer list (`has_more`)")] if partial else []
    return assemble(bodies.together(turns) if has_items else turns, origin, {}, (), rest)


def streamed(chunks: list[Any], origin: Origin) -> Trace:
    """Gemini's streamed response, whose chunks are each shaped like a whole one."""
    candidates = [sequence(chunk["candidates"], "`candidates`") for chunk in chunks]
    contents = [mapping(mapping(c, "a chunk").get("content"), "`content`") for (c,) in candidates]
    said = [part for content in contents for part in sequence(content.get("parts"), "`parts`")]
    whole = {**candidates[-1][0], "content": {"role": "model", "parts": said}}
    return trace({**chunks[-1], "candidates": [whole]}, origin)


def is_stream(items: list[Any]) -> bool:
    listed = [item.get("candidates") if isinstance(item, dict) else None for item in items]
    alone = [e[0] for e in listed if isinstance(e, list) and len(e) == 1 and isinstance(e[0], dict)]
    ended = any(first(each, "finishReason", "finish_reason") for each in alone[:-1])
    return len(items) > 1 and len(alone) == len(items) and not ended
