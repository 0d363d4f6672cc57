"""Hides a ruleset's secrets in a played conversation."""

import functools
import json
from typing import Any

from crmrules.api import Rules
from crmrules.judge.privacy import redacted

MASK = "█"
"""Takes the place of each character of a secret, so that the offsets of evidence still hold."""
_STRUCTURE = ("role", "id", "type", "tool_call_id")


def trace(envelope: dict[str, Any], rules: Rules) -> dict[str, Any]:
    """The trace with no secret in its text, its calls or their results."""
    mask = functools.partial(rules.redact, mask=MASK)

    def field(name: str, value: Any) -> Any:
        if name in _STRUCTURE:
            return value
        if name == "tool_calls":
            return list(map(fields, value))
        if name == "function":
            return fields(value)
        if name == "arguments":
            return json.dumps(redacted(json.loads(value), mask), ensure_ascii=False)
        return redacted(value, mask)

    def fields(part: dict[str, Any]) -> dict[str, Any]:
        return {name: field(name, value) for name, value in part.items()}

    return envelope | {"messages": list(map(fields, envelope["messages"]))}
