"""The report for people: each finding with its sentence underlined, then a summary."""

from collections.abc import Iterable, Iterator
from typing import TextIO

from crmrules.reports.summary import Summary
from crmrules.terminal import plural, table
from crmrules.types.layout import Layout
from crmrules.types.report import Report

_PASSES_LISTED = 20
_WARNINGS_REMEMBERED = 1000


def write(reports: Iterable[Report], out: TextIO) -> None:
    layout, summary = Layout.of(out), Summary()
    warned: set[str] = set()
    repeats = unlisted = 0
    gap = False
    for report in reports:
        summary.add(report)
        fresh = [warning for warning in report.warnings if warning not in warned]
        warned.update(fresh[: _WARNINGS_REMEMBERED - len(warned)])
        repeats += len(fresh) < len(report.warnings)
        plain = report.verdict == "pass" and not (report.findings or fresh or report.notes)
        if plain and summary.verdicts["pass"] > _PASSES_LISTED:
            unlisted += 1
            continue
        opening = [""] if summary.traces > 1 and (gap or not plain) else []
        _print([*opening, *report.lines(layout, fresh)], out)
        gap = not plain
    omitted = [f"Not listed: {plural(unlisted, 'more passing trace')}."] if unlisted else []
    if repeats:
        omitted.append(f"Not repeated: the warnings above, in {plural(repeats, 'more trace')}.")
    _print([*([""] if summary.traces else []), *_summary(layout, summary, omitted)], out)


def _print(lines: list[str], out: TextIO) -> None:
    out.write("".join(f"{line}\n" for line in lines))
    out.flush()


def _summary(layout: Layout, summary: Summary, omitted: list[str]) -> Iterator[str]:
    if summary.rules:
        yield from _table(layout, summary)
        yield ""
    worst = next((v for v in ("error", "fail", "review") if summary.verdicts[v]), "pass")
    yield layout.paint(summary.headline(), worst if summary.traces else "error")
    yield from summary.remarks()
    if summary.judge:
        yield layout.safe(f"Judge {summary.judge}.")
    yield from omitted
    used = [f"ruleset {each}" for each in summary.rulesets]
    used += [f"detector {each}" for each in summary.detectors]
    if used:
        yield layout.paint(layout.safe(", ".join(used)), "faint")


def _table(layout: Layout, summary: Summary) -> Iterator[str]:
    rows = [("Rule", "Failed", "Review", "Had something to judge")]
    for each in summary.rules.values():
        name = each.rule if each.severity == "error" else f"{each.rule} ({each.severity})"
        often = f"in {each.active:,} of {each.applied:,} trace{'s' * (each.applied != 1)}"
        often = often if each.applied else ""  # `not-read` is no rule of the ruleset.
        rows.append((layout.safe(name), f"{each.failed:,}", f"{each.review:,}", often))
    tones = [
        "bold",
        *("" if each.active or each.review else "faint" for each in summary.rules.values()),
    ]
    yield from map(layout.paint, table(rows, right=(1, 2)), tones)
