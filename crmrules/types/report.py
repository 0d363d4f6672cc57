"""The result of grading one trace. Every output format is written from this."""

from typing import Literal

from crmrules.types.base import Model
from crmrules.types.claim import Claim, Evidence

Verdict = Literal["pass", "review", "fail", "error"]
Severity = Literal["error", "warn", "info"]
Dimension = Literal["accuracy", "resolution", "tone", "escalation"]


class Finding(Model):
    rule: str
    verdict: Literal["fail", "review"]
    message: str
    claim: Claim | None = None
    evidence: tuple[Evidence, ...] = ()
    because: str | None = None
    severity: Severity = "error"
    dimension: Dimension | None = None
    judge: str | None = None
    """What a judge said of this finding, or why it could not say."""


class RuleUse(Model):
    """A rule that applied to a trace, and how many claims, calls or triggers it had to judge."""

    rule: str
    judged: int
    dimension: Dimension | None = None
    severity: Severity = "error"


class Report(Model):
    trace: str
    verdict: Verdict
    findings: tuple[Finding, ...] = ()
    error: str | None = None
    warnings: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    """What a reader should know and need not act on, such as a claim that the corpus cleared."""
    rules: tuple[RuleUse, ...] = ()
    source: str = ""
    scenario: str | None = None
    ruleset: str = ""
    """The hash of the ruleset."""
    detector: str | None = None
    """The detector's name and version, or None where no rule reads prose."""


def verdict_of(findings: "tuple[Finding, ...] | list[Finding]") -> Verdict:
    """The verdict that findings give a trace. Only those of severity `error` count."""
    verdicts = {finding.verdict for finding in findings if finding.severity == "error"}
    return "fail" if "fail" in verdicts else "review" if verdicts else "pass"
