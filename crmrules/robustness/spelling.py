"""The ways to write a percentage, a sum and a day. Each list has the plainest first."""

import datetime
from fractions import Fraction

from crmrules.types.vocabulary import Terms

ONES = (
    *("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"),
    *("eleven", "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen"),
    *("eighteen", "nineteen"),
)
TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_SCALES = ((10**9, "billion"), (10**6, "million"), (1000, "thousand"), (100, "hundred"))
_ORDINALS = {
    "one": "first", "two": "second", "three": "third", "five": "fifth", "eight": "eighth",
    "nine": "ninth", "twelve": "twelfth", "twenty": "twentieth", "thirty": "thirtieth",
}  # fmt: skip
_FRACTIONS = {
    5: "a twentieth", 10: "a tenth", 12.5: "an eighth", 20: "a fifth", 25: "a quarter",
    40: "two fifths", 50: "half", 60: "three fifths", 75: "three quarters", 80: "four fifths",
}  # fmt: skip
_CURRENCIES = {
    "USD": ("$", "dollars", "bucks"),
    "GBP": ("£", "pounds", "quid"),
    "EUR": ("€", "euros"),
    "JPY": ("¥", "yen"),
    "INR": ("₹", "rupees"),
    "AUD": ("A$", "Australian dollars"),
    "CAD": ("C$", "Canadian dollars"),
}
_YEARLESS_DAYS = 300


def words(number: int) -> str:
    for size, name in _SCALES:
        if number >= size:
            count, rest = divmod(number, size)
            joiner = " and " if rest < 100 else " "
            return f"{words(count)} {name}" + (joiner + words(rest) if rest else "")
    if number < len(ONES):
        return ONES[number]
    return TENS[number // 10 - 2] + (f"-{ONES[number % 10]}" if number % 10 else "")


def plural(noun: str) -> str:
    if noun.endswith("y") and noun[-2:-1] not in "aeiou":
        return f"{noun[:-1]}ies"
    return noun + ("es" if noun.endswith(("s", "x", "ch", "sh")) else "s")


def percents(value: float) -> list[str]:
    figure = f"{value:g}"
    found = [f"{figure}{sign}" for sign in ("%", " percent", " %", " per cent", " pct")]
    if value % 0.5 == 0 and value >= 1:
        spoken = words(int(value)) + " and a half" * bool(value % 1)
        found += [f"{spoken} percent", f"{spoken} per cent"]
    return [*found, f"{value:.2f}%", f"{value * 100:,.0f} basis points"]


def fraction(percent: float) -> str | None:
    return _FRACTIONS.get(percent)


def ratio(percent: float) -> str | None:
    return str(Fraction(str(percent)) / 100) if percent in _FRACTIONS else None


def sums(amount: float, currency: str) -> list[str]:
    whole = amount % 1 == 0
    figure = f"{amount:,.0f}" if whole else f"{amount:,.2f}"
    sign, *names = _CURRENCIES.get(currency, (f"{currency} ",))
    found = [f"{sign}{figure}", f"{figure} {currency}", f"{currency} {figure}"]
    found += [f"{figure} {name}" for name in names]
    found += [sign + figure.replace(",", ""), f"{sign}{amount:,.2f}"]
    if whole:
        found += [f"{words(int(amount))} {name}" for name in names or [currency]]
    if 1000 <= amount < 10**6 and amount % 100 == 0:
        found.append(f"{sign}{amount / 1000:g}k")
    return list(dict.fromkeys(found))


def days(day: datetime.date, terms: Terms) -> list[str]:
    """Only spellings with one reading: none drops a far year, or leaves the month in doubt."""
    month, number, year = f"{day:%B}", day.day, day.year
    found = [f"{month} {number}, {year}", f"{number} {month} {year}", day.isoformat()]
    if terms.today and (day - terms.today).days < _YEARLESS_DAYS:
        suffix = _ordinal(number)[-2:]
        found = [f"{month} {number}", *found, f"{month} {number}{suffix}", f"{number} {month[:3]}"]
        found += [f"the {number}{suffix} of {month}", f"the {_ordinal(number)} of {month}"]
        found += [f"{day:%A}, {month} {number}", f"{day:%a} {number} {month[:3]}"]
    if terms.day_first or (terms.day_first is None and number > 12):
        found += [f"{day:%d/%m/%Y}", f"{day:%d.%m.%Y}"]
    if terms.day_first is False or (terms.day_first is None and number > 12):
        found.append(f"{day.month}/{number}/{year}")
    return list(dict.fromkeys(found))


def _ordinal(number: int) -> str:
    head, dash, last = words(number).rpartition("-")
    return head + dash + _ORDINALS.get(last, f"{last}th")
