"""The days that people name in place of a date."""

from collections.abc import Callable
from datetime import date, timedelta

from dateutil.easter import easter
from dateutil.relativedelta import MO, SU, TH, TU, relativedelta, weekday

Rule = Callable[[int], date]


def _on(month: int, day: int) -> Rule:
    return lambda year: date(year, month, day)


def _first(day: weekday, month: int, start: int, then: int = 0) -> Rule:
    """The first such weekday on or after the `start` of the month, plus `then` days."""
    return lambda year: date(year, month, start) + relativedelta(weekday=day) + timedelta(then)


def _easter(days: int) -> Rule:
    return lambda year: easter(year) + timedelta(days)


# An apostrophe and its s are not part of a word here.
HOLIDAYS: dict[str, Rule] = {
    "new year|new years|new year day|new years day": _on(1, 1),
    "new year eve|new years eve|hogmanay": _on(12, 31),
    "burns night": _on(1, 25),
    "australia day": _on(1, 26),
    "groundhog day": _on(2, 2),
    "waitangi day": _on(2, 6),
    "valentine day|valentines day|valentines": _on(2, 14),
    "st david day": _on(3, 1),
    "spring equinox": _on(3, 20),
    "st patrick day|st . patrick day|saint patrick day|st patricks day|paddy day": _on(3, 17),
    "april fool day|april fools day|april fools|all fools day": _on(4, 1),
    "earth day": _on(4, 22),
    "anzac day": _on(4, 25),
    "may day|workers day|international workers day": _on(5, 1),
    "juneteenth": _on(6, 19),
    "summer solstice": _on(6, 21),
    "midsummer eve": _on(6, 23),
    "midsummer|midsummer day": _on(6, 24),
    "canada day": _on(7, 1),
    "independence day": _on(7, 4),
    "bastille day": _on(7, 14),
    "autumn equinox": _on(9, 22),
    "halloween": _on(10, 31),
    "bonfire night|guy fawkes night|guy fawkes": _on(11, 5),
    "veterans day|remembrance day|armistice day": _on(11, 11),
    "st andrew day": _on(11, 30),
    "winter solstice": _on(12, 21),
    "christmas eve|xmas eve": _on(12, 24),
    "christmas|christmas day|xmas": _on(12, 25),
    "boxing day|st stephen day": _on(12, 26),
    "ash wednesday": _easter(-46),
    "good friday": _easter(-2),
    "easter|easter sunday|easter day": _easter(0),
    "easter monday": _easter(1),
    "ascension day": _easter(39),
    "pentecost|whitsun": _easter(49),
    "mlk day|martin luther king day": _first(MO, 1, 15),
    "presidents day|president day": _first(MO, 2, 15),
    "mother day|mothers day": _first(SU, 5, 8),
    "father day|fathers day": _first(SU, 6, 15),
    "victoria day": _first(MO, 5, 18),
    "memorial day": _first(MO, 5, 25),
    "labor day": _first(MO, 9, 1),
    "labour day": _on(5, 1),
    "columbus day|canadian thanksgiving": _first(MO, 10, 8),
    "melbourne cup|melbourne cup day": _first(TU, 11, 1),
    "thanksgiving|thanksgiving day": _first(TH, 11, 22),
    "black friday": _first(TH, 11, 22, 1),
    "cyber monday": _first(TH, 11, 22, 4),
    "advent": _first(SU, 11, 27),
}

_LOCAL: dict[tuple[str, str | None], Rule] = {
    ("thanksgiving|thanksgiving day", "CAD"): _first(MO, 10, 8),
    ("mother day|mothers day", "GBP"): _easter(-21),
    ("father day|fathers day", "AUD"): _first(SU, 9, 1),
    ("father day|fathers day", "NZD"): _first(SU, 9, 1),
    ("independence day", "INR"): _on(8, 15),
    ("independence day", "NGN"): _on(10, 1),
    ("independence day", "PHP"): _on(6, 12),
    ("labour day", "CAD"): _first(MO, 9, 1),
    ("labour day", "USD"): _first(MO, 9, 1),
    ("labour day", "NZD"): _first(MO, 10, 22),
}


def holiday_in(names: str, year: int, currency: str | None) -> date:
    """The day of a holiday. The currency is the only sign of which country keeps it."""
    return _LOCAL.get((names, currency), HOLIDAYS[names])(year)
