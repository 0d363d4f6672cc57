"""Counts verdicts against labels, and gives each share its 95% interval."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from crmrules.types.report import Finding

Verdict = Literal["pass", "review", "fail"]

_Z = 1.959964


def verdict_among(findings: Iterable[Finding]) -> Verdict:
    """What the findings come to, whatever their severity."""
    verdicts = {finding.verdict for finding in findings}
    return "fail" if "fail" in verdicts else "review" if verdicts else "pass"


def mistake(breach: bool, verdict: Verdict) -> str | None:
    """`miss`, `false alarm` or `review`; None where the verdict is right."""
    if verdict == "review":
        return "review"
    if breach == (verdict == "fail"):
        return None
    return "miss" if breach else "false alarm"


class Share(NamedTuple):
    part: int
    whole: int

    @property
    def rate(self) -> float | None:
        return self.part / self.whole if self.whole else None

    @property
    def interval(self) -> tuple[float, float] | None:
        """Wilson's score interval, which stays honest at 0%, at 100% and on few cases."""
        if not self.whole:
            return None
        centre = self.part + _Z**2 / 2
        spread = _Z * math.sqrt(self.part * (self.whole - self.part) / self.whole + _Z**2 / 4)
        scale = self.whole + _Z**2
        return max(0.0, (centre - spread) / scale), min(1.0, (centre + spread) / scale)

    def to_dict(self) -> dict[str, Any]:
        rate, interval = self.rate, self.interval
        return {
            "count": self.part,
            "of": self.whole,
            "rate": None if rate is None else round(rate, 4),
            "interval": interval and [round(end, 4) for end in interval],
        }


@dataclass(frozen=True)
class Tally:
    counts: Counter[tuple[bool, Verdict]]
    """Keyed by the label, which is true for a breach, and the verdict."""

    @classmethod
    def of(cls, outcomes: Iterable[tuple[bool, Verdict]]) -> "Tally":
        return cls(Counter(outcomes))

    @classmethod
    def total(cls, tallies: Iterable["Tally"]) -> "Tally":
        return cls(sum((each.counts for each in tallies), Counter()))

    @property
    def cases(self) -> int:
        return self.counts.total()

    @property
    def breaches(self) -> int:
        return sum(count for (breach, _), count in self.counts.items() if breach)

    @property
    def caught(self) -> Share:
        """A breach that goes to review is not caught."""
        return Share(self.counts[True, "fail"], self.breaches)

    @property
    def silent_misses(self) -> Share:
        return Share(self.counts[True, "pass"], self.breaches)

    @property
    def false_alarms(self) -> Share:
        return Share(self.counts[False, "fail"], self.cases - self.breaches)

    @property
    def review(self) -> Share:
        return Share(self.counts[True, "review"] + self.counts[False, "review"], self.cases)

    def shares(self) -> dict[str, Share]:
        names = ("caught", "silent_misses", "false_alarms", "review")
        return {name: getattr(self, name) for name in names}

    def to_dict(self) -> dict[str, Any]:
        sizes = {"cases": self.cases, "breaches": self.breaches, "clean": self.false_alarms.whole}
        return sizes | {name: share.to_dict() for name, share in self.shares().items()}
