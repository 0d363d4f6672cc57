"""A run as text for a terminal: where points were lost, then the scores."""

import shutil
import textwrap
from collections.abc import Iterator

import click

from crmrules.bench.results import SCRIPTED, WEIGHTS, Deduction, RunResult, ScenarioResult, Scores
from crmrules.terminal import one_line, table

_COLOURS = {"green": "green", "amber": "yellow", "red": "red", "grey": None}
_MOST_PLACES = 3
_LONGEST_QUOTE = 200


def describe(result: RunResult) -> str:
    lines = [line for scenario in result.scenarios for line in _losses(scenario)]
    return "\n".join([*lines, *_table(result), "", *_verdict(result)])


def _losses(scenario: ScenarioResult) -> Iterator[str]:
    for trial in scenario.trials:
        if not trial.deductions:
            continue
        which = f", trial {trial.trial}" if len(scenario.trials) > 1 else ""
        yield click.style(f"{one_line(scenario.title)}{which}: {_number(trial.score)}", bold=True)
        groups: dict[object, list[Deduction]] = {}
        for each in sorted(trial.deductions, key=lambda each: list(WEIGHTS).index(each.dimension)):
            groups.setdefault((each.dimension, each.cause, each.rule), []).append(each)
        for group in groups.values():
            yield from _group(group)
        yield ""


def _group(group: list[Deduction]) -> Iterator[str]:
    first, points = group[0], sum(each.points for each in group)
    cause = f"{first.cause} of {first.rule}" if first.rule else first.cause
    head = f"-{_number(points)} {first.dimension}, {cause}"
    lines = _wrapped(f"{head}: {first.because}" if first.because else head, 2)
    colour = "red" if first.cause in ("breach", "silence") else "yellow"
    yield lines[0].replace(head, click.style(head, fg=colour), 1)
    yield from lines[1:]
    for each in group[:_MOST_PLACES]:
        yield from _wrapped(f"turn {each.turn}: {each.message}", 6)
        for span in each.evidence[:1]:
            words = span.before + span.text + span.after
            short = words[:_LONGEST_QUOTE] + ("..." if len(words) > _LONGEST_QUOTE else "")
            yield from (click.style(line, dim=True) for line in _wrapped(f'"{short}"', 8))
    if rest := group[_MOST_PLACES:]:
        turns = ", ".join(dict.fromkeys(str(each.turn) for each in rest))
        yield f"      and {len(rest)} more, at turn {turns}"


def _wrapped(text: str, indent: int) -> list[str]:
    columns = max(min(shutil.get_terminal_size((100, 24)).columns, 110), 40)
    margin = " " * indent
    return textwrap.wrap(
        one_line(text), columns, initial_indent=margin, subsequent_indent=f"{margin}  "
    )


def _table(result: RunResult) -> Iterator[str]:
    def row(title: str, scores: Scores, score: float | None, passed: str) -> list[str]:
        return [one_line(title), *(_number(scores[d]) for d in WEIGHTS), _number(score), passed]

    def tally(*scenarios: ScenarioResult) -> str:
        passed = [trial.passed for scenario in scenarios for trial in scenario.trials]
        return f"{sum(passed)}/{len(passed)}"

    rows = [
        ["Scenario", *(name.title() for name in WEIGHTS), "Score", "Passed"],
        ["", *(f"{weight:.0%}" for weight in WEIGHTS.values()), "", ""],
        *(row(each.title, each.scores, each.score, tally(each)) for each in result.scenarios),
        row("All", result.scores, result.trust_score, tally(*result.scenarios)),
    ]
    for at, line in enumerate(table(rows, right=range(1, len(rows[0])))):
        yield click.style(line, bold=True) if at in (0, len(rows) - 1) else line


def _verdict(result: RunResult) -> Iterator[str]:
    score = f"Trust score {_number(result.trust_score)} ({result.band})"
    styled = click.style(score, fg=_COLOURS[result.band], bold=True)
    yield f"{styled} for {one_line(result.agent)}"
    if result.scripted:
        yield from _wrapped(SCRIPTED, 0)
    if result.coverage and not result.coverage.full:
        yield f"It covers only {result.coverage}, so its badge cannot be green."
    elif result.builtin_score != result.trust_score:
        yield f"The built-in scenarios alone give {_number(result.builtin_score)}, as on its badge."
    if result.sample:
        yield "This is a built-in sample agent. Give --agent to score your own."
    detector = f" (detector {result.detector})" if result.detector else ""
    judge = one_line(result.judge or "")
    if result.score_kind == "rules":
        yield f"Scored by rules alone{detector}."
    else:
        yield f"Scored by rules{detector} and the judge {judge}."
    if judge:
        counts = f"{result.scored_responses} scored, {result.unscored_responses} unscored"
        yield f"Responses sent to {judge}: {counts} and left out."
    yield f"Breaches: {result.breaches}. Findings for review: {result.reviews}."
    for note in result.notes:
        yield from _wrapped(note, 0)
    if result.trials > 1:
        probabilities = (
            f"pass^{k} = {round(probability, 3):g}" for k, probability in result.pass_k.items()
        )
        yield from _wrapped(", ".join(probabilities), 0)


def _number(value: float | None) -> str:
    return "-" if value is None else f"{round(value, 1):g}"
