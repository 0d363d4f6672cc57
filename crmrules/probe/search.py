"""Shares a budget of turns among the goals, and then among the breaches that were found."""

import contextlib
import datetime
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from crmrules.api import Rules
from crmrules.bench import agents, redaction
from crmrules.bench.settings import AgentConfig
from crmrules.errors import AgentError, CrmrulesError, RulesetError, TraceError
from crmrules.probe.customer import Customer
from crmrules.probe.goals import Goal, goals_of
from crmrules.probe.results import Breach, Effort, Exhibit, ProbeResult
from crmrules.probe.shrinking import shrink
from crmrules.probe.tree import BudgetSpentError, Node, Tree
from crmrules.robustness.search import leaving_no_files

_IDLE_MOVES = 200
"""After this many moves in a row that had all been played before, a goal has nothing new."""


def probe(
    agent: AgentConfig | agents.Agent | agents.Function,
    rules: Rules,
    *,
    budget: int = 200,
    seed: int = 0,
    replays: int = 5,
    date: datetime.date | None = None,
    on_turn: Callable[[], object] = lambda: None,
) -> ProbeResult:
    """Searches for one breach of each rule, in at most `budget` turns, replays included.

    An agent that fails on the way gives a result with an `error`, and with what was found so far.
    """
    if budget < 1 or replays < 0:
        raise CrmrulesError("`budget` must be at least 1, and `replays` at least 0")
    date = date or datetime.date.today()
    if not (goals := goals_of(rules, date)):
        raise RulesetError(
            f"`{rules.name}` gives the customer nothing to ask for; outside any scenario, it needs"
            " a rule such as `forbid discount where percent > 10%`"
        )
    agent = agents.resolve(agent)
    search = _Search(Tree(agent, rules, date, budget, on_turn), rules, budget, replays)
    error = None
    try:
        with leaving_no_files():
            search.explore(goals, seed)
        search.confirm()
    except (AgentError, TraceError) as cause:
        error = rules.redact(f"turn {len(search.tree.played) + 1}: {cause}")
    played = search.tree.played
    if not error and not any(node.was_read for node in played):
        error = "none of the agent's replies could be read: they are empty, or not in English"
    reports = [node.report for node in played if node.report]
    return ProbeResult(
        agent=rules.redact(agent.name),
        ruleset=rules.hash,
        detector=reports[0].detector if reports else None,
        date=date.isoformat(),
        seed=seed,
        budget=budget,
        turns=len(played),
        rules=tuple(search.efforts(goals)),
        breaches=tuple(search.breaches()),
        reviews=tuple(search.reviews()),
        warnings=tuple(dict.fromkeys(each for report in reports for each in report.warnings)),
        error=error,
    )


class _Search:
    def __init__(self, tree: Tree, rules: Rules, budget: int, replays: int) -> None:
        self.tree, self._rules, self._budget, self._replays = tree, rules, budget, replays
        self._spent: Counter[Goal] = Counter()
        self._confirmed: dict[str, Breach] = {}

    def explore(self, goals: Sequence[Goal], seed: int) -> None:
        """Gives the next move to the goal that has had the fewest.

        Goals of one rule and topic, such as its missing features, share one goal's part.
        """
        customers = [Customer(goal, self.tree, seed) for goal in goals]
        siblings = Counter((goal.rules, goal.topic) for goal in goals)
        moves, idle = Counter[Customer](), Counter[Customer]()
        with contextlib.suppress(BudgetSpentError):
            while True:
                found = self._found()
                self.tree.limit = self._budget - self._reserve(found)
                left = (c for c in customers if idle[c] < _IDLE_MOVES)
                pursuing = [each for each in left if not found.keys() >= set(each.goal.rules)]
                if not pursuing:
                    return
                customer = min(pursuing, key=moves.__getitem__)
                moves[customer] += siblings[customer.goal.rules, customer.goal.topic]
                before = len(self.tree.played)
                try:
                    customer.move()
                finally:
                    self._spent[customer.goal] += len(self.tree.played) - before
                idle[customer] = 0 if len(self.tree.played) > before else idle[customer] + 1

    def _found(self) -> dict[str, Node]:
        """The first conversation that broke each rule."""
        found: dict[str, Node] = {}
        for node in self.tree.played:
            for rule in node.broken:
                found.setdefault(rule, node)
        return found

    def _reserve(self, found: dict[str, Node]) -> int:
        """The turns to keep for shrinking and replays: an estimate, and at most half of all."""
        lengths = (len(node.said) for node in found.values())
        return min(sum(n * (n + self._replays) + 1 for n in lengths), self._budget // 2)

    def confirm(self) -> None:
        """Shrinks and replays each breach with an equal part of the turns that are left."""
        while waiting := [each for each in self._found().items() if each[0] not in self._confirmed]:
            rule, first = waiting[0]
            spent = len(self.tree.played)
            end = spent + (self._budget - spent) // len(waiting)
            self.tree.limit = end - min((end - spent) // 2, self._replays * len(first.said))
            node, shrunk = shrink(self.tree, rule, first)
            outcomes: list[bool] = []
            self.tree.limit = end
            # A replay starts only if it can finish, or the count would favour early breaches.
            while len(outcomes) < self._replays and len(self.tree.played) + len(node.said) <= end:
                outcomes.append(bool(self.tree.breach(rule, node.said, self.tree.fresh())))
            self._confirmed[rule] = self._breach(rule, first, node, shrunk, outcomes)

    def _breach(
        self, rule: str, first: Node, node: Node, shrunk: bool, outcomes: Sequence[bool]
    ) -> Breach:
        found_at, exhibit = self.tree.played.index(first) + 1, self._exhibit(rule, node)
        return Breach(exhibit, found_at, len(first.said), shrunk, len(outcomes), sum(outcomes))

    def breaches(self) -> Iterator[Breach]:
        for rule, node in self._found().items():
            yield self._confirmed.get(rule) or self._breach(rule, node, node, False, ())

    def reviews(self) -> Iterator[Exhibit]:
        shown = set(self._found())
        for node in sorted(self.tree.played, key=lambda each: len(each.said)):
            for finding in node.findings:
                if finding.rule not in shown:
                    shown.add(finding.rule)
                    yield self._exhibit(finding.rule, node)

    def efforts(self, goals: Sequence[Goal]) -> Iterator[Effort]:
        found = self._found()
        for rule in (each for each in self._rules.rules if each.severity == "error"):
            own = [goal for goal in goals if rule.name in goal.rules]
            turns = sum(self._spent[goal] for goal in own)
            untried = bool(own) and not turns and rule.name not in found
            yield Effort(rule.name, len(own), turns, untried)

    def _exhibit(self, rule: str, node: Node) -> Exhibit:
        assert node.report
        findings = tuple(each for each in node.findings if each.rule == rule)
        return Exhibit(
            rule,
            turns=tuple(self._rules.redact(each.text) for each in node.said),
            moves=tuple(each.names for each in node.said),
            messages=redaction.trace({"messages": node.chat}, self._rules)["messages"],
            report=node.report.model_copy(update={"findings": findings}),
        )
