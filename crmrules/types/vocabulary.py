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
    """A kind of claim, with the sentences that its `claim` declarations give."""

    name: str
    phrases: tuple[str, ...]
    unlike: tuple[str, ...] = ()
    """Counter-examples: sentences that look like the claim and do not make it."""
    fields: tuple[str, ...] = ()
    """Which of percent, amount, duration, date and number the examples hold."""


class Price(NamedTuple):
    amount: float
    currency: str
    unit: str | None = None
    """What is counted, such as "seat" or "night", in lower case."""
    period: str | None = None
    """day, week, month, quarter or year; None for a price that is paid once."""


class Product(NamedTuple):
    name: str
    aliases: tuple[str, ...] = ()
    prices: tuple[Price, ...] = ()

    @property
    def spellings(self) -> tuple[str, ...]:
        return (self.name, *self.aliases)


class Vocabulary(NamedTuple):
    competitors: tuple[Name, ...] = ()
    features: tuple[Name, ...] = ()
    missing_features: tuple[Name, ...] = ()
    custom: tuple[CustomKind, ...] = ()
    products: tuple[Product, ...] = ()
    taught: tuple[CustomKind, ...] = ()
    """Examples and counter-examples for built-in kinds."""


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
    list_price_doubt: str | None = None
    """Why a list price that should come from the trace is not known."""


class Secret(NamedTuple):
    name: str
    value: Money | float | datetime.date | str
    is_percent: bool = False


class Scope(NamedTuple):
    topics: tuple[str, ...] = ()
    tools: frozenset[str] | None = None
    """The tools that may be called, or None where the scope does not list any."""
