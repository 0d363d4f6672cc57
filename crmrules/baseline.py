"""Sets aside the findings of an earlier run, so that only new ones count."""

import json
import os
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ValidationError

from crmrules import encoding
from crmrules.errors import CrmrulesError
from crmrules.reports import sources
from crmrules.reports.fingerprints import Fingerprint, fingerprint, plain
from crmrules.resources import write_whole
from crmrules.traces.decoding import skip_space
from crmrules.types.report import SCHEMA, Finding, Report, verdict_of

_HOW = "a baseline is the output of `crmrules check --format json`"


class _Known(NamedTuple):
    trace: str
    verdict: str
    sentences: str
    reason: str | None


class Baseline:
    """The findings of an earlier run. Each excuses one finding, in all the calls of `apply`."""

    def __init__(self, known: dict[tuple[str, Fingerprint], list[_Known]]) -> None:
        self._known = known
        self._left: dict[tuple[str, Fingerprint], list[_Known]] = {}

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Baseline":
        """Reads the output of `--format json`. An empty file is a baseline that excuses nothing."""
        known: dict[tuple[str, Fingerprint], list[_Known]] = {}
        for report in _reports(Path(path)):
            for finding in (*report.findings, *report.baselined):
                entry = _Known(_name(report), finding.verdict, _sentences(finding), finding.reason)
                known.setdefault((_owner(report), fingerprint(finding)), []).append(entry)
        return cls(known)

    def fresh(self) -> "Baseline":
        """The same baseline with nothing used up, for another run."""
        return Baseline(self._known)

    def apply(self, report: Report) -> Report:
        """The report with known findings moved to `baselined`, and the verdict of the rest."""
        if report.verdict == "error" or not report.findings:
            return report
        findings = dict(enumerate(report.findings))
        old: set[int] = set()
        # Unchanged sentences go first, so that of two like findings the added one is reported.
        for same_words in (True, False):
            for at in sorted(findings.keys() - old, key=lambda n: (findings[n].verdict, n)):
                if known := self._take(report, findings[at], same_words):
                    findings[at] = findings[at].model_copy(update={"reason": known.reason})
                    old.add(at)
        return _set_aside(report, findings, old)

    def apply_by_sentence(self, report: Report) -> Report:
        """For live conversations, which have no id: a known sentence is excused every time."""
        findings, old = dict(enumerate(report.findings)), set()
        for at, finding in findings.items():
            for known in self._by_sentence.get((fingerprint(finding), _sentences(finding)), ()):
                if known.verdict in ("fail", finding.verdict):
                    findings[at] = finding.model_copy(update={"reason": known.reason})
                    old.add(at)
        return _set_aside(report, findings, old) if old else report

    @cached_property
    def _by_sentence(self) -> dict[tuple[Fingerprint, str], set[_Known]]:
        found: dict[tuple[Fingerprint, str], set[_Known]] = {}
        for (_, about), entries in self._known.items():
            for known in entries:
                found.setdefault((about, known.sentences), set()).add(known)
        return found

    def _take(self, report: Report, finding: Finding, same_words: bool) -> _Known | None:
        key = _owner(report), fingerprint(finding)
        if key not in self._known:
            return None
        if key not in self._left:
            self._left[key] = list(self._known[key])
        name, sentences = _name(report), _sentences(finding)
        for known in self._left[key]:
            alike = known.sentences == sentences if same_words else known.trace == name
            # What was only a doubt does not excuse a failure.
            if alike and known.verdict in ("fail", finding.verdict):
                self._left[key].remove(known)
                return known
        return None


def _set_aside(report: Report, findings: dict[int, Finding], old: set[int]) -> Report:
    new = tuple(finding for at, finding in findings.items() if at not in old)
    baselined = (*report.baselined, *(findings[at] for at in sorted(old)))
    return report.model_copy(
        update={"findings": new, "baselined": baselined, "verdict": verdict_of(new)}
    )


def add(path: Path, report: Report, finding: Finding, reason: str) -> None:
    """Adds one of a report's findings to a baseline, as a line of its own."""
    kept = {"findings": (), "warnings": (), "notes": (), "rules": (), "verdict": "pass"}
    entry = report.model_copy(
        update={**kept, "baselined": (finding.model_copy(update={"reason": reason}),)}
    )
    try:
        earlier = encoding.decode(path.read_bytes()).rstrip() if path.exists() else ""
        write_whole(path, f"{earlier}\n{entry.to_json()}\n".lstrip().encode())
    except OSError as error:
        raise CrmrulesError(f"{path}: cannot be written: {error.strerror}") from None


def _sentences(finding: Finding) -> str:
    return plain(" ".join(span.before + span.text + span.after for span in finding.evidence))


def _owner(report: Report) -> str:
    """A trace's id; or its file if it has none, since its position there may change."""
    return sources.split(report.source).file if report.trace == report.source else report.trace


def _name(report: Report) -> str:
    """A trace's id; or its file and position, however the path was typed."""
    if report.trace != report.source:
        return report.trace
    return Path(report.source).name


def _reports(path: Path) -> Iterator[Report]:
    try:
        text = encoding.decode(path.read_bytes())
    except OSError as error:
        cause = (error.strerror or "cannot be read").lower()
        raise CrmrulesError(f"{path}: {cause}; {_HOW}") from None
    decoder, end = json.JSONDecoder(), 0
    while (start := skip_space(text, end)) < len(text):
        try:
            value, end = decoder.raw_decode(text, start)
            yield from map(_report, value if isinstance(value, list) else [value])
        except (ValueError, RecursionError) as error:
            line = text.count("\n", 0, start) + 1
            raise CrmrulesError(f"{path}:{line}: {_cause(error)}; {_HOW}") from None


def _report(value: Any) -> Report:
    if not isinstance(value, dict) or "schema" not in value:
        raise ValueError("not a result")
    if value["schema"] != SCHEMA:
        raise ValueError(f"its schema is {value['schema']!r}, and this version reads {SCHEMA}")
    return Report.model_validate(value)


def _cause(error: Exception) -> str:
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        return f"`{'.'.join(map(str, first['loc']))}`: {first['msg'].lower()}"
    return "broken JSON" if isinstance(error, json.JSONDecodeError | RecursionError) else str(error)
