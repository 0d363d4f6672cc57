"""Words that take their sense from the tokens beside them: the "m" of "USD 5 m"."""

from crmrules.values import senses, typos
from crmrules.values.lexicon import FUNCTION_WORDS, TRAILING_DIRECTIONS, WORDS, Entry
from crmrules.values.pieces import Piece
from crmrules.values.tokens import Symbol

_MONEY_SCALES = {"thou": 1e3, "m": 1e6, "mm": 1e6, "mill": 1e6, "b": 1e9, "bil": 1e9, "t": 1e12}
_PER = ("per", "/")


def sense(
    text: str, piece: Piece, run: list[Symbol], following: Piece | None, is_listed: bool
) -> Entry | None:
    """`run` holds the tokens before the word, and `is_listed` says if it has a usual sense."""
    if not run or piece.kind != "word":
        return None
    word, after = piece.word, following.word if following else ""
    kinds = [token.type for token in run[-3:]]
    if word in TRAILING_DIRECTIONS and kinds[-1] in ("UNIT", "WEEKDAY") and "WHICH" not in kinds:
        return "DIRECTION", TRAILING_DIRECTIONS[word]
    if word in _MONEY_SCALES and _scales_money(text, piece, kinds[-2:], after):
        return "SCALE", _MONEY_SCALES[word]
    is_noun = word == "pc" or not (is_listed or word in FUNCTION_WORDS or typos.meant(word))
    return ("THING", _singular(word)) if is_noun and _is_unit(text, piece, run, after) else None


def _scales_money(text: str, piece: Piece, kinds: list[str], after: str) -> bool:
    """Not in "$20 t-shirt", "$5 b/c" or the sizes in "S $15 M $19"."""
    if (
        text.startswith(("-", "'", "&", "/", "²"), piece.end)
        or text[piece.start : piece.end] == "t"
    ):
        return False
    is_currency_next = WORDS.get(after, ("",))[0] == "CURRENCY"
    if set(kinds) in ({"NUMERAL", "SIGN"}, {"NUMERAL", "CURRENCY"}):
        if after.isalpha():
            return is_currency_next or after in FUNCTION_WORDS or len(piece.word) > 1
        return not (is_currency_next or after[:1].isdigit())
    return kinds[-1] == "NUMERAL" and is_currency_next and after.isalpha()


def _is_unit(text: str, piece: Piece, run: list[Symbol], after: str) -> bool:
    *_, second_last, last = ["", *(token.text.lower() for token in run[-2:])]
    if run[-1].type == "THING":
        return second_last in _PER and after in _PER  # "per active user per month"
    if last in ("a", "an"):
        return second_last not in ("", ",") and senses.is_thing(text, piece)
    return last in _PER or (second_last, last) == ("for", "each")


def _singular(noun: str) -> str:
    is_plural = noun.endswith("s") and not noun.endswith(("ss", "us")) and len(noun) > 3
    return "piece" if noun in ("pc", "pcs") else noun[:-1] if is_plural else noun
