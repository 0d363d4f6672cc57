"""The grammar's last pass: whole phrases, and dates that are counted: "a week on Friday"."""

from crmrules.types.mention import Mention, When
from crmrules.values.calendar import (
    Around,
    Base,
    Beside,
    Day,
    Shift,
    Today,
    Weekday,
)  # fmt: skip
from crmrules.values.dates import CLOCK_UNITS, STEPS, current, integer, relative, which_of
from crmrules.values.lexicon import TRAILING_DIRECTIONS
from crmrules.values.tokens import Symbol, require

Lengths = tuple[Mention, ...]


def _shift(origin: When, spans: Lengths, sign: int = 1) -> When:
    for span in spans:
        origin = Shift(origin, sign * (span.number or 0), span.unit or "day")
    return origin


# What a whole phrase is.


def date(when: When) -> Symbol:
    mention = Mention(0, 0, "date", when=when)
    if isinstance(when, Shift) and not isinstance(when.origin, Shift):
        mention = mention._replace(number=abs(when.count), unit=when.unit)
    return Symbol("PHRASE", mention)


def free_period(_: Symbol, unit: Symbol) -> Symbol:
    return whole_period(unit)


def whole_period(unit: Symbol) -> Symbol:
    require(not unit.text.endswith("s") and unit.value != "fortnight")
    return Symbol("PHRASE", Mention(0, 0, "duration", 1, unit=unit.value))


def whole() -> None:
    return None


def everything(_: None) -> Symbol:
    return Symbol("PHRASE", Mention(0, 0, "percent", 100, implied=True))


# Counted from a day.


def lengths(*spans: Symbol) -> Lengths:
    units = [span.value.unit for span in spans]
    require(len(set(units)) == len(units))
    return tuple(span.value for span in spans)


def within(which: Symbol | None, spans: Lengths) -> When:
    require(which_of(which) in (None, "next", "coming", "following"))
    return _shift(Base(), spans)


def within_range(which: Symbol | None, _low: Symbol, spans: Lengths) -> When:
    return within(which, spans)


def within_counted(*parts: When) -> When:
    return parts[-1]


def within_period(which: Symbol | None, unit: Symbol) -> When:
    if which:
        return relative(which, unit)
    return Shift(Base(), 2, "week") if unit.value == "fortnight" else current(unit)


def within_quarter(share: Symbol) -> When:
    require(share.text.lower() in ("a quarter", "one quarter"))
    return Shift(Base(), 1, "quarter")


def shifted(spans: Lengths, direction: Symbol, origin: When | None) -> When:
    word = direction.text.lower()
    require(origin or word not in ("from", *TRAILING_DIRECTIONS))
    require(not origin or word not in ("out", "away", "ago", "later", "earlier", "sooner"))
    start = Today() if word == "ago" else origin or Base(or_today=direction.value > 0)
    return _shift(start, spans, direction.value)


def counted_from(spans: Lengths, origin: When) -> When:
    require(isinstance(origin, Today | Day))
    return _shift(origin, spans)


def weeks_on(spans: Lengths, day: Symbol) -> When:
    require(spans[0].unit == "week" or (spans[0].unit == "month" and day.type == "NEAR"))
    require(day.text.lower() != "now")
    return _shift(Today(day.value) if day.type == "NEAR" else Weekday(day.value, "this"), spans)


def week_later(day: Symbol, unit: Symbol) -> When:
    require(unit.value in ("week", "fortnight") and day.text.lower() != "now")
    return weeks_on((Mention(0, 0, "duration", 1 + (unit.value != "week"), unit="week"),), day)


def nth_beside(count: Symbol, day: Symbol, direction: Symbol, origin: When | None) -> When:
    require(day.text.endswith("s"))
    return Beside(origin or Base(), day.value, integer(count, 1, 52) * direction.value)


def nth_after(nth: Symbol, what: Symbol, direction: Symbol, origin: When) -> When:
    require(direction.text.lower() in ("after", "before", "from", *TRAILING_DIRECTIONS))
    steps = integer(nth, 1, 366) * direction.value
    if what.type == "WEEKDAY":
        return Beside(origin, what.value, steps)
    require(what.value not in CLOCK_UNITS)
    return Around(origin, what.value, steps)


def beside(what: Symbol, direction: Symbol, origin: When | None) -> When:
    word = direction.text.lower()
    is_trailing = origin and word in TRAILING_DIRECTIONS
    require(is_trailing or word in ("after", "before", "prior", "prior to"))
    require(what.value not in CLOCK_UNITS)
    require(not what.text.endswith("s"))
    start = origin or Base(or_today=direction.value > 0)
    if what.type == "WEEKDAY":
        return Beside(start, what.value, direction.value)
    return Around(start, what.value, direction.value)


def after_next(what: Symbol, direction: Symbol, which: Symbol) -> When:
    require((direction.text.lower(), which.value) in (("after", "next"), ("before", "last")))
    if what.type == "WEEKDAY":
        return Beside(Today(), what.value, 2 * direction.value)
    return Around(Today(), what.value, 2 * direction.value)


def this_time(this: Symbol, which: Symbol, unit: Symbol) -> When:
    require(this.value == "this")
    return Shift(Today(), STEPS[which.value], unit.value)


def this_day(this: Symbol, day: Symbol, unit: Symbol) -> When:
    require(this.value == "this" and day.value == "day")
    return Shift(Today(), 1, unit.value)


def working_day(which: Symbol, _working: Symbol, unit: Symbol) -> When:
    if unit.value != "day":
        return relative(which, unit)
    return Shift(Base(), STEPS[which.value], "business day")
