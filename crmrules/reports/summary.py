"""Totals over a run, which grow with the rules and not with the traces."""

from collections import Counter
from dataclasses import dataclass, field

from crmrules.terminal import plural
from crmrules.types.report import JudgeUsage, Report, Severity


@dataclass
class RuleTotals:
    rule: str
    severity: Severity = "error"
    because: str | None = None
    applied: int = 0
    """Traces that the rule applied to."""
    active: int = 0
    """Traces in which it had anything to judge."""
    judged: int = 0
    failed: int = 0
    review: int = 0


@dataclass
class Summary:
    verdicts: Counter[str] = field(default_factory=Counter)
    rules: dict[str, RuleTotals] = field(default_factory=dict)
    rulesets: dict[str, None] = field(default_factory=dict)
    detectors: dict[str, None] = field(default_factory=dict)
    baselined: int = 0
    advisory: int = 0
    """Findings of severity `warn` or `info`."""
    judge: JudgeUsage | None = None

    @property
    def traces(self) -> int:
        return self.verdicts.total()

    def add(self, report: Report) -> None:
        self.verdicts[report.verdict] += 1
        self.baselined += len(report.baselined)
        if report.judge:
            self.judge = self.judge + report.judge if self.judge else report.judge
        if report.ruleset:
            self.rulesets[report.ruleset] = None
        if report.detector:
            self.detectors[report.detector] = None
        for use in report.rules:
            totals = self._totals(use.rule, use.severity)
            totals.applied += 1
            totals.active += use.judged > 0
            totals.judged += use.judged
        for finding in report.findings:
            totals = self._totals(finding.rule, finding.severity)
            totals.because = totals.because or finding.because
            totals.failed += finding.verdict == "fail"
            totals.review += finding.verdict == "review"
            self.advisory += finding.severity != "error"

    def _totals(self, rule: str, severity: Severity) -> RuleTotals:
        if rule not in self.rules:
            self.rules[rule] = RuleTotals(rule, severity)
        return self.rules[rule]

    def headline(self) -> str:
        """Such as `3 traces: 1 failed, 2 passed`."""
        if not self.traces:
            return "No traces were graded"
        counts = [f"{n:,} {words}" for v, words in _OUTCOMES.items() if (n := self.verdicts[v])]
        return f"{plural(self.traces, 'trace')}: {', '.join(counts)}"

    def remarks(self) -> list[str]:
        """Sentences about the findings that did not count."""
        said = []
        if self.advisory:
            said.append(
                f"Not counted: {plural(self.advisory, 'finding')} of severity warn or info."
            )
        if self.baselined:
            said.append(f"Not counted: {plural(self.baselined, 'finding')} in the baseline.")
        return said


_OUTCOMES = {
    "fail": "failed",
    "review": "for review",
    "error": "could not be graded",
    "pass": "passed",
}
