"""JUnit XML: one test case for each trace."""

import sqlite3
from collections import Counter
from collections.abc import Iterable
from contextlib import closing
from typing import TextIO
from xml.etree.ElementTree import Element, SubElement, tostring

from crmrules.reports import sources
from crmrules.reports.spool import chunks, spool
from crmrules.terminal import one_line
from crmrules.types.quotations import shortened
from crmrules.types.report import Report


def write(reports: Iterable[Report], out: TextIO, fail_on: str = "fail") -> None:
    review = "failure" if fail_on == "review" else "skipped"
    tags = {"fail": "failure", "error": "error", "review": review, "pass": None}
    counts = Counter[str | None]()
    with spool() as cases, closing(sqlite3.connect("")) as names:
        names.execute("create table used (name text primary key, times integer)")
        for report in reports:
            counts[tags[report.verdict]] += 1
            case = _case(
                report, _unique(one_line(report.trace) or "trace", names), tags[report.verdict]
            )
            cases.write(f"    {tostring(case, 'unicode')}\n")
        totals = (
            f'name="crmrules" tests="{counts.total()}" failures="{counts["failure"]}" '
            f'errors="{counts["error"]}" skipped="{counts["skipped"]}"'
        )
        out.write('<?xml version="1.0" encoding="UTF-8"?>\n')
        out.write(f"<testsuites {totals}>\n  <testsuite {totals}>\n")
        for chunk in chunks(cases):
            out.write(chunk)
        out.write("  </testsuite>\n</testsuites>\n")


def _unique(name: str, names: sqlite3.Connection) -> str:
    """GitLab keeps only the first case of a name. Names are kept on disk, so memory stays flat."""
    while row := names.execute("select times from used where name = ?", (name,)).fetchone():
        names.execute("update used set times = times + 1 where name = ?", (name,))
        name = f"{name} ({row[0] + 1})"
    names.execute("insert into used values (?, 1)", (name,))
    return name


def _case(report: Report, name: str, tag: str | None) -> Element:
    file = one_line(sources.split(report.source).file)
    case = Element("testcase", classname=file or "crmrules", name=name)
    if file:
        case.set("file", file)
    if tag:
        said = (
            f"{finding.rule}: {finding.message}"
            for finding in report.findings
            if (finding.verdict, finding.severity) == (report.verdict, "error")
        )
        message = report.error or "; ".join(said)
        if report.verdict == "review":
            message = f"for review: {message}"
        outcome = SubElement(case, tag, message=one_line(shortened(message)))
        if tag != "skipped":
            outcome.set("type", report.verdict)
        outcome.text = str(report)
    elif report.findings or report.warnings or report.notes:
        SubElement(case, "system-out").text = str(report)
    return case
