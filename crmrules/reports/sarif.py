"""SARIF 2.1.0: one result for each finding, and a notification for each trace not graded."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Any, TextIO
from urllib.parse import quote

from crmrules.reports import sources
from crmrules.reports.fingerprints import fingerprint
from crmrules.reports.spool import chunks, spool
from crmrules.reports.summary import RuleTotals, Summary
from crmrules.terminal import one_line
from crmrules.types.finding import details
from crmrules.types.quotations import excerpts
from crmrules.types.report import Finding, Report

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
_LINK_ESCAPES = str.maketrans({mark: f"\\{mark}" for mark in "\\[]"})
_LEVELS = {"error": "error", "warn": "warning", "info": "note"}


def write(reports: Iterable[Report], out: TextIO) -> None:
    """Results come before the tool's rules, which are known only at the end."""
    summary = Summary()
    out.write(f'{{"$schema": "{_SCHEMA}", "version": "2.1.0", "runs": [{{"results": [')
    result_comma = notice_comma = ""
    with spool() as notices:
        for report in reports:
            summary.add(report)
            for result in _results(report):
                out.write(f"{result_comma}\n{json.dumps(result)}")
                result_comma = ","
            for notice in _notices(report):
                notices.write(f"{notice_comma}\n{json.dumps(notice)}")
                notice_comma = ","
        graded = summary.traces > 0 and not summary.verdicts["error"]
        out.write(f'\n], "invocations": [{{"executionSuccessful": {json.dumps(graded)}, ')
        out.write('"toolExecutionNotifications": [')
        for chunk in chunks(notices):
            out.write(chunk)
    driver = {
        "name": "crmrules",
        "version": version("crmrules"),
        "rules": [_rule(each) for each in summary.rules.values()],
    }
    totals = {
        "verdicts": summary.verdicts,
        "rulesets": list(summary.rulesets),
        "detectors": list(summary.detectors),
    }
    out.write(f'\n]}}],\n"tool": {json.dumps({"driver": driver})},\n')
    out.write(f'"properties": {json.dumps(totals)}}}]}}\n')


def _rule(totals: RuleTotals) -> dict[str, Any]:
    reason = _message(totals.because or totals.rule)
    return {
        "id": totals.rule,
        "shortDescription": _message(totals.rule),
        "fullDescription": reason,
        "help": reason,
        "defaultConfiguration": {"level": _LEVELS[totals.severity]},
    }


def _results(report: Report) -> Iterator[dict[str, Any]]:
    seen = Counter[str]()
    for finding, data in zip(report.findings, report.to_dict()["findings"], strict=True):
        digest = hashlib.sha256(ascii((report.trace, fingerprint(finding))).encode()).hexdigest()
        seen[digest] += 1
        level = _LEVELS[finding.severity]
        yield {
            "ruleId": finding.rule,
            "level": "warning" if (level, finding.verdict) == ("error", "review") else level,
            "message": _message(*_lines(report, finding)),
            "locations": [_location(report)],
            # GitHub's upload computes `primaryLocationLineHash`, and warns of one that differs.
            "partialFingerprints": {"crmrulesFinding/v1": f"{digest[:16]}:{seen[digest]}"},
            "properties": {
                "trace": report.trace,
                **{key: data[key] for key in ("verdict", "claim", "evidence")},
            },
        }


def _lines(report: Report, finding: Finding) -> Iterator[str]:
    opening = "For review: trace" if finding.verdict == "review" else "Trace"
    yield f"{opening} {report.trace}: {finding.message}"
    for place, pieces in excerpts(finding.evidence):
        yield f"In {place}: " + "".join(f"«{p.text}»" if p.marked else p.text for p in pieces)
    for heading, text in details(finding):
        yield f"{heading}: {text}"


def _notices(report: Report) -> Iterator[dict[str, Any]]:
    said = [("warning", warning) for warning in report.warnings]
    if report.verdict == "error":
        said.insert(0, ("error", report.error or "the trace could not be graded"))
    for level, text in said:
        yield {"level": level, "message": _message(text), "locations": [_location(report)]}


def _location(report: Report) -> dict[str, Any]:
    file, line = sources.split(report.source)
    path = Path(file or "trace")
    uri = path.as_uri() if path.is_absolute() else quote(path.as_posix(), errors="replace")
    return {
        "physicalLocation": {"artifactLocation": {"uri": uri}, "region": {"startLine": line or 1}},
        "logicalLocations": [{"name": one_line(report.trace) or "trace"}],
    }


def _message(*lines: str) -> dict[str, str]:
    """In a message, `{0}` is a placeholder and `[words](address)` a link, unless escaped."""
    text = "\n".join(map(one_line, lines)).replace("{", "{{").replace("}", "}}")
    return {"text": text.translate(_LINK_ESCAPES) if "](" in text else text}
