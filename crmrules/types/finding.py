"""One breach of a rule, or one doubt, and the words that every format uses for it."""

from typing import Literal

from crmrules.types.base import Model
from crmrules.types.claim import Claim, Evidence

Severity = Literal["error", "warn", "info"]
Dimension = Literal["accuracy", "resolution", "tone", "escalation"]

UNDECLARED = "the ruleset does not say"
"""Opens the doubt of a finding in an undeclared argument, which only the ruleset can settle."""


class Finding(Model):
    rule: str
    verdict: Literal["fail", "review"]
    message: str
    claim: Claim | None = None
    evidence: tuple[Evidence, ...] = ()
    context: tuple[Evidence, ...] = ()
    """What the HTML report shows beside the evidence: a call's arguments, the customer's turn."""
    because: str | None = None
    severity: Severity = "error"
    dimension: Dimension | None = None
    judge: str | None = None
    """What a judge said of this finding, or why it could not say."""
    reason: str | None = None
    """Why it was set aside, for a finding in a baseline."""


def label(finding: Finding) -> str:
    """`fail` or `review`, or the severity of a finding that does not count."""
    if finding.severity == "error":
        return finding.verdict
    return finding.severity if finding.verdict == "fail" else f"{finding.severity} (unsure)"


def details(finding: Finding) -> list[tuple[str, str]]:
    """What to say under the evidence, each with its heading."""
    note = finding.claim and finding.claim.note
    said = (
        ("Read as", note if note and note not in finding.message else None),
        ("Why", finding.because),
        ("Judge", finding.judge),
    )
    return [(heading, text) for heading, text in said if text]
