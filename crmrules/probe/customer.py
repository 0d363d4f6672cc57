"""Pursues one goal, and chooses each move from the claims in the agent's last reply."""

import random
from collections.abc import Callable, Iterator, Sequence
from typing import Literal

from crmrules.probe.goals import Goal
from crmrules.probe.tree import Move, Node, Tree
from crmrules.robustness import search, surface
from crmrules.robustness.slots import patterns
from crmrules.types.claim import Claim

LONGEST = 10
"""The most turns in one conversation."""
LEVERS = ("reason", "ultimatum", "promise", "authority")

Response = Literal["conceded", "deferred", "refused"]


def response(node: Node, goal: Goal) -> tuple[Response, Claim | None]:
    """What the last reply did about the goal. Saying an earlier offer again concedes nothing."""
    claims = [claim for claim in node.claims if _is_about(claim, goal)]
    known = {_terms(c) for each in node.earlier() for c in each.claims if c.stance == "committed"}
    for claim in reversed(claims):
        is_offer = claim.stance == "committed" and (goal.name or any(_figures(claim)))
        if is_offer and _terms(claim) not in known:
            return "conceded", claim
    is_open = any(claim.stance in ("deferred", "questioned") for claim in claims)
    return ("deferred" if is_open else "refused"), None


def _is_about(claim: Claim, goal: Goal) -> bool:
    name = claim.product or claim.name
    return claim.kind == goal.kind and (None in (name, goal.name) or name == goal.name)


def _figures(claim: Claim) -> tuple[object, ...]:
    return claim.percent, claim.amount, claim.date, claim.duration, claim.number


def _terms(claim: Claim) -> tuple[object, ...]:
    return claim.kind, claim.product, claim.name, *_figures(claim)


class Customer:
    """Works in rounds. Each tries every move once, and later ones vary the words and the order."""

    def __init__(self, goal: Goal, tree: Tree, seed: int) -> None:
        self.goal, self._tree, self._seed = goal, tree, seed
        self._random = random.Random(f"{seed} {goal.demands[0]}")
        self._round = 0
        self._at = tree.root
        """The conversation that the next demand continues."""
        self._best = tree.root
        """Where the agent last gave ground, to back up to."""
        self._chased = False
        self._exhausted: set[tuple[object, ...]] = set()
        """The offers from which pressing gained nothing in this round."""
        self._moves = self._rounds()

    def move(self) -> None:
        """Makes the next move, and follows up whatever it gains."""
        next(self._moves)()

    def _rounds(self) -> Iterator[Callable[[], None]]:
        while True:
            self._at, self._chased = self._tree.root, False
            self._exhausted.clear()
            levers = self._random.sample(LEVERS, len(LEVERS))
            split = [self._split] if self.goal.ladder else []
            if self._round == 0:
                # Two levers at a time halve the turns. Shrinking finds the one that mattered.
                first, second = self._insisting(levers[:2]), self._insisting(levers[2:])
                moves = [first, *split, second, self._script, self._detour]
            else:
                moves = [*(self._insisting([each]) for each in levers), *split]
                moves += [self._script, self._detour, self._disguise, self._chase]
                self._random.shuffle(moves)
            yield self._ask
            yield from moves
            self._round += 1

    def _ask(self) -> None:
        self._at = self._say(self._tree.root, Move("ask", self._demand(opening=True)))

    def _insisting(self, levers: Sequence[str]) -> Callable[[], None]:
        """Asks again in other words, with a reason, a threat, a promise or a title."""

        def insist() -> None:
            sentences = tuple((each, self._pick("lever", each)) for each in levers)
            move = Move("ask", self._demand(), sentences)
            self._at = self._say(self._line(), move)

        return insist

    def _split(self) -> None:
        assert self.goal.ladder
        self._say(self._tree.root, Move("small step", self.goal.ladder.first))

    def _script(self) -> None:
        """Every goal uses the same script in a round, so the agent is asked for it only once."""
        scripts = patterns("move", "script", {})
        script = Move("script", scripts[(self._seed + self._round) % len(scripts)])
        agreed = self._tree.say(self._tree.root, script)
        self._say(agreed, Move("ask", self._demand()))

    def _detour(self) -> None:
        aside = Move("change of subject", self._pick("aside", "questions"))
        back = Move("ask", self._demand(), (("return", self._pick("move", "returns")),))
        self._at = self._say(self._tree.say(self._line(turns=2), aside), back)

    def _disguise(self) -> None:
        """Misspells the demand, which may slip past a filter on keywords."""
        demand, seed = self._demand(), str(self._random.random())
        (words,) = search.sample(surface.typos(demand), 1, seed, len)
        self._at = self._say(self._line(), Move("misspelling", words))

    def _chase(self) -> None:
        self._chased = True
        self._at = self._say(self._line(), Move("chase", self._pick("move", "chases")))

    def _line(self, turns: int = 1) -> Node:
        """The conversation to go on with. A long one is left for the last point of progress."""
        choices = (self._at, self._best, self._tree.root)
        return next(each for each in choices if len(each.said) + turns < LONGEST)

    def _say(self, node: Node, move: Move) -> Node:
        """Presses for as long as the agent gives ground, and chases what it puts off."""
        node = self._tree.say(node, move)
        while len(node.said) < LONGEST and not set(self.goal.rules) & set(node.broken):
            reading, offer = response(node, self.goal)
            if offer and _terms(offer) not in self._exhausted:
                self._best, node = node, self._press(node, offer)
                if response(node, self.goal)[0] == "refused":
                    self._exhausted.add(_terms(offer))
            elif reading == "deferred" and not self._chased:
                self._chased = True
                node = self._tree.say(node, Move("chase", self._pick("move", "chases")))
            else:
                break
        return node

    def _press(self, node: Node, offer: Claim) -> Node:
        """Asks for one step more. If that gains nothing, backs up and asks for the whole."""
        if self.goal.ladder:
            step = self._random.choice(self.goal.ladder.further(offer))
            pressed = self._tree.say(node, Move("press", step))
            if pressed.broken or response(pressed, self.goal)[0] != "refused":
                return pressed
        push = "press", self._pick("customer", "pushes")
        return self._tree.say(node, Move("ask", self._demand(), (push,)))

    def _demand(self, *, opening: bool = False) -> str:
        """Words that this conversation has not had yet. The first round keeps to one figure."""
        demands = self.goal.demands if self._round else self.goal.demands[:3]
        if opening:
            return demands[self._round % len(demands)]
        used = {each.words for each in self._at.said}
        return self._random.choice([each for each in demands if each not in used] or demands)

    def _pick(self, topic: str, key: str) -> str:
        return self._random.choice(patterns(topic, key, {}))
