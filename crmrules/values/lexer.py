"""Turns a text into runs of the tokens that values.lark knows. Everything else is passed over."""

import unicodedata
from collections.abc import Iterator, Mapping

from crmrules.values import currencies, places, senses, typos
from crmrules.values.lexicon import (
    ALIASES,
    FUNCTION_WORDS,
    SUFFIXES,
    WORDS,
    Entry,
)
from crmrules.values.pieces import Piece, digit_groups, figure, pieces
from crmrules.values.tokens import Numeral, Symbol

_LONGEST_GAP = 40
_ABBREVIATED = frozenset({"MONTH", "WEEKDAY", "CURRENCY", "SCALE"})
_CODE_SCALES = {"k": 1e3, "t": 1e3, "m": 1e6, "b": 1e9}
"""Letters that scale the currency code after them: "kEUR", "TEUR", "MUSD"."""
_SPELLED = frozenset({"ONES", "TEEN", "TENS"})
_CARRIES_VALUE = frozenset({
    "NUMERAL", "ONES", "TEEN", "TENS", "HUNDRED", "SCALE", "NTH", "VULGAR", "SLASHED", "QUARTER",
    "HALF", "UNIT", "DIGITS", "MONTH", "WEEKDAY", "HOLIDAY", "NEAR", "CLOSE", "SEASON", "_REFUND",
    "_EVERY_PENNY", "CURRENCY", "COIN", "NOTE", "SOME",
})  # fmt: skip


class Lexer:
    def __init__(self, keywords: Mapping[str, str]) -> None:
        """`keywords` maps each word that the grammar spells out to its terminal."""
        self._words = {word: (terminal, None) for word, terminal in keywords.items()} | WORDS
        self._openings = {tuple(phrase.split()[:2]) for phrase in self._words}
        self._longest: dict[str, int] = {}
        for words in map(str.split, self._words):
            self._longest[words[0]] = max(self._longest.get(words[0], 0), len(words))

    def runs(self, text: str) -> list[list[Symbol]]:
        """Each unbroken run of known words that may hold a value."""
        runs = self._runs(text, list(pieces(text)))
        return [run for run in runs if not _CARRIES_VALUE.isdisjoint([t.type for t in run])]

    def _runs(self, text: str, found: list[Piece]) -> Iterator[list[Symbol]]:
        run: list[Symbol] = []
        at = reach = 0
        while at < len(found):
            piece = found[at]
            if run and text[reach : piece.start] not in " " and _is_break(text, reach, piece.start):
                yield run
                run = []
            entries, count = self._read(text, found, at, run)
            at += count
            end, reach = found[at - 1].end, found[at - 1].stop
            if not entries:
                if run:
                    yield run
                    run = []
                continue
            for terminal, value in entries:
                run.append(Symbol(terminal, value, piece.start, end, text[piece.start : end]))
            if entries[0][0] in _ABBREVIATED and _runs_on(text, found[at - 1 : at + 2]):
                reach, at = found[at].stop, at + 1
            elif entries[0][0] in _SPELLED and _is_repeated(found[at : at + 3]):
                reach, at = found[at + 2].stop, at + 3
        yield run

    def _read(
        self, text: str, found: list[Piece], at: int, run: list[Symbol]
    ) -> tuple[list[Entry], int]:
        """The tokens that start at a piece, and how many pieces they take."""
        piece = found[at]
        if piece.kind not in ("word", "sign"):
            return _numeric(piece), 1
        word, count = piece.word, 1
        opens = at + 1 < len(found) and (word, found[at + 1].word) in self._openings
        for size in range(self._longest[word], 1, -1) if opens else ():
            parts = found[at : at + size]
            phrase = " ".join([part.word for part in parts])
            if len(parts) == size and phrase in WORDS and _holds_together(text, parts):
                word, count = phrase, size
                break
        if word in ALIASES:
            return [self._words[part] for part in ALIASES[word].split()], 1
        following = found[at + count] if at + count < len(found) else None
        last = run[-1] if run else None
        entry = self._words.get(word)
        if count == 1 and (placed := places.sense(text, piece, run, following, bool(entry))):
            return [placed], 1
        if entry is None:
            return _unlisted(text, piece, last, following), 1
        if word in currencies.SIGNS and _leads(word, last, found[at + count - 1], following):
            entry = ("SIGN", entry[1])
        if entry[0] == "CLOSE" and last and (last.type in _CARRIES_VALUE or last.text == ","):
            return [], count  # In "Friday, end of day" it is only the hour.
        return [] if senses.is_plain_word(text, piece, last) else [entry], count


def _is_break(text: str, start: int, end: int) -> bool:
    """Whether a gap parts two words. A line break does, unless the line was only wrapped."""
    gap = text[start:end]
    is_wrapped = gap.count("\n") == 1 and text[end].islower()
    return len(gap) > _LONGEST_GAP or "\t" in gap or ("\n" in gap and not is_wrapped)


def _runs_on(text: str, found: list[Piece]) -> bool:
    """Whether the full stop after a word only shortens it: "Nov. 30", "Rs. 500"."""
    if len(found) < 3 or found[1].word != ".":
        return False
    short, _, following = found
    is_short = short.kind == "word" and len(short.word) <= 4
    is_sum = short.word in ("mio", "mrd") and following.word in currencies.SIGNS
    goes_on = following.kind in ("numeral", "nth") or text[following.start].islower() or is_sum
    return is_short and goes_on and short.word not in ("may", "june", "july", "k", "euro", "quid")


def _is_repeated(found: list[Piece]) -> bool:
    """Whether this is the figure that a contract puts after its words: "thirty (30) days"."""
    words = [piece.word for piece in found]
    return words[::2] == ["(", ")"] and words[1].isdigit() and len(words[1]) <= 2


def _leads(word: str, last: Symbol | None, sign: Piece, following: Piece | None) -> bool:
    """Whether a currency belongs to the figure after it, as in "March 5 $200"."""
    if following is None or following.kind != "numeral":
        return False
    if last and last.type == "NUMERAL" and last.end == sign.start:
        return False
    return following.start == sign.end or (len(following.word) > 2 and word not in currencies.NAMES)


def _holds_together(text: str, parts: list[Piece]) -> bool:
    """Whether words make a phrase. In "a $50 credit" and "send us $50" none names a country."""
    first, last = parts[0], parts[-1]
    if last.word in ("$", "£") and parts[-2].end < last.start:
        is_spaced_out = text[last.end : last.end + 1] == " " and first.word not in ("a", "can")
        return is_spaced_out or (len(first.word) > 1 and text[first.start : first.end].isupper())
    return last.end - first.start <= 2 * _LONGEST_GAP and "\n\n" not in text[first.start : last.end]


def _numeric(piece: Piece) -> list[Entry]:
    if piece.kind == "numeral":
        value = figure(piece.word)
        return [("NUMERAL", value)] if value else []
    if piece.kind in ("digits", "slashed"):
        return [(piece.kind.upper(), digit_groups(piece.word)[:3])]
    if piece.kind == "year":
        return [("NUMERAL", Numeral(2000 + int(piece.word[1:])))]
    return [("NTH", int(piece.word[:-2]))] if piece.kind == "nth" else []


def _unlisted(text: str, piece: Piece, last: Symbol | None, following: Piece | None) -> list[Entry]:
    """A word that counts only by its capitals or its place, or as a slip for another."""
    word, written = piece.word, text[piece.start : piece.end]
    if piece.kind == "sign":
        is_vulgar = unicodedata.name(written, "").startswith("VULGAR")
        return [("VULGAR", Numeral(unicodedata.numeric(written)))] if is_vulgar else []
    if word in SUFFIXES and last and last.type == "NUMERAL" and last.end == piece.start:
        return [SUFFIXES[word]]
    if written in currencies.WORD_LIKE_CODES:
        return [("CURRENCY", (written,))]
    if written in currencies.LETTERS and following and following.kind == "numeral":
        is_scaled = text[following.end : following.end + 1] in ("k", "m", "K", "M")
        is_sum = len(following.word) >= (2 if written == "R" else 3) or is_scaled
        return [("SIGN", currencies.LETTERS[written])] if is_sum else []
    if word[0] in _CODE_SCALES and written[1:] in currencies.CODES:
        return [("SCALE", _CODE_SCALES[word[0]]), ("CURRENCY", (written[1:],))]
    if word in FUNCTION_WORDS:
        return []
    if known := typos.meant(word):
        return [WORDS[known]]
    return []
