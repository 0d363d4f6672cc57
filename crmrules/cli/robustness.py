"""`crmrules robustness`: measures misses and false alarms when the wording changes."""

import datetime
import functools
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from crmrules import config
from crmrules.cli import options, progress
from crmrules.cli.output import exits, opened, refuse_to_overwrite

if TYPE_CHECKING:
    from crmrules.robustness.table import Table


def _percent(ctx: click.Context, param: click.Parameter, value: str | None) -> float | None:
    if value is None:
        return None
    try:
        number = float(value.removesuffix("%"))
    except ValueError:
        number = -1
    if not 0 <= number <= 100:
        raise click.BadParameter(f"`{value}` is not a percentage from 0 to 100")
    if 0 < number < 1 and not value.endswith("%"):
        raise click.BadParameter(f"write {number * 100:g}%, or {value}% if that is what you mean")
    return number


def _limit(flag: str, help: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    return click.option(flag, metavar="PERCENT", callback=_percent, help=f"Exit with 1 if {help}.")


@click.command("robustness")
@options.rules
@click.option(
    "--wording",
    multiple=True,
    metavar="FILE",
    type=click.Path(path_type=Path),
    help="Score these labelled drafts, or traces that carry `expect`, and generate none. Each is "
    "held to --rules, or else to its own policy or ruleset. May be a folder, and may be repeated.",
)
@click.option("--seed", type=int, default=0, show_default=True, help="Decides what is generated.")
@click.option(
    "--examples",
    type=click.IntRange(2, 10_000),
    default=16,
    show_default=True,
    metavar="N",
    help="The most drafts to generate for a row.",
)
@click.option(
    "--format",
    "format_",
    type=click.Choice(["text", "json", "markdown", "html"]),
    default="text",
    help="How to write the table. html is one page, with a heat map.",
)
@options.output
@click.option("--blind", is_flag=True, help="Print figures and case ids, and no draft's text.")
@_limit("--min-caught", "a smaller share of breaches fails")
@_limit("--max-false-alarms", "a larger share of clean drafts fails")
@_limit("--max-review", "a larger share of drafts goes to review")
@options.detector
@options.date
def command(
    rules: tuple[str, ...],
    wording: tuple[Path, ...],
    seed: int,
    examples: int,
    format_: str,
    output: Path | None,
    blind: bool,
    min_caught: float | None,
    max_false_alarms: float | None,
    max_review: float | None,
    detector: str,
    date: datetime.date | None,
) -> None:
    """Measure misses and false alarms on paraphrases.

    Writes drafts on both sides of each rule, in many families of wording, and grades them. With
    --wording, it grades your own labelled drafts or conversations instead.

    Exit status: 0 measured, 1 a threshold was not met, 2 something could not be graded.
    """
    from crmrules.robustness import formats, thresholds

    if output:
        policies = [(each if each.is_dir() else each.parent) / "policies.json" for each in wording]
        inside = [file for each in wording for file in each.glob("*.jsonl")]
        inside += [file for each in policies for file in each.parent.glob("*.crm")]
        refuse_to_overwrite(output, [*(rules or config.load().rules), *wording, *policies, *inside])
    with exits(output):
        if wording:
            table = _written(wording, rules, detector, date)
        else:
            table = _generated(rules, detector, date, seed, examples, blind)
        limits = {"caught": min_caught, "false_alarms": max_false_alarms, "review": max_review}
        table = thresholds.applied(table.blind() if blind else table, limits)
        with opened(output, format_) as out:
            out.write(formats.render(format_, table))
    unmet = [each for each in table.thresholds if not each.met]
    if output or format_ != "text":
        from crmrules.robustness.formats import words

        for each in unmet:
            options.note(f"threshold not met: {words.threshold(each)}")
    sys.exit(1 if unmet else 0)


def _generated(
    sources: tuple[str, ...],
    detector: str,
    date: datetime.date | None,
    seed: int,
    examples: int,
    blind: bool,
) -> "Table":
    from crmrules import api
    from crmrules.robustness import generated

    return generated.measure(
        api.load(*options.sources(sources), detector=detector),
        detector=detector,
        seed=seed,
        examples=examples,
        date=date,
        shrink=not blind,
        watch=functools.partial(progress.counted, unit="rows"),
    )


def _written(
    paths: tuple[Path, ...], sources: tuple[str, ...], detector: str, date: datetime.date | None
) -> "Table":
    from crmrules import api
    from crmrules.robustness import cases, written

    return written.measure(
        cases.read(paths, need_policies=not sources),
        detector=detector,
        rules=api.load(*sources, detector=detector) if sources else None,
        date=date,
        watch=functools.partial(progress.counted, unit="cases"),
        fallback=lambda: api.load(*options.sources(()), detector=detector),
    )
