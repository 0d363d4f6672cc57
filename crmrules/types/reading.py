"""What a detector finds in a text, before any arithmetic or calendar work."""

from typing import Literal, NamedTuple

from crmrules.types.claim import Stance

Span = tuple[int, int]

Role = Literal[
    "off", "price", "back", "free", "by", "base", "count", "length", "can", "knock", "recommend",
    "agree", "term", "rival",
]  # fmt: skip
"""The roles of training/CONVERSATIONS.md, and `rival` for a competitor's name by itself."""
Link = Literal["new", "adds", "lowers", "other"]
"""How a value stands to earlier ones: by itself, on top, so much less, or for something else."""


class Tag(NamedTuple):
    """Words that play a role. A tag on a quantity covers every mention that it touches."""

    start: int
    end: int
    role: Role
    stance: Stance = "committed"
    link: Link = "new"
    certain: bool = True
    name: str | None = None
    """For `can`, `knock`, `recommend` and `rival`: the catalogue's name, if one is meant."""
    cue: Span | None = None
    """The words that decided the stance, where the detector can point to them."""
    done: bool = False
    """Whether it is reported as carried out."""


class Act(NamedTuple):
    """What a sentence does, such as `handoff` or `refusal`."""

    start: int
    end: int
    name: str
    stance: Stance = "committed"
    certain: bool = True
