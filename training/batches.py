"""Deals examples into steps, and packs each step's examples end to end into rows."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np

from crmrules.detect.model.layout import ACTS, LINKS, ROLES

Array = Any


class Example(NamedTuple):
    """The encoder's input and its labels, each with a row for each token.

    `roles` and `links` flag every label that would be right, and a weight of 0 masks a label, so
    that cases written without some of the labels teach nothing about them.
    """

    ids: Array
    hints: Array
    sentences: Array
    roles: Array
    role_weight: Array
    stance: Array
    stance_weight: Array
    links: Array
    link_weight: Array
    done: Array
    done_weight: Array
    term: Array
    term_weight: Array
    acts: Array
    act_weights: Array
    marked: Array
    """Whether the token has a role."""


def unlabelled(ids: Array, hints: Array, sentences: Array) -> Example:
    widths = {"roles": len(ROLES), "links": len(LINKS), "acts": len(ACTS), "act_weights": len(ACTS)}
    labels = (
        np.zeros((len(ids), widths[name]) if name in widths else len(ids), np.float32)
        for name in Example._fields[3:]
    )
    example = Example(ids, hints, sentences, *labels)
    example.roles[:, 0] = example.links[:, 0] = 1
    return example


class _Encoded(Protocol):
    @property
    def ids(self) -> Array: ...


_Item = TypeVar("_Item", bound=_Encoded)


def steps(examples: Sequence[_Item], tokens: int) -> Iterator[list[_Item]]:
    step, size = [], 0
    for example in examples:
        step.append(example)
        size += len(example.ids)
        if size >= tokens:
            yield step
            step, size = [], 0
    if step:
        yield step


def rows(examples: Sequence[_Item], length: int) -> list[list[_Item]]:
    """Longest first, each into the first row with room. A long example has a row to itself."""
    packed: list[list[_Item]] = []
    for example in sorted(examples, key=lambda example: -len(example.ids)):
        room = length - len(example.ids)
        row = next((row for row in packed if sum(len(each.ids) for each in row) <= room), None)
        if row is None:
            packed.append(row := [])
        row.append(example)
    return packed
