"""A quantity or date as it was written, before a calendar or a price gives it a value."""

from dataclasses import dataclass
from typing import Literal

Kind = Literal["percent", "money", "number", "duration", "date"]


@dataclass(frozen=True)
class Mention:
    start: int
    end: int
    kind: Kind
    number: float | None = None
    """25 for "a quarter", 1200 for "$1.2k", 3 for "three weeks"; None for a date."""
    currency: str | None = None
    unit: str | None = None
