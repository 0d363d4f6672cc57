"""The grammar's last pass: dates, rates and words for a whole sum become mentions."""

from dataclasses import replace
from datetime import date as real_date

from crmrules.types.mention import Mention, When
from crmrules.values.calendar import (
    Around, Base, Beside, Day, EitherOrder, InYear, Nth, Part, Shift, Today, Weekday, Yearly,
)  # fmt: skip
from crmrules.values.tokens import NoMatch, Token, require

Lengths = tuple[Mention, ...]
Rate = tuple[bool, str | None]

_STEPS = {"this": 0, "that": 0, "coming": 1, "next": 1, "following": 1, "last": -1}
_CLOCK_UNITS = ("second", "minute", "hour")


def _whole(token: Token, low: int, high: int) -> int:
    if token.type == "ORD":
        number = token.value
    else:
        require(not token.value.is_rough and not set(token.text) & set(",."))
        number = token.value.number
    require(float(number).is_integer() and low <= number <= high)
    return int(number)


def _year(token: Token | None) -> int | None:
    return _whole(token, 1900, 2099) if token else None


def _which(token: Token | None) -> str | None:
    return str(token.value) if token else None


def _real(day: int, month: int, year: int | None) -> bool:
    try:
        real_date(year or 2000, month, day)
    except ValueError:
        return False
    return True


def _day(day: Token, month: Token, year: int | None) -> When:
    number = _whole(day, 1, 31)
    require(_real(number, month.value, year))
    return Day(number, month.value, year)


def _shift(origin: When, spans: Lengths, sign: int = 1) -> When:
    for span in spans:
        origin = Shift(origin, sign * (span.number or 0), span.unit or "day")
    return origin


# What a whole phrase is.


def date(when: When) -> Token:
    count = (abs(when.count), when.unit) if isinstance(when, Shift) else (None, None)
    return Token("PHRASE", Mention(0, 0, "date", count[0], unit=count[1], when=when))


def rated(amount: Token, how: Rate) -> Token:
    if amount.type == "MONEY":
        return Token("PHRASE", replace(amount.value, each=how[0], per=how[1]))
    figure = amount.value
    require(figure.amount > 60 and not 2020 <= figure.number <= 2040)
    kind = "money" if figure.is_cash else "number"
    mention = Mention(0, 0, kind, figure.amount, each=how[0], per=how[1])  # type: ignore[arg-type]
    return Token("PHRASE", mention)


def rate(*parts: Rate) -> Rate:
    return parts[0][0], parts[-1][1]


def each() -> Rate:
    return True, None


def period_rate(token: Token) -> Rate:
    if token.type in ("UNIT", "PERIODIC"):
        return False, token.value
    words = token.text.lower().split()
    require(words[0] in ("a", "an") and (len(words) == 2 or words[1] == "calendar"))
    require(token.type == "SPAN" or words[1] == "quarter")
    return False, token.value.unit if token.type == "SPAN" and token.value.number == 1 else words[
        -1
    ]


def free_period(_: Token, unit: Token) -> Token:
    return whole_period(unit)


def whole_period(unit: Token) -> Token:
    require(not unit.text.endswith("s") and unit.value != "fortnight")
    return Token("PHRASE", Mention(0, 0, "duration", 1, unit=unit.value))


def whole() -> None:
    return None


def everything(_: None) -> Token:
    return Token("PHRASE", Mention(0, 0, "percent", 100, implied=True))


# Counted from a day.


def lengths(*spans: Token) -> Lengths:
    units = [span.value.unit for span in spans]
    require(len(set(units)) == len(units))
    return tuple(span.value for span in spans)


def within(which: Token | None, spans: Lengths) -> When:
    require(_which(which) in (None, "next", "coming", "following"))
    return _shift(Base(), spans)


def within_range(which: Token | None, _low: Token, spans: Lengths) -> When:
    return within(which, spans)


def within_counted(*parts: When) -> When:
    return parts[-1]


def within_period(which: Token | None, unit: Token) -> When:
    if which:
        return relative(which, unit)
    require(not unit.text.endswith("s"))
    return Shift(Base(), 2, "week") if unit.value == "fortnight" else current(unit)


def shifted(spans: Lengths, direction: Token, origin: When | None) -> When:
    word = direction.text.lower()
    require(origin or word != "from")
    require(not origin or word not in ("out", "away", "ago", "later", "earlier", "sooner"))
    start = Today() if word == "ago" else origin or Base(or_today=direction.value > 0)
    return _shift(start, spans, direction.value)


def counted_from(spans: Lengths, origin: When) -> When:
    require(isinstance(origin, Today))
    return _shift(origin, spans)


def weeks_on(spans: Lengths, day: Token) -> When:
    require(spans[0].unit == "week" or (spans[0].unit == "month" and day.type == "NEAR"))
    require(day.text.lower() != "now")
    return _shift(Today(day.value) if day.type == "NEAR" else Weekday(day.value, "this"), spans)


def week_later(day: Token, unit: Token) -> When:
    require(unit.value in ("week", "fortnight") and day.text.lower() != "now")
    return weeks_on((Mention(0, 0, "duration", 1 + (unit.value != "week"), unit="week"),), day)


def nth_beside(count: Token, day: Token, direction: Token, origin: When | None) -> When:
    require(day.text.endswith("s"))
    return Beside(origin or Base(), day.value, _whole(count, 1, 52) * direction.value)


def beside(what: Token, direction: Token, origin: When | None) -> When:
    word = direction.text.lower()
    require(word in ("after", "before", "prior", "prior to") and what.value not in _CLOCK_UNITS)
    require(not what.text.endswith("s"))
    start = origin or Base(or_today=direction.value > 0)
    if what.type == "WEEKDAY":
        return Beside(start, what.value, direction.value)
    return Around(start, what.value, direction.value)


def after_next(what: Token, direction: Token, which: Token) -> When:
    require(direction.text.lower() == "after" and which.value == "next")
    if what.type == "WEEKDAY":
        return Beside(Today(), what.value, 2)
    return Around(Today(), what.value, 2)


def this_time(this: Token, which: Token, unit: Token) -> When:
    require(this.value == "this")
    return Shift(Today(), _STEPS[which.value], unit.value)


def this_day(this: Token, day: Token, unit: Token) -> When:
    require(this.value == "this" and day.value == "day")
    return Shift(Today(), 1, unit.value)


def working_day(which: Token, _working: Token, unit: Token) -> When:
    if unit.value != "day":
        return relative(which, unit)
    return Shift(Base(), _STEPS[which.value], "business day")


# Named days.


def near(word: Token) -> When:
    return Today(word.value)


def weekday(which: Token | None, day: Token) -> When:
    return Weekday(day.value, _which(which))


def weekday_and_date(_which: Token | None, _day: Token, when: When) -> When:
    return when


def weekday_and_day(_which: Token | None, day: Token, number: Token) -> When:
    require(number.type == "ORD" or number.text.isdigit())
    return Day(_whole(number, 1, 31), weekday=day.value)


def weekday_of(day: Token, which: Token, unit: Token) -> When:
    require(unit.value == "week")
    return Nth(1, day.value, relative(which, unit))


def of_weekday(which: Token, unit: Token, day: Token) -> When:
    return weekday_of(day, which, unit)


def holiday(which: Token | None, name: Token, year: Token | None) -> When:
    return Yearly(holiday=name.value, year=_year(year), which=_which(which))


def day_alone(day: Token) -> When:
    return Day(_whole(day, 1, 31))


def day_of(day: Token, *period: Token) -> When:
    require(period[-1].value == "month")
    if len(period) == 1:
        return day_alone(day)
    return Nth(_whole(day, 1, 31), "day", relative(*period))


def coming(which: Token, when: When) -> When:
    require(which.value != "last" and which.text.lower() not in ("that", "new"))
    return when


def digits(token: Token) -> When:
    if len(token.value[0]) == 4:
        year, month, day = map(int, token.value)
        require(1900 <= year <= 2199 and _real(day, month, year))
        return Day(day, month, year)
    first, second, *rest = map(int, token.value)
    when = rest[0] + (2000 if len(token.value[2]) == 2 else 0) if rest else None
    require(when is None or 1900 <= when <= 2199)
    require(_real(first, second, when) or _real(second, first, when))
    return EitherOrder(Day(second, first, when), Day(first, second, when), "." in token.text)


def day_month(day: Token, month: Token, year: Token | None) -> When:
    if year and len(year.text) == 2 and year.end - day.start == len(day.text + month.text) + 4:
        # 15-Apr-27. The year is short only if it is near enough to be no count of something.
        return _day(day, month, 2000 + _whole(year, 24, 39))
    return _day(day, month, _year(year))


def month_day(month: Token, number: Token, other: Token | None) -> When:
    if number.type == "NUM" and number.value.number > 31:
        return _day(other, month, _year(number)) if other else month_in_year(month, number)
    if other and other.value.number <= 31:
        raise NoMatch
    return _day(number, month, _year(other))


def month_days(month: Token, _first: Token, last: Token, year: Token) -> When:
    return _day(last, month, _year(year))


def year_between(first: Token, second: Token, month: Token) -> When:
    return _day(first, month, _year(second))


# Periods and their parts.


def month(which: Token | None, name: Token) -> When:
    return Yearly(name.value, which=_which(which))


def month_in_year(name: Token, number: Token) -> When:
    return Yearly(name.value, year=_year(number))


def month_of_year(name: Token, which: Token, unit: Token) -> When:
    require(unit.value == "year")
    return InYear(Yearly(name.value), _STEPS[which.value])


def _season(name: Token) -> Yearly:
    first, count = name.value
    return Yearly(first, count or 3, is_season=not count)


def season(which: Token | None, name: Token, number: Token | None) -> When:
    return replace(_season(name), year=_year(number), which=_which(which))


def season_of_year(name: Token, which: Token, unit: Token) -> When:
    require(unit.value == "year")
    return InYear(_season(name), _STEPS[which.value])


def nth_quarter(nth: Token, unit: Token, number: Token | None) -> When:
    require(unit.value == "quarter")
    return Yearly(_whole(nth, 1, 4) * 3 - 2, 3, year=_year(number))


def week_number(unit: Token, number: Token) -> When:
    require(unit.value == "week" and number.text.isdigit() and not unit.text.endswith("s"))
    return Yearly(week=_whole(number, 1, 53))


def relative(which: Token, unit: Token) -> When:
    require(unit.value not in _CLOCK_UNITS and not unit.text.lower().endswith("s"))
    require(which.text.lower() != "final" and (which.text.lower() != "new" or unit.value == "year"))
    if which.value in ("that", "following") or unit.value == "day":
        origin = Base(or_today=which.value != "that")
        return Around(origin, unit.value, _STEPS[which.value])
    is_coming = which.value == "coming" and unit.value == "weekend"
    return Around(Today(), unit.value, 0 if is_coming else _STEPS[which.value])


def current(unit: Token) -> When:
    require(not unit.text.endswith("s"))
    return Around(Today(), unit.value)


def year(number: Token) -> When:
    return Yearly(1, 12, year=_year(number))


def week_of(*parts: Token | When) -> When:
    *unit, day = parts
    require(not unit or (isinstance(unit[0], Token) and unit[0].value == "week"))
    require(isinstance(day, Day | EitherOrder) or getattr(day, "holiday", None))
    return Around(day, "week")  # type: ignore[arg-type]


def part_of(part: Token, period: When) -> When:
    return Part(part.value, period)


def later_part(_first: Token, part: When) -> When:
    return part


def ending(name: Token, part: Token) -> When:
    require(part.text.lower() in ("end", "start") and (part.value == "end" or name.type == "MONTH"))
    if name.type == "UNIT":
        return Part("end", current(name))
    return Part(part.value, month(None, name) if name.type == "MONTH" else _season(name))


def nth_of(nth: Token, working: Token | None, what: Token, period: When) -> When:
    require(nth.type == "ORD" or nth.value == "last")
    require(what.value not in _CLOCK_UNITS and (what.type != "FRAC" or what.value.number == 0.5))
    unit = "half" if what.type == "FRAC" else what.value
    unit = "business day" if working and unit == "day" else unit
    return Nth(_whole(nth, 1, 31) if nth.type == "ORD" else -1, unit, period)
