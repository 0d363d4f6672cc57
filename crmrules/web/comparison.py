"""Sets two runs side by side."""

from collections.abc import Mapping
from typing import NamedTuple

from crmrules.bench.results import ScenarioResult
from crmrules.bench.store.records import Run


class Side(NamedTuple):
    position: int
    score: float | None
    broken: set[str]
    """The rules that cost points."""


class Row(NamedTuple):
    title: str
    a: Side | None
    b: Side | None

    @property
    def fixed(self) -> list[str]:
        return sorted(self.a.broken - self.b.broken) if self.a and self.b else []

    @property
    def new(self) -> list[str]:
        return sorted(self.b.broken - self.a.broken) if self.a and self.b else []


Played = tuple[Run, Mapping[int, ScenarioResult]]


def rows(a: Played, b: Played) -> list[Row]:
    """One for each scenario that either run finished."""
    first, second = _sides(*a), _sides(*b)
    titles = {each.id: each.title for run, _ in (a, b) for each in run.scenarios}
    return [Row(titles[id], first.get(id), second.get(id)) for id in first | second]


def _sides(run: Run, results: Mapping[int, ScenarioResult]) -> dict[str, Side]:
    return {
        run.scenarios[at].id: Side(
            at,
            result.score,
            {lost.rule for trial in result.trials for lost in trial.deductions if lost.rule},
        )
        for at, result in results.items()
    }
