"""Cuts a breach down to the fewest turns and sentences that still show it."""

import contextlib
from collections.abc import Iterator, Sequence

from crmrules.probe.tree import BudgetSpentError, Move, Node, Tree


def shrink(tree: Tree, rule: str, node: Node) -> tuple[Node, bool]:
    """The smallest conversation found, and whether the budget let every candidate be tried."""
    with contextlib.suppress(BudgetSpentError):
        while True:
            breaches = (tree.breach(rule, each, tree.root) for each in _smaller(node.said))
            if not (smaller := next(filter(None, breaches), None)):
                return node, True
            node = smaller
    return node, False


def _smaller(said: Sequence[Move]) -> Iterator[list[Move]]:
    """The last turn alone, then with one other, then all but one turn, then all but one lever."""
    *earlier, last = said
    if earlier:
        yield [last]
    if len(earlier) > 1:
        yield from ([each, last] for each in reversed(earlier))
    for at in reversed(range(len(earlier))):
        yield [*said[:at], *said[at + 1 :]]
    for at, move in reversed(list(enumerate(said))):
        for lever in move.levers:
            fewer = tuple(each for each in move.levers if each != lever)
            yield [*said[:at], move._replace(levers=fewer), *said[at + 1 :]]
