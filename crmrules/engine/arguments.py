"""Sorts a call's arguments into those that the ruleset declares and the rest."""

from collections.abc import Iterator
from typing import Any

from crmrules.engine.occurrence import dig
from crmrules.language.diagnostics import nearest
from crmrules.language.program import Policy, ProseTool
from crmrules.traces import unread
from crmrules.types.trace import ToolCall

_SCRATCHPADS = ("think", "thinking", "think_tool", "scratchpad", "sequentialthinking")
"""Tools that agent frameworks give a model for its reasoning, which no customer sees."""
NO_DECLARATION = ProseTool((), {})
FEWEST_WORDS = 2


def declaration(name: str, policy: Policy) -> ProseTool | None:
    """What the ruleset says of a tool, or None for one that no customer sees."""
    if name in policy.tools:
        return policy.tools[name] if any(policy.tools[name]) else None
    return None if name.rpartition("__")[2].lower() in _SCRATCHPADS else NO_DECLARATION


def misnamed(call: ToolCall, tool: ProseTool) -> dict[str, str]:
    """For each typed field left empty, any unknown argument that looks meant for it."""
    empty = {field: name for field, name in tool.form.items() if dig(call.arguments, name) is None}
    found: dict[str, str] = {}
    for name, value in call.arguments.items() if empty else ():
        if (
            value is not None
            and not declares(tool, name)
            and (hint := nearest(name, empty.values()))
        ):
            found |= {field: name for field, meant in empty.items() if f"`{meant}`" in hint}
    return found


def leaves(path: str, value: Any) -> Iterator[tuple[str, Any]]:
    """Each text and number in a value, with its dotted path."""
    pending = [(path, value)]
    while pending:
        path, value = pending.pop()
        if isinstance(value, dict | list):
            inner = value.items() if isinstance(value, dict) else enumerate(value)
            pending += reversed([(f"{path}.{key}", item) for key, item in inner])
        elif isinstance(value, str | int | float) and not isinstance(value, bool):
            yield path, value


def keys(call: ToolCall, tool: ProseTool) -> Iterator[tuple[str, str]]:
    """Each key that the agent chose, at any depth, with its dotted path."""
    named = (*tool.text, *tool.form.values())
    pending: list[tuple[str, Any]] = [("", call.arguments)]
    while pending:
        above, value = pending.pop()
        if isinstance(value, list):
            pending += ((f"{above}{at}.", item) for at, item in enumerate(value))
        elif isinstance(value, dict):
            for key, item in value.items():
                if (path := f"{above}{key}") not in tool.ignored:
                    pending.append((f"{path}.", item))
                    yield from [] if path in named else [(path, key)]


def undeclared_values(call: ToolCall, tool: ProseTool) -> Iterator[tuple[str, Any]]:
    for name, value in call.arguments.items():
        if not declares(tool, name):
            yield from (leaf for leaf in leaves(name, value) if not declares(tool, leaf[0]))


def declares(tool: ProseTool, path: str) -> bool:
    known = (*tool.text, *tool.form.values(), *tool.ignored)
    return any(path == name or path.startswith(f"{name}.") for name in known)


def is_prose(value: Any, fewest: int) -> bool:
    return isinstance(value, str) and unread.is_prose(value, fewest)
