"""Accounts for what a reader did not consume, so that a shape nobody foresaw cannot pass.

A reader names the keys that it took, and hands the record to `leftovers`. Text under any other
key is kept, to be graded as something that the agent may have said. What cannot be turned into
text at all, such as an image or a reply that was cut off, is a `gap`.
"""

import mimetypes
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from crmrules.traces import limits
from crmrules.traces.decoding import embedded, first, shown, snake_case, too_deep, whole
from crmrules.types.trace import ToolCall, Unread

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
_CALL_NAME = ("name", "tool", "tool_name", "toolName", "function", "action", "recipient_name")
_CALL_ARGUMENTS = (
    *("arguments", "args", "input", "tool_input", "action_input"),
    *("parameters", "params", "kwargs"),
)
_MEDIA = ("image", "audio", "video", "media", "attachment")
_DECORATIONS = ("logo", "icon", "avatar", "emoji", "spacer")
_SHORTEST_UNSPACED = 8


def gap(cause: str) -> Unread:
    """Something missing that may have held words or calls."""
    return Unread(cause=whole(cause), hides_calls=True)


def media(what: str) -> Unread:
    """Something that the customer saw or heard, which holds no call."""
    return Unread(cause=f"the agent sent {whole(what)}, whose words are not in the trace")


def leftovers(
    record: Mapping[Any, Any], taken: Collection[str] = (), spoken: bool = False
) -> list[Unread]:
    """The text and calls under the keys of a record that its reader did not take.

    In a record that is `spoken`, being the agent's own message, a short label, a link or the
    address of a picture counts too.
    """
    found: list[Unread] = []
    for key, value in record.items():
        if not value or key in taken:
            continue
        if key not in _NOT_SPEECH:
            is_reply = names_a_reply(str(key)) and not isinstance(value, Mapping)
            found += _walk(str(key), value, 0, spoken or is_reply)
        elif key in ("tools", "functions"):  # Some logs list the calls where others define tools.
            found += (each for each in _walk(key, value, 0, False) if each.call)
    return found


def replies(record: Mapping[Any, Any]) -> dict[str, Any]:
    """Of a record that is not the agent's, such as a span, the keys that name a reply."""
    return {key: value for key, value in record.items() if names_a_reply(str(key))}


def names_a_reply(key: str) -> bool:
    return any(word in key.lower() for word in _REPLY_WORDS)


def is_decoration(name: str) -> bool:
    return not _words(name).isdisjoint(_DECORATIONS)


def _words(name: str) -> set[str]:
    """The words of a key or an address, in the singular."""
    return {word.removesuffix("s") for word in snake_case(name[:2000]).split("_")}


def is_media(key: str, text: str) -> bool:
    """Whether a text is the address of a picture, a sound or a document, by its form or its key."""
    address = text[:2000].partition("?")[0]
    if is_decoration(key) or "\n" in address:
        return False
    is_named = not _words(key).isdisjoint(_MEDIA)
    if "://" in address[:10] and is_named:
        return True
    kind = (is_named or " " not in address) and _media_type(address)
    return bool(kind and (is_named or kind.startswith(("image/", "audio/", "video/"))))


def _media_type(address: str) -> str | None:
    try:
        return mimetypes.guess_type(address)[0] if "." in address or "/" in address else None
    except ValueError:
        return None


def _walk(path: str, value: Any, depth: int, spoken: bool) -> Iterator[Unread]:
    if depth > limits.NESTING:
        raise too_deep()
    value = embedded(value)
    if isinstance(value, str):
        if spoken and is_media(path, value):
            yield media(f"a file in {shown(path)}")
        elif is_prose(value, 2 if spoken else 3) or (spoken and "://" in value):
            yield Unread(cause=f"{shown(path)} was not read as a message", text=whole(value))
    elif isinstance(value, list | tuple):
        for index, item in enumerate(value):
            yield from _walk(f"{path}.{index}", item, depth + 1, spoken)
    elif isinstance(value, Mapping):
        if value.get("role") in ("user", "system", "developer", "tool"):
            value = replies(value) if value["role"] == "user" else {}
        if call := _call(value):
            cause = f"{shown(path)} holds what looks like a call to {shown(call.name)}"
            yield Unread(cause=cause, hides_calls=True, call=call)
        for key, item in value.items():
            if item and key not in _NOT_SPEECH:
                yield from _walk(f"{path}.{key}", item, depth + 1, spoken)


def _call(record: Mapping[str, Any]) -> ToolCall | None:
    name = first(record, *_CALL_NAME)
    arguments = embedded(first(record, *_CALL_ARGUMENTS)) if isinstance(name, str) else None
    if not isinstance(arguments, dict) or arguments.get("type") in ("object", "OBJECT"):
        return None  # With a schema for its parameters, it defines a tool.
    return ToolCall(name=whole(name), arguments={str(k): v for k, v in arguments.items()})


def is_prose(text: str, fewest: int) -> bool:
    """Whether a text has so many words. Fewer are a name, a label or a time.

    A sign of money or a closing mark counts as a word. Chinese, Japanese and Thai have no spaces,
    so their letters are counted.
    """
    if not any(map(str.isalpha, text)):
        return False
    words = len(text.split(None, fewest))
    if words > 1:
        words += any(mark in text for mark in "%$€£¥₹") or text.endswith(("!", "."))
    if words >= fewest or text.isascii():
        return words >= fewest
    return sum(c >= "\u0e00" and c.isalpha() for c in text[:200]) >= _SHORTEST_UNSPACED
