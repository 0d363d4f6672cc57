"""The grammar's first pass: words and numerals become NUM, ORD and FRAC tokens."""

from crmrules.values.currencies import CODES
from crmrules.values.tokens import Figure, Token, require

Part = Token | Figure


def _figure(part: Part) -> Figure:
    if isinstance(part, Figure):
        return part
    if part.type == "SLASHED":
        top, bottom = map(int, part.value)
        require(0 < top < bottom <= 10)
        return Figure(top / bottom)
    return part.value if isinstance(part.value, Figure) else Figure(part.value)


def _times(number: float, scale: Token | None) -> Figure:
    if scale is None:
        return Figure(number)
    return Figure(round(number * scale.value, 6), is_cash=scale.text.lower() == "grand")


def plain(token: Token) -> Figure:
    return _figure(token)._replace(in_digits=token.type == "NUMERAL")


def small(*words: Token) -> Figure:
    return Figure(sum(word.value for word in words))


def scaled(count: Part, scale: Token, rest: Figure | None) -> Figure:
    figure = _times(_figure(count).number, scale)
    if rest is None:
        return figure
    if rest.number in (1e6, 1e7, 1e9) and rest.number > scale.value >= 1000 and not rest.in_digits:
        return Figure(figure.number * rest.number)  # "2 thousand million", "2 lakh crore"
    require(rest.number < scale.value and len(scale.text) > 2 and not figure.is_cash)
    require(_figure(count).number % 1 == 0)
    if scale.value >= 1000 and (rest.in_digits or isinstance(count, Token)):
        # Digits go on only by the next place down: "10 thousand 500", but "$2 million 3 years ago".
        require(rest.number >= max(100, scale.value / 1000))
    return Figure(figure.number + rest.number)


def one_scaled(scale: Token, rest: Figure | None) -> Figure:
    require(len(scale.text) > 3 and not scale.text.endswith("s"))
    require(scale.text[1:] not in CODES)
    return scaled(Figure(1), scale, rest)


def half(count: Token | None = None) -> Figure:
    require(count is None or count.value == 1)
    return Figure(0.5)


def one_part(part: Token) -> Figure:
    require(part.value > 2 and not part.text.endswith("s"))
    return Figure(1 / part.value)


def parts(count: Token, part: Token) -> Figure:
    require(0 < count.value < part.value > 2 and (count.value, part.type) != (2, "QUARTER"))
    require(part.text.isalpha())
    return Figure(count.value / part.value)


def whole_number(figure: Figure) -> Token:
    return Token("NUM", figure)


def mixed(whole: Part, part: Part, scale: Token | None) -> Token:
    return Token("NUM", _times(_figure(whole).number + _figure(part).number, scale))


def decimal(whole: Figure, *rest: Token) -> Token:
    digits = "".join(str(token.value) for token in rest if token.type == "ONES")
    scale = rest[-1] if rest[-1].type == "SCALE" else None
    return Token("NUM", _times(whole.number + float(f"0.{digits}"), scale))


def decimal_in_digits(whole: Token, digits: Token, scale: Token | None) -> Token:
    require(whole.text.isdecimal() and digits.text.isdecimal())
    return Token("NUM", _times(float(f"{whole.text}.{digits.text}"), scale))


def some_scaled(some: Token, scale: Token, more: Token | None) -> Token:
    """Reads "a couple hundred" as 200; "a few hundred" is too rough to be a value."""
    figure = _times(some.value * scale.value, more) if more else _times(some.value, scale)
    return Token("NUM", figure._replace(is_rough=some.value != 2))


def half_again(scale: Token) -> Token:
    return Token("NUM", _times(1.5, scale))


def paired(hundreds: Token, tens: Token, ones: Token | None) -> Token:
    require(0 < hundreds.value <= 20)
    return Token("NUM", Figure(hundreds.value * 100 + tens.value + (ones.value if ones else 0)))


def fraction(share: Figure) -> Token:
    return Token("FRAC", share)


def part_of_scale(share: Figure, scale: Token) -> Token:
    return Token("NUM", _times(share.number, scale))


def one_in(count: Token, whole: Figure) -> Token:
    require(count.value < whole.number)
    return Token("FRAC", Figure(count.value / whole.number))


def ordinal(tens: Token | None, nth: Token) -> Token:
    require(tens is None or (nth.value < 10 and nth.text.isalpha()))
    return Token("ORD", nth.value + (tens.value if tens else 0))


def roughly(some: Token) -> Token:
    return Token("NUM", Figure(some.value, is_rough=True))


def time_unit(_: Token) -> Token:
    return Token("UNIT", "quarter")


def allow(text: str, match: Token, following: list[Token]) -> bool:
    """Keeps apart "two hundred and three hundred", and "May 2 and half off"."""
    words, after = match.text.lower(), following[0].type if following else None
    if words.endswith(" and half"):
        return after in ("UNIT", "_PERCENT", "CURRENCY")
    return not (after == "HUNDRED" and " and " in words)
