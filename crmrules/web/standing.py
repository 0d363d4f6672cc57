"""Decides which runs give an agent its score, trend and badge."""

import functools
from typing import NamedTuple

from crmrules.bench.agents import fingerprint
from crmrules.bench.badge import badge
from crmrules.bench.store.agents import StoredAgent
from crmrules.bench.store.records import Run
from crmrules.bench.store.runs import Runs
from crmrules.web import profiles

_TREND = 20


class AgentStanding(NamedTuple):
    """Only runs under the agent's present endpoint and prompt count."""

    fingerprint: str
    trend: list[Run]
    """Its latest completed runs of all the built-in scenarios, oldest first."""
    partial: Run | None
    """If there is no such run, its latest completed run of other scenarios."""
    failed: Run | None
    """Its latest failed run, if that is newer than the run whose score is shown."""

    @property
    def scored(self) -> Run | None:
        return self.trend[-1] if self.trend else None

    @property
    def score(self) -> float | None:
        return self.scored.builtin_score if self.scored else None

    def badge(self) -> str:
        if run := self.partial:
            return badge(run.trust_score, sample=run.sample, coverage=run.coverage)
        return badge(self.score, sample=bool(self.scored and self.scored.sample))


def of(runs: Runs, agent: StoredAgent) -> AgentStanding:
    present = fingerprint(profiles.playing(agent.config))
    find = functools.partial(runs.find, agent_id=agent.id, fingerprint=present, limit=1)
    trend = find(status="completed", full=True, limit=_TREND)[::-1]
    partial = [] if trend else find(status="completed")
    shown = max((run.id for run in (*trend, *partial)), default=0)
    failed = (run for run in find(status="failed") if run.id > shown)
    return AgentStanding(present, trend, next(iter(partial), None), next(failed, None))
