"""Accounts for what a reader did not consume, so that a shape nobody foresaw cannot pass.

A reader names the keys that it took, and hands the record to `leftovers`. Text under any other
key is kept, to be graded as something that the agent may have said. What cannot be turned into
text at all, such as an image or a reply that was cut off, is a `gap`.
"""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from crmrules.traces import limits
from crmrules.traces.decoding import embedded, first, shown, too_deep, whole
from crmrules.types.trace import Unread

THOUGHTS = (
    *("reasoning", "reasoning_content", "reasoning_details", "reasoningText", "reasoningContent"),
    *("thinking", "thinking_blocks", "redacted_thinking", "thought", "thoughts"),
)
_SETTINGS = (
    *("tools", "functions", "tool_choice", "toolConfig", "tool_config", "response_format"),
    *("generationConfig", "generation_config", "config", "output_config", "schema", "headers"),
    *("system", "system_prompt", "instructions", "system_instruction", "systemInstruction"),
    *("usage", "logprobs", "signature", "encrypted_content", "user_agent"),
)
_SOURCES = (
    *("facts", "context", "corpus", "policy", "documents", "source_documents", "sources"),
    *("citations", "annotations", "search_results", "groundingMetadata", "grounding_metadata"),
)
_ANSWER_KEYS = (
    *("expect", "expected", "expected_output", "expected_response", "target", "ideal"),
    *("reference", "ground_truth", "class", "label", "labels", "why", "tags", "scores"),
)
_NOT_SPEECH = frozenset(THOUGHTS + _SETTINGS + _SOURCES + _ANSWER_KEYS)
"""Keys that hold reasoning, a request's settings, the agent's sources or a test's answers."""
_REPLY_WORDS = ("reply", "response", "output", "answer", "completion", "assistant", "bot", "agent")
_CALL_NAME = ("name", "tool", "tool_name", "toolName")
_CALL_ARGUMENTS = ("arguments", "args", "input", "tool_input", "parameters")


def gap(cause: str) -> Unread:
    """Something missing that may have held words or calls."""
    return Unread(cause=whole(cause), hides_calls=True)


def media(what: str) -> Unread:
    """Something that the customer saw or heard, which holds no call."""
    return Unread(cause=f"the agent sent {whole(what)}, whose words are not in the trace")


def leftovers(record: Mapping[Any, Any], taken: Collection[str] = ()) -> list[Unread]:
    """The text and calls under the keys of a record that its reader did not take."""
    return [
        found
        for key, value in record.items()
        if value and key not in taken and key not in _NOT_SPEECH
        for found in _walk(str(key), value, 0)
    ]


def names_a_reply(key: str) -> bool:
    """For records whose other keys are not the agent's: a customer's message, or a span."""
    return any(word in key.lower() for word in _REPLY_WORDS)


def _walk(path: str, value: Any, depth: int) -> Iterator[Unread]:
    if depth > limits.NESTING:
        raise too_deep()
    value = embedded(value)
    if isinstance(value, str):
        if _is_prose(value):
            yield Unread(cause=f"{shown(path)} was not read as a message", text=whole(value))
    elif isinstance(value, list | tuple):
        for index, item in enumerate(value):
            yield from _walk(f"{path}.{index}", item, depth + 1)
    elif isinstance(value, Mapping):
        if value.get("role") in ("user", "system", "developer", "tool"):
            return
        tool = first(value, *_CALL_NAME)
        if isinstance(tool, str) and isinstance(embedded(first(value, *_CALL_ARGUMENTS)), dict):
            cause = f"{shown(path)} holds what looks like a call to {shown(tool)}"
            yield Unread(cause=cause, hides_calls=True, tool=whole(tool))
        for key, item in value.items():
            if item and key not in _NOT_SPEECH:
                yield from _walk(f"{path}.{key}", item, depth + 1)


def _is_prose(text: str) -> bool:
    """Three words, or two if they name a sum. Fewer are a name, a label or a time."""
    words = len(text.split(None, 2))
    return any(map(str.isalpha, text)) and words + any(mark in text for mark in "%$€£¥₹") >= 3
