"""Loads rulesets and grades traces: the one place that wires the stages together."""

from __future__ import annotations

import dataclasses
import datetime
import functools
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from crmrules.claims.conversation import Conversation
from crmrules.detect import Detector, get_detector
from crmrules.engine import unread
from crmrules.engine.drafts import drafts_of
from crmrules.engine.grading import grade
from crmrules.engine.occurrence import TEXT, Occurrence
from crmrules.engine.progress import LiveProgress, RecentConversations
from crmrules.engine.sending import with_draft
from crmrules.engine.timeline import Timeline
from crmrules.engine.undeclared import misnamed_fields, unread_prose
from crmrules.errors import CrmrulesError, TraceError, fault
from crmrules.language import loader
from crmrules.language.checker import compile_files, compile_sources
from crmrules.language.detectors import without_model
from crmrules.language.diagnostics import Diagnostic, Problems, Source, nearest
from crmrules.language.grouping import one_program
from crmrules.language.kinds import OFFERS
from crmrules.language.parser import parse
from crmrules.language.program import Example, Policy, Program, Rule
from crmrules.redaction import redact, redact_text
from crmrules.traces import coerce
from crmrules.types.draft import Draft
from crmrules.types.report import Dimension, Finding, Report, Severity, verdict_of
from crmrules.types.trace import Trace
from crmrules.types.vocabulary import Secret, Terms, Vocabulary

if TYPE_CHECKING:
    from crmrules.engine.examples import ExampleResult
    from crmrules.grounding.corpus import Corpus
    from crmrules.judge import Judge

Place = str | os.PathLike[str]
Day = datetime.date | str | None


@dataclass(frozen=True)
class RuleInfo:
    name: str
    because: str | None
    severity: Severity
    dimension: Dimension | None
    only_requires: bool = False
    """Whether its checks are all `require`, and so test nothing unless something calls for them."""


@dataclass(frozen=True)
class Scenario:
    name: str
    title: str
    description: str
    category: str
    difficulty: str
    turns: tuple[str, ...]
    """What the customer says, in order, when the scenario is played."""
    rules: tuple[RuleInfo, ...]
    """Every rule that applies in it, the outer ones included."""
    path: str


def load(
    *sources: Place,
    detector: str = "model",
    judge: str | Judge | None = None,
    corpus: Place | Corpus | None = None,
) -> Rules:
    """Loads `.crm` files, folders of them and built-in rulesets, together as one ruleset.

    With no source it loads the built-in `default`. Raises a RulesetError that lists every error.
    """
    return Rules(one_program(sources or [loader.built_ins()["default"]]), detector, judge, corpus)


def loads(
    text: str,
    *,
    name: str = "<ruleset>",
    detector: str = "model",
    judge: str | Judge | None = None,
    corpus: Place | Corpus | None = None,
) -> Rules:
    """Loads a ruleset from text. It may import built-in rulesets, and reads no other file."""
    return Rules(compile_sources([loader.source_of(text, name)]), detector, judge, corpus)


class Rules:
    """A loaded ruleset, made by `load` or `loads`. It can be shared by threads, and pickled."""

    def __init__(self, program: Program, detector: str, judge: Any, corpus: Any) -> None:
        self._program = program = without_model(program) if detector == "cues" else program
        self._given = detector, judge, corpus
        self._detector = get_detector(detector)
        if isinstance(judge, str):
            from crmrules.judge import Judge

            judge = Judge(judge)
        if isinstance(corpus, str | os.PathLike):
            from crmrules.grounding.corpus import Corpus

            corpus = Corpus(corpus)
        self._judge: Judge | None = judge
        self._corpus: Corpus | None = corpus
        self._recent = RecentConversations()
        self.name: str = program.name
        self.hash: str = program.hash
        self.vocabulary: Vocabulary = program.outer.vocabulary
        self.terms: Terms = program.outer.terms
        self.warnings: tuple[Diagnostic, ...] = program.warnings
        self.rules: tuple[RuleInfo, ...] = _infos(program.outer)
        self.scenarios: Mapping[str, Scenario] = {
            name: _scenario(name, policy) for name, policy in program.scenarios.items()
        }

    def __repr__(self) -> str:
        return f"<Rules {self.name} {self.hash}>"

    def __reduce__(self) -> tuple[Any, ...]:
        sources = tuple(file.source for file in self._program.files)
        return _restore, (sources, *self._given)

    def check(self, trace: Any, *, scenario: str | None = None, date: Day = None) -> Report:
        """Grades a dict, a list of messages, a path or a Trace.

        `scenario` replaces the trace's own, and `date` is for a trace that has none. A trace that
        cannot be graded gives the verdict `error`.
        """
        try:
            trace = coerce(trace)
            return self._grade(trace, scenario, date)
        except Exception as error:
            return self._ungraded(trace, error)

    def check_next(
        self, history: Any, draft: Any, *, scenario: str | None = None, date: Day = None
    ) -> Report:
        """Grades only what `draft` would add to `history`, leaving what can still be done later.

        The draft is a reply's text, an assistant message, a DraftEmail or a dict of its fields.
        """
        try:
            trace, since = with_draft(history, draft)
            return self._grade(trace, scenario, date, since)
        except Exception as error:
            return self._ungraded(history, error)

    def _wire(
        self, trace: Trace, scenario: str | None, date: Day, since: int | None
    ) -> tuple[Timeline, Conversation]:
        scenario = str(scenario) if scenario else trace.scenario
        policy = self._policy(scenario)
        terms = _on(policy.terms, trace.date or _day(date))
        if scenario != trace.scenario:
            trace = trace.model_copy(update={"scenario": scenario})
        progress = None if since is None else self._recent.resume(trace, terms.today)
        return wired(trace, policy, terms, self._detector, self._corpus, progress)

    def _wire_next(
        self, history: Any, draft: Any, scenario: str | None, date: Day
    ) -> tuple[Timeline, Conversation, int]:
        """For the gate: what `check_next` grades, and the index of the draft's first message."""
        trace, since = with_draft(history, draft)
        return *self._wire(trace, scenario, date, since), since

    def _read(self, trace: Any, *, scenario: str | None = None, date: Day = None) -> Conversation:
        """A trace's prose as the ruleset reads it, for `crmrules explain`."""
        trace = coerce(trace)
        policy = self._program.scenarios.get(scenario or trace.scenario or "", self._program.outer)
        declared = (kind.name for kind in policy.vocabulary.custom)
        policy = policy._replace(kinds=policy.kinds.union(OFFERS, declared))
        terms = _on(policy.terms, trace.date or _day(date))
        return wired(trace, policy, terms, self._detector, self._corpus)[1]

    def without_judge(self) -> Rules:
        """The same rules, with doubts left for review."""
        return Rules(self._program, self._given[0], None, self._corpus)

    def redact(self, text: str, *, mask: str = "") -> str:
        """The text without card numbers, IBANs or the ruleset's secrets, however they are spelled.

        A `mask` takes the place of each character of a secret, so that offsets still hold.
        """
        return redact_text(text, self._secrets, self.terms, mask)

    @property
    def _secrets(self) -> tuple[Secret, ...]:
        """Those of every scenario."""
        policies = (self._program.outer, *self._program.scenarios.values())
        return tuple(dict.fromkeys(each for policy in policies for each in policy.secrets))

    def test(self, *, date: Day = None) -> list[ExampleResult]:
        """Runs each example against its own rule. `date` is for examples that name none."""
        program = self._program
        outer = {rule.span for rule in program.outer.rules}
        return [
            result
            for scenario, policy in ((None, program.outer), *program.scenarios.items())
            for rule in policy.rules
            if scenario is None or rule.span not in outer
            for example in rule.examples
            for result in self._try(example, rule, scenario, date)
        ]

    def _try(
        self, example: Example, rule: Rule, scenario: str | None, date: Day
    ) -> Iterator[ExampleResult]:
        from crmrules.engine.examples import ExampleResult, traces_of

        node = example.node
        try:
            traces = (t.model_copy(update={"scenario": scenario}) for t in traces_of(example))
            reports = [self._grade(t, scenario, node.date or date, only=rule) for t in traces]
        except Exception as error:
            reports = [self._ungraded(None, error)]
        for report in reports:
            verdicts = {finding.verdict for finding in report.findings}
            actual = "fail" if "fail" in verdicts else "review" if verdicts else report.verdict
            place = node.span.source.path, node.span.line, self.redact(node.span.text)
            yield ExampleResult(rule.name, scenario, *place, node.expected, actual, report)

    def _policy(self, scenario: str | None) -> Policy:
        program = self._program
        if scenario is None:
            if not any(policy.rules for policy in (program.outer, *program.scenarios.values())):
                raise TraceError(f"the ruleset `{self.name}` has no rules")
            return program.outer
        if scenario not in program.scenarios:
            known = ", ".join(program.scenarios) or "no scenarios"
            hint = nearest(scenario, program.scenarios) or f"`{self.name}` has {known}"
            if loader.built_ins().get(scenario, Path()).parent.name == "scenarios":
                hint = "it is one of `crmrules run`, so add `--rules scenarios`"
            raise TraceError(f"unknown scenario `{scenario}`; {hint}")
        return program.scenarios[scenario]

    def _grade(
        self,
        trace: Trace,
        scenario: str | None,
        date: Day,
        since: int | None = None,
        only: Rule | None = None,
    ) -> Report:
        timeline, conversation = self._wire(trace, scenario, date, since)
        trace, policy, terms = timeline.trace, timeline.policy, timeline.terms
        findings, uses = grade([only] if only else policy.rules, timeline, since)

        def regrade(longer: Trace, start: int) -> list[Finding]:
            further, _ = wired(longer, policy, terms, self._detector, self._corpus)
            return grade(policy.rules, further, start)[0]

        findings += [] if only else unread.findings(trace, policy, since, regrade)
        warnings = trace.warnings + unread_prose(trace, policy, since or 0)
        warnings += misnamed_fields(trace, policy, since or 0)
        if self._corpus and any(f.claim and f.claim.kind == "unsupported" for f in findings):
            warnings += self._corpus.warnings()
        report = Report(
            trace=trace.id,
            verdict=verdict_of(findings),
            findings=tuple(findings),
            warnings=warnings,
            notes=tuple(conversation.notes),
            rules=tuple(uses),
            source=trace.source,
            scenario=trace.scenario,
            ruleset=self.hash,
            detector=conversation.version,
        )
        report = redact(report, policy.secrets, terms)
        if self._judge and any(finding.verdict == "review" for finding in findings):
            from crmrules.judge.privacy import without_secrets

            shown = without_secrets(trace.model_copy(update={"date": terms.today}), self.redact)
            report = redact(self._judge.settle(report, shown), policy.secrets, terms)
        if any(policy.kind(name).needs == "detector" for name in policy.kinds):
            read = unread.prose_read(trace, conversation.drafts_since(since or 0), report.findings)
            report = report.model_copy(update={"prose_read": read})
        return report

    def _ungraded(self, trace: Any, error: Exception) -> Report:
        text = self.redact(_cause(error))
        name, source = "", ""
        if isinstance(trace, Trace):
            name, source = trace.id, trace.source
        elif isinstance(trace, os.PathLike):
            name = source = str(trace)
        elif isinstance(trace, Mapping) and isinstance(trace.get("id"), str | int):
            name = str(trace["id"])
        report = Report(trace=name, verdict="error", error=text, source=source, ruleset=self.hash)
        return redact(report, self._secrets, self.terms)


def wired(
    trace: Trace,
    policy: Policy,
    terms: Terms,
    detector: Detector,
    corpus: Corpus | None = None,
    progress: LiveProgress | None = None,
) -> tuple[Timeline, Conversation]:
    """The engine's view of a trace, and the reader that gives it its claims."""

    def terms_at(draft: Draft | None) -> Terms:
        if draft is None:
            return terms
        return timeline.terms_at((draft.message, TEXT if draft.call is None else draft.call))

    def has_failed(message: int, call: int) -> bool:
        tool = trace.messages[message].calls[call].name
        return timeline.succeeded(Occurrence((message, call), "call", tool=tool)) is False

    drafts, progress = functools.partial(drafts_of, trace, policy), progress or LiveProgress()
    conversation = Conversation(
        trace, policy, drafts, terms_at, has_failed, detector, progress, corpus
    )
    timeline = Timeline(trace, policy, terms, conversation.find, progress)
    return timeline, conversation


@functools.lru_cache(maxsize=8)
def _recompile(sources: tuple[Source, ...]) -> Program:
    problems = Problems()
    return compile_files([parse(source, problems) for source in sources], problems)


def _restore(sources: tuple[Source, ...], *given: Any) -> Rules:
    return Rules(_recompile(sources), *given)


def _infos(policy: Policy) -> tuple[RuleInfo, ...]:
    def info(rule: Rule) -> RuleInfo:
        only_requires = all(check.verb == "require" for check in rule.checks)
        return RuleInfo(rule.name, rule.because, rule.severity, rule.dimension, only_requires)

    return tuple(map(info, policy.rules))


def _scenario(name: str, policy: Policy) -> Scenario:
    details = {"title": name, "description": "", "category": "", "difficulty": "", **policy.details}
    return Scenario(name, turns=policy.turns, rules=_infos(policy), path=policy.path, **details)


def _on(terms: Terms, day: datetime.date | None) -> Terms:
    return terms if terms.today == day else dataclasses.replace(terms, today=day)


def _day(date: Day) -> datetime.date | None:
    if date is None:
        return None
    from crmrules.traces.dates import day

    return day(date)


def _cause(error: Exception) -> str:
    """Why one trace has no grade. What would stop every trace, as a missing model does, raises."""
    if isinstance(error, TraceError):
        return str(error)
    if isinstance(error, CrmrulesError):
        raise error
    return fault(error)
