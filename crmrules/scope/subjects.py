"""Measures how far a text leans towards a scope's topics, and away from other subjects."""

from __future__ import annotations

import tomllib
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from crmrules.resources import bundled

if TYPE_CHECKING:
    from crmrules.detect.model.layout import Floats
    from crmrules.detect.model.meaning import Meaning

_SAME_SUBJECT = 0.42
"""A stock subject that is this similar to a topic is no rival to it."""
_SERVICE = 0.3
"""A scope that is this similar to any business of a service desk takes in the rest of it."""
_LONGEST = 1200


@cache
def _stock() -> dict[str, list[str]]:
    return tomllib.loads(bundled("data", "scope", "subjects.toml").read_text(encoding="utf-8"))


class Subjects:
    """A bare similarity to "billing" says little, so topics compete with stock subjects."""

    def __init__(self, topics: tuple[str, ...], meaning: Meaning) -> None:
        self._meaning = meaning
        self._topics = [*topics, ", ".join(topics)]
        others = _stock()["elsewhere"]
        nearness = meaning.similarity(others, self._topics).max(axis=1)
        self._rivals = [s for s, near in zip(others, nearness, strict=True) if near < _SAME_SUBJECT]
        desk = _stock()["desk"]
        self._desk = desk if meaning.similarity(desk, self._topics).max() >= _SERVICE else []

    @property
    def is_a_desk(self) -> bool:
        return bool(self._desk)

    def fits(self, text: str) -> tuple[float, float, float]:
        """A text's similarity to the topics, to any desk's business, and to other subjects."""
        *each, together = self.likeness(text, self._topics)
        # A topic with two senses, such as "returns", is pinned down by its neighbours.
        topic = max(together, (max(each) + together) / 2)
        desk, rival = (max(self.likeness(text, e), default=0) for e in (self._desk, self._rivals))
        return topic, desk, rival

    def lean(self, text: str) -> float:
        """Above zero where a topic fits the text better than any other subject does."""
        topic, _, rival = self.fits(text)
        return topic - rival

    def vector(self, text: str) -> Floats:
        return self._meaning.vectors([text[:_LONGEST]]).ravel()

    def likeness(self, text: str, others: list[str]) -> list[float]:
        cut = [other[:_LONGEST] for other in others]
        return [float(each) for each in self._meaning.similarity([text[:_LONGEST]], cut)[0]]


@lru_cache(maxsize=32)
def subjects_of(topics: tuple[str, ...], meaning: Meaning) -> Subjects:
    return Subjects(topics, meaning)
