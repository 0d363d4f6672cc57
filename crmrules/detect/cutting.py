"""Cuts a text into words without a Python step for each, which is most of the cost of a scan."""

import re
from itertools import accumulate
from typing import NamedTuple


class Words(NamedTuple):
    words: list[str]
    starts: list[int]
    ends: list[int]


def cut(pattern: re.Pattern[str], text: str) -> Words:
    """Every match of a pattern that is one group as a whole."""
    pieces = pattern.split(text)
    edges = list(accumulate(map(len, pieces)))
    return Words(pieces[1::2], edges[:-1:2], edges[1::2])
