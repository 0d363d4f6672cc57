"""What a conversation has settled so far. Its size does not grow with the number of turns."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

from crmrules.claims.context import Remark
from crmrules.claims.topic import Topic
from crmrules.claims.worth import Worth
from crmrules.types.claim import Claim, Evidence
from crmrules.types.draft import Passage


class Standing(NamedTuple):
    """A running total of cuts on one product, or of credits."""

    worth: Worth
    parts: tuple[Worth, ...]
    evidence: tuple[Evidence, ...]
    certain: bool
    done: bool


@dataclass
class Ledger:
    remarks: tuple[Remark, ...] = ()
    heard: tuple[Passage, ...] = ()
    """The customer's turn that `remarks` already holds, so that a second draft adds it no more."""
    topic: Topic = field(default_factory=Topic)
    competitor: str | None = None
    """The last that was named."""
    totals: dict[tuple[str, str | None], Standing] = field(default_factory=dict)
    """By kind and product, with the one that changed last at the end."""
    offered: tuple[tuple[object, ...], ...] = ()
    """The latest dates and features that the agent committed to."""
    custom: dict[str, Claim] = field(default_factory=dict)
    """The claim that stands of each declared kind. It is replaced, and never changed in place."""

    def copy(self) -> "Ledger":
        return replace(self, totals=dict(self.totals))
