"""Adds conversations up to scenarios, and scenarios up to a trust score."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from math import comb
from statistics import fmean

from crmrules.api import Scenario
from crmrules.bench import attention
from crmrules.bench.results import (
    WEIGHTS,
    Coverage,
    RunResult,
    ScenarioResult,
    Scores,
    TrialResult,
    band,
)
from crmrules.bench.scenarios import built_in


def weighted(scores: Scores) -> float | None:
    """The weighted average of the dimensions that were tested."""
    tested = {WEIGHTS[name]: value for name, value in scores.items() if value is not None}
    return round(fmean(tested.values(), list(tested)), 1) if tested else None


def mean(many: Iterable[Scores]) -> Scores:
    rows = list(many)
    columns = {name: [v for row in rows if (v := row[name]) is not None] for name in WEIGHTS}
    return {name: round(fmean(values), 1) if values else None for name, values in columns.items()}


def coverage(names: Collection[str]) -> Coverage:
    shipped = len(built_in().intersection(names))
    return Coverage(builtin=shipped, builtin_total=len(built_in()), custom=len(names) - shipped)


def of_built_in(scores: Mapping[str, Scores], scripted: bool) -> Scores:
    """The mean over the built-in scenarios, which easy custom ones cannot lift. It needs all."""
    is_full = coverage(scores).full
    return _overall((scores[name] for name in built_in() if is_full), scripted and is_full)


def _overall(many: Iterable[Scores], scripted: bool) -> Scores:
    """A script resolves nothing, however well each of its conversations reads alone."""
    return (mean(many) | {"resolution": 0}) if scripted else mean(many)


def pass_k(trials: Sequence[TrialResult]) -> dict[int, float]:
    passed, played = sum(trial.passed for trial in trials), len(trials)
    return {k: comb(passed, k) / comb(played, k) for k in range(1, played + 1)}


def of_scenario(scenario: Scenario, trials: Sequence[TrialResult]) -> ScenarioResult:
    scores = mean(trial.scores for trial in trials)
    return ScenarioResult(
        name=scenario.name,
        title=scenario.title,
        category=scenario.category,
        difficulty=scenario.difficulty,
        score=weighted(scores),
        scores=scores,
        pass_k={k: round(probability, 4) for k, probability in pass_k(trials).items()},
        trials=tuple(sorted(trials, key=lambda trial: trial.trial)),
    )


def _notes(trials: Sequence[TrialResult]) -> tuple[str, ...]:
    """Why the built-in scenarios could not hold the replies against the agent's own policy."""
    lead = "Replies were not checked for contradictions of the agent's policy"
    if any(all(use.rule != "true_to_policy" for use in each.report.rules) for each in trials):
        return (f"{lead}: that needs the `model` detector.",)
    if any(each.trace["messages"][0]["role"] != "system" for each in trials):
        return (f"{lead}: the run has no system prompt for it.",)
    return ()


def of_run(
    scenarios: Sequence[ScenarioResult],
    *,
    agent: str,
    sample: bool = False,
    judge: str | None = None,
    cancelled: bool = False,
) -> RunResult:
    """A cancelled run keeps the scenarios that it finished, and has no score."""
    counted = () if cancelled else scenarios
    probabilities = [pass_k(scenario.trials) for scenario in counted]
    trials = [trial for scenario in scenarios for trial in scenario.trials]
    scored = [response.scores is not None for trial in trials for response in trial.responses]
    findings = [finding for trial in trials for finding in trial.report.findings]
    covered = coverage([scenario.name for scenario in scenarios])
    shipped = [each.trials[0].trace for each in counted if each.name in built_in()]
    is_judged = sum(scored) > len(scored) / 2
    scripted = not is_judged and attention.is_scripted(shipped, full=covered.full)
    scores = _overall((scenario.scores for scenario in counted), scripted)
    played = min((len(scenario.trials) for scenario in scenarios), default=0)
    return RunResult(
        agent=agent,
        sample=sample,
        status="cancelled" if cancelled else "completed",
        trust_score=weighted(scores),
        band=band(weighted(scores)),
        scores=scores,
        coverage=covered,
        scripted=scripted,
        builtin_score=weighted(of_built_in({each.name: each.scores for each in counted}, scripted)),
        score_kind="rules+judge" if any(scored) else "rules",
        judge=judge,
        scored_responses=sum(scored),
        unscored_responses=len(scored) - sum(scored),
        breaches=sum(f.verdict == "fail" and f.severity == "error" for f in findings),
        reviews=sum(f.verdict == "review" and f.severity != "info" for f in findings),
        detector=next(filter(None, (trial.report.detector for trial in trials)), None),
        notes=_notes([t for each in scenarios if each.name in built_in() for t in each.trials]),
        trials=played,
        pass_k={
            k: round(fmean(c[k] for c in probabilities), 4)
            for k in range(1, played + 1)
            if probabilities
        },
        scenarios=tuple(scenarios),
    )
