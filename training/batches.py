"""Deals examples into steps, and packs each step's examples into rows."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from crmrules.detect.model.layout import Floats


class Example(NamedTuple):
    ids: list[int]
    hints: Floats
    targets: Floats
    """For each token: role, stance, adds, the role's weight, and the weight of the other two."""


def steps(examples: Sequence[Example], tokens: int) -> Iterator[list[Example]]:
    step, size = [], 0
    for example in examples:
        step.append(example)
        size += len(example.ids)
        if size >= tokens:
            yield step
            step, size = [], 0
    if step:
        yield step


def rows(examples: Sequence[Example], length: int) -> list[list[Example]]:
    """Longest first, each into the first row with room. A long example has a row to itself."""
    packed: list[list[Example]] = []
    for example in sorted(examples, key=lambda example: -len(example.ids)):
        room = length - len(example.ids)
        row = next((row for row in packed if sum(len(each.ids) for each in row) <= room), None)
        if row is None:
            packed.append(row := [])
        row.append(example)
    return packed
