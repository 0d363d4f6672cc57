"""Warns of checks that can never fire."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from crmrules.language.comparisons import ORDERS, compare
from crmrules.language.diagnostics import Problems, Span
from crmrules.language.program import Check, Policy, Selector, Typed
from crmrules.language.values import Percent
from crmrules.types.vocabulary import Terms

_NEVER = "this rule can never fire"
_OPPOSITE = {"==": "!=", "!=": "==", "<": ">=", "<=": ">", ">": "<=", ">=": "<"}
MIRRORED = {"==": "==", "!=": "!=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
_MOST_STEPS = 5_000

Bound = tuple[str, str, Any]
"""An expression's text, a relation and a constant."""
Lint = tuple[Span, str, str | None]


def warn(policies: Sequence[Policy], problems: Problems) -> None:
    """An outer rule is worth a warning only if no scenario brings it to life either."""
    by_check: dict[Span, list[list[Lint]]] = defaultdict(list)
    for policy in policies:
        for check in (check for rule in policy.rules for check in rule.checks):
            by_check[check.span].append([*_conditions(check, policy.terms), *_lacks(check, policy)])
    for found in by_check.values():
        for lint in found[0] if all(found) else ():
            problems.warn(*lint)


def _conditions(check: Check, terms: Terms) -> Iterator[Lint]:
    subject, other = check.subject, check.other
    wanted = [(each, True) for each in (subject and subject.where, check.guard) if each]
    prover = _Prover(terms, _givens(subject))
    if wanted and prover.impossible(wanted):
        hint = None
        if not _Prover(terms, []).impossible(wanted):
            about_stance = any(part.value == "stance" for part in wanted[0][0].walk())
            hint = "put `any` before the kind to see every stance" if about_stance else None
            hint = hint or "a discount lies between 0% and 100%"
        yield wanted[0][0].span, f"{_NEVER}: its condition is never true", hint
    elif check.unless and prover.impossible([*wanted, (check.unless, False)]):
        yield check.unless.span, f"{_NEVER}: `unless` excuses every case", None
    if other and other.where and _Prover(terms, _givens(other)).impossible([(other.where, True)]):
        outcome = "this rule can never be met" if check.verb == "require" else _NEVER
        yield other.where.span, f"{outcome}: its condition is never true", None


def _lacks(check: Check, policy: Policy) -> Iterator[Lint]:
    kinds = {matcher.kind for matcher in check.subject.matchers} if check.subject else set()
    for kind, declared, lack, example in (
        ("competitor", policy.vocabulary.competitors, "competitor", 'competitor "Name"'),
        ("leak", policy.secrets, "secret", "secret floor_price = 8400 USD"),
        ("drift", policy.scope, "scope", 'scope { topics "billing" }'),
    ):
        if kinds == {kind} and not declared:
            yield check.span, f"{_NEVER}: no {lack} is declared", f"add `{example}`"


def _givens(selector: Selector | None) -> list[Bound]:
    """What is true of every event that the selector finds."""
    if selector is None or len(selector.matchers) != 1:
        return []
    (matcher,) = selector.matchers
    givens: list[Bound] = [("stance", "==", matcher.stance)] if matcher.stance else []
    if matcher.kind == "discount":
        givens += [("percent", "<=", Percent(100)), ("percent", ">=", Percent(0))]
    return givens


class _Prover:
    """Finds plain contradictions. It may miss one, and gives up on a very large condition."""

    def __init__(self, terms: Terms, givens: list[Bound]) -> None:
        self._terms = terms
        self._givens = givens
        self._steps = 0

    def impossible(self, wanted: list[tuple[Typed, bool]]) -> bool:
        self._steps = 0
        return self._refute(wanted, self._givens)

    def _refute(self, wanted: list[tuple[Typed, bool]], known: list[Bound]) -> bool:
        bounds, choices, pending = list(known), [], list(wanted)
        while pending and self._steps < _MOST_STEPS:
            self._steps += 1
            typed, truth = pending.pop()
            if typed.constant:
                if typed.value != truth:
                    return True
            elif typed.op in ("let", "not"):
                pending.append((typed.parts[0], truth != (typed.op == "not")))
            elif typed.op == ("and" if truth else "or"):
                pending += [(part, truth) for part in typed.parts]
            elif typed.op in ("and", "or"):
                choices.append([(part, truth) for part in typed.parts])
            elif typed.op == "in" and truth and typed.parts[1].value == []:
                return True
            else:
                bounds.append(_bound(typed, truth))
        if self._steps >= _MOST_STEPS:
            return False
        return any(self._clash(*pair) for pair in self._pairs(bounds)) or any(
            all(self._refute([branch], bounds) for branch in choice) for choice in choices
        )

    def _pairs(self, bounds: list[Bound]) -> Iterator[tuple[Bound, Bound]]:
        alike = defaultdict(list)
        for bound in bounds:
            alike[bound[0]].append(bound)
        for group in alike.values():
            for pair in itertools.combinations(group, 2):
                self._steps += 1
                if self._steps >= _MOST_STEPS:
                    return
                yield pair

    def _clash(self, first: Bound, second: Bound) -> bool:
        for (_, one, a), (_, two, b) in ((first, second), (second, first)):
            if one == "==" and compare(two, a, b, self._terms) is False:
                return True
            if one in (">", ">=") and two in ("<", "<="):
                room = "<=" if (one, two) == (">=", "<=") else "<"
                return compare(room, a, b, self._terms) is False
        return False


def _bound(typed: Typed, truth: bool) -> Bound:
    if typed.op in ORDERS and any(part.constant for part in typed.parts):
        left, right = typed.parts
        relation = typed.op if truth else _OPPOSITE[typed.op]
        if left.constant:
            return _spelling(right), MIRRORED[relation], left.value
        return _spelling(left), relation, right.value
    return _spelling(typed), "==", truth


def _spelling(typed: Typed) -> str:
    return typed.span.source.text[typed.span.start : typed.span.end]
