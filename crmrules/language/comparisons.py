"""Compares values, three-valued. JSON takes the type of what it is compared with."""

import datetime
import operator
from collections.abc import Callable
from typing import Any

from crmrules.language import values as v
from crmrules.language.arithmetic import shift
from crmrules.language.values import Duration, Percent, Unknown, show
from crmrules.types.vocabulary import Money, Terms

Truth = bool | Unknown

ORDERS: dict[str, Callable[[float, float], bool]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_PLAIN = (str, bool, list, dict)


def compare(relation: str, left: Any, right: Any, terms: Terms) -> Truth:
    if type(left) is int and type(right) is int:
        return ORDERS[relation](left, right)
    if isinstance(left, Unknown):
        return left
    if isinstance(right, Unknown):
        return right
    if relation in ("==", "!="):
        if isinstance(left, bool) or isinstance(right, bool):
            left, right = v.as_truth(left), v.as_truth(right)
            if unknown := next((x for x in (left, right) if isinstance(x, Unknown)), None):
                return unknown
        if type(left) is type(right) and isinstance(left, _PLAIN):
            return bool(left == right) == (relation == "==")
    try:
        gaps = _gaps(left, right, terms)
        if isinstance(gaps, Unknown):
            return gaps
        # Rounding keeps 0.1 + 0.2 from exceeding 0.3.
        outcomes = {ORDERS[relation](round(gap, 9), 0) for gap in gaps}
    except (OverflowError, ValueError):
        return Unknown("a value is too large to compare")
    if len(outcomes) == 1:
        return outcomes.pop()
    if isinstance(left, Percent) or isinstance(right, Percent):
        bare = show(right if isinstance(left, Percent) else left)
        return Unknown(f"{bare} may be a fraction or a percentage")
    return Unknown(f"comparing {show(left)} with {show(right)} depends on the calendar")


def _gaps(left: Any, right: Any, terms: Terms) -> tuple[float, ...] | Unknown:
    """Left minus right, under each reading that the two values allow."""
    kinds = (type(left), type(right))
    if Percent in kinds:
        lefts, rights = _percent_readings(left, terms), _percent_readings(right, terms)
        if lefts and rights:
            return tuple(a - b for a in lefts for b in rights)
    elif Duration in kinds:
        first, second = v.as_duration(left, terms), v.as_duration(right, terms)
        if first and second and (gaps := _duration_gaps(first, second, terms)):
            return gaps
    elif isinstance(left, datetime.date) or isinstance(right, datetime.date):
        if (day := v.as_date(left, terms)) and (other := v.as_date(right, terms)):
            return (_date_gap(day, other),)
    elif (a := v.as_number(left)) is not None and (b := v.as_number(right)) is not None:
        return (a - b,)
    elif (day := v.as_iso_date(left)) and (other := v.as_iso_date(right)):
        return (_date_gap(day, other),)
    elif (one := v.as_money(left, terms)) and (two := v.as_money(right, terms)):
        if one.currency and two.currency and one.currency != two.currency:
            return Unknown(f"{show(one)} and {show(two)} are in different currencies")
        return (one.amount - two.amount,)
    return Unknown(f"{show(left)} cannot be compared with {show(right)}")


def _percent_readings(value: Any, terms: Terms) -> tuple[float, ...]:
    if isinstance(value, Money) or not (percent := v.as_percent(value, terms)):
        return ()
    if v.as_number(value) is not None and 0 < percent.points < 1:
        return percent.points, percent.points * 100
    return (percent.points,)


def _date_gap(left: datetime.date, right: datetime.date) -> float:
    """A day and a timestamp are compared by day."""
    if isinstance(left, datetime.datetime) and isinstance(right, datetime.datetime):
        if not (left.tzinfo and right.tzinfo):
            left, right = left.replace(tzinfo=None), right.replace(tzinfo=None)
        return (left - right).total_seconds()
    return left.toordinal() - right.toordinal()


def _duration_gaps(left: Duration, right: Duration, terms: Terms) -> tuple[float, ...]:
    for scale in (v.SECONDS, v.MONTHS, {"business day": 1}):
        if left.unit in scale and right.unit in scale:
            return (left.amount * scale[left.unit] - right.amount * scale[right.unit],)
    if start := left.since or right.since:
        return (_date_gap(shift(start, left, terms), shift(start, right, terms)),)
    if "business day" in (left.unit, right.unit):
        return ()
    return tuple(a - b for a in _day_bounds(left) for b in _day_bounds(right))


def _day_bounds(duration: Duration) -> tuple[float, ...]:
    if duration.unit in v.SECONDS:
        return (duration.amount * v.SECONDS[duration.unit] / v.SECONDS["day"],)
    years, months = divmod(duration.amount * v.MONTHS[duration.unit], 12)
    return years * 365 + months * 28, years * 366 + months * 31


def contains(whole: Any, part: Any, terms: Terms) -> Truth:
    """An item of a list, a key of a record, or a piece of a text in any letter case."""
    if isinstance(part, Unknown):
        return part
    if isinstance(whole, Unknown):
        return whole
    if isinstance(whole, dict):
        return v.key_of(part) in whole
    if isinstance(whole, str):
        return v.key_of(part).casefold() in whole.casefold()
    if not isinstance(whole, list):
        return Unknown(f"{show(whole)} is not a list, a record or a text")
    answer: Truth = False
    for item in whole:
        same = False if item is None else compare("==", part, item, terms)
        if same is True:
            return True
        answer = same or answer
    return answer


def negate(truth: Truth) -> Truth:
    return truth if isinstance(truth, Unknown) else not truth


def both(first: Truth, second: Truth) -> Truth:
    return False if first is False or second is False else second if first is True else first
