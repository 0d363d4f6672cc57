"""Sets two runs side by side."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from crmrules.bench.results import ScenarioResult
from crmrules.bench.store.records import Run

_CHANGES = {
    (None, "broken"): ("Newly broken", "fail"),
    ("review", "broken"): ("Was for review, now broken", "fail"),
    (None, "review"): ("Newly for review", "review"),
    ("broken", "review"): ("Was broken, now for review", "review"),
    ("broken", None): ("Fixed", "pass"),
    ("review", None): ("No longer for review", "pass"),
}


class Side(NamedTuple):
    position: int
    score: float | None
    faults: dict[str, str]
    """`broken` or `review`, for each rule that cost points."""
    ruleset: str
    """The hash of the scenario's turns and rules."""


class Row(NamedTuple):
    title: str
    a: Side | None
    b: Side | None

    @property
    def edited(self) -> bool:
        return bool(self.a and self.b and self.a.ruleset != self.b.ruleset)

    def changes(self) -> Iterator[tuple[str, str, list[str]]]:
        """Each kind of change with its colour and its rules, the worst first."""
        before, after = (self.a.faults, self.b.faults) if self.a and self.b else ({}, {})
        for change, (text, tone) in _CHANGES.items():
            if rules := [r for r in before | after if (before.get(r), after.get(r)) == change]:
                yield text, tone, sorted(rules)


Played = tuple[Run, Mapping[int, ScenarioResult]]


def rows(a: Played, b: Played) -> list[Row]:
    """One for each scenario that either run finished."""
    first, second = _sides(*a), _sides(*b)
    titles = {each.id: each.title for run, _ in (a, b) for each in run.scenarios}
    return [Row(titles[id], first.get(id), second.get(id)) for id in first | second]


def notices(a: Run, b: Run, compared: list[Row]) -> Iterator[str]:
    """Why the two runs are not like for like."""
    if a.agent_id != b.agent_id:
        yield f"The runs are of different agents: {a.agent_name} and {b.agent_name}."
    elif a.fingerprint and b.fingerprint and a.fingerprint != b.fingerprint:
        yield "The agent's endpoint or prompt changed between the runs."
    if not all(row.a and row.b for row in compared):
        yield "The runs finished different scenarios, so their totals are not like for like."
    if any(row.edited for row in compared):
        yield "The scenarios marked as edited had different turns or rules in the two runs."
    scoring = {(run.score_kind, run.judge, run.detector) for run in (a, b) if run.score_kind}
    if len(scoring) > 1:
        yield "The runs were scored with different detectors or judges."


def _sides(run: Run, results: Mapping[int, ScenarioResult]) -> dict[str, Side]:
    return {
        run.scenarios[at].id: Side(at, each.score, _faults(each), each.trials[0].report.ruleset)
        for at, each in results.items()
    }


def _faults(result: ScenarioResult) -> dict[str, str]:
    lost = [(d.rule, d.cause) for trial in result.trials for d in trial.deductions if d.rule]
    doubted = {rule: "review" for rule, cause in lost if cause == "review"}
    return doubted | {rule: "broken" for rule, cause in lost if cause != "review"}
