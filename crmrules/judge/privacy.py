"""Takes a ruleset's secrets out of a trace before a judge sees it."""

import json
from collections.abc import Callable
from typing import Any

from crmrules.errors import TraceError
from crmrules.traces.decoding import loads
from crmrules.types.trace import Message, ToolCall, Trace

Redact = Callable[[str], str]


def without_secrets(trace: Trace, redact: Redact) -> Trace:
    """Only what a judge may be sent. Messages keep their indexes, but not their offsets."""
    day = trace.date and trace.date.isoformat()
    return Trace(
        messages=tuple(_message(message, redact) for message in trace.messages),
        date=trace.date if day and redact(day) == day else None,
        facts=redacted(trace.facts, redact),
        context=tuple(_text(passage, redact) for passage in trace.context),
    )


def _message(message: Message, redact: Redact) -> Message:
    calls = tuple(
        ToolCall(name=redact(call.name), arguments=redacted(call.arguments, redact))
        for call in message.calls
    )
    return message.model_copy(update={"text": _text(message.text, redact), "calls": calls})


def _text(text: str, redact: Redact) -> str:
    """JSON is decoded first, since an escape would hide a secret from the search."""
    if "\\" in text and text.lstrip().startswith(("{", "[", '"')):
        try:
            return json.dumps(redacted(loads(text), redact), ensure_ascii=False)
        except TraceError:
            pass
    return redact(text)


def redacted(value: Any, redact: Redact) -> Any:
    """A JSON value with every key, text and number in it redacted."""
    if isinstance(value, dict):
        return {redact(str(key)): redacted(each, redact) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [redacted(each, redact) for each in value]
    if isinstance(value, str):
        return _text(value, redact)
    hidden = redact(str(value))
    return value if hidden == str(value) else hidden
