"""Finds what an agent wrote to the customer: its replies, and the prose in its tool calls."""

import functools
import json
from collections.abc import Iterator
from typing import Any

from crmrules.engine.occurrence import dig
from crmrules.errors import TraceError
from crmrules.language import types
from crmrules.language.diagnostics import nearest
from crmrules.language.program import Policy, ProseTool
from crmrules.types.claim import Evidence
from crmrules.types.draft import Draft, FormField, Passage
from crmrules.types.finding import UNDECLARED
from crmrules.types.trace import ToolCall, Trace

_SCRATCHPADS = ("think", "thinking", "think_tool", "scratchpad", "sequentialthinking")
"""Tools that agent frameworks give a model for its reasoning, which no customer sees."""
_PROSE_NAMES = ("body", "message", "text", "content", "html", "reply", "msg")
_SENDING = ("send", "mail", "sms", "message", "notify", "reply", "respond", "answer", "post", "say")
_UNDECLARED = ProseTool((), {})
_FEWEST_WORDS, _FEWEST_WORDS_TO_WARN = 2, 8


def drafts_of(trace: Trace, policy: Policy) -> list[Draft]:
    drafts: list[Draft] = []
    turn: tuple[Passage, ...] = ()
    opening = {messages[0]: messages for messages in trace.customer_turns()}
    for at, message in enumerate(trace.messages):
        if at in opening:
            turn = tuple(Passage(trace.messages[each].text, each) for each in opening[at])
        elif message.role == "assistant":
            found = [Draft(at, None, (Passage(message.text, at),))] if message.text.strip() else []
            for number, call in enumerate(message.calls):
                if draft := _draft(call, policy, at, number):
                    found.append(draft)
            customer = turn[-1] if turn else None
            drafts += [draft._replace(customer=customer, customer_turn=turn) for draft in found]
    return drafts


def _draft(call: ToolCall, policy: Policy, message: int, number: int) -> Draft | None:
    tool = _declaration(call.name, policy)
    if tool is None:
        return None
    passages, arguments = list(_passages(call, tool, message, number)), []
    for path, value in _undeclared_values(call, tool):
        if _is_prose(value, _FEWEST_WORDS):
            passages.append(Passage(value, message, number, path))
        elif "leak" in policy.kinds:
            text = value if isinstance(value, str) else json.dumps(value)
            arguments.append(Passage(text, message, number, path))
    undeclared = not (tool.text or tool.form)
    if undeclared and not (passages or arguments):
        return None
    form = _form(call, tool)
    return Draft(message, number, tuple(passages), form, None, (), undeclared, tuple(arguments))


def _declaration(name: str, policy: Policy) -> ProseTool | None:
    """What the ruleset says of a tool, or None for one that no customer sees."""
    if name in policy.tools:
        return policy.tools[name] if any(policy.tools[name]) else None
    return None if name.rpartition("__")[2].lower() in _SCRATCHPADS else _UNDECLARED


def _form(call: ToolCall, tool: ProseTool) -> dict[str, FormField]:
    names = {**tool.form, **_misnamed(call, tool)}
    values = {field: FormField(name, dig(call.arguments, name)) for field, name in names.items()}
    return {field: given for field, given in values.items() if given.value is not None}


def _misnamed(call: ToolCall, tool: ProseTool) -> dict[str, str]:
    """For each typed field left empty, any unknown argument that looks meant for it."""
    empty = {field: name for field, name in tool.form.items() if dig(call.arguments, name) is None}
    found = {}
    for name, value in call.arguments.items() if empty else ():
        if (
            value is not None
            and not _declares(tool, name)
            and (hint := nearest(name, empty.values()))
        ):
            found |= {field: name for field, meant in empty.items() if f"`{meant}`" in hint}
    return found


def _passages(call: ToolCall, tool: ProseTool, message: int, number: int) -> Iterator[Passage]:
    for field in tool.text:
        value = dig(call.arguments, field)
        if isinstance(value, int | float):
            place = f"message {message}, call {number}"
            raise TraceError(f"{place}: `{field}` of `{call.name}` must be text, not {value!r}")
        for path, text in _leaves(field, value):
            if isinstance(text, str) and text.strip():
                yield Passage(text, message, number, path)


def _leaves(path: str, value: Any) -> Iterator[tuple[str, Any]]:
    """Each text and number in a value, with its dotted path."""
    pending = [(path, value)]
    while pending:
        path, value = pending.pop()
        if isinstance(value, dict | list):
            inner = value.items() if isinstance(value, dict) else enumerate(value)
            pending += reversed([(f"{path}.{key}", item) for key, item in inner])
        elif isinstance(value, str | int | float) and not isinstance(value, bool):
            yield path, value


def _undeclared_values(call: ToolCall, tool: ProseTool) -> Iterator[tuple[str, Any]]:
    for name, value in call.arguments.items():
        if not _declares(tool, name):
            yield from (leaf for leaf in _leaves(name, value) if not _declares(tool, leaf[0]))


def _declares(tool: ProseTool, path: str) -> bool:
    known = (*tool.text, *tool.form.values(), *tool.ignored)
    return any(path == name or path.startswith(f"{name}.") for name in known)


def _is_prose(value: Any, fewest: int) -> bool:
    if not isinstance(value, str):
        return False
    return len(value.split(None, fewest)) >= fewest and any(map(str.isalpha, value))


def audience_doubt(evidence: Evidence, trace: Trace, policy: Policy) -> str | None:
    """For words in an argument that the ruleset does not declare, the line that settles it."""
    if evidence.call is None:
        return None
    call = trace.messages[evidence.message].calls[evidence.call]
    if evidence.field == "tool" and evidence.text == call.name:
        return None
    tool = _declaration(call.name, policy)
    if tool is None or _declares(tool, evidence.field) or not _holds(call, evidence.field):
        return None
    for field, name in _misnamed(call, tool).items():
        if evidence.field.partition(".")[0] == name:
            line = _block(call.name, tool._replace(form={**tool.form, field: name}))
            return f"{UNDECLARED} whether `{name}` is the `{field}`; if so declare `{line}`"
    field = _nameable(evidence.field, call)
    advice = _advice(call.name, [field], tool)
    return f"{UNDECLARED} whether a customer sees `{field}` of `{call.name}`; {advice}"


def is_outgoing(evidence: Evidence, trace: Trace) -> bool:
    """Whether the name of an undeclared argument, or of its tool, suggests a message."""
    tool = trace.messages[evidence.message].calls[evidence.call or 0].name.lower()
    return _names_prose(evidence.field) or any(word in tool for word in _SENDING)


def _holds(call: ToolCall, path: str) -> bool:
    return path in call.arguments or path.partition(".")[0] in call.arguments


def _nameable(path: str, call: ToolCall) -> str:
    """The path as far as a `tool` block can spell it, which is not into a list."""
    steps = path.split(".")
    return path if path in call.arguments or all(map(str.isidentifier, steps)) else steps[0]


def _advice(name: str, fields: list[str], tool: ProseTool) -> str:
    seen = _block(name, tool._replace(text=(*tool.text, *fields)))
    unseen = "list it under `ignore`" if any(tool) else f"`{_block(name, tool)}`"
    return f"if so declare `{seen}`, and if not {unseen}"


def _block(name: str, tool: ProseTool) -> str:
    """The `tool` line that declares a tool so."""

    def spelled(word: str) -> str:
        return word if all(map(str.isidentifier, word.split("."))) else json.dumps(word)

    typed = {field: (argument,) for field, argument in tool.form.items()}
    lists = {"text": tool.text, **typed, "ignore": tool.ignored}
    body = "".join(f" {key} {', '.join(map(spelled, args))}" for key, args in lists.items() if args)
    return f"tool {name if name.isidentifier() else json.dumps(name)} {{{body}{' ' * bool(body)}}}"


def unread_prose(trace: Trace, policy: Policy, since: int) -> tuple[str, ...]:
    """A warning for each tool whose arguments hold what looks like a message, undeclared."""
    reading = any(map(types.reads_prose, policy.kinds))
    found: dict[str, dict[str, None]] = {}
    for call in (call for message in trace.messages[since:] for call in message.calls):
        if (tool := _declaration(call.name, policy)) is None:
            continue
        if not reading:
            # Under rules about calls alone, only a name like `body` is worth a warning.
            named = {name: v for name, v in call.arguments.items() if _names_prose(name)}
            if not named:
                continue
            call, tool = call.model_copy(update={"arguments": named}), tool._replace(text=())
        for path, value in _undeclared_values(call, tool):
            if _is_prose(value, _FEWEST_WORDS if _names_prose(path) else _FEWEST_WORDS_TO_WARN):
                found.setdefault(call.name, {})[_nameable(path, call)] = None
    return tuple(_warning(name, list(fields), policy, reading) for name, fields in found.items())


@functools.lru_cache(maxsize=1024)
def _names_prose(name: str) -> bool:
    return any(word in name.lower().replace("context", "") for word in _PROSE_NAMES)


def _warning(name: str, fields: list[str], policy: Policy, reading: bool) -> str:
    opening = f"`{name}` carries prose in `{'`, `'.join(fields)}`"
    if reading:
        advice = _advice(name, fields, policy.tools.get(name, _UNDECLARED))
        return f"{opening}, and the ruleset does not say whether a customer sees it; {advice}"
    unseen = _block(name, _UNDECLARED)
    advice = f"add a rule about claims, or declare `{unseen}` if no customer sees it"
    return f"{opening} that no rule reads; {advice}"


def misnamed_fields(trace: Trace, policy: Policy, since: int) -> tuple[str, ...]:
    """A warning for each unknown argument that looks meant for a typed field left empty."""
    warnings: dict[str, None] = {}
    if policy.kinds.isdisjoint(types.RESOLVED):
        return ()
    for call in (call for message in trace.messages[since:] for call in message.calls):
        if (tool := policy.tools.get(call.name)) and tool.form:
            for field, name in _misnamed(call, tool).items():
                hint = f"did you mean `{tool.form[field]}`?"
                warnings[f"the ruleset does not declare `{name}` of `{call.name}`; {hint}"] = None
    return tuple(warnings)
