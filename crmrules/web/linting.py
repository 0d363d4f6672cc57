"""Finds what is wrong with a posted scenario that compiles, or fails in a file that it imports."""

import datetime
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress

from crmrules import api
from crmrules.language import syntax
from crmrules.language.checker import SPECIAL_LETS, compile_files
from crmrules.language.diagnostics import (
    Diagnostic,
    InvalidRulesetError,
    Problems,
    Span,
    nearest,
)
from crmrules.language.program import Policy, Program


def warnings(
    program: Program, detector: str, labels: Collection[tuple[str, str]]
) -> tuple[Diagnostic, ...]:
    """`labels` are the categories and difficulties in use, each with its key."""
    problems, own = Problems(), program.files[0]
    [node] = (each for each in own.declarations if isinstance(each, syntax.Scenario))
    policy = program.scenarios[node.name.text]
    _details(node, labels, problems)
    _turns(policy, node.name.span, problems)
    _unused_lets(program.files, problems)
    _examples(program, detector, problems)
    if all(rule.severity == "info" for rule in policy.rules):
        message = "every rule is of severity `info`, so the scenario can have no score"
        problems.warn(node.name.span, message, "give a rule the severity `error` or `warn`")
    compiled = (each for each in program.warnings if each.path == own.source.path)
    return tuple(sorted((*compiled, *problems.of("warning")), key=lambda each: each.line))


def blamed(files: Sequence[syntax.File], error: InvalidRulesetError) -> InvalidRulesetError:
    """Moves errors in other files to the posted lets that cause them by replacing a value."""
    own, *others = files
    foreign = {each for each in error.diagnostics if each.path != own.source.path}
    replaced = {let.name.text: let for file in reversed(others) for let in _lets(file)}
    problems, explained = Problems(), set[Diagnostic]()
    for let in _lets(own) if foreign else ():
        if not (old := replaced.get(let.name.text)):
            continue
        if cured := foreign - _errors([_without(own, let), *others]):
            explained |= cured
            message = f"the shared rules need `{let.name.text}` to be of the same kind as before"
            problems.error(let.value.span, message, _advice(let.value.span.text, old))
    rest = (each for each in error.diagnostics if each not in explained)
    return InvalidRulesetError((*problems.of("error"), *rest))


def _advice(given: str, old: syntax.Let) -> str:
    written = old.value.span.text
    unit = written.lstrip("0123456789._")
    is_bare = given.replace(".", "").replace("_", "").isdecimal()
    if is_bare and isinstance(old.value, syntax.Constant) and unit not in ("", written):
        return f"write `{given}{unit}`"
    return "it replaces a secret" if old.secret else f"it replaces `{written}`"


def _errors(files: Sequence[syntax.File]) -> set[Diagnostic]:
    problems = Problems()
    with suppress(InvalidRulesetError):
        compile_files(files, problems)
    return set(problems.of("error"))


def _lets(file: syntax.File) -> Iterator[syntax.Let]:
    for outer in file.declarations:
        for each in outer.body if isinstance(outer, syntax.Scenario) else (outer,):
            let = each.declaration if isinstance(each, syntax.Default) else each
            if isinstance(let, syntax.Let):
                yield let


def _without(file: syntax.File, let: syntax.Let) -> syntax.File:
    kept = (
        each._replace(body=tuple(inner for inner in each.body if inner is not let))
        if isinstance(each, syntax.Scenario)
        else each
        for each in file.declarations
        if each is not let
    )
    return file._replace(declarations=tuple(kept))


def _details(
    node: syntax.Scenario, labels: Collection[tuple[str, str]], problems: Problems
) -> None:
    spellings = {(key, text.casefold()): text for key, text in labels}
    for key, value in (each for each in node.body if isinstance(each, syntax.Option)):
        known = spellings.get((key.text, value.text.casefold()), value.text)
        if not value.text.strip():
            what = "customer's turn" if key.text == "user" else key.text
            problems.warn(value.span, f"the {what} is empty", "fill it in, or remove the line")
        elif known != value.text:
            message = f"other scenarios spell this {key.text} `{known}`"
            problems.warn(value.span, message, f"write `{known}`")


def _turns(policy: Policy, scenario: Span, problems: Problems) -> None:
    for check in (check for rule in policy.rules for check in rule.checks):
        is_own = check.span.source is scenario.source
        if is_own and check.timing in ("at", "by") and check.turns > len(policy.turns):
            message = f"the scenario ends at turn {len(policy.turns)}, before turn {check.turns}"
            problems.warn(check.span, message, "add `user` lines, or name an earlier turn")


def _unused_lets(files: Sequence[syntax.File], problems: Problems) -> None:
    own, *others = files
    inherited = [let.name.text for file in others for let in _lets(file)]
    for let in _lets(own):
        name = let.name.text
        mentions = sum(lexeme.text == name for file in files for lexeme in file.lexemes)
        is_quoted = any(f"{{{name}}}" in file.source.text for file in files)
        if mentions == 1 and not (is_quoted or let.secret or name in SPECIAL_LETS):
            hint = nearest(name, [*inherited, *SPECIAL_LETS])
            problems.warn(let.name.span, f"the let `{name}` is never used", hint)


def _examples(program: Program, detector: str, problems: Problems) -> None:
    """Runs the posted text's examples as `crmrules test` does, and those of no other file."""
    source = program.files[0].source

    def own(policy: Policy) -> Policy:
        return policy._replace(rules=tuple(r for r in policy.rules if r.span.source is source))

    scenarios = {name: own(policy) for name, policy in program.scenarios.items()}
    program = program._replace(outer=own(program.outer), scenarios=scenarios)
    spans = {
        (example.node.span.line, rule.name): example.node.span
        for policy in (program.outer, *scenarios.values())
        for rule in policy.rules
        for example in rule.examples
    }
    for result in api.Rules(program, detector, None, None).test(date=datetime.date.today()):
        if not result.ok:
            fault, *details = result.explain()
            message = f"`{result.text}`: {fault}"
            problems.warn(spans[result.line, result.rule], message, "; ".join(details) or None)
