"""The grammar's second pass: numbers with their units become PERCENT, MONEY and SPAN tokens."""

from crmrules.types.mention import Mention
from crmrules.values import currencies, senses
from crmrules.values.lexicon import WORDS
from crmrules.values.tokens import Numeral, Symbol, require

_LONGEST_TERMS = 180
_SINGLE_COINS = frozenset(
    {"dollar", "buck", "pound", "quid", "euro", "rupee", "cent", "penny", "fiver", "tenner"}
)
_UNITS = frozenset({"_PERCENT", "POINTS", "CURRENCY", "COIN", "UNIT", "WORKING"})


def _percent(number: float) -> Symbol:
    return Symbol("PERCENT", Mention(0, 0, "percent", round(number, 6)))


def _money(amount: float, codes: currencies.Codes) -> Symbol:
    return Symbol("MONEY", Mention(0, 0, "money", round(amount, 6), codes[0], currencies=codes))


def _span(count: float, unit: str) -> Symbol:
    count, unit = (count * 2, "week") if unit == "fortnight" else (count, unit)
    return Symbol("SPAN", Mention(0, 0, "duration", count, unit=unit))


def percent(count: Symbol) -> Symbol:
    require(not count.value.is_rough or "couple" in count.text)
    return _percent(count.value.number)


def sign_first(count: Symbol) -> Symbol:
    return percent(count)


def negative(count: Symbol) -> Symbol:
    return _percent(-count.value.number)


def points(count: Symbol, kind: Symbol) -> Symbol:
    require(not count.value.is_rough or "couple" in count.text)
    require(count.value.number * kind.value <= 100)
    return _percent(count.value.number * kind.value)


def in_the_pound(count: Symbol, _coin: Symbol, _currency: Symbol) -> Symbol:
    return _percent(count.value.number)


def prefixed(sign: Symbol, count: Symbol, code: Symbol | None) -> Symbol:
    require(not count.value.is_rough)
    require(sign.type == "SIGN" or sign.text.lower() in currencies.SIGNS or not sign.text.isalpha())
    if code is None:
        return _money(count.value.amount, sign.value)
    # "$500 CAD" narrows the sign.
    shared = tuple(currency for currency in code.value if currency in sign.value)
    require(shared and code.text[0].isalpha())
    return _money(count.value.amount, shared)


def suffixed(count: Symbol, currency: Symbol) -> Symbol:
    require(not count.value.is_rough)
    return _money(count.value.amount, currency.value)


def scale_last(count: Symbol, currency: Symbol, scale: Symbol) -> Symbol:
    require(not count.value.is_rough and count.value.amount < 10_000)
    return _money(count.value.number * scale.value, currency.value)


def scale_first(scale: Symbol, currency: Symbol, count: Symbol) -> Symbol:
    return scale_last(count, currency, scale)


def _is_scale(number: Symbol) -> bool:
    return WORDS.get(number.text.lower(), ("",))[0] == "SCALE"


def with_change(count: Symbol, currency: Symbol, change: Symbol, coin: Symbol | None) -> Symbol:
    if coin is None and (_is_scale(count) or _is_scale(change)):  # "5 USD million"
        return _money(count.value.number * change.value.number, currency.value)
    cents = change.value.number
    require(currency.text.lower() in currencies.NAMES and float(cents).is_integer())
    require(cents < 100 and (coin or (cents >= 10 and count.value.amount < 100)))
    return _money(count.value.amount + cents / 100, currency.value)


def coins(count: Symbol, coin: Symbol) -> Symbol:
    require(not count.value.is_rough)
    if coin.type == "NOTE":
        return _money(count.value.number * coin.value, ("GBP", "EUR"))
    return _money(count.value.number / 100, coin.value)


def one_coin(name: Symbol) -> Symbol:
    require(name.text.lower() in _SINGLE_COINS)
    one = Symbol("NUM", Numeral(1))
    return suffixed(one, name) if name.type == "CURRENCY" else coins(one, name)


def _unit(working: Symbol | None, unit: Symbol) -> str:
    return "business day" if working and unit.value == "day" else str(unit.value)


def length(count: Symbol, working: Symbol | None, unit: Symbol) -> Symbol:
    require(unit.text.lower() not in ("kw", "cw") and not count.text.lower().endswith("k"))
    require(unit.text.lower() not in ("morning", "afternoon", "evening"))
    return _span(count.value.number, _unit(working, unit))


def one_length(working: Symbol | None, unit: Symbol) -> Symbol:
    require(unit.value != "second")
    return _span(1, _unit(working, unit))


def part_length(share: Symbol, unit: Symbol) -> Symbol:
    return _span(share.value.number, unit.value)


def length_and_part(count: Symbol, unit: Symbol, share: Symbol) -> Symbol:
    return _span(count.value.number + share.value.number, unit.value)


def one_and_part(unit: Symbol, share: Symbol) -> Symbol:
    return _span(1 + share.value.number, unit.value)


def net_terms(count: Symbol) -> Symbol:
    require(float(count.value.amount).is_integer() and 0 < count.value.amount <= _LONGEST_TERMS)
    require(not count.value.is_rough)
    return _span(count.value.number, "day")


def allow(text: str, match: Symbol, following: list[Symbol]) -> bool:
    """Leaves a number to the unit after it: "50 dollars and 15%" is not 50.15."""
    if match.type == "PERCENT" and match.text[0] in "%pP":
        return match.text[0] == "%" and match.text[1].isdigit()
    if match.type == "SPAN" and match.text.lower().startswith("net"):
        return not (following and following[0].type in _UNITS)
    if match.type == "MONEY" and match.text.lower().partition(" ")[2] in _SINGLE_COINS:
        return match.text[0] not in "aA" or senses.is_one_coin(text, match)
    words = [word for word in match.text.split() if word != "and"]
    has_change = match.type == "MONEY" and len(words) > 2 and words[-2].isalpha()
    return not (has_change and following and following[0].type in ("_PERCENT", "UNIT", "MONTH"))
