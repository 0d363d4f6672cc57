"""Sets aside the findings of an earlier run, so that only new ones count."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ValidationError

from crmrules import encoding
from crmrules.errors import CrmrulesError
from crmrules.reports import sources
from crmrules.types.report import SCHEMA, Finding, Report, verdict_of

_HOW = "a baseline is the output of `crmrules check --format json`"
_NEXT_VALUE = re.compile(r"\S")

Fingerprint = tuple[object, ...]


class _Known(NamedTuple):
    trace: str
    verdict: str
    sentences: str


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
                entry = _Known(_name(report), finding.verdict, _sentences(finding))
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
                if self._take(report, findings[at], same_words):
                    old.add(at)
        new = tuple(finding for at, finding in findings.items() if at not in old)
        baselined = (*report.baselined, *(findings[at] for at in sorted(old)))
        return report.model_copy(
            update={"findings": new, "baselined": baselined, "verdict": verdict_of(new)}
        )

    def _take(self, report: Report, finding: Finding, same_words: bool) -> bool:
        key = _owner(report), fingerprint(finding)
        if key not in self._known:
            return False
        if key not in self._left:
            self._left[key] = list(self._known[key])
        name, sentences = _name(report), _sentences(finding)
        for known in self._left[key]:
            alike = known.sentences == sentences if same_words else known.trace == name
            # What was only a doubt does not excuse a failure.
            if alike and known.verdict in ("fail", finding.verdict):
                self._left[key].remove(known)
                return True
        return False


def fingerprint(finding: Finding) -> Fingerprint:
    """What a finding is about, without its position or the words around it."""
    claim = finding.claim
    if claim is None:
        return finding.rule, finding.message, *(_plain(span.text) for span in finding.evidence)
    about = finding.rule, claim.kind, claim.stance, claim.name
    if claim.percent is not None and (claim.kind == "discount" or claim.amount is None):
        return *about, round(float(claim.percent), 6), "%"
    if claim.amount is not None:
        return *about, round(float(claim.amount), 6), claim.currency
    if claim.date:
        return *about, claim.date
    spans = finding.evidence if claim.kind == "mismatch" else finding.evidence[:1]
    return *about, *(_plain(span.text) for span in spans)


def _plain(text: str) -> str:
    return " ".join(text.casefold().split())


def _sentences(finding: Finding) -> str:
    return _plain(" ".join(span.before + span.text + span.after for span in finding.evidence))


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
    while found := _NEXT_VALUE.search(text, end):
        try:
            value, end = decoder.raw_decode(text, found.start())
            yield from map(_report, value if isinstance(value, list) else [value])
        except (ValueError, RecursionError) as error:
            line = text.count("\n", 0, found.start()) + 1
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
