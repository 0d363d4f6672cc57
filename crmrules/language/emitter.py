"""Builds typed expressions from their compiled parts, and reports those that cannot be built."""

from typing import Any

from crmrules.language import types as t
from crmrules.language.diagnostics import Span
from crmrules.language.names import ConstantFrame, Names
from crmrules.language.program import Run, Typed
from crmrules.language.values import Unknown

_DEEPEST_LIST = 3
_UNKNOWN = Unknown("the ruleset has an error")


def constant(kind: str, value: Any, span: Span) -> Typed:
    return Typed(kind, lambda _: value, span, constant=True, value=value)


class Emitter:
    def __init__(self, names: Names, subject: str) -> None:
        """`subject` names the kind of event that the expressions are about, for messages."""
        self.names = names
        self.problems = names.problems
        self.subject = subject

    def fail(self, span: Span, message: str, hint: str | None = None) -> Typed:
        self.problems.error(span, message, hint)
        return self.broken(span)

    def broken(self, span: Span) -> Typed:
        return Typed(t.BROKEN, lambda _: _UNKNOWN, span)

    def make(self, kind: str, run: Run, span: Span, op: str, *parts: Typed) -> Typed:
        """The expression, folded to a constant if all of its parts are."""
        if kind.count("list ") > _DEEPEST_LIST:
            return self.fail(span, f"lists nest more than {_DEEPEST_LIST} levels deep")
        if kind != t.BROKEN and all(part.constant for part in parts):
            value = run(ConstantFrame(self.names.terms))
            if isinstance(value, Unknown):
                return self.fail(span, f"`{span.text}` has no value: {value.reason}")
            return constant(kind, value, span)
        return Typed(
            kind, run, span, op, parts, height=1 + max((p.height for p in parts), default=0)
        )
