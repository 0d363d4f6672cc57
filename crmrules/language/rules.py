"""Checks and compiles one rule."""

import datetime
from collections.abc import Iterable, Mapping
from typing import Any

from crmrules.language import events
from crmrules.language import syntax as s
from crmrules.language import types as t
from crmrules.language.diagnostics import Problems, one_of
from crmrules.language.expressions import Compiler
from crmrules.language.names import Names
from crmrules.language.program import Check, Example, Rule, Selector, Typed
from crmrules.language.values import Duration, Percent, show
from crmrules.types.vocabulary import Money


def repeated(problems: Problems, what: str, word: s.Word, first: s.Word) -> None:
    hint = f"the first is at {first.span.place}"
    problems.error(word.span, f"{what} `{word.text}` is declared twice", hint)


def options(body: Iterable[object], problems: Problems) -> dict[str, s.Word]:
    found: dict[str, s.Word] = {}
    for option in body:
        if isinstance(option, s.Option) and (key := option.key.text) != "user":
            if key in found:
                problems.error(option.key.span, f"`{key}` is given twice")
            found[key] = value = option.value
            if key in t.OPTIONS and value.text not in t.OPTIONS[key]:
                hint = one_of(value.text, t.OPTIONS[key])
                problems.error(value.span, f"unknown {key} `{value.text}`", hint)
    return found


def compile_rule(node: s.Rule, names: Names) -> Rule:
    problems = names.problems
    lets: dict[str, s.Let] = {}
    for let in (each for each in node.body if isinstance(each, s.Let)):
        if first := lets.get(let.name.text) or names.lets.get(let.name.text):
            repeated(problems, "the let", let.name, first.name)
        else:
            lets[let.name.text] = let
    compiler = _RuleCompiler(names, lets)
    checks = tuple(compiler.check(each) for each in node.body if isinstance(each, s.Check))
    examples = tuple(compiler.example(each) for each in node.body if isinstance(each, s.Example))
    if not checks:
        hint = "add a `forbid`, a `require` or a `limit`"
        problems.error(node.name.span, f"the rule `{node.name.text}` checks nothing", hint)
    compiler.check_unused_lets()
    given: dict[str, Any] = {key: word.text for key, word in options(node.body, problems).items()}
    return Rule(
        name=node.name.text,
        span=node.name.span,
        checks=checks,
        because=given.get("because") and names.fill(given["because"]),
        severity=given.get("severity", "error"),
        dimension=given.get("dimension"),
        examples=examples,
    )


class _RuleCompiler:
    """A rule's lets are compiled anew for each event that uses them, as their fields differ."""

    def __init__(self, names: Names, lets: Mapping[str, s.Let]) -> None:
        self._names = names
        self._lets = lets
        self._compilers: list[Compiler] = []

    def check_unused_lets(self) -> None:
        used = {name for compiler in self._compilers for name in compiler.used}
        for name, let in self._lets.items():
            if name not in used:
                self._names.problems.warn(let.name.span, f"the let `{name}` is never used")
                Compiler(self._names, t.ALL_FIELDS, "", self._lets).let(let, let.name.span)

    def _about(self, pattern: s.Pattern | None) -> Compiler:
        found = pattern.events if pattern else ()
        kinds = list(dict.fromkeys(event.kind for event in found))
        if not all(events.is_known(self._names, event) for event in found):
            compiler = Compiler(self._names, t.ALL_FIELDS, "", self._lets)
        else:
            each = [self._names.fields_of(kind) for kind in kinds] or [{}]
            shared = {k: kind for k, kind in each[0].items() if all(k in other for other in each)}
            subject = f"`{' or '.join(kinds)}`" if kinds else "the conversation as a whole"
            compiler = Compiler(self._names, shared, subject, self._lets)
        self._compilers.append(compiler)
        return compiler

    def _selector(self, pattern: s.Pattern, keys: Compiler, own: Compiler) -> Selector:
        matchers = tuple(
            events.matcher(event, self._names, keys.compile) for event in pattern.events
        )
        return Selector(matchers, pattern.where and own.condition(pattern.where))

    def _trigger(self, pattern: s.Pattern) -> tuple[s.Pattern | None, s.Expr | None]:
        """What follows `when`: events, or else a condition."""
        condition = pattern.condition
        if condition is None:
            return pattern, None
        compiler = self._about(None)
        either = isinstance(condition, s.Logic) and condition.operator == "or"
        operands = condition.operands if isinstance(condition, s.Logic) and either else (condition,)
        named = [
            s.Event(each.span, each.text)
            for each in operands
            if isinstance(each, s.Name)
            and not compiler.knows(each.text)
            and (each.text in events.kinds(self._names) or each.text not in t.ALL_FIELDS)
        ]
        if len(named) == len(operands):
            return pattern._replace(events=tuple(named)), None
        if pattern.where:
            message = "`where` narrows an event, and this `when` has a condition"
            self._names.problems.error(pattern.where.span, message, "join the two with `and`")
        return None, condition

    def check(self, node: s.Check) -> Check:
        linked, guard = self._trigger(node.link.pattern) if node.link else (None, None)
        verb, link = node.verb, node.link.word.text if node.link and linked else None
        subject, other = (linked, node.pattern) if verb == "require" else (node.pattern, linked)
        if verb == "forbid" and link == "before":
            verb = "require"  # Forbidding A before B is requiring B before A.
        compiler = self._about(subject)
        timing = node.timing and node.timing.mode
        if node.timing and (link == "before" or (timing == "within" and not link)):
            message = f"`{node.timing.span.text}` " + (
                "cannot follow `before`" if link else "needs an event to count from"
            )
            hint = None if link else "add `when ...`, or write `by turn N`"
            self._names.problems.error(node.timing.span, message, hint)
        return Check(
            verb=verb,
            span=node.span,
            subject=subject and self._selector(subject, compiler, compiler),
            other=other and self._selector(other, compiler, self._about(other)),
            link=link,
            guard=guard and compiler.condition(guard),
            unless=node.unless and compiler.condition(node.unless),
            timing=timing,
            turns=self._turns(compiler, node.timing.turns) if node.timing else 0,
            limit=node.limit and self._limit(compiler, node, node.limit),
            per=tuple(compiler.compile(key) for key in node.per),
            successful=node.successful,
        )

    def _turns(self, compiler: Compiler, node: s.Expr | None) -> int:
        typed = node and compiler.compile(node)
        if typed is None or typed.type == t.BROKEN:
            return 0
        if typed.constant and typed.type == t.NUMBER and typed.value >= 1 and typed.value % 1 == 0:
            return int(typed.value)
        compiler.fail(typed.span, "a turn must be a fixed whole number", "turns count from 1")
        return 0

    def _limit(self, compiler: Compiler, check: s.Check, node: s.Expr) -> Typed:
        typed = compiler.compile(node)
        if check.successful and any(event.kind != "call" for event in check.pattern.events):
            compiler.fail(check.pattern.span, "only a call can be `successful`")
        if typed.type not in (t.NUMBER, *t.OPEN):
            message = f"a limit is a number of times, not {t.noun(typed.type)}"
            return compiler.fail(node.span, message, "to cap a value, write `forbid ... where`")
        return typed

    def example(self, node: s.Example) -> Example:
        names, compiler, arguments = self._names, self._about(None), {}
        for key, value in node.keys:
            typed = compiler.compile(value)
            if typed.constant:
                arguments[key.text] = _as_json(typed.value, names)
            elif typed.type != t.BROKEN:
                compiler.fail(value.span, "an example's argument must be a fixed value")
        if node.form == "trace" and not node.span.source.on_disk:
            compiler.fail(node.subject.span, "a ruleset given as text cannot read a trace file")
        if node.form == "trace" and node.after:
            compiler.fail(node.after[0].span, "a trace brings its own turns, so takes no `after`")
        after = tuple(names.fill(word.text) for word in node.after)
        return Example(node, names.fill(node.subject.text), arguments, after)


def _as_json(value: Any, names: Names) -> Any:
    if isinstance(value, list):
        return [_as_json(item, names) for item in value]
    if isinstance(value, Percent | Money | Duration | datetime.date):
        return show(value)
    return names.fill(value) if isinstance(value, str) else value
