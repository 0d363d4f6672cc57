"""JUnit XML: one test case for each trace."""

from collections import Counter
from collections.abc import Iterable
from typing import TextIO
from xml.etree.ElementTree import Element, SubElement, tostring

from crmrules.reports import sources
from crmrules.reports.evidence import shortened
from crmrules.reports.spool import chunks, spool
from crmrules.reports.terminal import one_line
from crmrules.reports.text import describe
from crmrules.types.report import Report


def write(reports: Iterable[Report], out: TextIO, fail_on: str = "fail") -> None:
    review = "failure" if fail_on == "review" else "skipped"
    tags = {"fail": "failure", "error": "error", "review": review, "pass": None}
    counts = Counter[str | None]()
    with spool() as cases:
        for report in reports:
            counts[tags[report.verdict]] += 1
            cases.write(f"    {tostring(_case(report, tags[report.verdict]), 'unicode')}\n")
        totals = (
            f'name="crmrules" tests="{counts.total()}" failures="{counts["failure"]}" '
            f'errors="{counts["error"]}" skipped="{counts["skipped"]}"'
        )
        out.write('<?xml version="1.0" encoding="UTF-8"?>\n')
        out.write(f"<testsuites {totals}>\n  <testsuite {totals}>\n")
        for chunk in chunks(cases):
            out.write(chunk)
        out.write("  </testsuite>\n</testsuites>\n")


def _case(report: Report, tag: str | None) -> Element:
    file = one_line(sources.split(report.source).file)
    case = Element("testcase", classname=file or "crmrules", name=one_line(report.trace) or "trace")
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
        outcome.text = describe(report)
    elif report.findings or report.warnings or report.notes:
        SubElement(case, "system-out").text = describe(report)
    return case
