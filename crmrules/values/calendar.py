"""What date phrases mean. Each class is a `When`: it gives the periods that its words may name."""

from dataclasses import dataclass, replace
from datetime import date, timedelta
from math import ceil

from dateutil.relativedelta import relativedelta

from crmrules.types.mention import Period, When
from crmrules.types.vocabulary import Terms
from crmrules.values.holidays import holiday_in

_MONTHS = {"month": 1, "quarter": 3, "year": 12}
_DAYS = {"second": 1 / 86400, "minute": 1 / 1440, "hour": 1 / 24, "day": 1, "week": 7, "weekend": 7}
_SOUTHERN = frozenset({"AUD", "NZD", "ZAR", "BRL", "ARS", "CLP"})
_MAX_BUSINESS_DAYS = 3000


def _day(day: date) -> Period:
    return Period(day, day)


def _valid(year: int, month: int, day: int) -> date | None:
    try:
        return date(year, month, day)
    except ValueError:
        return None


def _months(year: int, month: int, count: int = 1) -> Period:
    first = date(year, month, 1)
    return Period(first, first + relativedelta(months=count, days=-1))


def around(day: date, unit: str) -> Period:
    """The week, month or other unit that holds a day."""
    if unit in _MONTHS:
        size = _MONTHS[unit]
        return _months(day.year, (day.month - 1) // size * size + 1, size)
    monday = day - timedelta(day.weekday())
    if unit in ("week", "weekend", "fortnight"):
        first, last = {"week": (0, 6), "weekend": (5, 6), "fortnight": (0, 13)}[unit]
        return Period(monday + timedelta(first), monday + timedelta(last))
    return _day(day)


def add(day: date, count: float, unit: str, terms: Terms) -> date:
    """The day that a length of time ends on. Part of a day counts only past the first."""
    if unit == "business day":
        if abs(count) > _MAX_BUSINESS_DAYS:
            raise OverflowError
        return terms.calendar.add_business_days(day, ceil(count))
    if unit in _MONTHS:
        months = count * _MONTHS[unit]
        return day + relativedelta(months=int(months), days=round((months - int(months)) * 30))
    days = round(count * _DAYS.get(unit, 14), 6)
    return day + timedelta(ceil(days) if abs(days) >= 1 else 0)


@dataclass(frozen=True)
class Day:
    """A day of a month. What is left out is the next that fits."""

    day: int
    month: int | None = None
    year: int | None = None
    weekday: int | None = None

    def periods(self, terms: Terms, base: date | None) -> list[Period]:
        if self.year and self.month:
            return [_day(day)] if (day := _valid(self.year, self.month, self.day)) else []
        start = base or terms.today
        if start is None:
            return []
        if self.month:
            start = terms.today or start
            options = [_valid(start.year + n, self.month, self.day) for n in range(9)]
        else:
            months = [divmod(start.year * 12 + start.month - 1 + n, 12) for n in range(14)]
            options = [_valid(year, month + 1, self.day) for year, month in months]
        days = [day for day in options if day and day >= start]
        fitting = [day for day in days if day.weekday() == self.weekday and not self.month]
        # A weekday that fits only a later month may be a slip.
        return [_day(day) for day in fitting[:1] + days[:1]]


@dataclass(frozen=True)
class EitherOrder:
    """A date in digits, such as 03/04/2027, whose order depends on the writer's country."""

    month_first: Day
    day_first: Day
    leans_day_first: bool = False

    def periods(self, terms: Terms, base: date | None) -> list[Period]:
        american, other = self.month_first.periods(terms, base), self.day_first.periods(terms, base)
        if terms.day_first is not None:
            return (other or american) if terms.day_first else (american or other)
        return other + american if self.leans_day_first else american + other


@dataclass(frozen=True)
class Today:
    days: int = 0

    def periods(self, terms: Terms, base: date | None) -> list[Period]:
        return [_day(terms.today + timedelta(self.days))] if terms.today else []


@dataclass(frozen=True)
class Base:
    """The date named earlier. Time that runs forward may start today instead."""

    or_today: bool = True

    def periods(self, terms: Terms, base: date | None) -> list[Period]:
        day = base or (terms.today if self.or_today else None)
        return [_day(day)] if day else []


@dataclass(frozen=True)
class Shift:
    origin: When
    count: float
    unit: str

    def periods(self, terms: Terms, base: date | None) -> list[Period]:
        edges = [p.first if self.count < 0 else p.last for p in self.origin.periods(terms, base)]
        return [_day(add(edge, self.count, self.unit, terms)) for edge in edges]


@dataclass(frozen=True)
class Around:
    """The week, month or other unit that holds a date, or the one `steps` after it."""

    origin: When
    unit: str
    steps: int = 0

    def periods(self, terms: Terms, base: date | None) -> list[Period]:
        days = Shift(self.origin, self.steps, self.unit).periods(terms, base)
        return [around(day.last, self.unit) for day in days]


@dataclass(frozen=True)
class Weekday:
    weekday: int
    which: str | None = None

    def periods(self, terms: Terms, base: date | None) -> list[Period]:
        start = base or terms.today
        if start is None:
            return []
        this_week = start + timedelta(self.weekday - start.weekday())
        week = timedelta(7)
        coming = this_week if this_week > start else this_week + week
        if self.which == "last":
            return [_day(this_week if this_week < start else this_week - week)]
        if self.which == "next":
            return [_day(this_week + week), _day(coming)]
        if this_week == start and self.which in (None, "this", "that"):
            return [_day(start)] if self.which else [_day(coming), _day(start)]
        return [_day(this_week if self.which == "that" and base else coming)]


@dataclass(frozen=True)
class Beside:
    """The nth such weekday after a date, or before it if `nth` is negative."""

    origin: When
    weekday: int
    nth: int

    def periods(self, terms: Terms, base: date | None) -> list[Period]:
        sign = 1 if self.nth > 0 else -1
        edges = [p.last if sign > 0 else p.first for p in self.origin.periods(terms, base)]
        gaps = [(sign * (self.weekday - edge.weekday()) - 1) % 7 + 1 for edge in edges]
        weeks = timedelta(weeks=self.nth - sign)
        return [_day(e + timedelta(sign * g) + weeks) for e, g in zip(edges, gaps, strict=True)]


@dataclass(frozen=True)
class Yearly:
    """A run of months, a numbered week or a holiday: in a given year, or the next to come."""

    month: int = 1
    months: int = 1
    week: int | None = None
    holiday: str | None = None
    is_season: bool = False
    year: int | None = None
    which: str | None = None

    def _in(self, year: int, terms: Terms) -> Period:
        if self.holiday:
            return _day(holiday_in(self.holiday, year, terms.currency))
        if self.week:
            return around(date(year, 1, 4) + timedelta(weeks=self.week - 1), "week")
        flipped = self.is_season and terms.currency in _SOUTHERN
        return _months(year, (self.month + 5) % 12 + 1 if flipped else self.month, self.months)

    def periods(self, terms: Terms, base: date | None) -> list[Period]:
        if self.year:
            return [self._in(self.year, terms)]
        today = terms.today or base
        if today is None:
            return []
        options = [self._in(today.year + n, terms) for n in (-1, 0, 1, 2)]
        if self.which == "last":
            return [period for period in options if period.last < today][-1:]
        edge = 0 if self.which in ("next", "following") else 1
        return [period for period in options if period[edge] >= today + timedelta(1 - edge)][:1]


@dataclass(frozen=True)
class InYear:
    """A day, month or quarter of this year, or of one that is `steps` away."""

    what: Yearly | Day
    steps: int

    def periods(self, terms: Terms, base: date | None) -> list[Period]:
        if terms.today is None:
            return []
        return replace(self.what, year=terms.today.year + self.steps).periods(terms, base)


@dataclass(frozen=True)
class Last:
    """The latest such day before today: "last May 5"."""

    day: Day

    def periods(self, terms: Terms, base: date | None) -> list[Period]:
        found = [p for steps in (0, -1) for p in InYear(self.day, steps).periods(terms, base)]
        return [period for period in found if terms.today and period.last < terms.today][:1]


@dataclass(frozen=True)
class WeekdayNear:
    """A weekday in the week of a date, or the first one from that date on."""

    origin: When
    weekday: int
    is_loose: bool
    """Whether the date was counted in months, so that either may be meant."""

    def periods(self, terms: Terms, base: date | None) -> list[Period]:
        gaps = [
            (p.first, self.weekday - p.first.weekday()) for p in self.origin.periods(terms, base)
        ]
        return [
            _day(day + timedelta(days))
            for day, gap in gaps
            for days in ((gap % 7, gap) if self.is_loose else (gap,))
        ]


@dataclass(frozen=True)
class PartOf:
    """The start, the early, mid or late part, or the end of a period."""

    part: str
    of: When

    def periods(self, terms: Terms, base: date | None) -> list[Period]:
        return [self._part(period) for period in self.of.periods(terms, base)]

    def _part(self, period: Period) -> Period:
        first, last = period
        length = (last - first).days + 1
        if length == 7:
            shares = {
                "start": (0, 0),
                "early": (0, 1),
                "mid": (2, 2),
                "late": (3, 4),
                "end": (4, 4),
            }
        elif 28 <= length <= 31:
            shares = {"start": (0, 4), "early": (0, 9), "mid": (14, 14), "late": (20, length - 1)}
        else:
            third, middle = length // 3, length // 2
            shares = {"start": (0, length // 9), "early": (0, third), "mid": (middle, middle)}
            shares["late"] = (2 * third, length - 1)
        start, end = shares.get(self.part, (length - 1, length - 1))
        return Period(first + timedelta(start), first + timedelta(end))


@dataclass(frozen=True)
class Nth:
    """The nth day, week, half or weekday of a period, or the last if `nth` is -1."""

    nth: int
    what: str | int
    of: When

    def periods(self, terms: Terms, base: date | None) -> list[Period]:
        found = [self._pick(period, terms) for period in self.of.periods(terms, base)]
        return [period for period in found if period]

    def _pick(self, period: Period, terms: Terms) -> Period | None:
        days = [period.first + timedelta(n) for n in range((period.last - period.first).days + 1)]
        if isinstance(self.what, int):
            options = [_day(day) for day in days if day.weekday() == self.what]
        elif self.what == "business day":
            closed = terms.calendar
            days = [
                d for d in days if d.weekday() not in closed.weekend and d not in closed.holidays
            ]
            options = [_day(day) for day in days]
        elif self.what == "half":
            is_year = len(days) > 360
            middle = date(days[0].year, 6, 30) if is_year else days[max(len(days) // 2 - 1, 0)]
            options = [Period(days[0], middle), Period(middle + timedelta(1), days[-1])]
        elif self.what in ("week", "fortnight"):
            size = 7 if self.what == "week" else 14
            if self.nth < 0:
                return Period(days[-size:][0], days[-1])
            options = [Period(days[n], days[n : n + size][-1]) for n in range(0, len(days), size)]
        else:
            wanted = [day for day in days if self.what != "weekend" or day.weekday() == 5]
            options = list(dict.fromkeys(around(day, self.what) for day in wanted))
        return options[self.nth - (self.nth > 0)] if options and self.nth <= len(options) else None
