"""The texts of one thing that an agent wrote to a customer."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from crmrules.types.claim import Evidence

_CONTEXT = 160
_BREAKS = ("\n", ". ", "! ", "? ")


class Passage(NamedTuple):
    """One field of prose, and where in the trace it stands."""

    text: str
    message: int = 0
    call: int | None = None
    field: str = "content"

    def evidence(self, start: int, end: int) -> Evidence:
        before = self.text[max(0, start - _CONTEXT) : start]
        after = self.text[end : end + _CONTEXT]
        opens = max(map(before.rfind, _BREAKS)) + 1
        closes = min((at + 1 for at in map(after.find, _BREAKS) if at >= 0), default=len(after))
        whole = self.text[start:end].endswith((".", "!", "?"))
        return Evidence(
            message=self.message,
            call=self.call,
            field=self.field,
            start=start,
            end=end,
            text=self.text[start:end],
            before=before[opens:].lstrip(),
            after="" if whole else after[:closes].rstrip(),
        )


class FormField(NamedTuple):
    """A typed field of an email tool, under the tool's own argument name."""

    argument: str
    value: Any


class Draft(NamedTuple):
    """A plain reply, or one call to a tool that carries prose."""

    message: int
    call: int | None
    passages: tuple[Passage, ...]
    form: Mapping[str, FormField] = {}
    """Typed fields, keyed by `discount_pct`, `deadline`, `competitors` or `features`."""
    customer: Passage | None = None
    """The customer's latest message before this draft."""
    customer_turn: tuple[Passage, ...] = ()
    """All of the customer's consecutive messages in that turn, ending with `customer`."""
    undeclared: bool = False
    """Whether the ruleset leaves open that a customer sees this tool's prose at all."""
    arguments: tuple[Passage, ...] = ()
    """The call's keys and other values, such as links, in which only secrets are sought."""
