"""`crmrules check`: grades traces against a ruleset."""

import contextlib
import datetime
import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from crmrules import config
from crmrules.cli import options, progress
from crmrules.cli.output import exits, opened, refuse_to_overwrite
from crmrules.errors import CrmrulesError

if TYPE_CHECKING:
    from crmrules.types.report import Report

_FAILING = {"fail": {"fail"}, "review": {"fail", "review"}, "never": set()}


@click.command("check")
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@options.rules
@options.scenario
@options.date
@click.option(
    "--format",
    "format_",
    type=click.Choice(["text", "json", "junit", "sarif", "html"]),
    default="text",
    help="How to write the results. json is one object a line.",
)
@options.output
@click.option(
    "--fail-on",
    type=click.Choice(config.FAIL_ON),
    help="The mildest verdict that exits with 1. The default is fail.",
)
@options.detector
@click.option("--judge", metavar="MODEL", help="A language model to settle findings for review.")
@options.corpus
@click.option(
    "--baseline",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The --format json output of an earlier run, whose findings no longer count.",
)
@click.option(
    "--jobs",
    "-j",
    type=click.IntRange(min=0),
    metavar="N",
    help="Grade in N processes; 0 is one for each core. By default a large batch uses every core.",
)
@click.option("--scheduler", metavar="ADDRESS", help="Grade on the Dask cluster at this address.")
def command(
    paths: tuple[str, ...],
    rules: tuple[str, ...],
    scenario: str | None,
    date: datetime.date | None,
    format_: str,
    output: Path | None,
    fail_on: str | None,
    detector: str,
    judge: str | None,
    corpus: Path | None,
    baseline: Path | None,
    jobs: int | None,
    scheduler: str | None,
) -> None:
    """Grade traces against a ruleset.

    PATH is a file, a folder, or - for standard input. Without --rules, the rules are those of
    [tool.crmrules] in pyproject.toml, or else the built-in `default`.

    Exit status: 0 nothing failed, 1 a rule failed, 2 something could not be graded.
    """
    from crmrules import api, batch, reports
    from crmrules.traces import files
    from crmrules.types.report import NOTHING_READ

    settings = config.load()
    baseline = baseline or settings.baseline
    if output:
        refuse_to_overwrite(output, [*paths, *(rules or settings.rules), baseline])
        if missing := [path for path in paths if path != "-" and not os.path.exists(path)]:  # noqa: PTH110
            raise CrmrulesError(f"{missing[0]}: no such file or folder; {output} was not written")
    jobs = settings.jobs if jobs is None else jobs
    corpus = corpus or settings.corpus
    corpus = corpus.absolute() if corpus and scheduler else corpus
    loaded = api.load(*options.sources(rules), detector=detector, judge=judge, corpus=corpus)
    for name in loaded._corpus.skipped if loaded._corpus else ():
        options.note(f"skipped {name} of the corpus, which is not named like a text or PDF file")
    graded = batch.grade(
        loaded,
        files.records(
            paths, skip=filter(None, (output, baseline)), on_skipped=options.note_skipped
        ),
        scenario=scenario,
        date=date,
        # Workers read ahead, which would hold back the results of a live stream.
        jobs=1 if jobs is None and "-" in paths else jobs,
        scheduler=scheduler,
    )
    results: Iterable[Report] = graded
    if baseline:
        from crmrules.baseline import Baseline

        results = map(Baseline.load(baseline).apply, results)

    verdicts: set[str] = set()
    prose_read: set[bool | None] = set()

    def watched() -> Iterator["Report"]:
        for report in results:
            verdicts.add(report.verdict)
            # A baseline may have set aside what was not read.
            prose_read.add(report.prose_read if report.findings else report.prose_read or None)
            if output and report.error:
                options.note(f"error: {report.error}")
            yield report

    with (
        exits(output),
        contextlib.closing(graded),
        opened(output, format_) as out,
        progress.shown(paths, watched(), out) as (counted, below_the_bar),
    ):
        reports.write(
            format_,
            counted,
            below_the_bar,
            fail_on=fail_on or settings.fail_on,
            ruleset=loaded.name,
        )
        if output and output.is_file() and verdicts <= {"error"}:
            raise CrmrulesError(f"no trace could be graded, so {output} was left as it was")
    if False in prose_read and True not in prose_read:
        raise CrmrulesError(NOTHING_READ)
    if "error" in verdicts or not verdicts:
        sys.exit(2)
    sys.exit(1 if verdicts & _FAILING[fail_on or settings.fail_on] else 0)
