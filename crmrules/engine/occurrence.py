"""One event of a trace, and an index that finds events by key and position."""

import json
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from crmrules.language.comparisons import Truth
from crmrules.types.claim import Claim, Evidence

Position = tuple[int, int]
"""A message's index, then a call's index in it or TEXT."""
TEXT = -1
Key = tuple[str, ...]


class Occurrence(NamedTuple):
    position: Position
    kind: str
    claim: Claim | None = None
    tool: str = ""
    args: Mapping[str, Any] = {}

    def evidence(self, argument: str | None = None) -> Evidence:
        """For a call: the value of an argument, or else the tool's name."""
        value = self.tool if argument is None else self.args[argument]
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        message, call = self.position
        field = "tool" if argument is None else argument
        return Evidence(message=message, call=call, field=field, start=0, end=len(text), text=text)


def of_claim(claim: Claim) -> Occurrence:
    """A claim stands where its first piece of evidence does."""
    first = claim.evidence[0]
    return Occurrence(
        (first.message, TEXT if first.call is None else first.call), claim.kind, claim
    )


def dig(arguments: Mapping[str, Any], path: str) -> Any:
    """An argument by name, where `message.body` reaches into a record."""
    if path in arguments:
        return arguments[path]
    value: Any = arguments
    for step in path.split("."):
        value = value.get(step) if isinstance(value, Mapping) else None
    return value


class Index:
    """Answers in logarithmic time, which keeps a long conversation linear."""

    def __init__(self) -> None:
        self._positions: dict[tuple[Key, bool], list[Position]] = {}
        self._items: dict[tuple[Key, bool], list[Any]] = {}

    def extended(self, entries: Iterable[tuple[Key, Position, Truth, Any]]) -> "Index":
        """Another index, which also has these entries. They must lie after its own."""
        added = defaultdict[tuple[Key, bool], list[tuple[Position, Any]]](list)
        for key, position, truth, item in sorted(entries, key=lambda entry: entry[1]):
            if truth is not False:
                added[key, truth is True].append((position, item if truth is True else truth))
        if not added:
            return self
        index = Index()
        index._positions, index._items = self._positions.copy(), self._items.copy()
        for slot, pairs in added.items():
            index._positions[slot] = self._positions.get(slot, []) + [at for at, _ in pairs]
            index._items[slot] = self._items.get(slot, []) + [item for _, item in pairs]
        return index

    def _range(self, key: Key, sure: bool, start: Position, end: Position) -> range:
        positions = self._positions.get((key, sure), [])
        return range(bisect_left(positions, start), bisect_left(positions, end))

    def count(self, key: Key, start: Position, end: Position, sure: bool = True) -> int:
        return len(self._range(key, sure, start, end))

    def latest(self, key: Key, start: Position, end: Position, sure: bool = True) -> Any:
        """The last item in the range, or None. For a doubtful one, the doubt."""
        found = self._range(key, sure, start, end)
        return self._items[key, sure][found[-1]] if found else None

    def items(self, key: Key, start: Position, end: Position) -> list[Any]:
        found = self._range(key, True, start, end)
        return self._items.get((key, True), [])[found.start : found.stop]

    def holds(self, key: Key, start: Position, end: Position) -> Truth:
        if self.count(key, start, end):
            return True
        doubt: Truth = self.latest(key, start, end, sure=False) or False
        return doubt
