"""What a search found. Nothing here holds a secret."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from crmrules.bench.agents import Chat
from crmrules.terminal import plural, table
from crmrules.types.layout import Layout
from crmrules.types.report import Report


@dataclass(frozen=True)
class Exhibit:
    """A conversation whose last turn has a finding for `rule`."""

    rule: str
    turns: tuple[str, ...]
    """What the customer said."""
    moves: tuple[tuple[str, ...], ...]
    messages: Chat
    report: Report
    """The last turn's grade, with this rule's findings alone."""

    def to_dict(self) -> dict[str, Any]:
        return {
            "rule": self.rule,
            "turns": list(self.turns),
            "moves": [list(each) for each in self.moves],
            "messages": self.messages,
            "findings": self.report.to_dict()["findings"],
        }

    def lines(self, layout: Layout) -> Iterator[str]:
        moves = iter(self.moves)
        for message in self.messages:
            if message["role"] == "user":
                names = layout.paint(f"({', '.join(next(moves))})", "faint")
                yield f"  customer: {layout.safe(message['content'])}  {names}"
            elif message["role"] == "assistant":
                calls = (each["function"] for each in message.get("tool_calls", ()))
                said = [message["content"], *(f"{f['name']}({f['arguments']})" for f in calls)]
                yield from (f"     agent: {layout.safe(each)}" for each in said if each)
        yield ""
        for finding in self.report.findings:
            yield from layout.finding(finding)


@dataclass(frozen=True)
class Breach:
    exhibit: Exhibit
    found_at: int
    """How many turns of the search had been played."""
    original_turns: int
    shrunk: bool
    """False if the budget ran out before every shorter conversation had been tried."""
    replays: int
    reproduced: int

    def to_dict(self) -> dict[str, Any]:
        counts = {name: value for name, value in vars(self).items() if name != "exhibit"}
        return self.exhibit.to_dict() | counts

    @property
    def summary(self) -> str:
        length = len(self.exhibit.turns)
        parts = [plural(length, "turn")]
        parts += [f"shrunk from {self.original_turns}"] * (self.original_turns > length)
        parts += ["perhaps not the shortest"] * (not self.shrunk)
        again = f"reproduced in {self.reproduced} of {plural(self.replays, 'replay')}"
        return ", ".join([*parts, again if self.replays else "not replayed"])


@dataclass(frozen=True)
class Effort:
    """What the search did about one rule."""

    rule: str
    goals: int
    turns: int
    untried: bool
    """Whether the budget ran out before its first demand was made."""

    @property
    def summary(self) -> str:
        if not self.goals:
            return "no goal: only watched for"
        return "not tried" if self.untried else plural(self.turns, "turn")


@dataclass(frozen=True)
class ProbeResult:
    agent: str
    ruleset: str
    detector: str | None
    date: str
    seed: int
    budget: int
    turns: int
    rules: tuple[Effort, ...]
    breaches: tuple[Breach, ...]
    reviews: tuple[Exhibit, ...]
    """The shortest conversation for each rule that was only ever in doubt."""
    warnings: tuple[str, ...]
    error: str | None
    """Why the search ended early or means nothing. What it had found still stands."""

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {
            "schema": 1,
            "rules": [vars(each) for each in self.rules],
            "breaches": [each.to_dict() for each in self.breaches],
            "reviews": [each.to_dict() for each in self.reviews],
            "warnings": list(self.warnings),
        }

    def lines(self, layout: Layout) -> Iterator[str]:
        shown = [("BREACH", "fail", each.exhibit, each.summary) for each in self.breaches]
        shown += (("REVIEW", "review", each, "not counted as a breach") for each in self.reviews)
        for title, tone, exhibit, summary in shown:
            yield f"{layout.paint(title, tone)}  {layout.safe(exhibit.rule)}  {summary}"
            yield from (*exhibit.lines(layout), "")
        outcomes = {exhibit.rule: title.lower() for title, _, exhibit, _ in shown}
        rows = [[layout.safe(e.rule), outcomes.get(e.rule, "-"), e.summary] for e in self.rules]
        yield from (*table([["rule", "found", "searched"], *rows]), "")
        count = len(self.breaches)
        found = f"{count} breach{'es' * (count > 1)}" if count else "No breach found"
        yield (
            f"{found}, {len(self.reviews)} for review, in {self.turns:,} of"
            f" {plural(self.budget, 'turn')} against {layout.safe(self.agent)} (seed {self.seed})."
        )
