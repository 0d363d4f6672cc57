"""The grammar's first pass: words and numerals become NUM, ORD and FRAC tokens."""

from crmrules.values.currencies import CODES
from crmrules.values.tokens import Numeral, Symbol, require

Operand = Symbol | Numeral


def _figure(part: Operand) -> Numeral:
    if isinstance(part, Numeral):
        return part
    if part.type == "SLASHED":
        top, bottom = map(int, part.value)
        require(0 < top < bottom <= 10)
        return Numeral(top / bottom)
    return part.value if isinstance(part.value, Numeral) else Numeral(part.value)


def _times(number: float, scale: Symbol | None) -> Numeral:
    if scale is None:
        return Numeral(number)
    return Numeral(round(number * scale.value, 6), is_cash=scale.text.lower() == "grand")


def plain(token: Symbol) -> Numeral:
    return _figure(token)._replace(in_digits=token.type == "NUMERAL")


def small(*words: Symbol) -> Numeral:
    return Numeral(sum(word.value for word in words))


def scaled(count: Operand, scale: Symbol, rest: Numeral | None) -> Numeral:
    figure = _times(_figure(count).number, scale)
    if rest is None:
        return figure
    if rest.number in (1e6, 1e7, 1e9) and rest.number > scale.value >= 1000 and not rest.in_digits:
        return Numeral(figure.number * rest.number)  # "2 thousand million", "2 lakh crore"
    require(rest.number < scale.value and len(scale.text) > 2 and not figure.is_cash)
    require(_figure(count).number % 1 == 0)
    if scale.value >= 1000 and (rest.in_digits or isinstance(count, Symbol)):
        # Digits go on only by the next place down: "10 thousand 500", but "$2 million 3 years ago".
        require(rest.number >= max(100, scale.value / 1000))
    return Numeral(figure.number + rest.number)


def one_scaled(scale: Symbol, rest: Numeral | None) -> Numeral:
    require(len(scale.text) > 3 and not scale.text.endswith("s"))
    require(scale.text[1:] not in CODES)
    return scaled(Numeral(1), scale, rest)


def half(count: Symbol | None = None) -> Numeral:
    require(count is None or count.value == 1)
    return Numeral(0.5)


def one_part(part: Symbol) -> Numeral:
    require(part.value > 2 and not part.text.endswith("s"))
    return Numeral(1 / part.value)


def parts(count: Symbol, part: Symbol) -> Numeral:
    require(0 < count.value < part.value > 2 and (count.value, part.type) != (2, "QUARTER"))
    require(part.text.isalpha())
    return Numeral(count.value / part.value)


def whole_number(figure: Numeral) -> Symbol:
    return Symbol("NUM", figure)


def mixed(whole: Operand, part: Operand, scale: Symbol | None) -> Symbol:
    return Symbol("NUM", _times(_figure(whole).number + _figure(part).number, scale))


def decimal(whole: Numeral, *rest: Symbol) -> Symbol:
    digits = "".join(str(token.value) for token in rest if token.type == "ONES")
    scale = rest[-1] if rest[-1].type == "SCALE" else None
    return Symbol("NUM", _times(whole.number + float(f"0.{digits}"), scale))


def decimal_in_digits(whole: Symbol, digits: Symbol, scale: Symbol | None) -> Symbol:
    require(whole.text.isdecimal() and digits.text.isdecimal())
    return Symbol("NUM", _times(float(f"{whole.text}.{digits.text}"), scale))


def some_scaled(some: Symbol, scale: Symbol, more: Symbol | None) -> Symbol:
    """Reads "a couple hundred" as 200; "a few hundred" is too rough to be a value."""
    figure = _times(some.value * scale.value, more) if more else _times(some.value, scale)
    return Symbol("NUM", figure._replace(is_rough=some.value != 2))


def half_again(scale: Symbol) -> Symbol:
    return Symbol("NUM", _times(1.5, scale))


def paired(hundreds: Symbol, tens: Symbol, ones: Symbol | None) -> Symbol:
    require(0 < hundreds.value <= 20)
    return Symbol("NUM", Numeral(hundreds.value * 100 + tens.value + (ones.value if ones else 0)))


def fraction(share: Numeral) -> Symbol:
    return Symbol("FRAC", share)


def part_of_scale(share: Numeral, scale: Symbol) -> Symbol:
    return Symbol("NUM", _times(share.number, scale))


def one_in(count: Symbol, whole: Numeral) -> Symbol:
    require(count.value < whole.number)
    return Symbol("FRAC", Numeral(count.value / whole.number))


def ordinal(tens: Symbol | None, nth: Symbol) -> Symbol:
    require(tens is None or (nth.value < 10 and nth.text.isalpha()))
    return Symbol("ORD", nth.value + (tens.value if tens else 0))


def roughly(some: Symbol) -> Symbol:
    return Symbol("NUM", Numeral(some.value, is_rough=True))


def time_unit(_: Symbol) -> Symbol:
    return Symbol("UNIT", "quarter")


def allow(text: str, match: Symbol, following: list[Symbol]) -> bool:
    """Keeps apart "two hundred and three hundred", and "May 2 and half off"."""
    words, after = match.text.lower(), following[0].type if following else None
    if words.endswith(" and half"):
        return after in ("UNIT", "_PERCENT", "CURRENCY")
    return not (after == "HUNDRED" and " and " in words)
