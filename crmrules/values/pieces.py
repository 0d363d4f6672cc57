"""Cuts text into words, numerals and signs, and reads a numeral in any country's grouping."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby

from crmrules.values.currencies import LETTERS
from crmrules.values.lexicon import WORDS
from crmrules.values.tokens import Numeral

# Every repetition is bounded or possessive, which keeps the scan linear.
_PIECE = re.compile(
    r"""
    (?P<word> (?!(?:https?|www)[:.]) [^\W\d_¼-¾⅐-⅞]++ (?![\d@]|[.+][\w.+-]{0,40}@) )
      (?:['’]s?(?!\w))?
  | (?P<skip> (?:https?://|www\.)\S++ | [\w.+-]{1,64}+@[\w.-]++              # addresses
      | 24/7(?!\d|/\d) | \#\d\w*+ | \d++[kh]\d++\b
      | \+\d[\d ()-]{8,20}\d | \(?\d{3}\)?[ .-]\d{3}[.-]\d{4} )
  | (?P<clock> (?<![$£€])(?:1[0-2]|0?\d)(?:[.:]\d\d)?\ ?[ap]\.?m\b | \d\d?:\d\d(?::\d\d)?(?!\d) )
  | (?P<digits> \d{4}(?P<a>[-/.])\d\d?(?P=a)\d\d?(?!\d) (?:T[\d:.]{5,15}Z?)?
      | \d\d?(?P<b>[-/.])\d\d?(?P=b)(?:\d{4}|\d\d)(?!\d|[.,]\d) )
  | (?P<slashed> \d\d?/\d{1,3} (?:rds?|ths?)? ) (?!\w|[/.,]\d)
  | (?P<nth> \d{1,3}(?i:st|nd|rd|th)\b )
  | (?P<numeral> \d(?:\ \d){1,4}(?=\ ?%|\ [$£€](?!\ ?\d))                    # 2 5 %
      | \d[\d,]{0,9}[Oo][\dOo,]{0,6}(?<!,)(?!\w)                             # 5OO
      | [1-9]\d{0,2}(?:[ \u00a0\u202f\u2009]\d{3}(?!\d)){1,4}(?:[.,]\d\d?(?!\d))?(?!\ ?%|[.,]\d)
      | \d++\ \.\ \d++                                                       # 4 . 5
      | \d++(?>(?:[.,'’]\d++)*) | (?<![\w.])\.\d++ )
      (?:[.,:/][-–=](?!\w))?                                                  # 500,- and 500/-
  | (?P<year> (?<!\w)['’]\d\d(?!\w) )
  | (?P<code> [^\W\d_¼-¾⅐-⅞]++ )
  | (?P<sign> \S )
    """,
    re.VERBOSE,
)
_REST_OF_CODE = re.compile(r"(?:\w|-(?=\d)){0,64}")
_GROUPS = re.compile(r"\d{1,3}(?:[ ,.']\d{2,3})*[ ,.']\d{3}")
_PLAIN = str.maketrans("\u00a0\u202f\u2009’o", "   '0")
_DASHES = "-‐‑–—−"
# As in "mid-May", "30-day" and "Sep-23", but not "3-5" or "3rd-5th".
_JOINING_HYPHEN = re.compile(r"(?<=\w)[-‐‑](?=[^\W\d])|(?<=[^\W\d])(?<!\d..)(?<!\dk)[-‐‑](?=\d)")
_MOST_DIGITS = 24
_LEADS_A_NUMERAL = frozenset({"MONTH", "WEEKDAY", "CURRENCY", "UNIT"})


@dataclass(slots=True)
class Piece:
    kind: str
    """The group of `_PIECE` that matched."""
    word: str
    """In lower case."""
    start: int
    end: int
    stop: int
    """Past the end and anything that trails it, such as an apostrophe and its s."""


def digit_groups(word: str) -> tuple[str, ...]:
    return tuple("".join(run) for is_digit, run in groupby(word, str.isdecimal) if is_digit)


@lru_cache(maxsize=4096)
def _figure(word: str) -> Numeral | None:
    text = word.replace(" . ", ".").translate(_PLAIN)
    if _GROUPS.fullmatch(text) and not text.startswith("0") and len(set(text) & set(" ,.'")) == 1:
        whole = float("".join(digit_groups(text)))
        return Numeral(float(text), whole) if text.count(".") == 1 else Numeral(whole)
    point = max(text.rfind("."), text.rfind(","))
    head, tail = (text[:point], text[point + 1 :]) if point >= 0 else (text, "")
    is_grouped = _GROUPS.fullmatch(head) and (point < 0 or text[point] not in head)
    is_slip = len(tail) > 3 and text[point] == ","
    if (set(head) & set(",.'") and not is_grouped) or "'" in tail or is_slip:
        return None
    return Numeral(float("".join(digit_groups(head)) + "." + tail + "0"))


def figure(word: str) -> Numeral | None:
    return _figure(word) if len(word) <= _MOST_DIGITS else None


def _code(text: str, start: int, end: int) -> Piece:
    """Letters that run into digits: "Q2" is a word, "USD115" starts with one, "HAT123" is none."""
    letters = text[start:end]
    rest = _REST_OF_CODE.match(text, end)
    stop = rest.end() if rest else end
    if (short := text[start : end + 1].lower()) in WORDS and not text[end + 1 : end + 2].isalnum():
        return Piece("word", short, start, end + 1, end + 1)
    terminal, _ = WORDS.get(letters.lower(), (None, None))
    if terminal in _LEADS_A_NUMERAL or letters in LETTERS or letters.lower() in ("x", "net"):
        return Piece("word", letters.lower(), start, end, end)
    return Piece("skip", "", start, stop, stop)


def pieces(text: str) -> Iterator[Piece]:
    start = 0
    while found := _PIECE.search(text, start):
        kind = found.lastgroup or ""
        (first, last), word, start = found.span(kind), found[kind].lower(), found.end()
        if kind == "code":
            piece = _code(text, first, last)
            start = piece.stop
            yield piece
        elif kind != "sign" or word not in _DASHES:
            yield Piece(kind, word, first, last, start)
        elif not _JOINING_HYPHEN.match(text, first):
            yield Piece(kind, "-", first, last, start)
