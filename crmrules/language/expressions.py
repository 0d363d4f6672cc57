"""Checks the type of an expression and compiles it, in one pass."""

from collections.abc import Mapping
from typing import Any

from crmrules.language import closures, events, operators
from crmrules.language import syntax as s
from crmrules.language import types as t
from crmrules.language.comparisons import negate
from crmrules.language.comprehensions import Comprehension
from crmrules.language.diagnostics import Span, listed, nearest, one_of
from crmrules.language.emitter import Emitter, constant
from crmrules.language.functions import FUNCTIONS, apply, count_true
from crmrules.language.names import Names
from crmrules.language.parser import MAX_DEPTH
from crmrules.language.program import Typed
from crmrules.types.vocabulary import Money

_DEEPEST = MAX_DEPTH + 10


class Compiler(Emitter):
    """Compiles expressions about one kind of event, which `fields` and `subject` describe."""

    def __init__(
        self,
        names: Names,
        fields: Mapping[str, str],
        subject: str = "",
        lets: Mapping[str, s.Let] | None = None,
    ) -> None:
        super().__init__(names, subject)
        self.used: set[str] = set()
        self._fields = {
            name: kind
            for name, kind in fields.items()
            if not (name in t.SHADOWABLE and names.declares(name))
        }
        self._lets = lets or {}
        self._variables: dict[str, Typed] = {}
        self._compiled: dict[str, Typed] = {}
        self._open: list[str] = []
        self._depth = 0

    def compile(self, node: s.Expr) -> Typed:
        if self._depth <= _DEEPEST:
            self._depth += 1
            typed: Typed = getattr(self, f"_{type(node).__name__.lower()}")(node)
            self._depth -= 1
            if typed.height <= _DEEPEST:
                return typed
        return self.fail(node.span, f"expressions and lets nest more than {MAX_DEPTH} levels deep")

    def condition(self, node: s.Expr) -> Typed:
        typed = self.compile(node)
        if typed.type == t.JSON:
            return self.make(t.BOOL, closures.truth(typed.run), node.span, "truth", typed)
        if typed.type not in (t.BOOL, t.BROKEN):
            message = f"`{node.span.text}` is {t.noun(typed.type)}, not a condition"
            return self.fail(node.span, message, "compare it with something, using `==` or `>`")
        return typed

    def let(self, let: s.Let, span: Span) -> Typed:
        name = let.name.text
        outer = name not in self._lets
        self.used.add(name)
        if outer and name in self.names.constants:
            return self.names.constants[name]._replace(span=span)
        if name in self._open:
            cycle = " -> ".join([*self._open[self._open.index(name) :], name])
            return self.fail(span, f"`{name}` is defined by itself", f"the cycle is {cycle}")
        if name not in self._compiled:
            around = self._variables, self._lets
            self._variables, self._lets = {}, {} if outer else self._lets
            self._open.append(name)
            self._compiled[name] = self.compile(let.value)
            self._open.pop()
            self._variables, self._lets = around
        inner = self._compiled[name]
        if inner.constant and outer:
            self.names.constants[name] = inner
        return self.make(inner.type, closures.remembered(inner.run), span, "let", inner)

    def knows(self, name: str) -> bool:
        return name in self._variables or name in self._lets or name in self.names.lets

    def _constant(self, node: s.Constant) -> Typed:
        if isinstance(node.value, Money) and node.value.currency:
            self.names.currencies.add(node.value.currency)
        kind = t.of_value(node.value)
        return self.broken(node.span) if kind == t.BROKEN else constant(kind, node.value, node.span)

    def _name(self, node: s.Name) -> Typed:
        name, span, outer = node.text, node.span, self.names.lets
        if name in self._variables:
            return self._variables[name]._replace(span=span)
        if name in self._lets:
            return self.let(self._lets[name], span)
        in_outer_let = bool(self._open) and self._open[-1] in outer
        if name in outer and (in_outer_let or name not in self._fields):
            return self.let(outer[name], span)
        if name in outer and self.subject:
            message = f"`{name}` here is the field of {self.subject}, not the let"
            self.problems.warn(span, message, "rename the let")
        if kind := self._fields.get(name) or t.GLOBALS.get(name):
            return Typed(kind, lambda frame: frame.field(name), span, "field", value=name)
        if name in self.names.groups:
            return constant(t.list_of(t.TEXT), sorted(self.names.groups[name]), span)
        if name in t.STANCES:
            return constant(t.TEXT, name, span)
        if name in self.problems.unparsed:
            return self.broken(span)
        fields = f"the fields here are {listed(self._fields, 'and')}" if self._fields else None
        if name in t.VALUE_FIELDS and self.subject.strip("`") in self.names.custom:
            lack = (
                f"none of its examples holds {t.noun(t.VALUE_FIELDS[name])}, so add one that does"
            )
            return self.fail(span, f"{self.subject} has no `{name}`", f"{lack}; {fields}")
        if name in t.ALL_FIELDS and not (name in t.SHADOWABLE and "args" in self._fields):
            return self.fail(span, f"{self.subject} has no `{name}`", fields)
        known = [*self._variables, *self._lets, *self._fields, *outer, *t.GLOBALS]
        hint = nearest(name, known)
        if name in ("null", "None", "none"):
            hint = "test for a missing value with `exists(...)`"
        elif name in ("True", "False", "today", "now"):
            hint = f"write `{name.lower() if name.istitle() else 'trace.date'}`"
        elif not hint and "args" in self._fields and self.subject:
            hint = f'write `args.{name}` for an argument, `"{name}"` for text, or add a `let`'
        fallback = f"declare it with `let {name} = ...`, or put text in double quotes"
        return self.fail(span, f"unknown name `{name}`", hint or fallback)

    def _member(self, node: s.Member) -> Typed:
        owner, name = self.compile(node.owner), node.name.text
        if owner.type == t.TRACE:
            if name not in t.TRACE_FIELDS:
                hint = one_of(name, t.TRACE_FIELDS)
                return self.fail(node.name.span, f"the trace has no `{name}`", hint)
            field = f"trace.{name}"
            return Typed(t.TRACE_FIELDS[name], lambda frame: frame.field(field), node.span)
        if owner.type not in t.OPEN:
            message = f"`{owner.span.text}` is {t.noun(owner.type)}, which has no `{name}`"
            return self.fail(node.name.span, message)
        run = closures.member(owner.run, name, node.span.text)
        typed = self.make(owner.type, run, node.span, "member", owner)
        return typed if typed.constant else typed._replace(value=name)

    def _index(self, node: s.Index) -> Typed:
        owner, key = self.compile(node.owner), self.compile(node.key)
        if (item := t.item_of(owner.type)) is None:
            return self.fail(owner.span, f"`{owner.span.text}` is {t.noun(owner.type)}, not a list")
        if key.type not in (t.NUMBER, *t.OPEN) and (key.type != t.TEXT or owner.type not in t.OPEN):
            return self.fail(key.span, f"cannot index with {t.noun(key.type)}", "write `[0]`")
        whole = owner.run
        if isinstance(whole, Comprehension) and key.constant and key.value == -1:
            whole = whole.last
        run = closures.index(whole, key.run, node.span.text)
        return self.make(item, run, node.span, "index", owner, key)

    def _unary(self, node: s.Unary) -> Typed:
        if node.operator == "not":
            inner = self.condition(node.operand)
            return self.make(t.BOOL, lambda f: negate(inner.run(f)), node.span, "not", inner)
        inner = self.compile(node.operand)
        if inner.type not in (*t.QUANTITIES, *t.OPEN):
            return self.fail(node.span, f"{t.noun(inner.type)} cannot be negative")
        run = closures.chain(inner.run, [("*", lambda _: -1)])
        return self.make(inner.type, run, node.span, "negative", inner)

    def _logic(self, node: s.Logic) -> Typed:
        parts = list(map(self.condition, node.operands))
        run = closures.logic(node.operator == "or", [part.run for part in parts])
        return self.make(t.BOOL, run, node.span, node.operator, *parts)

    def _comparison(self, node: s.Comparison) -> Typed:
        return operators.comparison(self, node, self.compile(node.left), self.compile(node.right))

    def _arithmetic(self, node: s.Arithmetic) -> Typed:
        operands = (node.first, *(operand for _, operand in node.steps))
        return operators.arithmetic(self, node, list(map(self.compile, operands)))

    def _choice(self, node: s.Choice) -> Typed:
        condition = self.condition(node.condition)
        then, otherwise = self.compile(node.then), self.compile(node.otherwise)
        if (kind := t.common(then.type, otherwise.type)) is None:
            message = f"`then` gives {t.noun(then.type)} but `else` gives {t.noun(otherwise.type)}"
            return self.fail(otherwise.span, message, t.advice(then.type))
        run = closures.choice(condition.run, then.run, otherwise.run)
        kind = t.JSON if t.JSON in (then.type, otherwise.type) else kind
        return self.make(kind, run, node.span, "if", condition, then, otherwise)

    def _items(self, node: s.Items) -> Typed:
        parts, kind = list(map(self.compile, node.items)), t.JSON
        for part in parts:
            if (wider := t.common(kind, part.type)) is None:
                message = f"a list cannot mix {t.noun(kind)} and {t.noun(part.type)}"
                return self.fail(part.span, message, t.advice(kind))
            kind = wider
        kind = t.list_of(t.JSON if any(part.type == t.JSON for part in parts) else kind)
        return self.make(kind, lambda f: [p.run(f) for p in parts], node.span, "list", *parts)

    def _each(self, node: s.Each) -> Typed:
        source, slot, around = self.compile(node.source), object(), self._variables
        if (item := t.item_of(source.type)) is None:
            message = f"`{source.span.text}` is {t.noun(source.type)}, not a list"
            item = self.fail(source.span, message).type
        variable = Typed(item, lambda frame: frame.memo[slot], node.span, "variable", value=slot)
        self._variables = {**around, node.variable.text: variable}
        value = self.compile(node.value)
        where = [self.condition(node.where)] if node.where else []
        self._variables = around
        run = Comprehension(slot, source.run, value, where[0] if where else None)
        typed = self.make(t.list_of(value.type), run, node.span, "each", source, value, *where)
        return typed if typed.constant else typed._replace(value=slot)

    def _lookup(self, node: s.Lookup) -> Typed:
        found = events.matcher(
            s.Event(node.span, "call", None, (node.tool,), node.keys), self.names, self.compile
        )
        kind = {"result": t.JSON, "successes": t.NUMBER}.get(node.what, t.list_of(t.JSON))
        height = 2 + max((key.height for key in found.key_values), default=0)
        return Typed(kind, lambda f: f.lookup(node.what, found), node.span, "lookup", height=height)

    def _event(self, node: s.Event) -> Typed:
        hint = f"write `count({node.span.text})` or `exists({node.span.text})`"
        return self.fail(node.span, f"`{node.span.text}` is an event, not a value", hint)

    def _event_named_by(self, node: s.Expr) -> s.Event | None:
        """The event that an expression stands for, such as the bare name `discount`."""
        if isinstance(node, s.Name) and node.text in events.kinds(self.names):
            return None if self.knows(node.text) else s.Event(node.span, node.text)
        return node if isinstance(node, s.Event) else None

    def _function(self, node: s.Function) -> Typed:
        name, arguments = node.name.text, node.arguments
        if name in ("count", "exists") and len(arguments) == 1:
            only = arguments[0]
            if event := self._event_named_by(only):
                return events.counted(events.matcher(event, self.names, self.compile), node)
            if name == "count" and isinstance(only, s.Lookup):
                return self._lookup(only._replace(span=node.span, what="successes"))
        parts = list(map(self.compile, arguments))
        if name == "any" and parts and isinstance(listed := parts[0].run, Comprehension):
            parts[0] = parts[0]._replace(run=listed.not_false)
        if name not in FUNCTIONS:
            hint = "write `length`" if name in ("len", "size") else one_of(name, FUNCTIONS)
            return self.fail(node.name.span, f"unknown function `{name}`", hint)
        function, types = FUNCTIONS[name], [part.type for part in parts]
        if (kind := function.gives(types)) is None:
            given = " and ".join(map(t.noun, types[:3])) or "nothing"
            return self.fail(
                node.span, f"`{name}` cannot take {given}", f"write `{function.usage}`"
            )
        if name == "count" and types == [t.list_of(t.BOOL)]:
            function = function._replace(run=count_true)

        def run(frame: Any) -> Any:
            return apply(name, function, frame.terms, [part.run(frame) for part in parts])

        return self.make(kind, run, node.span, name, *parts)
