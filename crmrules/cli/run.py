"""`crmrules run`: plays scenarios against a live agent for a trust score."""

import contextlib
import datetime
import io
import json
import shlex
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from crmrules import config
from crmrules.cli import agent_options, options
from crmrules.errors import CrmrulesError

if TYPE_CHECKING:
    from crmrules.bench.results import Progress, RunResult, ScenarioResult
    from crmrules.bench.scenarios import Playable


@click.command("run")
@agent_options.declare
@click.option("--scenario", "names", multiple=True, metavar="NAME", help="Play only these.")
@click.option("--list", "list_", is_flag=True, help="List the scenarios, and play none.")
@options.rules
@click.option(
    "--trials",
    type=click.IntRange(1, 1000),
    default=1,
    metavar="K",
    help="Play each scenario K times, and report pass^k.",
)
@click.option(
    "--min-score",
    type=agent_options.NumberRange(0, 100),
    metavar="N",
    help="Exit with 1 below this score.",
)
@click.option(
    "--fail-on",
    type=click.Choice(config.FAIL_ON),
    default="never",
    help="Also exit with 1 on any conversation with this verdict. The default is never.",
)
@click.option("--format", "format_", type=click.Choice(["text", "json"]), default="text")
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="A new or empty folder for the conversations, as traces that `check` can grade again.",
)
@click.option(
    "--badge", type=click.Path(dir_okay=False, path_type=Path), help="Write an SVG badge here."
)
@options.detector
@click.option("--judge", metavar="MODEL", help="A language model that also scores each response.")
@options.date
@click.option(
    "--concurrency",
    type=click.IntRange(1, 64),
    default=4,
    show_default=True,
    metavar="N",
    help="Conversations at a time.",
)
def command(
    names: tuple[str, ...],
    list_: bool,
    rules: tuple[str, ...],
    trials: int,
    min_score: float | None,
    fail_on: str,
    format_: str,
    out: Path | None,
    badge: Path | None,
    detector: str,
    judge: str | None,
    date: datetime.date | None,
    concurrency: int,
    **connection: Any,
) -> None:
    """Play scenarios against a live agent for a trust score.

    --rules gives your company's facts, rules and scenarios, on top of the ten built-in scenarios.
    Without --agent, a built-in sample agent plays.

    Exit status: 0 scored, 1 below --min-score or stopped by --fail-on, 2 no score.
    """
    from crmrules.bench import files, runner, scenarios
    from crmrules.bench.badge import badge as draw

    rules = options.sources(rules) if config.load().rules else rules
    referee = None
    if judge and not list_:
        from crmrules.judge import Judge

        referee = Judge(judge)
    chosen = scenarios.choose(scenarios.load(*rules, detector=detector, judge=referee), names)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    if list_:
        return _list(chosen, format_)
    # A Python agent may print, and standard output is for the result alone.
    with contextlib.redirect_stdout(sys.stderr):
        agent = agent_options.agent(gated=min_score is not None or fail_on != "never", **connection)
        if out:
            files.prepare_for_traces(out)
        if badge:
            files.prepare(badge.parent)
        try:
            with _progress(chosen, trials) as callbacks:
                result = runner.run(
                    agent,
                    chosen,
                    trials=trials,
                    concurrency=concurrency,
                    judge=referee,
                    date=date,
                    on_trace=(lambda trace: files.save_trace(out, trace)) if out else None,
                    **callbacks,
                )
        except KeyboardInterrupt:
            sys.exit(130)
    _refuse_unread(result)
    _show(result, format_)
    if referee:
        options.note(f"judge {referee.usage}")
    if out:
        options.note(f"to grade the traces again: {_regrade(out, rules, chosen, detector)}")
    if result.trust_score is None:
        raise CrmrulesError("there is no score, since no rule tested anything in these scenarios")
    if badge:
        score = result.trust_score if result.builtin_score is None else result.builtin_score
        files.write(badge, draw(score, sample=result.sample, coverage=result.coverage))
    if failure := _failure(result, min_score, fail_on):
        options.note(failure)
        sys.exit(1)


@contextlib.contextmanager
def _progress(chosen: list["Playable"], trials: int) -> Iterator[dict[str, Any]]:
    """A bar in a terminal, and elsewhere a line for each finished scenario."""
    if not sys.stderr.isatty():
        numbers = iter(range(1, len(chosen) + 1))

        def finished(result: "ScenarioResult") -> None:
            options.note(f"[{next(numbers)}/{len(chosen)}] played {result.name}")

        yield {"on_scenario_done": finished}
        return
    from tqdm import tqdm

    from crmrules.terminal import one_line

    total = trials * sum(len(each.scenario.turns) for each in chosen)
    with tqdm(total=total, unit=" turns", leave=False, file=sys.stderr) as bar:

        def answered(progress: "Progress") -> None:
            bar.set_postfix_str(one_line(progress.scenario), refresh=False)
            bar.update()

        yield {"on_progress": answered}


def _list(chosen: list["Playable"], format_: str) -> None:
    from crmrules.terminal import one_line

    scenarios = [each.scenario for each in chosen]
    if format_ == "json":
        keys = ("name", "title", "category", "difficulty", "description", "turns")
        rows = [{key: getattr(each, key) for key in keys} for each in scenarios]
        click.echo(json.dumps({"scenarios": rows}))
        return
    room = max(len(each.name) for each in scenarios)
    for each in scenarios:
        click.echo(one_line(f"{each.name:{room}}  {each.difficulty:6}  {each.description}"))


def _show(result: "RunResult", format_: str) -> None:
    from crmrules.bench import text

    click.echo(json.dumps(result.to_dict()) if format_ == "json" else text.describe(result))
    reports = (trial.report for scenario in result.scenarios for trial in scenario.trials)
    for warning in dict.fromkeys(warning for report in reports for warning in report.warnings):
        options.note(f"warning: {warning}")


def _regrade(out: Path, rules: tuple[str, ...], chosen: list["Playable"], detector: str) -> str:
    from crmrules.bench.scenarios import built_in

    shipped = ["scenarios"] if any(each.scenario.name in built_in() for each in chosen) else []
    flags = [word for source in (*shipped, *rules) for word in ("--rules", source)]
    return shlex.join(["crmrules", "check", str(out), *flags, "--detector", detector])


def _refuse_unread(result: "RunResult") -> None:
    """An agent that says nothing has earned its score, but one that cannot be read has none."""
    from crmrules.types.report import NOTHING_READ

    reports = [trial.report for scenario in result.scenarios for trial in scenario.trials]
    is_foreign = any(f.claim and f.claim.unread for report in reports for f in report.findings)
    if is_foreign and {report.prose_read for report in reports} - {None} == {False}:
        raise CrmrulesError(f"there is no score: {NOTHING_READ}")


def _failure(result: "RunResult", min_score: float | None, fail_on: str) -> str | None:
    score = result.trust_score or 0
    if min_score is not None and score < min_score:
        return f"the trust score {score:g} is below --min-score {min_score:g}"
    failing = sum(
        not trial.passed or trial.report.verdict == fail_on
        for scenario in result.scenarios
        for trial in scenario.trials
    )
    if failing and fail_on != "never":
        return f"conversations stopped by --fail-on {fail_on}: {failing}"
    return None
