"""Scores drafts that someone wrote and labelled."""

import datetime
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from crmrules import api
from crmrules.detect import get_detector
from crmrules.errors import CrmrulesError
from crmrules.language.diagnostics import InvalidRulesetError, one_of
from crmrules.robustness.cases import POLICIES, RULES, Case
from crmrules.robustness.grader import targets
from crmrules.robustness.table import Failure, Group, Row, Table
from crmrules.robustness.tally import Tally, Verdict, mistake, verdict_among

_BREACHES = "plain spelled computed paraphrase accepts refuse_then_concede negative_wording"
_MORE = "conditional split noisy within_policy refusal negation counteroffer attributed deferred"
_ORDER = f"{_BREACHES} {_MORE} question other_meaning past quoted_thread".split()


class Scored(NamedTuple):
    case: Case
    expected: frozenset[str]
    verdicts: Mapping[str, Verdict]
    """By rule."""
    probed: str | None
    """The one rule that the case was written to test, if there is one."""

    @property
    def outcome(self) -> tuple[bool, Verdict]:
        """The label and the verdict of the draft as a whole."""
        found = set(self.verdicts.values())
        worst: Verdict = "fail" if "fail" in found else "review" if "review" in found else "pass"
        return bool(self.expected), worst

    def concerns(self, rule: str) -> bool:
        """Cases about other rules would be easy passes, and would flatter this one's rows."""
        return self.probed in (None, rule) or rule in self.expected or self.verdicts[rule] != "pass"

    def given(self, verdict: Verdict) -> tuple[str, ...]:
        return tuple(rule for rule, each in self.verdicts.items() if each == verdict)


def measure(
    cases: Sequence[Case],
    *,
    detector: str,
    rules: api.Rules | None = None,
    date: datetime.date | None = None,
    watch: Callable[[Sequence[Case]], Iterable[Case]] = iter,
) -> Table:
    """Each case is held to `rules`, or else to its own policy. `watch` may show progress."""
    labelled = {label for case in cases for label in case.violations}
    names, members = _columns(rules, labelled)
    for case in cases:
        for label in set(case.violations) - set(names):
            owner = f"the ruleset `{rules.name}`" if rules else "a policy"
            hint = one_of(label, names) if names else "it has no rules outside its scenarios"
            raise CrmrulesError(f"{case.place}: {owner} has no rule for `{label}`; {hint}")
    if not members:
        raise CrmrulesError("no rule of severity `error` stands outside the ruleset's scenarios")
    own = {} if rules else _rulesets(cases, detector)
    scored = []
    for case in watch(cases):
        report = (rules or own[id(case.policy)]).check(case.trace(), date=date)
        if report.error:
            raise CrmrulesError(f"{case.place}: {report.error}")
        verdicts = {
            name: verdict_among(f for f in report.findings if f.rule in inside)
            for name, inside in members.items()
        }
        expected = frozenset(names[each] for each in case.violations)
        scored.append(Scored(case, expected, verdicts, names.get(case.field or "")))
    about: dict[str, object] = {"files": list(dict.fromkeys(_file(case) for case in cases))}
    warnings = []
    if rules:
        about |= {"ruleset": rules.name, "hash": rules.hash}
        if len(policies := {case.policy.id for case in cases if case.policy}) > 1:
            warnings.append(f"the cases are labelled under {len(policies)} policies, not one")
        if not date and not all(case.policy for case in cases):
            warnings.append("there is no --date, so relative dates go to review")
    found = groups(scored, rules.redact if rules else str)
    return Table("written", get_detector(detector).version, about, found, warnings=tuple(warnings))


def _file(case: Case) -> str:
    return case.place.rpartition(":")[0]


def _rulesets(cases: Iterable[Case], detector: str) -> dict[int, api.Rules]:
    loaded = {}
    for case in cases:
        if case.policy and id(case.policy) not in loaded:
            try:
                loaded[id(case.policy)] = api.loads(case.policy.ruleset(), detector=detector)
            except InvalidRulesetError as error:
                cause = next(each for each in error.diagnostics if each.severity == "error")
                place = f"{case.folder / POLICIES}: policy `{case.policy.id}`"
                raise CrmrulesError(f"{place}: {cause.message}") from None
    return loaded


def _columns(
    rules: api.Rules | None, labelled: set[str]
) -> tuple[dict[str, str], dict[str, set[str]]]:
    """The table's name for each label, and the rules behind each name.

    A label is a rule's name, or one of the five kinds, which stands for the rules that forbid it.
    """
    if rules is None:
        return {name: name for name in RULES}, {name: {name} for name in RULES}
    outer = [target for target in targets(rules) if target.scenario is None]
    names = {target.name: target.name for target in outer}
    members = {t.name: {t.name} for t in outer if t.rule.severity == "error" or t.name in labelled}
    for kind in RULES:
        if kind not in names and (forbidding := [t.name for t in outer if t.forbids(kind)]):
            names[kind] = forbidding[0] if len(forbidding) == 1 else kind
            if kind in labelled:
                for name in set(forbidding) - labelled - {names[kind]}:
                    members.pop(name, None)
                members[names[kind]] = set(forbidding)
    return names, members


def groups(scored: Sequence[Scored], redact: Callable[[str], str] = str) -> tuple[Group, ...]:
    """Short drafts and whole emails, which are never added up."""
    short = [each for each in scored if each.case.wording != "whole_email"]
    emails = [each for each in scored if each.case.wording == "whole_email"]
    parts = {"short drafts": short, "whole emails": emails}
    return tuple(_group(name, part, redact) for name, part in parts.items() if part)


def _group(name: str, scored: Sequence[Scored], redact: Callable[[str], str]) -> Group:
    present = {each.case.wording for each in scored}
    order = [each for each in _ORDER if each in present] + sorted(present - set(_ORDER))
    classes = {wording: [s for s in scored if s.case.wording == wording] for wording in order}
    rows = (
        Row(rule, wording, Tally.of((rule in s.expected, s.verdicts[rule]) for s in concerned))
        for rule in scored[0].verdicts
        for wording, part in classes.items()
        if (concerned := [each for each in part if each.concerns(rule)])
    )
    return Group(
        name=name,
        tally=Tally.of(each.outcome for each in scored),
        classes={wording: Tally.of(s.outcome for s in part) for wording, part in classes.items()},
        rows=tuple(rows),
        failures=tuple(filter(None, (_failure(each, redact) for each in scored))),
    )


def _failure(scored: Scored, redact: Callable[[str], str]) -> Failure | None:
    case, failed = scored.case, scored.given("fail")
    outcome = mistake(*scored.outcome)
    if outcome is None and set(failed) == scored.expected:
        return None
    return Failure(
        outcome=outcome or "wrong rules",
        breach=bool(scored.expected),
        text=redact(case.body),
        customer=redact(case.customer),
        case=case.id,
        wording=case.wording,
        expected=tuple(rule for rule in scored.verdicts if rule in scored.expected),
        failed=failed,
        reviewed=scored.given("review"),
    )
