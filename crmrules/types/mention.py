"""A quantity or date as it was written, before a calendar or a price gives it a value."""

from datetime import date
from typing import Literal, NamedTuple, Protocol

from crmrules.types.vocabulary import Terms

Kind = Literal["percent", "money", "number", "duration", "date"]

DAYS = {
    **{"second": 1 / 86400, "minute": 1 / 1440, "hour": 1 / 24, "day": 1, "business day": 7 / 5},
    **{"weekend": 2, "week": 7, "month": 365.25 / 12, "quarter": 365.25 / 4, "year": 365.25},
}
"""The mean length of each unit of time, in calendar days."""


class Period(NamedTuple):
    first: date
    last: date


class When(Protocol):
    """The meaning of a date phrase, which a calendar turns into days."""

    def periods(self, terms: Terms, base: date | None) -> list[Period]:
        """Each reading, likeliest first. `base` is a date named earlier, to count from."""


class Mention(NamedTuple):
    start: int
    end: int
    kind: Kind
    number: float | None = None
    """25 for "a quarter", 1200 for "$1.2k", 3 for "three weeks" and for "in three weeks"."""
    currency: str | None = None
    """The likeliest ISO 4217 code. `crmrules.values.currency` also weighs the ruleset's own."""
    unit: str | None = None
    """second, minute, hour, day, business day, weekend, week, month, quarter or year."""
    currencies: tuple[str, ...] = ()
    """Every currency that shares the sign or name that was written."""
    per: str | None = None
    """The unit of time of a rate: `month` for "$750 a month"."""
    each: bool = False
    """Whether the sum is for one of several things: "$40 a seat"."""
    per_unit: str | None = None
    """The thing that a rate counts, in the singular: `seat` for "$40 a seat"."""
    implied: bool = False
    """Whether words stand in for the figure: 100 percent for "a full refund"."""
    when: When | None = None
    """The words as a date. "3/4" and "three weeks" have one, though their kind is another."""

    @property
    def days(self) -> float | None:
        """The length of "three weeks" or "within three weeks", in calendar days."""
        if self.kind not in ("duration", "date") or self.number is None or not self.unit:
            return None
        return self.number * DAYS[self.unit]
