"""The grammar's last pass: days and periods that are named, such as "mid-May" and "next Friday"."""

from dataclasses import replace
from datetime import date as real_date

from crmrules.types.mention import When
from crmrules.values.calendar import (
    Around,
    Base,
    Day,
    EitherOrder,
    InYear,
    Last,
    Nth,
    PartOf,
    Today,
    Weekday,
    Yearly,
)  # fmt: skip
from crmrules.values.tokens import Symbol, require

STEPS = {"this": 0, "that": 0, "coming": 1, "next": 1, "following": 1, "last": -1}
CLOCK_UNITS = ("second", "minute", "hour")


def integer(token: Symbol, low: int, high: int) -> int:
    if token.type == "ORD":
        number = token.value
    else:
        require(not token.value.is_rough and not set(token.text) & set(",."))
        number = token.value.number
    require(float(number).is_integer() and low <= number <= high)
    return int(number)


def _year(token: Symbol | None) -> int | None:
    return integer(token, 1900, 2099) if token else None


def which_of(token: Symbol | None) -> str | None:
    return str(token.value) if token else None


def _real(day: int, month: int, year: int | None) -> bool:
    try:
        real_date(year or 2000, month, day)
    except ValueError:
        return False
    return True


def _day(day: Symbol, month: Symbol, year: int | None) -> When:
    number = integer(day, 1, 31)
    require(_real(number, month.value, year))
    return Day(number, month.value, year)


def near(word: Symbol) -> When:
    return Today(word.value or 0)


def close_of(_close: Symbol, day: When) -> When:
    return day


def weekday_which(day: Symbol, which: Symbol) -> When:
    require(which.text.lower() == "next")
    return Weekday(day.value, "coming")


def weekday(which: Symbol | None, day: Symbol) -> When:
    return Weekday(day.value, which_of(which))


def weekday_and_date(_which: Symbol | None, _weekday: Symbol, when: When) -> When:
    return when


def weekday_and_day(_which: Symbol | None, day: Symbol, number: Symbol) -> When:
    require(number.type == "ORD" or number.text.isdigit())
    return Day(integer(number, 1, 31), weekday=day.value)


def weekday_of(day: Symbol, which: Symbol, unit: Symbol) -> When:
    require(unit.value == "week")
    return Nth(1, day.value, relative(which, unit))


def of_weekday(which: Symbol, unit: Symbol, day: Symbol) -> When:
    return weekday_of(day, which, unit)


def holiday(which: Symbol | None, name: Symbol, year: Symbol | None) -> When:
    return Yearly(holiday=name.value, year=_year(year), which=which_of(which))


def day_alone(day: Symbol) -> When:
    return Day(integer(day, 1, 31))


def day_of(day: Symbol, *period: Symbol) -> When:
    require(period[-1].value == "month")
    if len(period) == 1:
        return day_alone(day)
    return Nth(integer(day, 1, 31), "day", relative(*period))


def coming(which: Symbol, when: When) -> When:
    if which.text.lower() == "last" and isinstance(when, Day) and not when.year:
        return Last(when)
    require(which.value != "last" and which.text.lower() not in ("that", "new"))
    return when


def digits(token: Symbol) -> When:
    if len(token.value[0]) == 4:
        year, month, day = map(int, token.value)
        require(1900 <= year <= 2199 and _real(day, month, year))
        return Day(day, month, year)
    first, second, *rest = map(int, token.value)
    when = rest[0] + (2000 if len(token.value[2]) == 2 else 0) if rest else None
    require(when is None or 1900 <= when <= 2199)
    require(_real(first, second, when) or _real(second, first, when))
    return EitherOrder(Day(second, first, when), Day(first, second, when), "." in token.text)


def _leading_year(year: Symbol) -> int:
    """A round figure before a month is more often a price: "I'll do 2000, May 5 is fine"."""
    number = integer(year, 1901, 2049)
    require(number % 50)
    return number


def year_first(year: Symbol, month: Symbol, day: Symbol | None) -> When:
    number = _leading_year(year)
    return _day(day, month, number) if day else Yearly(month.value, year=number)


def year_and_season(year: Symbol, name: Symbol) -> When:
    require(not _season(name).is_season)
    return replace(_season(name), year=_leading_year(year))


def day_month(day: Symbol, month: Symbol, year: Symbol | None) -> When:
    if day.type == "NUM" and len(day.text) == 4:
        return year_first(day, month, year)  # 2027 Nov 23
    if year and len(year.text) == 2 and year.end - day.start == len(day.text + month.text) + 4:
        # 15-Apr-27. The year is short only if it is near enough to be no count of something.
        return _day(day, month, 2000 + integer(year, 24, 39))
    return _day(day, month, _year(year))


def month_day(month: Symbol, number: Symbol, other: Symbol | None) -> When:
    if number.type == "NUM" and number.value.number > 31:
        return _day(other, month, _year(number)) if other else month_in_year(month, number)
    return _day(number, month, _year(other))


def month_days(month: Symbol, first: Symbol, second: Symbol, year: Symbol | None) -> When:
    """A range of days, or a date written as Sep-23-2020 or Sep-2020-23."""
    if any(number.type == "NUM" and number.value.number > 31 for number in (first, second)):
        require(year is None and second.type == "NUM")
        return month_day(month, first, second)
    return days_month(first, second, month, year)


def days_month(first: Symbol, last: Symbol, month: Symbol, year: Symbol | None) -> When:
    if last.type == "NUM" and last.value.number > 31:
        return _day(first, month, _year(last))
    require(integer(first, 1, 31) < integer(last, 1, 31) and last.start - first.end <= 4)
    return _day(last, month, _year(year))


# Periods and their parts.


def month(which: Symbol | None, name: Symbol) -> When:
    return Yearly(name.value, which=which_of(which))


def month_in_year(name: Symbol, number: Symbol) -> When:
    return Yearly(name.value, year=_year(number))


def month_of_year(name: Symbol, which: Symbol, unit: Symbol) -> When:
    require(unit.value == "year")
    return InYear(Yearly(name.value), STEPS[which.value])


def _season(name: Symbol) -> Yearly:
    first, count = name.value
    return Yearly(first, count or 3, is_season=not count)


def season(which: Symbol | None, name: Symbol, number: Symbol | None) -> When:
    return replace(_season(name), year=_year(number), which=which_of(which))


def season_of_year(name: Symbol, which: Symbol, unit: Symbol) -> When:
    require(unit.value == "year")
    return InYear(_season(name), STEPS[which.value])


def nth_quarter(nth: Symbol, unit: Symbol, number: Symbol | None) -> When:
    require(unit.value == "quarter")
    return Yearly(integer(nth, 1, 4) * 3 - 2, 3, year=_year(number))


def week_number(unit: Symbol, number: Symbol) -> When:
    require(unit.value == "week" and number.text.isdigit() and not unit.text.endswith("s"))
    return Yearly(week=integer(number, 1, 53))


def relative(which: Symbol, unit: Symbol) -> When:
    require(unit.value not in CLOCK_UNITS and not unit.text.lower().endswith("s"))
    require(which.text.lower() != "final" and (which.text.lower() != "new" or unit.value == "year"))
    if which.value in ("that", "following") or unit.value == "day":
        origin = Base(or_today=which.value != "that")
        return Around(origin, unit.value, STEPS[which.value])
    is_coming = which.value == "coming" and unit.value == "weekend"
    return Around(Today(), unit.value, 0 if is_coming else STEPS[which.value])


def current(unit: Symbol) -> When:
    require(not unit.text.endswith("s"))
    return Around(Today(), unit.value)


def year(number: Symbol) -> When:
    return Yearly(1, 12, year=_year(number))


def week_from(day: When) -> When:
    require(isinstance(day, Day | EitherOrder) or (isinstance(day, Yearly) and day.holiday))
    return Around(day, "week")


def week_of(unit: Symbol, day: When) -> When:
    require(unit.value == "week")
    return week_from(day)


def part_of(part: Symbol, period: When) -> When:
    return PartOf(part.value, period)


def later_part(_first: Symbol, part: When) -> When:
    return part


def ending(name: Symbol, part: Symbol) -> When:
    require(part.text.lower() in ("end", "start") and (part.value == "end" or name.type == "MONTH"))
    if name.type == "UNIT":
        return PartOf("end", current(name))
    return PartOf(part.value, month(None, name) if name.type == "MONTH" else _season(name))


def nth_of(nth: Symbol, working: Symbol | None, what: Symbol, period: When) -> When:
    require(nth.type == "ORD" or nth.value == "last")
    require(what.value not in CLOCK_UNITS and (what.type != "FRAC" or what.value.number == 0.5))
    unit = "half" if what.type == "FRAC" else what.value
    unit = "business day" if working and unit == "day" else unit
    return Nth(integer(nth, 1, 31) if nth.type == "ORD" else -1, unit, period)
