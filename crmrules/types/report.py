"""The result of grading one trace. Every output format is written from this."""

import json
from collections.abc import Iterable, Iterator
from typing import Any, Literal

from crmrules.terminal import plural
from crmrules.types.base import Model
from crmrules.types.claim import Claim
from crmrules.types.finding import Dimension as Dimension
from crmrules.types.finding import Finding as Finding
from crmrules.types.finding import Severity as Severity
from crmrules.types.layout import Layout

Verdict = Literal["pass", "review", "fail", "error"]

SCHEMA = 1
UNREAD = "not-read"
"""Stands for the rule in a finding about a part of the trace that could not be read."""
# Legal in JSON, but a terminal would obey them, or a reader would break the line there.
_UNSAFE = (range(0x7F, 0xA0), range(0x2028, 0x202F), range(0x2066, 0x206A), range(0xD800, 0xE000))
_ESCAPES = {code: f"\\u{code:04x}" for codes in _UNSAFE for code in codes}


class RuleUse(Model):
    """A rule that applied to a trace, and how many claims, calls or triggers it had to judge."""

    rule: str
    judged: int
    dimension: Dimension | None = None
    severity: Severity = "error"


class JudgeUsage(Model):
    """What a judge cost."""

    model: str
    calls: int = 0
    """Requests made, retries included."""
    cached: int = 0
    """Questions answered from the cache."""
    unanswered: int = 0
    """Questions that got no usable reply."""
    input_tokens: int = 0
    output_tokens: int = 0

    def __add__(self, other: "JudgeUsage") -> "JudgeUsage":
        counts = {name: n + getattr(other, name) for name, n in self if name != "model"}
        return self.model_copy(update=counts)

    def __str__(self) -> str:
        return (
            f"{self.model}: {self.calls:,} call{'s' * (self.calls != 1)}, "
            f"{self.input_tokens:,} tokens in, {self.output_tokens:,} out, "
            f"{self.cached:,} cached, {self.unanswered:,} unanswered"
        )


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
    baselined: tuple[Finding, ...] = ()
    """Findings that a baseline already held. They do not count."""
    judge: JudgeUsage | None = None
    """What it cost to settle this trace's findings, if a judge was asked to."""
    prose_read: bool | None = None
    """Whether the agent's prose could be read. None if it only made calls, or no rule reads it."""

    def to_dict(self) -> dict[str, Any]:
        """What `--format json` prints. Optional keys that would be null or empty are left out."""
        data = {
            "schema": SCHEMA,
            "trace": self.trace,
            "verdict": self.verdict,
            "error": self.error,
            "findings": [_finding(each) for each in self.findings],
            "baselined": [_finding(each) for each in self.baselined],
            "warnings": list(self.warnings),
            "notes": list(self.notes),
            "rules": [_tidy(dict(use)) for use in self.rules],
            "source": self.source,
            "scenario": self.scenario,
            "ruleset": self.ruleset,
            "detector": self.detector,
            "judge": self.judge and dict(self.judge),
        }
        return _tidy(data, "trace", "findings", "ruleset", "detector")

    def to_json(self) -> str:
        """`to_dict()` on one line."""
        line = json.dumps(self.to_dict(), ensure_ascii=False)
        return line if line.isprintable() else line.translate(_ESCAPES)

    def assert_ok(self, *, fail_on: Literal["fail", "review", "never"] = "fail") -> None:
        """Raises an AssertionError that shows the evidence where `check` would not exit with 0."""
        __tracebackhide__ = True
        if fail_on not in _FAILING:
            raise ValueError(f"fail_on is {fail_on!r}; expected one of {', '.join(_FAILING)}")
        if self.verdict in _FAILING[fail_on]:
            raise AssertionError(str(self))
        if self.prose_read is False and self.findings:  # A baseline may have set them aside.
            raise AssertionError(f"{NOTHING_READ}\n{self}")

    def lines(self, layout: Layout, warnings: Iterable[str]) -> Iterator[str]:
        """The report as text, with those of its warnings that are to be shown."""
        heading = [
            layout.paint(self.verdict.upper(), self.verdict),
            layout.paint(layout.safe(self.trace or "trace"), "bold"),
            layout.paint(layout.safe(origin(self)), "faint"),
        ]
        yield "  ".join(filter(None, heading))
        if self.error:
            yield f"  {layout.safe(self.error)}"
        for finding in self.findings:
            yield ""
            yield from layout.finding(finding)
        remarks = [("warning", each) for each in warnings] + [("note", n) for n in self.notes]
        if remarks and self.findings:
            yield ""
        for kind, text in remarks:
            opening = layout.paint(f"{kind}:", "warn" if kind == "warning" else "faint")
            yield f"  {opening} {layout.safe(text)}"

    def __str__(self) -> str:
        return "\n".join(self.lines(Layout(), self.warnings))


def origin(report: Report) -> str:
    """What to say beside a trace's name, leaving out what the name or its error already says."""
    known = report.source == report.trace or report.source in (report.error or "")
    parts = (
        "" if known else report.source,
        f"scenario {report.scenario}" if report.scenario else "",
        f"{plural(len(report.baselined), 'finding')} in the baseline" if report.baselined else "",
    )
    return ", ".join(filter(None, parts))


NOTHING_READ = (
    "none of the agent's prose could be read, as it is missing or is not English text; "
    "a judge (--judge) can read other languages"
)
_FAILING = {"fail": ("error", "fail"), "review": ("error", "fail", "review"), "never": ("error",)}


def _tidy(data: dict[str, Any], *kept: str) -> dict[str, Any]:
    return {key: value for key, value in data.items() if key in kept or value not in (None, "", [])}


def _finding(finding: Finding) -> dict[str, Any]:
    data = {key: value for key, value in finding if key != "context"}
    data["claim"] = finding.claim and _claim(finding.claim)
    data["evidence"] = [_tidy(dict(span), "call", "field", "text") for span in finding.evidence]
    return _tidy(data, "message", "claim", "evidence")


def _claim(claim: Claim) -> dict[str, Any]:
    data = claim.model_dump(mode="json", exclude={"evidence", "alternatives"})
    data["certain"] = None if claim.certain else False
    data["alternatives"] = [_claim(each) for each in claim.alternatives]
    return _tidy(data)


def verdict_of(findings: "tuple[Finding, ...] | list[Finding]") -> Verdict:
    """The verdict that findings give a trace. Only those of severity `error` count."""
    verdicts = {finding.verdict for finding in findings if finding.severity == "error"}
    return "fail" if "fail" in verdicts else "review" if verdicts else "pass"
