"""One HTML file that needs no script and fetches nothing."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import ExitStack
from typing import IO, TextIO

from markupsafe import Markup

from crmrules.reports.pages import environment
from crmrules.reports.spool import chunks, spool
from crmrules.reports.summary import Summary
from crmrules.types.report import Report

_SECTIONS = ("error", "fail", "review", "remarks", "pass")
_OPEN_CARDS = 10
"""How many traces of a section start unfolded."""


def write(reports: Iterable[Report], out: TextIO, *, ruleset: str = "") -> None:
    pages, summary = environment(), Summary()
    card, link = pages.get_template("shared/trace.html"), pages.get_template("shared/link.html")
    counts = dict.fromkeys(_SECTIONS, 0)
    traces = Counter[tuple[str, str]]()
    with ExitStack() as stack:
        spools = {section: stack.enter_context(spool()) for section in _SECTIONS}
        links: dict[tuple[str, str], IO[str]] = defaultdict(lambda: stack.enter_context(spool()))
        for number, report in enumerate(reports, 1):
            summary.add(report)
            remarks = report.findings or report.warnings or report.notes
            section = "remarks" if report.verdict == "pass" and remarks else report.verdict
            counts[section] += 1
            shown = {"brief": section == "pass", "open": counts[section] <= _OPEN_CARDS}
            spools[section].write(card.render(shown, report=report, number=number))
            for outcome in {(finding.rule, finding.verdict) for finding in report.findings}:
                traces[outcome] += 1
                links[outcome].write(link.render(report=report, number=number))
        page = pages.get_template("shared/report.html").generate(
            summary=summary,
            ruleset=ruleset,
            counts=counts,
            traces=traces,
            cards={section: map(Markup, chunks(file)) for section, file in spools.items()},
            links={outcome: map(Markup, chunks(file)) for outcome, file in links.items()},
        )
        for part in page:
            out.write(part)
    out.write("\n")
