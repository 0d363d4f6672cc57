"""What a detector finds in a text, before any arithmetic or calendar work."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from crmrules.types.claim import Stance
from crmrules.types.mention import Mention

Span = tuple[int, int]

Role = Literal["off", "price", "back", "by", "base", "can", "knock", "agree", "rival"]
"""The roles of training/MARKS.md, and `rival` for a competitor's name outside any `knock`."""


class Tag(NamedTuple):
    """Words that play a role. A tag on a quantity covers every mention that it touches."""

    start: int
    end: int
    role: Role
    stance: Stance = "committed"
    adds: bool = False
    certain: bool = True
    name: str | None = None
    """For `can`, `knock` and `rival`: the catalogue's name, if one is meant."""
    cue: Span | None = None
    """The words that decided the stance, where the detector can point to them."""


class Side(NamedTuple):
    """One speaker's text as it was read."""

    text: str = ""
    """The text with quoted threads and markup blanked, at its original length."""
    sentences: tuple[Span, ...] = ()
    mentions: Callable[[int, int], list[Mention]] = lambda start, end: []
    """Gives the mentions that touch a span. Most are never asked for, and so never parsed."""
    tags: tuple[Tag, ...] = ()


class Reading(NamedTuple):
    draft: Side
    customer: Side = Side()
    """A committed tag here is a request that the draft grants."""
