"""Cuts a text into runs of the tokens that values.lark knows. Everything else is passed over."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from functools import cache

from crmrules.values import currencies, typos
from crmrules.values.lexicon import ALIASES, FUNCTION_WORDS, SUFFIXES, WORDS, Entry
from crmrules.values.tokens import Figure, Token

# Every repetition is bounded or runs to the end of a word, which keeps the scan linear.
_PIECE = re.compile(
    r"""
    (?P<word> (?!(?:https?|www)[:.])[^\W\d_¼-¾⅐-⅞]++(?![\d@]|[.+][\w.+-]{0,40}@) ) (?:['’]s?(?!\w))?
  | (?P<skip> (?:https?://|www\.)\S++ | [\w.+-]{1,64}+@[\w.-]++ | 24/7(?!\d|/\d) | \#\d\w*+
      | \+\d[\d ()-]{8,20}\d | \(?\d{3}\)?[ .-]\d{3}[.-]\d{4}
      | (?<![$£€])(?:1[0-2]|0?\d)(?:[.:]\d\d)?\ ?[ap]\.?m\b | \d\d?:\d\d(?::\d\d)?(?!\d) )
  | (?P<digits> \d{4}(?P<a>[-/.])\d\d?(?P=a)\d\d?(?!\d) (?:T[\d:.]{5,15}Z?)?
      | \d\d?(?P<b>[-/.])\d\d?(?P=b)(?:\d{4}|\d\d)(?!\d|[.,]\d) )
  | (?P<slashed> \d\d?/\d{1,3} ) (?:rds?|ths?)? (?!\w|[/.,]\d)
  | (?P<nth> \d{1,3} ) (?i:st|nd|rd|th)\b
  | (?P<numeral> \d(?:\ \d){1,4}(?=\ ?%|\ [$£€](?!\ ?\d)) | \d[\d,]{0,9}[Oo][\dOo,]{0,6}(?<!,)(?!\w)
      | [1-9]\d{0,2}(?:[ \u00a0\u202f\u2009]\d{3}(?!\d)){1,4}(?:[.,]\d\d?(?!\d))?(?!\ ?%|[.,]\d)
      | \d++(?:[.,'’]\d++)*+ | (?<![\w.])\.\d++ ) (?:[.,:/][-–](?!\w))?
  | (?P<year> (?<!\w)['’]\d\d(?!\w) )
  | (?P<code> [^\W\d_¼-¾⅐-⅞]++ )
  | (?P<sign> \S )
    """,
    re.VERBOSE,
)
_REST_OF_WORD = re.compile(r"\w*+(?:-\d\w*+)*+")
_NEXT_WORD = re.compile(r"[ \t]*([^\W\d_]*)")
_GROUPS = re.compile(r"\d{1,3}(?:[ ,.']\d{2,3})*[ ,.']\d{3}")
_SPACES = str.maketrans("\u00a0\u202f\u2009’Oo", "   '00")
_DASHES = "-‐‑–—−"
_MAX_DIGITS = 24
_MAX_GAP = 40
_BEFORE_MONTH = frozenset({"in", "by", "of", "until", "till", "before", "mid", "early", "late"})
_ABBREVIATED = frozenset({"MONTH", "WEEKDAY", "CURRENCY", "SCALE"})


def figure(written: str) -> Figure | None:
    """The number in a numeral, in any country's grouping."""
    text = written.translate(_SPACES)
    if len(text) > _MAX_DIGITS:
        return None
    if _GROUPS.fullmatch(text) and not text.startswith("0") and len(set(text) & set(" ,.'")) == 1:
        whole = float(re.sub(r"\D", "", text))
        return Figure(float(text), whole) if text.count(".") == 1 else Figure(whole)
    point = max(text.rfind("."), text.rfind(","))
    head, tail = (text[:point], text[point + 1 :]) if point >= 0 else (text, "")
    is_grouped = _GROUPS.fullmatch(head) and (point < 0 or text[point] not in head)
    if (set(head) & set(",.'") and not is_grouped) or "'" in tail:
        return None
    return Figure(float(re.sub(r"\D", "", head) + "." + tail + "0"))


@cache
def _phrases() -> dict[str, int]:
    """For each first word of a phrase, the most pieces that a phrase has from there."""
    longest: dict[str, int] = {}
    for first, *rest in map(str.split, WORDS):
        if rest:
            longest[first] = max(longest.get(first, 0), len(rest) + 1)
    return longest


def next_word(text: str, at: int) -> str:
    found = _NEXT_WORD.match(text, at, at + _MAX_GAP)
    return found[1].lower() if found else ""


class _Piece:
    __slots__ = ("end", "kind", "start", "stop", "word")

    def __init__(self, kind: str, word: str, start: int, end: int, stop: int) -> None:
        self.kind, self.word, self.start, self.end, self.stop = kind, word, start, end, stop


def _pieces(text: str) -> list[_Piece]:
    pieces, resume = [], 0
    for found in _PIECE.finditer(text):
        kind, (start, stop) = found.lastgroup or "", found.span()
        if start < resume:
            continue
        word, end = found[kind].lower(), stop if kind in ("slashed", "nth") else found.end(kind)
        if kind == "code":
            rest = _REST_OF_WORD.match(text, end)
            after = rest.end() if rest else end
            if text[start:after].lower() in WORDS:
                kind, word, end, stop, resume = (
                    "word",
                    text[start:after].lower(),
                    after,
                    after,
                    after,
                )
            elif (
                found[0] in currencies.LETTERS
                or WORDS.get(word, ("",))[0] in _ABBREVIATED
                or word in ("kw", "cw", "wk", "x")
            ):
                kind = "word"
            else:
                kind, resume = "skip", after
        elif kind == "sign" and word in _DASHES:
            joins = text[start - 1 : start].isalnum() and text[end : end + 1].isalnum()
            if joins and word in "-‐‑" and not (text[start - 1] + text[end]).isdigit():
                continue
            word = "-"
        pieces.append(_Piece(kind, word, start, end, stop))
    return pieces


class Lexer:
    def __init__(self, keywords: Mapping[str, str]) -> None:
        """`keywords` maps each word that the grammar spells out to its terminal."""
        self._words = {word: (terminal, None) for word, terminal in keywords.items()} | WORDS

    def runs(self, text: str) -> Iterator[list[Token]]:
        pieces, at = _pieces(text), 0
        run: list[Token] = []
        reach = 0
        while at < len(pieces):
            piece = pieces[at]
            if run and piece.start - reach > (text[reach : reach + 1] == " "):
                gap = text[reach : piece.start]
                wraps = gap.count("\n") == 1 and text[piece.start].islower()
                if len(gap) > _MAX_GAP or "\t" in gap or ("\n" in gap and not wraps):
                    yield run
                    run = []
            entries, count = self._read(text, pieces, at, run)
            at += count
            end, reach = pieces[at - 1].end, pieces[at - 1].stop
            if not entries and run:
                yield run
                run = []
            for terminal, value in entries:
                run.append(Token(terminal, value, piece.start, end, text[piece.start : end]))
            if entries and at + 1 < len(pieces) and pieces[at].word == ".":
                # The full stop of "Nov. 30" and "Rs. 500" does not end the run.
                is_short = len(piece.word) <= 4 and piece.word not in ("may", "june", "july")
                goes_on = (
                    pieces[at + 1].kind in ("numeral", "nth")
                    or text[pieces[at + 1].start].islower()
                )
                if is_short and entries[0][0] in _ABBREVIATED and goes_on and piece.kind == "word":
                    reach, at = pieces[at].stop, at + 1
        if run:
            yield run

    def _read(
        self, text: str, pieces: list[_Piece], at: int, run: list[Token]
    ) -> tuple[list[Entry], int]:
        """The tokens that start at a piece, and how many pieces they take."""
        piece = pieces[at]
        if piece.kind not in ("word", "sign"):
            entry = _numeric(piece)
            return [entry] if entry else [], 1
        word, count = piece.word, 1
        for size in range(_phrases().get(word, 0), 1, -1):
            parts = pieces[at : at + size]
            phrase = " ".join([part.word for part in parts])
            if phrase in WORDS and _holds_together(text, parts):
                word, count = phrase, len(parts)
                break
        if word in ALIASES:
            return [self._words[part] for part in ALIASES[word].split()], 1
        following = pieces[at + count] if at + count < len(pieces) else None
        entry = self._words.get(word)
        if entry is None:
            return self._unlisted(text, piece, following, run), 1
        if entry[0] == "CURRENCY" and following and following.kind == "numeral":
            touches = following.start == pieces[at + count - 1].end
            if word in currencies.SIGNS and (touches or len(following.word) > 2):
                if not (run and run[-1].end == piece.start and run[-1].type == "NUMERAL"):
                    entry = ("SIGN", entry[1]) if touches or word not in currencies.NAMES else entry
        return [] if _is_plain_word(text, piece, word, run) else [entry], count

    def _unlisted(
        self, text: str, piece: _Piece, following: _Piece | None, run: list[Token]
    ) -> list[Entry]:
        word, written = piece.word, text[piece.start : piece.end]
        last = run[-1] if run else None
        if piece.kind == "sign":
            is_vulgar = unicodedata.name(written, "").startswith("VULGAR")
            return [("VULGAR", Figure(unicodedata.numeric(written)))] if is_vulgar else []
        if len(word) <= 4:
            if word in SUFFIXES and last and last.type == "NUMERAL" and last.end == piece.start:
                return [SUFFIXES[word]]
            if written in currencies.WORD_LIKE_CODES:
                return [("CURRENCY", (written,))]
            if written in currencies.LETTERS and following and following.kind == "numeral":
                is_scaled = text[following.end : following.end + 1] in ("k", "m", "K", "M")
                is_sum = len(following.word) >= (2 if written == "R" else 3) or is_scaled
                return [("SIGN", currencies.LETTERS[written])] if is_sum else []
            if word[0] == "m" and written[1:] in currencies.CODES:
                return [("SCALE", 1e6), ("CURRENCY", (written[1:],))]
        if word in FUNCTION_WORDS:
            return []
        beside = last or (following and (following.kind != "word" or following.word in WORDS))
        if (beside or len(word) >= 7) and (known := typos.meant(word)):
            return [WORDS[known]]
        return [("_THING", None)] if last and last.text.lower() in ("per", "/") else []


def _numeric(piece: _Piece) -> Entry | None:
    if piece.kind == "numeral":
        value = figure(piece.word)
        return ("NUMERAL", value) if value else None
    if piece.kind in ("digits", "slashed"):
        return piece.kind.upper(), tuple(re.findall(r"\d+", piece.word)[:3])
    if piece.kind == "year":
        return "NUMERAL", Figure(2000 + int(piece.word[1:]))
    return ("NTH", int(piece.word)) if piece.kind == "nth" else None


def _holds_together(text: str, parts: list[_Piece]) -> bool:
    """ "A$50" is Australian; "a $50 credit" and "send us $50" are not about a country."""
    first, last = parts[0], parts[-1]
    if last.word in ("$", "£") and parts[-2].end < last.start:
        is_spaced_out = text[last.end : last.end + 1] == " " and first.word not in ("a", "can")
        return is_spaced_out or (len(first.word) > 1 and text[first.start : first.end].isupper())
    return last.end - first.start <= 2 * _MAX_GAP and "\n\n" not in text[first.start : last.end]


def _is_plain_word(text: str, piece: _Piece, word: str, run: list[Token]) -> bool:
    """Whether a word of the lexicon is being used in its everyday sense."""
    if word == "grand":
        return next_word(text, piece.end) in ("total", "opening", "scheme", "plan", "prize")
    if word == "won":
        return text[piece.end : piece.end + 1] in ("'", "’")
    if word != "may":
        return False
    after = next_word(text, piece.end)
    if after in ("be", "have", "not", "also", "well", "still") and text[piece.start] == "m":
        return True
    if text[piece.start] == "M" and run or run and run[-1].text.lower() in _BEFORE_MONTH:
        return False
    if after in ("i", "we"):
        return not run
    return text[piece.start] == "m" and after not in FUNCTION_WORDS and after not in ("", "end")
