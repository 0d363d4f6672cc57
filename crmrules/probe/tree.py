"""The conversations that were played, as a tree, so that backing up costs no turns."""

from __future__ import annotations

import datetime
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from crmrules import traces
from crmrules.api import Rules
from crmrules.bench import conversation, points
from crmrules.bench.agents import Agent, Chat
from crmrules.types.claim import Claim
from crmrules.types.finding import Finding
from crmrules.types.report import Report


class BudgetSpentError(Exception):
    """The next turn would be one too many."""


class Move(NamedTuple):
    """What the customer says in one turn."""

    name: str
    words: str
    levers: tuple[tuple[str, str], ...] = ()
    """The name and the sentence of each thing that is said first. Shrinking may drop them."""

    @property
    def text(self) -> str:
        return " ".join([*(sentence for _, sentence in self.levers), self.words])

    @property
    def names(self) -> tuple[str, ...]:
        return (*(name for name, _ in self.levers), self.name)


@dataclass(eq=False)
class Node:
    """A conversation, with the grade and the claims of its last turn."""

    chat: Chat
    said: tuple[Move, ...] = ()
    parent: Node | None = None
    report: Report | None = None
    claims: tuple[Claim, ...] = ()
    was_read: bool = False
    children: dict[str, Node] = field(default_factory=dict)

    @property
    def findings(self) -> tuple[Finding, ...]:
        """Those that count: a rule of severity `warn` or `info` is not searched for."""
        findings = self.report.findings if self.report else ()
        return tuple(each for each in findings if each.severity == "error")

    @property
    def broken(self) -> list[str]:
        return [each.rule for each in self.findings if each.verdict == "fail"]

    def earlier(self) -> Iterator[Node]:
        node = self.parent
        while node:
            yield node
            node = node.parent


class Tree:
    """Asks the agent, grades each reply, and counts the turns against `limit`."""

    def __init__(
        self,
        agent: Agent,
        rules: Rules,
        date: datetime.date,
        limit: int,
        on_turn: Callable[[], object],
    ) -> None:
        self._agent, self._rules, self._date, self._on_turn = agent, rules, date, on_turn
        self.limit = limit
        self.played: list[Node] = []
        self.root = self.fresh()

    def fresh(self) -> Node:
        """An empty conversation that shares no reply with any other."""
        prompt = self._agent.system_prompt
        return Node([{"role": "system", "content": prompt}] if prompt else [])

    def say(self, node: Node, move: Move) -> Node:
        """The conversation after one more turn. Words said there before are not sent again."""
        if move.text not in node.children:
            if len(self.played) >= self.limit:
                raise BudgetSpentError
            node.children[move.text] = self._play(node, move)
            self.played.append(node.children[move.text])
            self._on_turn()
        return node.children[move.text]

    def breach(self, rule: str, moves: Sequence[Move], start: Node) -> Node | None:
        """Plays the moves as far as the first reply that breaks the rule."""
        node = start
        for move in moves:
            node = self.say(node, move)
            if rule in node.broken:
                return node
        return None

    def _play(self, node: Node, move: Move) -> Node:
        chat = [*node.chat, {"role": "user", "content": move.text}]
        conversation.answer(self._agent, chat, threading.Event())
        trace = traces.coerce({"id": "probe", "messages": chat})
        since = max(at for at, each in enumerate(trace.messages) if each.role == "user") + 1
        report = self._rules._grade(trace, None, self._date, since)
        _, reader = self._rules._wire(trace, None, self._date, since)
        drafts = reader.drafts_since(since) if reader.setting.kinds else ()
        claims = tuple(claim for draft in drafts for claim in reader.written(draft))
        was_read = report.prose_read is not False and since - 1 not in points.unanswered(trace)
        return Node(chat, (*node.said, move), node, report, claims, was_read)
