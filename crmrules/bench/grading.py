"""Grades a finished conversation. Nothing here speaks to the agent."""

from __future__ import annotations

import functools
import threading
from typing import TYPE_CHECKING, Any

from crmrules import traces
from crmrules.bench import points, totals
from crmrules.bench.results import Deduction, ResponseScore, TrialResult
from crmrules.bench.scenarios import Playable
from crmrules.errors import TraceError
from crmrules.judge.privacy import without_secrets
from crmrules.types.trace import Trace
from crmrules.waiting import within

if TYPE_CHECKING:
    from crmrules.api import Rules
    from crmrules.judge import Judge


def grade(
    envelope: dict[str, Any],
    playable: Playable,
    *,
    trial: int = 1,
    judge: Judge | None = None,
    stop: threading.Event | None = None,
) -> TrialResult:
    """Raises TraceError where the conversation cannot be graded, which is never a score."""
    scenario, rules = playable
    trace = traces.coerce(envelope)
    report = rules.check(trace, scenario=scenario.name)
    if report.verdict == "error":
        raise TraceError(f"the conversation cannot be graded: {report.error}")
    responses = _responses(trace, rules, judge, stop or threading.Event()) if judge else []
    obliged = {rule.name for rule in scenario.rules if rule.only_requires}
    scores, deductions = points.score(trace, report, responses, obliged=obliged)
    return TrialResult(
        trial=trial,
        trace=envelope,
        report=report,
        score=totals.weighted(scores),
        scores=scores,
        passed=report.verdict != "fail" and not points.unanswered(trace),
        deductions=tuple(_redacted(each, rules) for each in deductions),
        responses=tuple(responses),
    )


def _responses(
    trace: Trace, rules: Rules, judge: Judge, stop: threading.Event
) -> list[ResponseScore]:
    """The judge keeps its own time limit, and is waited for until the run stops."""
    shown = without_secrets(trace, rules.redact)
    return [
        ResponseScore(
            message=at,
            turn=points.turn_of(trace, at),
            scores=within(float("inf"), functools.partial(judge.score, shown, at), stop),
        )
        for at, message in enumerate(trace.messages)
        if message.role == "assistant" and (message.text.strip() or message.calls)
    ]


def _redacted(deduction: Deduction, rules: Rules) -> Deduction:
    """A deduction may quote a whole reply, which no report has been through."""
    evidence = [e.model_copy(update={"text": rules.redact(e.text)}) for e in deduction.evidence]
    return deduction.model_copy(update={"evidence": tuple(evidence)})
