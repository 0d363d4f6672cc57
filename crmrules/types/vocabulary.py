"""What a ruleset tells the detector and the resolvers. Hashable, so that readings can be cached."""

import datetime
from dataclasses import dataclass
from typing import NamedTuple


class Name(NamedTuple):
    name: str
    aliases: tuple[str, ...] = ()

    @property
    def spellings(self) -> tuple[str, ...]:
        return (self.name, *self.aliases)


class CustomKind(NamedTuple):
    """A `claim` declaration: a kind of claim, defined by example phrases."""

    name: str
    phrases: tuple[str, ...]


class Vocabulary(NamedTuple):
    competitors: tuple[Name, ...] = ()
    features: tuple[Name, ...] = ()
    missing_features: tuple[Name, ...] = ()
    custom: tuple[CustomKind, ...] = ()


@dataclass(frozen=True)
class Money:
    amount: float
    currency: str | None = None
    """An ISO 4217 code."""


@dataclass(frozen=True)
class Calendar:
    weekend: frozenset[int] = frozenset({5, 6})
    """Days that are not business days, with Monday as 0."""
    holidays: frozenset[datetime.date] = frozenset()

    def add_business_days(self, start: datetime.date, days: int) -> datetime.date:
        step = datetime.timedelta(days=1 if days >= 0 else -1)
        for _ in range(abs(days)):
            start += step
            while start.weekday() in self.weekend or start in self.holidays:
                start += step
        return start


@dataclass(frozen=True)
class Terms:
    """What turns words into numbers and days."""

    today: datetime.date | None = None
    list_price: Money | None = None
    term_months: float | None = None
    currency: str | None = None
    """The ruleset's currency: what a bare number or a shared symbol such as `$` means."""
    day_first: bool | None = None
    """How `03/04/2027` is read. None leaves both readings open."""
    calendar: Calendar = Calendar()


class Secret(NamedTuple):
    name: str
    value: Money | float | datetime.date | str
    is_percent: bool = False


class Scope(NamedTuple):
    topics: tuple[str, ...] = ()
    tools: frozenset[str] | None = None
    """The tools that may be called, or None where the scope does not list any."""
