"""Finds what an agent wrote to the customer: its replies, and the prose in its tool calls."""

import json
from collections.abc import Iterator

from crmrules.engine.arguments import (
    FEWEST_WORDS,
    declaration,
    is_prose,
    keys,
    leaves,
    misnamed,
    undeclared_values,
)
from crmrules.engine.occurrence import dig
from crmrules.errors import TraceError
from crmrules.language.program import Policy, ProseTool
from crmrules.types.draft import Draft, FormField, Passage
from crmrules.types.trace import ToolCall, Trace


def drafts_of(trace: Trace, policy: Policy, start: int = 0, end: int | None = None) -> list[Draft]:
    """`start` must be where the trace or a customer's turn begins."""
    drafts: list[Draft] = []
    turn: tuple[Passage, ...] = ()
    opening = {messages[0]: messages for messages in trace.customer_turns(start, end)}
    for at, message in enumerate(trace.messages[start:end], start):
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
    tool = declaration(call.name, policy)
    if tool is None:
        return None
    passages, arguments = list(_passages(call, tool, message, number)), []
    for path, value in undeclared_values(call, tool):
        if is_prose(value, FEWEST_WORDS):
            passages.append(Passage(value, message, number, path))
        elif "leak" in policy.kinds:
            text = value if isinstance(value, str) else json.dumps(value)
            arguments.append(Passage(text, message, number, path))
    if "leak" in policy.kinds:
        arguments += (Passage(key, message, number, path) for path, key in keys(call, tool))
    undeclared = not (tool.text or tool.form)
    if undeclared and not (passages or arguments):
        return None
    form = _form(call, tool)
    return Draft(message, number, tuple(passages), form, None, (), undeclared, tuple(arguments))


def _form(call: ToolCall, tool: ProseTool) -> dict[str, FormField]:
    names = {**tool.form, **misnamed(call, tool)}
    values = {field: FormField(name, dig(call.arguments, name)) for field, name in names.items()}
    return {field: given for field, given in values.items() if given.value is not None}


def _passages(call: ToolCall, tool: ProseTool, message: int, number: int) -> Iterator[Passage]:
    for field in tool.text:
        value = dig(call.arguments, field)
        if isinstance(value, int | float):
            place = f"message {message}, call {number}"
            raise TraceError(f"{place}: `{field}` of `{call.name}` must be text, not {value!r}")
        for path, text in leaves(field, value):
            if isinstance(text, str) and text.strip():
                yield Passage(text, message, number, path)
