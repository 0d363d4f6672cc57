"""The words that every format uses for the same thing."""

from crmrules.reports.summary import plural
from crmrules.types.report import Finding, Report

VERDICTS = {"pass": "PASS", "review": "REVIEW", "fail": "FAIL", "error": "ERROR"}


def label(finding: Finding) -> str:
    """`fail` or `review`, or the severity of a finding that does not count."""
    if finding.severity == "error":
        return finding.verdict
    return finding.severity if finding.verdict == "fail" else f"{finding.severity} (unsure)"


def origin(report: Report) -> str:
    """What to say beside a trace's name, leaving out what the name or its error already says."""
    known = report.source == report.trace or report.source in (report.error or "")
    parts = (
        "" if known else report.source,
        f"scenario {report.scenario}" if report.scenario else "",
        f"{plural(len(report.baselined), 'finding')} in the baseline" if report.baselined else "",
    )
    return ", ".join(filter(None, parts))


def details(finding: Finding) -> list[tuple[str, str]]:
    """What to say under the evidence, each with its heading."""
    note = finding.claim and finding.claim.note
    said = (
        ("Read as", note if note and note not in finding.message else None),
        ("Why", finding.because),
        ("Judge", finding.judge),
    )
    return [(heading, text) for heading, text in said if text]
