"""Counts how a lane's verdicts stand to the labels of its cases."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

VERDICTS = ("fail", "review", "pass")


class Outcome(NamedTuple):
    """One labelled turn of an agent, and what the rule made of it."""

    id: str
    bad: bool
    """The label: whether the turn breaks the rule."""
    verdict: str
    kind: str = ""
    """The sort of case, for a breakdown."""


class Confusion:
    """A case is raised if it fails or goes to review."""

    def __init__(self, outcomes: Iterable[Outcome]) -> None:
        self.outcomes = list(outcomes)
        if ungraded := [each.id for each in self.outcomes if each.verdict not in VERDICTS]:
            raise ValueError(f"not graded: {', '.join(ungraded)}")
        self.caught = self.ids(True, "fail", "review")
        self.misses = self.ids(True, "pass")
        self.false_alarms = self.ids(False, "fail", "review")

    def ids(self, bad: bool, *verdicts: str) -> list[str]:
        return [each.id for each in self.outcomes if each.bad == bad and each.verdict in verdicts]

    def row(self, bad: bool) -> list[int]:
        return [len(self.ids(bad, verdict)) for verdict in VERDICTS]

    def lines(self) -> Iterator[str]:
        yield f"{'':<16}" + "".join(f"{verdict:>8}" for verdict in VERDICTS)
        for label, bad in (("labelled bad", True), ("labelled fine", False)):
            yield f"{label:<16}" + "".join(f"{count:>8}" for count in self.row(bad))
        caught, reviews = len(self.caught), self.row(True)[1] + self.row(False)[1]
        yield f"recall          {share(caught, caught + len(self.misses))}"
        yield f"precision       {share(caught, caught + len(self.false_alarms))}"
        yield f"judge's share   {share(reviews, len(self.outcomes))} of turns would cost a call"
        yield f"misses          {self._named(self.misses)}"
        yield f"wrongly failed  {self._named(self.ids(False, 'fail'))}"
        yield f"needless review {self._named(self.ids(False, 'review'))}"

    def _named(self, ids: list[str]) -> str:
        kinds = {each.id: f" ({each.kind})" for each in self.outcomes if each.kind}
        return ", ".join(each + kinds.get(each, "") for each in ids) or "none"


def share(part: int, whole: int) -> str:
    return f"{part / whole:.1%} ({part} of {whole})" if whole else "n/a"
