"""The grammar's last pass: sums for each unit or period, such as "$35 per seat per month"."""

from typing import NamedTuple

from crmrules.types.mention import Kind, Mention
from crmrules.values.tokens import Symbol, require

_LARGEST_COUNT = 60


class Rate(NamedTuple):
    each: bool = False
    unit: str | None = None
    period: str | None = None
    is_marked: bool = False
    """Whether "per", "a" or a slash leaves no doubt that it is a rate."""


def rated(amount: Symbol, how: Rate) -> Symbol:
    mention = amount.value
    if amount.type == "NUM":
        figure = amount.value
        # A small bare number is a count, as in "12 monthly payments".
        require(how.is_marked or figure.amount > _LARGEST_COUNT)
        require(not figure.is_rough and not 2020 <= figure.number <= 2040)
        kind: Kind = "money" if figure.is_cash else "number"
        mention = Mention(0, 0, kind, figure.amount)
    return Symbol("PHRASE", mention._replace(each=how.each, per=how.period, per_unit=how.unit))


def rate(*parts: Rate) -> Rate:
    counted = next((part for part in parts if part.each), parts[0])
    period = next((part.period for part in parts if part.period), None)
    return counted._replace(period=period, is_marked=parts[0].is_marked)


def apiece(word: Symbol) -> Rate:
    return Rate(each=True, unit=word.value, is_marked=bool(word.value))


def per_thing(per: Symbol, *words: Symbol) -> Rate:
    """The unit is the last word: "user" in "per active user"."""
    require(words or per.text.lower() == "each")
    is_marked = per.text.lower() == "per"
    return Rate(each=True, unit=words[-1].value if words else None, is_marked=is_marked)


def slash_thing(*words: Symbol) -> Rate:
    return Rate(each=True, unit=words[-1].value, is_marked=True)


def a_thing(word: Symbol) -> Rate:
    return Rate(each=True, unit=word.value, is_marked=True)


def per_period(*words: Symbol) -> Rate:
    unit = words[-1]
    noun = "night" if unit.text.lower() == "night" else None
    return Rate(unit=noun, period=unit.value, is_marked=not unit.text.lower().endswith("s"))


def every_period(unit: Symbol) -> Rate:
    return per_period(unit)._replace(is_marked=False)


def period_rate(token: Symbol) -> Rate:
    if token.type == "PERIODIC":
        return Rate(period=token.value)
    words = token.text.lower().split()
    require(words[0] in ("a", "an") and (len(words) == 2 or words[1] == "calendar"))
    require(token.type == "SPAN" or words[1] == "quarter")
    is_one = token.type == "SPAN" and token.value.number == 1
    noun = "night" if words[-1] == "night" else None
    return Rate(unit=noun, period=token.value.unit if is_one else words[-1], is_marked=True)
