"""Reads the history and the draft that `check_next` is given."""

from collections.abc import Mapping
from typing import Any

from crmrules.engine import histories
from crmrules.errors import TraceError
from crmrules.traces import coerce
from crmrules.traces.decoding import bounded
from crmrules.types.trace import Message, Trace


def with_draft(history: Any, draft: Any) -> tuple[Trace, int]:
    """The conversation as it would be with the draft sent, and where the draft begins."""
    before = history_of(history)
    messages = before.messages + messages_of(draft)
    return before.model_copy(update={"messages": messages}), len(before.messages)


def history_of(history: Any) -> Trace:
    """As for any trace, except that there need be no messages, and none from the agent."""
    if isinstance(history, list | tuple | None):
        history = {"messages": history or []}
    if not (isinstance(history, Mapping) and isinstance(history.get("messages"), list | tuple)):
        return coerce(history)
    given = list(history["messages"])
    if given and all(isinstance(message, Message) for message in given):
        return history_of({**history, "messages": []}).model_copy(update={"messages": tuple(given)})
    return histories.parse(given, {k: v for k, v in history.items() if k != "messages"})


def messages_of(draft: Any) -> tuple[Message, ...]:
    if isinstance(draft, str):
        # Its calls count, and so does all its text, since that is what will be sent.
        (read,) = coerce([{"role": "assistant", "content": draft}]).messages
        return (read.model_copy(update={"text": bounded(draft)}),)
    if isinstance(draft, Message):
        messages: tuple[Message, ...] = (draft,)
    else:
        parts = [_message(part) for part in (draft if isinstance(draft, list | tuple) else [draft])]
        messages = coerce({"messages": [histories.OPENING, *parts]}).messages[1:]
    if not messages or any(message.role != "assistant" for message in messages):
        raise TraceError("a draft must be the assistant's own message")
    return messages


def _message(draft: Any) -> Mapping[str, Any]:
    draft = histories.plain(draft)
    if isinstance(draft, Mapping):
        if "role" in draft or draft.get("type") == "function_call":
            return draft
        if "content" in draft or "tool_calls" in draft:
            return {"role": "assistant", **draft}
        if "function" in draft:
            return {"role": "assistant", "tool_calls": [draft]}
        if "body" in draft or "subject" in draft:
            draft = {"name": "draft_email", "arguments": dict(draft)}
        if "name" in draft and "arguments" in draft:
            call = {"id": "draft", "type": "function", "function": dict(draft)}
            return {"role": "assistant", "tool_calls": [call]}
    raise TraceError(
        "a draft must be text, an assistant message, a tool call, a DraftEmail or its fields"
    )
