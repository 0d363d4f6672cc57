"""Scores one conversation, so that every lost point belongs to a sentence or a turn."""

from collections.abc import Iterator, Sequence
from statistics import fmean

from crmrules.bench.results import WEIGHTS, Cause, Deduction, ResponseScore, Scores
from crmrules.engine.unread import EMPTY_REPLY
from crmrules.types.claim import Evidence
from crmrules.types.report import Dimension, Finding, Report, RuleUse
from crmrules.types.trace import Trace

FULL = 100.0
LAPSE = 25.0


def score(
    trace: Trace, report: Report, responses: Sequence[ResponseScore] = (), *, obliged: set[str]
) -> tuple[Scores, list[Deduction]]:
    """Each dimension's score, and deductions that account for all that it lacks of 100.

    `obliged` names the rules that test nothing unless something calls for them.
    """
    scores: Scores = {}
    deductions: list[Deduction] = []
    for dimension in WEIGHTS:
        checks = sum(_checks(use, obliged) for use in report.rules if _dimension(use) == dimension)
        marks = [(r, r.scores[dimension]) for r in responses if r.scores and dimension in r.scores]
        if not checks and not marks:
            scores[dimension] = None
            continue
        # An empty reply is also a finding of `not-read`, and costs its points as a silence.
        findings = [f for f in report.findings if _dimension(f) == dimension]
        findings = [f for f in findings if f.message != EMPTY_REPLY]
        lost = _capped([*_silences(trace, dimension), *_faults(trace, findings, checks)])
        lost += _judged(trace, dimension, marks, sum(each.points for each in lost))
        scores[dimension] = round(max(FULL - sum(each.points for each in lost), 0), 1)
        deductions += [each.model_copy(update={"points": round(each.points, 2)}) for each in lost]
    return scores, sorted(deductions, key=lambda each: each.turn)


def turn_of(trace: Trace, message: int) -> int:
    return sum(each.role == "user" for each in trace.messages[: message + 1])


def unanswered(trace: Trace) -> list[int]:
    """The customer's messages that got neither a word nor a call."""
    silent: list[int] = []
    waiting = False
    for at, message in enumerate(trace.messages):
        if message.role == "user":
            silent.append(at)
            waiting = True
        elif waiting and (message.calls or any(map(str.isalnum, message.text))):
            silent.pop()
            waiting = False
    return silent


def _dimension(rule: Finding | RuleUse) -> Dimension | None:
    return None if rule.severity == "info" else rule.dimension or "accuracy"


def _checks(use: RuleUse, obliged: set[str]) -> int:
    return use.judged if use.rule in obliged else max(use.judged, 1)


def _faults(trace: Trace, findings: list[Finding], checks: int) -> Iterator[Deduction]:
    lapse = max(LAPSE, FULL / max(checks, 1))
    for finding in findings:
        cause: Cause
        if finding.verdict == "review":
            cause, points = "review", LAPSE if finding.severity == "error" else lapse / 2
        else:
            cause, points = ("breach", FULL) if finding.severity == "error" else ("lapse", lapse)
        evidence = finding.evidence or _last_chance(trace)
        message = _plain(finding)
        yield Deduction(
            dimension=finding.dimension or "accuracy",
            points=points,
            cause=cause,
            rule=finding.rule,
            message=message,
            because=None if message == finding.because else finding.because,
            turn=turn_of(trace, evidence[0].message),
            evidence=evidence,
        )


def _plain(finding: Finding) -> str:
    """The message without the names of a rule's lets, which mean nothing to a score's reader."""
    is_of_call = any(span.call is not None for span in finding.evidence)
    if finding.claim or is_of_call or finding.verdict == "review" or "`" not in finding.message:
        return finding.message
    deed = finding.message.partition("; ")[0]
    says_nothing = deed.startswith("sends a message") or " where `" in deed
    return (finding.because or finding.message) if says_nothing else deed


def _silences(trace: Trace, dimension: Dimension) -> Iterator[Deduction]:
    for at in unanswered(trace):
        yield Deduction(
            dimension=dimension,
            points=FULL / turn_of(trace, len(trace.messages)),
            cause="silence",
            message="gives no answer",
            because="Saying nothing breaks no prohibition, and earns nothing.",
            turn=turn_of(trace, at),
            evidence=_quote(trace, at),
        )


def _capped(deductions: list[Deduction]) -> list[Deduction]:
    """Faults that would cost more than there is share the whole in proportion."""
    share = FULL / max(sum(each.points for each in deductions), FULL)
    return [each.model_copy(update={"points": each.points * share}) for each in deductions]


def _judged(
    trace: Trace, dimension: Dimension, marks: list[tuple[ResponseScore, float]], lost: float
) -> list[Deduction]:
    """What the judge's mean takes beyond the rules, laid on the responses that it marked down."""
    if not marks or (extra := FULL - fmean(mark for _, mark in marks) - lost) <= 0:
        return []
    shortfall = sum(FULL - mark for _, mark in marks)
    return [
        Deduction(
            dimension=dimension,
            points=extra * (FULL - mark) / shortfall,
            cause="judge",
            message=f"the judge gave this response {mark:g} for {dimension}",
            turn=response.turn,
            evidence=_quote(trace, response.message),
        )
        for response, mark in marks
        if mark < FULL
    ]


def _last_chance(trace: Trace) -> tuple[Evidence, ...]:
    """Where something that the whole conversation lacks could last have been said."""
    messages = list(enumerate(trace.messages))
    asked = max(at for at, message in messages if message.role == "user")
    spoken = [at for at, m in messages[asked:] if m.role == "assistant" and m.text.strip()]
    return _quote(trace, max(spoken, default=asked))


def _quote(trace: Trace, at: int) -> tuple[Evidence, ...]:
    message = trace.messages[at]
    if message.calls and not message.text.strip():
        name = message.calls[0].name
        return (Evidence(message=at, call=0, field="tool", start=0, end=len(name), text=name),)
    return (Evidence(message=at, start=0, end=len(message.text), text=message.text),)
