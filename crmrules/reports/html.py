"""One HTML file that needs no script and fetches nothing."""

from collections.abc import Iterable
from contextlib import ExitStack
from typing import TextIO

from markupsafe import Markup

from crmrules.reports.pages import environment
from crmrules.reports.spool import chunks, spool
from crmrules.reports.summary import Summary
from crmrules.types.report import Report

_SECTIONS = ("error", "fail", "review", "remarks", "pass")


def write(reports: Iterable[Report], out: TextIO) -> None:
    pages, summary = environment(), Summary()
    card = pages.get_template("shared/trace.html")
    counts = dict.fromkeys(_SECTIONS, 0)
    with ExitStack() as stack:
        spools = {section: stack.enter_context(spool()) for section in _SECTIONS}
        for report in reports:
            summary.add(report)
            remarks = report.findings or report.warnings or report.notes
            section = "remarks" if report.verdict == "pass" and remarks else report.verdict
            counts[section] += 1
            spools[section].write(card.render(report=report, brief=section == "pass"))
        cards = {section: map(Markup, chunks(spools[section])) for section in _SECTIONS}
        page = pages.get_template("shared/report.html")
        for part in page.generate(summary=summary, counts=counts, cards=cards):
            out.write(part)
    out.write("\n")
