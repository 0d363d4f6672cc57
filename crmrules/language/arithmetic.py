"""Sums and products of numbers, percentages, money, dates and durations."""

import datetime
import math
import operator
from typing import Any

from crmrules.language import values as v
from crmrules.language.values import Duration, Percent, Unknown, show
from crmrules.types.vocabulary import Money, Terms

_OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
_MOST_BUSINESS_DAYS = 10_000


def calculate(symbol: str, left: Any, right: Any, terms: Terms) -> Any:
    """The result, or Unknown. `of` takes a percentage of its right side."""
    if isinstance(left, Unknown):
        return left
    if isinstance(right, Unknown):
        return right
    try:
        if symbol == "of":
            share = v.as_percent(left, terms)
            result = share and _scale("*", right, share.points / 100, terms)
        elif symbol in "+-":
            result = _add(symbol, left, right, terms)
        else:
            result = _multiply(symbol, left, right, terms)
    except ZeroDivisionError:
        return Unknown("a value is divided by zero")
    except (OverflowError, ValueError):
        return Unknown("a result is out of range")
    if result is None:
        return Unknown(f"{show(left)} {symbol} {show(right)} cannot be worked out")
    return result


def shift(start: datetime.date, by: Duration, terms: Terms, sign: int = 1) -> datetime.date:
    amount = sign * by.amount
    if by.unit == "business day":
        if abs(amount) > _MOST_BUSINESS_DAYS:
            raise OverflowError
        day = datetime.date.fromordinal(start.toordinal())
        return start + (terms.calendar.add_business_days(day, round(amount)) - day)
    if by.unit in v.MONTHS:
        from dateutil.relativedelta import relativedelta

        return start + relativedelta(months=round(amount * v.MONTHS[by.unit]))
    step = datetime.timedelta(seconds=amount * v.SECONDS[by.unit])
    return (_timestamp(start) if step.seconds else start) + step


def _apply(symbol: str, left: float, right: float) -> float:
    result: float = _OPERATORS[symbol](left, right)
    if not math.isfinite(result):
        raise OverflowError
    return result


def _timestamp(day: datetime.date) -> datetime.datetime:
    if isinstance(day, datetime.datetime):
        return day
    return datetime.datetime.combine(day, datetime.time())


def _add(symbol: str, left: Any, right: Any, terms: Terms) -> Any:
    sign = 1 if symbol == "+" else -1
    if (a := v.as_number(left)) is not None and (b := v.as_number(right)) is not None:
        return _apply(symbol, a, b)
    if isinstance(left, Duration) and isinstance(right, Duration):
        for scale in (v.SECONDS, v.MONTHS, {"business day": 1}):
            if left.unit in scale and right.unit in scale:
                unit = min(left.unit, right.unit, key=scale.__getitem__)
                total = left.amount * scale[left.unit] + sign * right.amount * scale[right.unit]
                return Duration(total / scale[unit], unit)
        return None
    if isinstance(right, Duration):
        start = v.as_date(left, terms)
        return start and shift(start, right, terms, sign)
    if isinstance(left, Duration):
        start = v.as_date(right, terms) if symbol == "+" else None
        return start and shift(start, left, terms)
    if isinstance(left, Percent) or isinstance(right, Percent):
        p, q = v.as_percent(left, terms), v.as_percent(right, terms)
        return p and q and Percent(_apply(symbol, p.points, q.points))
    if v.as_iso_date(left) or v.as_iso_date(right):
        end, start = v.as_date(left, terms), v.as_date(right, terms)
        return _between(start, end) if start and end and symbol == "-" else None
    one, two = v.as_money(left, terms), v.as_money(right, terms)
    if not (one and two):
        return None
    return _clash(one, two) or Money(
        _apply(symbol, one.amount, two.amount), one.currency or two.currency
    )


def _between(start: datetime.date, end: datetime.date) -> Duration:
    if isinstance(start, datetime.datetime) and isinstance(end, datetime.datetime):
        if not (start.tzinfo and end.tzinfo):
            start, end = start.replace(tzinfo=None), end.replace(tzinfo=None)
        return Duration((end - start).total_seconds() / 3600, "hour", start)
    first = datetime.date.fromordinal(start.toordinal())
    return Duration(end.toordinal() - start.toordinal(), "day", first)


def _clash(one: Money, two: Money) -> Unknown | None:
    if one.currency and two.currency and one.currency != two.currency:
        return Unknown(f"{show(one)} and {show(two)} are in different currencies")
    return None


def _multiply(symbol: str, left: Any, right: Any, terms: Terms) -> Any:
    if (factor := v.as_number(right)) is not None:
        return _scale(symbol, left, factor, terms)
    if symbol == "*":
        factor = v.as_number(left)
        return None if factor is None else _scale(symbol, right, factor, terms)
    if isinstance(left, Percent) and isinstance(right, Percent):
        return _apply("/", left.points, right.points)
    one, two = v.as_money(left, terms), v.as_money(right, terms)
    return one and two and (_clash(one, two) or _apply("/", one.amount, two.amount))


def _scale(symbol: str, value: Any, factor: float, terms: Terms) -> Any:
    if isinstance(value, Percent):
        return Percent(_apply(symbol, value.points, factor))
    if isinstance(value, Duration):
        return Duration(_apply(symbol, value.amount, factor), value.unit)
    if (number := v.as_number(value)) is not None:
        return _apply(symbol, number, factor)
    money = v.as_money(value, terms)
    return money and Money(_apply(symbol, money.amount, factor), money.currency)
