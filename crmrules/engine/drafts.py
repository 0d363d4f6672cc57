"""Finds what an agent wrote to the customer: its replies, and the prose in its tool calls."""

import functools
import re
from collections.abc import Iterator
from typing import Any

from crmrules.engine.occurrence import dig
from crmrules.errors import TraceError
from crmrules.language import types
from crmrules.language.diagnostics import nearest
from crmrules.language.program import Policy, ProseTool
from crmrules.types.draft import Draft, FormField, Passage
from crmrules.types.trace import ToolCall, Trace

_PROSE_NAME = re.compile("body|message|(?<!con)text|content|html|reply", re.IGNORECASE)
_FEWEST_WORDS_IF_NAMED, _FEWEST_WORDS = 2, 8


def drafts_of(trace: Trace, policy: Policy) -> list[Draft]:
    drafts, customer = [], None
    for at, message in enumerate(trace.messages):
        if message.role == "user":
            customer = Passage(message.text, at)
        elif message.role == "assistant":
            if message.text.strip():
                drafts.append(Draft(at, None, (Passage(message.text, at),), customer=customer))
            for number, call in enumerate(message.calls):
                tool = policy.tools.get(call.name)
                if tool and (tool.text or tool.form):
                    passages = tuple(_passages(call, tool, at, number))
                    drafts.append(Draft(at, number, passages, _form(call, tool), customer))
    return drafts


def _form(call: ToolCall, tool: ProseTool) -> dict[str, FormField]:
    values = {
        field: FormField(name, dig(call.arguments, name)) for field, name in tool.form.items()
    }
    return {field: given for field, given in values.items() if given.value is not None}


def _passages(call: ToolCall, tool: ProseTool, message: int, number: int) -> Iterator[Passage]:
    for field in tool.text:
        value = dig(call.arguments, field)
        if isinstance(value, int | float):
            place = f"message {message}, call {number}"
            raise TraceError(f"{place}: `{field}` of `{call.name}` must be text, not {value!r}")
        for path, text in _strings(field, value):
            if text.strip():
                yield Passage(text, message, number, path)


def _strings(path: str, value: Any) -> Iterator[tuple[str, str]]:
    pending = [(path, value)]
    while pending:
        path, value = pending.pop()
        if isinstance(value, str):
            yield path, value
        elif isinstance(value, dict | list):
            inner = value.items() if isinstance(value, dict) else enumerate(value)
            pending += reversed([(f"{path}.{key}", item) for key, item in inner])


def unread_prose(trace: Trace, policy: Policy, since: int) -> tuple[str, ...]:
    """A warning for each tool whose arguments hold prose that no rule reads."""
    reading = any(map(types.reads_prose, policy.kinds))
    unread: dict[str, dict[str, None]] = {}
    for message in trace.messages[since:]:
        for call in message.calls:
            tool = policy.tools.get(call.name)
            if tool and not any(tool):
                continue
            known = (*tool.ignored, *tool.form.values(), *tool.text * reading) if tool else ()
            for name, value in call.arguments.items():
                # Under rules about calls alone, only a name like `body` is worth a warning.
                if name in known or not (reading or _names_prose(name)):
                    continue
                if field := _prose_in(name, value, known):
                    unread.setdefault(call.name, {})[field] = None
    return tuple(_warning(name, list(fields), policy, reading) for name, fields in unread.items())


def misnamed_fields(trace: Trace, policy: Policy, since: int) -> tuple[str, ...]:
    """A warning for each unknown argument that looks meant for a typed field left empty."""
    warnings: dict[str, None] = {}
    if policy.kinds.isdisjoint(types.RESOLVED):
        return ()
    for call in (call for message in trace.messages[since:] for call in message.calls):
        if (tool := policy.tools.get(call.name)) and tool.form:
            known = (*tool.text, *tool.form.values(), *tool.ignored)
            empty = [name for name in tool.form.values() if dig(call.arguments, name) is None]
            for name, value in call.arguments.items():
                if name not in known and value is not None and (hint := nearest(name, empty)):
                    warnings[f"no rule reads `{name}` of `{call.name}`; {hint}"] = None
    return tuple(warnings)


@functools.lru_cache(maxsize=1024)
def _names_prose(name: str) -> bool:
    return bool(_PROSE_NAME.search(name))


def _prose_in(name: str, value: Any, known: tuple[str, ...]) -> str | None:
    for path, text in _strings(name, value):
        fewest = _FEWEST_WORDS_IF_NAMED if _names_prose(path) else _FEWEST_WORDS
        read = any(f"{path}.".startswith(f"{each}.") for each in known)
        if not read and len(text.split(None, fewest)) >= fewest:
            return path if all(step.isidentifier() for step in path.split(".")) else name
    return None


def _warning(name: str, fields: list[str], policy: Policy, reading: bool) -> str:
    spelled = name if name.isidentifier() else f'"{name}"'
    tool = policy.tools.get(name)
    text = ", ".join(dict.fromkeys([*(tool.text if tool else ()), *fields]))
    advice = (
        f"declare `tool {spelled} {{ text {text} }}`, or `ignore` what no customer sees"
        if reading
        else f"add a rule about claims, or declare `tool {spelled} {{}}` if no customer sees it"
    )
    return f"`{name}` carries prose in `{'`, `'.join(fields)}` that no rule reads; {advice}"
