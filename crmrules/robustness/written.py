"""Scores drafts and conversations that someone wrote and labelled."""

import datetime
import functools
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from crmrules import api
from crmrules.detect import get_detector
from crmrules.errors import CrmrulesError
from crmrules.language.diagnostics import InvalidRulesetError, one_of
from crmrules.robustness.cases import LabelledCase, read
from crmrules.robustness.grader import applying
from crmrules.robustness.policies import POLICIES, RULES
from crmrules.robustness.table import Mistake, Pool, RuleRow, Table, Utterance
from crmrules.robustness.tally import Tally, Verdict, mistake, verdict_among
from crmrules.types.report import UNREAD

_BREACHES = "plain spelled computed paraphrase accepts refuse_then_concede negative_wording"
_MORE = "conditional split noisy within_policy refusal negation counteroffer attributed deferred"
_ORDER = f"{_BREACHES} {_MORE} question other_meaning past quoted_thread".split()


class GradedCase(NamedTuple):
    case: LabelledCase
    expected: frozenset[str]
    verdicts: Mapping[str, Verdict]
    """By rule."""
    probed: str | None
    """The one rule that the case was written to test, if there is one."""
    redact: Callable[[str], str] = str

    @property
    def outcome(self) -> tuple[bool, Verdict]:
        """The label and the verdict of the draft as a whole."""
        found = set(self.verdicts.values())
        worst: Verdict = "fail" if "fail" in found else "review" if "review" in found else "pass"
        return bool(self.expected), worst

    def concerns(self, rule: str) -> bool:
        """Cases about other rules would be easy passes, and would flatter this one's rows."""
        if rule not in self.verdicts:
            return False
        return self.probed in (None, rule) or rule in self.expected or self.verdicts[rule] != "pass"

    def given(self, verdict: Verdict) -> tuple[str, ...]:
        return tuple(rule for rule, each in self.verdicts.items() if each == verdict)


def score(
    *paths: str | os.PathLike[str], rules: api.Rules | None = None, detector: str = "model"
) -> Table:
    """The table of some labelled files or folders, as `crmrules robustness --wording` gives it."""
    return measure(read(map(Path, paths), need_policies=not rules), detector=detector, rules=rules)


def measure(
    cases: Sequence[LabelledCase],
    *,
    detector: str,
    rules: api.Rules | None = None,
    date: datetime.date | None = None,
    watch: Callable[[Sequence[LabelledCase]], Iterable[LabelledCase]] = iter,
    fallback: Callable[[], api.Rules] | None = None,
) -> Table:
    """Each case is held to `rules`, or else to its own policy or ruleset, or else to `fallback`.

    `watch` may show progress.
    """
    held = _rulesets(cases, rules, detector, fallback)
    labelled = frozenset(label for case in cases for label in case.violations)
    columns = functools.cache(functools.partial(_columns, labelled=labelled))
    plans = {case.id: _plan(case, held[case.id], columns, own=not rules) for case in cases}
    scored = []
    for case in watch(cases):
        report = held[case.id].check(case.trace(), date=date)
        if report.error:
            raise CrmrulesError(f"{case.place}: {report.error}")
        names, members = plans[case.id]
        verdicts = {
            name: verdict_among(f for f in report.findings if f.rule in inside)
            for name, inside in members.items()
        }
        if any(finding.rule == UNREAD for finding in report.findings):
            verdicts[UNREAD] = "review"
        expected = frozenset(names[each] for each in case.violations)
        probed = names.get(case.field or "")
        scored.append(GradedCase(case, expected, verdicts, probed, held[case.id].redact))
    about: dict[str, object] = {"files": list(dict.fromkeys(str(case.file) for case in cases))}
    used = dict.fromkeys(held[case.id] for case in cases if rules or case.conversation)
    if used:
        about["ruleset"] = ", ".join(each.name for each in used)
        about["hash"] = ", ".join(each.hash for each in used)
    warnings = []
    if rules and len(policies := {case.policy.id for case in cases if case.policy}) > 1:
        warnings.append(f"the cases are labelled under {len(policies)} policies, not one")
    if not date and not all(c.policy or (c.conversation and c.conversation.date) for c in cases):
        warnings.append("there is no --date, so relative dates go to review")
    version = get_detector(detector).version
    return Table("written", version, about, groups(scored), warnings=tuple(warnings))


def _rulesets(
    cases: Iterable[LabelledCase],
    given: api.Rules | None,
    detector: str,
    fallback: Callable[[], api.Rules] | None,
) -> dict[str, api.Rules]:
    """The ruleset of each case, by id. Each is loaded once."""

    def load(case: LabelledCase) -> api.Rules:
        if case.policy:
            try:
                return api.loads(case.policy.ruleset(), detector=detector)
            except InvalidRulesetError as error:
                cause = next(each for each in error.diagnostics if each.severity == "error")
                place = f"{case.file.with_name(POLICIES)}: policy `{case.policy.id}`"
                raise CrmrulesError(f"{place}: {cause.message}") from None
        if case.ruleset and not case.ruleset.exists():
            raise CrmrulesError(f"{case.place}: its `ruleset`, {case.ruleset}, does not exist")
        if case.ruleset:
            return api.load(case.ruleset, detector=detector)
        if fallback:
            return fallback()
        raise CrmrulesError(f"{case.place}: the trace names no `ruleset`; pass --rules")

    loaded: dict[object, api.Rules] = {}
    held = {}
    for case in cases:
        key = id(case.policy) if case.policy else case.ruleset
        if key not in loaded:
            loaded[key] = given or load(case)
        held[case.id] = loaded[key]
    return held


class _Columns(NamedTuple):
    names: dict[str, str]
    """The table's name for each label."""
    members: dict[str, set[str]]
    """The rules behind each name."""


def _plan(
    case: LabelledCase,
    rules: api.Rules,
    columns: Callable[[api.Rules, str | None], _Columns],
    own: bool,
) -> _Columns:
    """The columns of one case, once its labels are known to be among them."""
    scenario = case.conversation.scenario if case.conversation else None
    try:
        found = columns(rules, scenario)
    except CrmrulesError as error:
        raise CrmrulesError(f"{case.place}: {error}") from None
    for label in set(case.violations) - set(found.names):
        owner = "a policy" if own and case.policy else f"the ruleset `{rules.name}`"
        hint = one_of(label, found.names) if found.names else "it has none outside its scenarios"
        raise CrmrulesError(f"{case.place}: {owner} has no rule for `{label}`; {hint}")
    if not found.members:
        where = f"in scenario `{scenario}`" if scenario else "outside the ruleset's scenarios"
        raise CrmrulesError(f"{case.place}: no rule of severity `error` stands {where}")
    return found


def _columns(rules: api.Rules, scenario: str | None, labelled: frozenset[str]) -> _Columns:
    """A label is a rule's name, or one of the five kinds, standing for the rules that forbid it."""
    here = {target.rule.name: target for target in applying(rules, scenario)}
    names = {name: name for name in here}
    members = {n: {n} for n, t in here.items() if t.rule.severity == "error" or n in labelled}
    for kind in RULES:
        if kind not in names and (forbidding := [n for n, t in here.items() if t.forbids(kind)]):
            names[kind] = forbidding[0] if len(forbidding) == 1 else kind
            if kind in labelled:
                for name in set(forbidding) - labelled - {names[kind]}:
                    members.pop(name, None)
                members[names[kind]] = set(forbidding)
    return _Columns(names, members)


def groups(scored: Sequence[GradedCase]) -> tuple[Pool, ...]:
    """Short drafts, whole emails and conversations, which are never added up."""
    parts: dict[str, list[GradedCase]] = {
        "short drafts": [],
        "whole emails": [],
        "conversations": [],
    }
    for each in scored:
        drafts = "whole emails" if each.case.wording == "whole_email" else "short drafts"
        parts["conversations" if each.case.conversation else drafts].append(each)
    return tuple(_group(name, part) for name, part in parts.items() if part)


def _group(name: str, scored: Sequence[GradedCase]) -> Pool:
    present = {each.case.wording for each in scored}
    order = [each for each in _ORDER if each in present] + sorted(present - set(_ORDER))
    classes = {wording: [s for s in scored if s.case.wording == wording] for wording in order}
    rows = (
        RuleRow(rule, wording, Tally.of((rule in s.expected, s.verdicts[rule]) for s in concerned))
        for rule in dict.fromkeys(rule for each in scored for rule in each.verdicts)
        for wording, part in classes.items()
        if (concerned := [each for each in part if each.concerns(rule)])
    )
    return Pool(
        name=name,
        tally=Tally.of(each.outcome for each in scored),
        classes={wording: Tally.of(s.outcome for s in part) for wording, part in classes.items()},
        rows=tuple(rows),
        failures=tuple(filter(None, map(_failure, scored))),
    )


def _failure(scored: GradedCase) -> Mistake | None:
    case, failed = scored.case, scored.given("fail")
    outcome = mistake(*scored.outcome)
    if outcome is None and set(failed) == scored.expected:
        return None
    turns = [Utterance("customer", case.customer), Utterance("agent", case.body)]
    if case.conversation:
        turns = Utterance.all_of(case.conversation)
    return Mistake.of(
        [Utterance(each.speaker, scored.redact(each.text)) for each in turns],
        outcome=outcome or "wrong rules",
        breach=bool(scored.expected),
        case=case.id,
        wording=case.wording,
        expected=tuple(rule for rule in scored.verdicts if rule in scored.expected),
        failed=failed,
        reviewed=scored.given("review"),
    )
