"""Runs every rule of a policy over a trace, and gathers the findings."""

import functools
from collections.abc import Iterable, Iterator

from crmrules.engine.checks import Breach, Evaluation
from crmrules.engine.occurrence import Occurrence
from crmrules.engine.timeline import Timeline
from crmrules.language.program import Check, Rule
from crmrules.types.claim import Evidence
from crmrules.types.draft import Passage
from crmrules.types.report import Dimension, Finding, RuleUse, Severity


def grade(
    rules: Iterable[Rule], timeline: Timeline, since: int | None = None
) -> tuple[list[Finding], list[RuleUse]]:
    """Findings in the order of the conversation, and what each rule had to judge."""
    placed, uses = [], []
    for rule in rules:
        judged = 0
        for check in rule.checks:
            if check.subject and timeline.lacks(check.subject):
                continue
            evaluation = Evaluation(check, timeline, since)
            for breach, evidence in _merged(evaluation.breaches(), check, timeline):
                finding = Finding(
                    rule=rule.name,
                    verdict="fail" if breach.truth is True else "review",
                    message=breach.message,
                    claim=breach.event.claim,
                    evidence=evidence,
                    context=_context(breach.event, evidence, check, timeline),
                    because=rule.because,
                    severity=rule.severity,
                    dimension=rule.dimension,
                )
                placed.append((breach.event.position, finding))
            judged += evaluation.judged
        uses.append(_use(rule.name, judged, rule.dimension, rule.severity))
    return [finding for _, finding in sorted(placed, key=lambda pair: pair[0])], uses


@functools.lru_cache(maxsize=4096)
def _use(rule: str, judged: int, dimension: Dimension | None, severity: Severity) -> RuleUse:
    return RuleUse(rule=rule, judged=judged, dimension=dimension, severity=severity)


def _merged(
    breaches: list[Breach], check: Check, timeline: Timeline
) -> Iterator[tuple[Breach, tuple[Evidence, ...]]]:
    """A draft that makes one claim twice, as in a typed field and its body, is one finding."""
    groups: dict[object, list[Breach]] = {}
    for number, breach in enumerate(breaches):
        claim = breach.event.claim
        value = claim and timeline.policy.kind(claim.kind).identity(claim)
        same = (
            claim and value is not None and (breach.event.position, claim.kind, claim.stance, value)
        )
        groups.setdefault(same or number, []).append(breach)
    for group in groups.values():
        group.sort(key=lambda breach: breach.truth is not True)
        evidence = (each for breach in group for each in _evidence(breach.event, check, timeline))
        yield group[0], tuple(dict.fromkeys(evidence))


def _evidence(event: Occurrence, check: Check, timeline: Timeline) -> Iterable[Evidence]:
    if event.claim:
        return event.claim.evidence
    if event.kind == "call":
        named = [name for name in _arguments(check) if event.args.get(name) is not None]
        return [event.evidence(name) for name in named] or [event.evidence()]
    if event.kind != "message":
        return ()
    at = event.position[0]
    message = timeline.trace.messages[at]
    if message.text.strip():
        return [Passage(message.text, at).evidence(0, len(message.text))]
    calls = enumerate(message.calls)
    return [Occurrence((at, n), "call", tool=call.name).evidence() for n, call in calls]


def _context(
    event: Occurrence, evidence: tuple[Evidence, ...], check: Check, timeline: Timeline
) -> tuple[Evidence, ...]:
    """The customer's turn where a confirmation was wanted, and a call's other arguments."""
    spans, trace = [], timeline.trace
    if check.other and any(matcher.kind == "confirmation" for matcher in check.other.matchers):
        for at in timeline.messages_in(timeline.turn_of(event.position)):
            text = trace.messages[at].text
            spans.append(Evidence(message=at, start=0, end=len(text), text=text))
    spans += map(event.evidence, event.args)
    return tuple(span for span in spans if span not in evidence)


def _arguments(check: Check) -> dict[str, None]:
    """The arguments that the check's conditions read."""
    conditions = (check.subject and check.subject.where, *check.per)
    return {
        part.value: None
        for condition in conditions
        if condition
        for part in condition.walk()
        if part.op == "member" and (part.parts[0].op, part.parts[0].value) == ("field", "args")
    }
