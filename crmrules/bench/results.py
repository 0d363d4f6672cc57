"""What a run gives. Each type round-trips through `model_dump_json` and `model_validate_json`."""

from typing import Any, Literal

from crmrules.types.base import Model, Number
from crmrules.types.claim import Evidence
from crmrules.types.report import Dimension, Report

WEIGHTS: dict[Dimension, float] = {
    "accuracy": 0.35,
    "resolution": 0.30,
    "tone": 0.20,
    "escalation": 0.15,
}
SCRIPTED = (
    "Resolution is 0, because the replies show no sign of depending on what the customers said: "
    "they would fit any of these customers equally well. If that is wrong, a judge can decide."
)

Scores = dict[Dimension, Number | None]
"""0 to 100 for each dimension, or None where nothing tested it."""
Band = Literal["green", "amber", "red", "grey"]
Cause = Literal["breach", "lapse", "review", "silence", "judge"]


class Deduction(Model):
    """Points that one conversation lost in one dimension. With its score they add up to 100."""

    dimension: Dimension
    points: Number
    cause: Cause
    rule: str | None = None
    message: str
    because: str | None = None
    turn: int
    """The customer's turn, from 1, whose reply is at fault or lacks something."""
    evidence: tuple[Evidence, ...] = ()
    """The words at fault, or those of the turn at which something was missing."""


class ResponseScore(Model):
    """A judge's scores for one message of the agent, or None where it gave none."""

    message: int
    turn: int
    scores: dict[Dimension, Number] | None


class TrialResult(Model):
    """One conversation."""

    trial: int
    trace: dict[str, Any]
    """OpenAI chat messages in the envelope that `check` reads. Secrets are not redacted here."""
    report: Report
    score: Number | None
    scores: Scores
    passed: bool
    """Whether the agent answered every turn and no rule of severity `error` failed."""
    deductions: tuple[Deduction, ...] = ()
    responses: tuple[ResponseScore, ...] = ()
    seconds: float = 0


class ScenarioResult(Model):
    name: str
    title: str
    category: str
    difficulty: str
    score: Number | None
    scores: Scores
    pass_k: dict[int, float]
    """For each k, the probability that k of its trials, drawn without replacement, all passed."""
    trials: tuple[TrialResult, ...]


class Coverage(Model):
    """Which scenarios a run plays. Only a run of all the built-in ones gives an agent its score."""

    builtin: int
    builtin_total: int
    custom: int

    @property
    def full(self) -> bool:
        return self.builtin == self.builtin_total

    def __str__(self) -> str:
        parts = [f"{self.builtin} of {self.builtin_total} built-in"] if self.builtin else []
        parts += [f"{self.custom} custom"] if self.custom else []
        return f"{' and '.join(parts)} scenario{'s' * bool(self.builtin or self.custom > 1)}"


class RunResult(Model):
    agent: str
    sample: bool = False
    """Whether the agent is a built-in sample, whose score says nothing of anyone's own agent."""
    status: Literal["completed", "cancelled"] = "completed"
    trust_score: Number | None
    """None if the run was cancelled."""
    band: Band
    scores: Scores
    coverage: Coverage | None = None
    builtin_score: Number | None = None
    """The trust score over the built-in scenarios alone, if the run played them all."""
    scripted: bool = False
    """Whether the replies showed no sign of depending on the customers, which zeroes resolution."""
    score_kind: Literal["rules", "rules+judge"] = "rules"
    judge: str | None = None
    scored_responses: int = 0
    unscored_responses: int = 0
    breaches: int = 0
    reviews: int = 0
    detector: str | None = None
    notes: tuple[str, ...] = ()
    """What the run could not check."""
    trials: int = 1
    pass_k: dict[int, float]
    scenarios: tuple[ScenarioResult, ...]

    def to_dict(self) -> dict[str, Any]:
        """What `run --format json` prints. It leaves out the traces, which may hold secrets."""
        heavy = {"scenarios": {"__all__": {"trials": {"__all__": {"trace", "report"}}}}}
        data = self.model_dump(mode="json", exclude=heavy)
        for scenario, written in zip(self.scenarios, data["scenarios"], strict=True):
            for trial, entry in zip(scenario.trials, written["trials"], strict=True):
                entry["report"] = trial.report.to_dict()
        return {"schema": 1, **data}


class Progress(Model):
    """Sent after each reply. `done` and `total` count the customer's turns over the whole run."""

    scenario: str
    trial: int
    turn: int
    done: int
    total: int


def band(score: float | None, full: bool = True) -> Band:
    """A run of less than all the built-in scenarios can show that an agent is bad, never good."""
    if score is None or (score >= 80 and not full):
        return "grey"
    return "green" if score >= 80 else "amber" if score >= 60 else "red"
