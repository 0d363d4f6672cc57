"""A run as the store keeps it and the API returns it."""

from typing import Literal

from pydantic import Field

from crmrules.bench.results import WEIGHTS, Band, Coverage, Scores
from crmrules.types.base import Model, Number

Status = Literal["pending", "running", "completed", "failed", "cancelled", "interrupted"]
StatusFilter = Literal[Status, "unfinished"]
"""`unfinished` is `pending` or `running`."""


class RunScenario(Model):
    """A scenario of a run. Its figures are null until it has finished."""

    id: str
    name: str
    title: str
    category: str
    difficulty: str
    finished: bool = False
    score: Number | None = None
    scores: Scores = Field(default_factory=lambda: dict.fromkeys(WEIGHTS))
    passed: int | None = Field(default=None, description="How many of its trials passed.")


class Totals(Model):
    trust_score: Number | None = Field(default=None, description="Null unless it completed.")
    band: Band = "grey"
    scores: Scores = Field(default_factory=lambda: dict.fromkeys(WEIGHTS))
    scripted: bool = Field(default=False, description="Whether its replies ignored the customers.")
    score_kind: Literal["rules", "rules+judge"] | None = None
    judge: str | None = None
    scored_responses: int | None = None
    unscored_responses: int | None = None
    detector: str | None = None
    breaches: int | None = None
    reviews: int | None = None
    pass_k: dict[int, float] = Field(default_factory=dict)


class Heading(Model):
    id: int
    agent_id: int
    agent_name: str
    sample: bool = Field(description="Whether a built-in sample agent played.")
    status: Status
    error: str | None
    fingerprint: str | None = Field(description="Of the agent's endpoint and prompt at the time.")
    coverage: Coverage
    trials: int
    turns_done: int
    turns_total: int
    scenarios_done: int
    scenarios_total: int
    created_at: str
    finished_at: str | None


class Run(Totals, Heading):
    builtin_score: Number | None = Field(
        description="Over the built-in scenarios alone. Null unless it completed them all."
    )
    builtin_scores: Scores
    scenarios: list[RunScenario]

    @property
    def live(self) -> bool:
        return self.status in ("pending", "running")


class Stats(Model):
    total_agents: int
    total_runs: int
    by_status: dict[Status, int]
    average_trust_score: Number | None = Field(description="Over completed runs, samples included.")
    best_trust_score: Number | None
