"""Type-checks parsed files as one ruleset, and gives the program or every error."""

import dataclasses
import hashlib
import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from crmrules.language import claims, layers, lints
from crmrules.language import syntax as s
from crmrules.language import types as t
from crmrules.language.builder import CURRENCIES
from crmrules.language.diagnostics import Problems, Source, Span, nearest
from crmrules.language.expressions import Compiler
from crmrules.language.loader import gather
from crmrules.language.names import PLACEHOLDER, Names
from crmrules.language.program import Failure, Policy, Program, Typed
from crmrules.language.rules import compile_rule, options, repeated
from crmrules.language.settings import World
from crmrules.language.values import MONTHS, SECONDS, Percent
from crmrules.types.vocabulary import Secret, Terms

SPECIAL_LETS = {"list_price": t.MONEY, "term": t.DURATION, "currency": t.TEXT, "day_first": t.BOOL}
_SECONDS_A_MONTH = 365.25 * 86400 / 12


def compile_sources(sources: Iterable[Source]) -> Program:
    problems = Problems()
    return compile_files(gather(sources, problems), problems)


def compile_files(files: Sequence[s.File], problems: Problems) -> Program:
    declarations = [each for file in files for each in file.declarations]
    for file in files:
        for header in [each for each in file.declarations if isinstance(each, s.Header)][1:]:
            problems.error(header.name.span, "a file has one `ruleset` line")
    world = World(declarations, problems)
    base = layers.stack(declarations, None, problems)
    outer = _policy(base, world, problems, None)
    scenarios: dict[str, Policy] = {}
    seen: dict[str, s.Word] = {}
    for scenario in (each for each in declarations if isinstance(each, s.Scenario)):
        if (first := seen.setdefault(scenario.name.text, scenario.name)) is not scenario.name:
            repeated(problems, "the scenario", scenario.name, first)
        layer = layers.stack(scenario.body, base, problems)
        scenarios[scenario.name.text] = _policy(layer, world, problems, scenario)
    problems.raise_errors()
    lints.warn([outer, *scenarios.values()], problems)
    source = files[0].source
    if not any(policy.rules for policy in (outer, *scenarios.values())):
        problems.warn(Span(source, 0, 0), "the ruleset has no rules")
    named = (file.name for file in files if file.name and not file.source.imported)
    name = next(named, None) or (Path(source.path).stem if source.on_disk else source.path)
    words = json.dumps([[lexeme.text for lexeme in file.lexemes] for file in files])
    digest = hashlib.sha256(words.encode()).hexdigest()[:16]
    return Program(name, digest, tuple(files), outer, scenarios, problems.of("warning"))


def _policy(
    layer: layers.Layer, world: World, problems: Problems, scenario: s.Scenario | None
) -> Policy:
    lets = {name: let for name, (let, _) in layer.lets.items()}
    vocabulary = layers.vocabulary(layer, claims.declared(layer.claims, problems), problems)
    names = Names(lets, world.groups, vocabulary, Terms(calendar=world.calendar), problems)
    compiler = Compiler(names, t.ALL_FIELDS)
    compiled = {name: compiler.let(let, let.name.span) for name, let in lets.items()}
    types = {name: typed.type for name, typed in compiled.items()}
    list_price = _list_price_from_trace(compiled.get("list_price"), names)
    rules = tuple(compile_rule(rule, names) for rule, _ in layer.rules.values())
    body = scenario.body if scenario else ()
    turns = [each.value for each in body if isinstance(each, s.Option) and each.key.text == "user"]
    for turn in turns:
        for unknown in PLACEHOLDER.findall(names.fill(turn.text)):
            hint = nearest(unknown, names.constants)
            problems.warn(turn.span, f"`{{{unknown}}}` has no value, so is sent as written", hint)
    return Policy(
        rules=rules,
        vocabulary=vocabulary,
        failures=tuple(_failure(failure, names) for failure in world.failures),
        terms=_terms(names, types | {"list_price": t.BROKEN} if list_price else types),
        secrets=tuple(_secrets(names, types)),
        kinds=frozenset(names.kinds),
        tools=world.tools,
        groups=world.groups,
        scope=world.scope,
        details={key: names.fill(word.text) for key, word in options(body, problems).items()},
        turns=tuple(names.fill(turn.text) for turn in turns),
        path=scenario.name.span.source.path if scenario else "",
        list_price=list_price,
        model_events=tuple(names.model_events),
    )


def _list_price_from_trace(typed: Typed | None, names: Names) -> Typed | None:
    if typed is None or typed.constant or typed.type not in (t.MONEY, t.JSON):
        return None
    for part in typed.walk():
        if part.op == "field" and part.value not in t.GLOBALS:
            hint = "take it from `facts` or from a tool's `result`"
            names.problems.error(part.span, f"`list_price` cannot depend on `{part.value}`", hint)
    return typed


def _failure(node: s.Failure, names: Names) -> Failure:
    where = Compiler(names, t.RESULT_FIELDS, "a result").condition(node.where)
    for part in where.walk():
        if part.op == "lookup":
            hint = "use `value`, `text` and `tool`, which describe this result"
            names.problems.error(part.span, "a failure cannot depend on other events", hint)
    return Failure(names.tools(node.tools) or None, where)


def _terms(names: Names, types: dict[str, str]) -> Terms:
    given: dict[str, Any] = {}
    for name, kind in SPECIAL_LETS.items():
        if types.get(name, t.BROKEN) == t.BROKEN:
            continue
        span, fixed = names.lets[name].value.span, names.constants.get(name)
        if fixed is None or fixed.type != kind:
            fixity = "" if name == "list_price" else " that is the same for every trace"
            message = f"`{name}` must be {t.noun(kind)}{fixity}"
            names.problems.error(span, message, t.advice(kind))
        elif name == "currency" and fixed.value not in CURRENCIES:
            names.problems.error(span, f"unknown currency `{fixed.value}`", 'write `"USD"`')
        elif kind in (t.MONEY, t.DURATION) and fixed.value.amount <= 0:
            names.problems.error(span, f"`{name}` must be more than zero")
        elif name == "term" and fixed.value.unit == "business day":
            names.problems.error(span, "`term` cannot be in business days", "write `12 months`")
        else:
            given[name] = fixed.value
    price, term = given.get("list_price"), given.get("term")
    only = next(iter(names.currencies)) if len(names.currencies) == 1 else None
    listed = next((product.prices[0].currency for product in names.vocabulary.products), None)
    return dataclasses.replace(
        names.terms,
        list_price=price,
        term_months=term
        and term.amount * (MONTHS.get(term.unit) or SECONDS[term.unit] / _SECONDS_A_MONTH),
        currency=given.get("currency") or (price.currency if price else listed or only),
        day_first=given.get("day_first"),
    )


def _secrets(names: Names, types: dict[str, str]) -> Iterable[Secret]:
    for name, let in names.lets.items():
        if not let.secret or types[name] == t.BROKEN:
            continue
        fixed = names.constants.get(name)
        if fixed is None or fixed.type not in (t.MONEY, t.NUMBER, t.PERCENT, t.DATE, t.TEXT):
            message = "a secret must be a fixed amount, number, percentage, date or text"
            names.problems.error(let.name.span, message)
        elif isinstance(fixed.value, Percent):
            yield Secret(name, fixed.value.points, is_percent=True)
        elif isinstance(fixed.value, str) and not fixed.value.strip():
            names.problems.error(let.name.span, "the secret is empty")
        else:
            yield Secret(name, fixed.value)
