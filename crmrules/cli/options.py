"""The options that several commands share. Defaults come from `[tool.crmrules]`."""

import datetime
from collections.abc import Sequence
from pathlib import Path

import click

from crmrules import config
from crmrules.errors import TraceError


def _detector(ctx: click.Context, param: click.Parameter, value: str | None) -> str:
    return value or config.load().detector


def _day(ctx: click.Context, param: click.Parameter, value: str | None) -> datetime.date | None:
    if value is None:
        return None
    from crmrules.traces.dates import day

    try:
        return day(value)
    except TraceError as error:
        raise click.BadParameter(str(error)) from None


rules = click.option(
    "--rules",
    "rules",
    multiple=True,
    metavar="R",
    help="A .crm file, a folder or the name of a built-in ruleset. May be repeated.",
)
detector = click.option(
    "--detector",
    type=click.Choice(config.DETECTORS),
    callback=_detector,
    help="What reads prose: the trained model (the default) or cue lists, which need no download.",
)
date = click.option(
    "--date",
    metavar="DAY",
    callback=_day,
    help="The day that relative dates count from where a trace has none, such as 2027-03-01.",
)
scenario = click.option("--scenario", metavar="NAME", help="Grade every trace under this scenario.")
corpus = click.option(
    "--corpus",
    type=click.Path(exists=True, path_type=Path),
    help="A folder of documents that may support what the agent said.",
)
output = click.option(
    "--output",
    "-o",
    type=click.Path(dir_okay=False, allow_dash=True, path_type=Path),
    callback=lambda ctx, param, path: None if str(path) == "-" else path,
    help="Write the results here, not to standard output.",
)


def sources(given: Sequence[str]) -> tuple[str, ...]:
    """The rulesets to load. Where `--rules` named none, says on standard error which they are."""
    if given:
        return tuple(given)
    chosen, why = config.load().choose_rules()
    note(f"rules: {why}")
    return chosen


def note_skipped(path: Path) -> None:
    note(f"skipped {path}, which is not named like a trace; give its path to grade it")


def note(text: str) -> None:
    from crmrules.terminal import printable

    click.echo(printable(text), err=True)
