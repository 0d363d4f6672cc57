"""Reads the request and response bodies of OpenAI, Anthropic, Gemini, Bedrock and Ollama."""

from typing import Any

from crmrules.errors import TraceError, excerpt
from crmrules.traces import generation, messages, ollama, order, unread
from crmrules.traces.decoding import embedded, first, mapping, sequence, shown
from crmrules.traces.turns import RawMessage

INSTRUCTIONS = ("system", "instructions", "system_instruction", "systemInstruction")
_EARLIER_CALLS = "automatic_function_calling_history"


def is_body(body: dict[str, Any]) -> bool:
    return (
        "messages" in body
        or is_response(body)
        or ("input" in body and "model" in body)
        or any(are_messages(body.get(key)) for key in ("input", "output"))
        or isinstance(body.get("contents"), list)
        or ("contents" in body and "model" in body)
        or messages.is_message(body)
    )


def is_response(body: dict[str, Any]) -> bool:
    """Whether a body is an API's answer, and not a conversation that someone saved."""
    output = body.get("output")
    return (
        not body.keys().isdisjoint(("choices", "promptFeedback", "prompt_feedback", "stop_reason"))
        or _are_candidates(body.get("candidates"))
        or body.get("object") == "response"
        or ollama.is_response(body)
        or (isinstance(output, dict) and messages.is_message(output.get("message")))
    )


def _are_candidates(value: Any) -> bool:
    keys = ("content", "finishReason", "finish_reason")
    return isinstance(value, list) and any(
        isinstance(each, dict) and not each.keys().isdisjoint(keys) for each in value[:1]
    )


def are_messages(value: Any) -> bool:
    return isinstance(value, list) and any(map(messages.is_message, value[:5]))


def keys_read(body: dict[str, Any]) -> list[str]:
    """The keys that `system`, `history` and `reply` consume."""
    keys = [*INSTRUCTIONS, _history_key(body), _reply_key(body), _EARLIER_CALLS, "error"]
    return [*keys, *body] if _reply_key(body) == "role" else keys


def system(body: dict[str, Any]) -> list[RawMessage]:
    """The instructions that stand beside the messages."""
    config = body.get("config")
    given = first({**config, **body} if isinstance(config, dict) else body, *INSTRUCTIONS)
    if not given:
        return []
    if are_messages(given):
        return messages.read(given)
    content = given.get("parts", given) if isinstance(given, dict) else given
    return messages.read([{"role": "system", "content": content}])


def _history_key(body: dict[str, Any]) -> str:
    is_gemini = "contents" in body and not messages.is_message(body)
    return "messages" if "messages" in body else "contents" if is_gemini else "input"


def history(body: dict[str, Any]) -> list[RawMessage]:
    """The messages of a request."""
    key = _history_key(body)
    if key == "messages":
        return messages.read(order.oldest_first(sequence(embedded(body[key]), "`messages`")))
    given = body.get(key)
    if isinstance(given, dict) and (messages.is_message(given) or "parts" in given):
        given = [given]
    if isinstance(given, dict):
        return system(given) + history(given) if is_body(given) else []
    listed = [given] if isinstance(given, str) else sequence(given, f"`{key}`")
    said = [{"role": "user", "content": each} if isinstance(each, str) else each for each in listed]
    return together(messages.read(order.oldest_first(said)))


def _reply_key(body: dict[str, Any]) -> str:
    if "choices" in body:
        return "choices"
    if _are_candidates(body.get("candidates")):
        return "candidates"
    if messages.is_message(body):
        return "role"
    if ollama.is_response(body):
        return "message"
    return "output" if is_response(body) or are_messages(body.get("output")) else ""


def reply(body: dict[str, Any]) -> list[RawMessage]:
    """The messages of a response. Each of several choices is graded, as any may have been sent."""
    if body.get("object") == "chat.completion.chunk" and not _is_assembled(body):
        raise TraceError("this is one chunk of a streamed reply; save the whole completion")
    key = _reply_key(body)
    if is_response(body):
        refuse_error(body)
    if key == "role":
        return messages.read([body])
    if key in ("choices", "candidates"):
        choices = [mapping(each, "a choice") for each in sequence(body[key], f"`{key}`")]
        turns = messages.read(sequence(body.get(_EARLIER_CALLS), f"`{_EARLIER_CALLS}`"))
        turns += [turn for choice in choices for turn in _chosen(choice)]
    elif key == "message":
        turns = messages.read([body[key]])
    elif key and isinstance(output := body.get("output"), dict):
        turns = messages.read([output.get("message")])
    else:
        turns = together(messages.read(sequence(body.get(key), "`output`")))
    if turns and (cause := generation.cut_short(body)):
        turns[-1].unread.append(unread.gap(cause))
    return turns


def refuse_error(response: Any) -> None:
    """Raises a TraceError that quotes the error in a response, or in its `body`."""
    if not isinstance(response, dict):
        return
    if error := generation.error(embedded(response.get("body"))) or generation.error(response):
        raise TraceError(f"the response is an error: {excerpt(generation.error_text(error))}")
    feedback = first(response, "promptFeedback", "prompt_feedback")
    if isinstance(feedback, dict) and (reason := first(feedback, "blockReason", "block_reason")):
        raise TraceError(f"the response holds no reply: the prompt was blocked for {shown(reason)}")


def _is_assembled(chunk: dict[str, Any]) -> bool:
    """Tracers join a stream's deltas into a message, and keep the last chunk's other fields."""
    choices = sequence(chunk.get("choices"), "`choices`")
    return bool(choices) and all(mapping(each, "a choice").get("message") for each in choices)


def _chosen(choice: dict[str, Any]) -> list[RawMessage]:
    if choice.keys().isdisjoint(("message", "text", "content", "finishReason")):
        raise TraceError("a choice has no `message`")
    key = next((key for key in ("message", "content") if choice.get(key)), "text")
    said = choice.get(key)
    message = {"content": said} if isinstance(said, str | None) else mapping(said, f"`{key}`")
    turns = messages.read([{"role": "assistant", **message}])
    turns[-1].unread += unread.leftovers(choice, (key,))
    return turns


def together(turns: list[RawMessage]) -> list[RawMessage]:
    """Joins calls to the assistant's turn just before, as Responses lists each as its own item."""
    joined: list[RawMessage] = []
    for turn in turns:
        if joined and turn.calls and not turn.text and joined[-1].role == "assistant":
            joined[-1].calls += turn.calls
            joined[-1].unread += turn.unread
        else:
            joined.append(turn)
    return joined
