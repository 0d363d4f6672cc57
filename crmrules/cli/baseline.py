"""`crmrules baseline`: sets one finding aside, with a reason."""

import datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click

from crmrules import config
from crmrules.cli import options
from crmrules.errors import CrmrulesError

if TYPE_CHECKING:
    from crmrules.types.report import Finding, Report


@click.command("baseline")
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@click.option("--reason", required=True, metavar="TEXT", help="Why the finding does not count.")
@click.option("--trace", metavar="ID", help="The trace that has the finding.")
@click.option("--rule", metavar="NAME", help="The rule that found it.")
@click.option(
    "--finding",
    "number",
    type=click.IntRange(min=1),
    metavar="N",
    help="Its number in the list that is shown when several match.",
)
@click.option(
    "--baseline",
    "file",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The baseline to add it to, which is made if need be.",
)
@options.rules
@options.scenario
@options.date
@options.detector
@options.corpus
def command(
    paths: tuple[str, ...],
    reason: str,
    trace: str | None,
    rule: str | None,
    number: int | None,
    file: Path | None,
    rules: tuple[str, ...],
    scenario: str | None,
    date: datetime.date | None,
    detector: str,
    corpus: Path | None,
) -> None:
    """Set one finding aside in the baseline, with a reason.

    Grades PATH as `check` does. If several findings match, it lists them and changes nothing.
    """
    from crmrules import api, baseline, batch
    from crmrules.traces import files

    settings = config.load()
    if (file := file or settings.baseline) is None:
        raise CrmrulesError("name the file with --baseline, or as `baseline` in [tool.crmrules]")
    if not reason.strip():
        raise CrmrulesError("--reason is empty; say why the finding does not count")
    known = baseline.Baseline.load(file) if file.exists() else baseline.Baseline({})
    loaded = api.load(*options.sources(rules), detector=detector, corpus=corpus or settings.corpus)
    records = files.records(paths, skip=[file], on_skipped=options.note_skipped)
    found: list[tuple[Report, Finding]] = []
    for report in map(known.apply, batch.grade(loaded, records, scenario=scenario, date=date)):
        if report.error:
            options.note(f"warning: {report.error}")
        if trace in (None, report.trace):
            found += [(report, each) for each in report.findings if rule in (None, each.rule)]
    report, finding = _chosen(found, number)
    baseline.add(file, report, finding, loaded.redact(reason.strip()))
    click.echo(f"Set aside in {file}: {_line(report, finding)}")
    if file != settings.baseline:
        options.note(f"`check` uses it with --baseline {file}")


def _chosen(
    found: list[tuple["Report", "Finding"]], number: int | None
) -> tuple["Report", "Finding"]:
    if not found:
        raise CrmrulesError("no finding matches that the baseline does not already hold")
    if (number is None and len(found) > 1) or (number or 1) > len(found):
        listed = "".join(f"\n  {n}. {_line(*each)}" for n, each in enumerate(found, 1))
        raise CrmrulesError(f"choose one of these with --finding N, --trace or --rule:{listed}")
    return found[(number or 1) - 1]


def _line(report: "Report", finding: "Finding") -> str:
    from crmrules.terminal import one_line

    words = f' ("{finding.evidence[0].text[:80]}")' if finding.evidence else ""
    return one_line(f"{report.trace}: {finding.rule}: {finding.message}{words}")
