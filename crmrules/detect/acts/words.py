"""A passage as sentences of plain lower-case words, each with its way back to the original."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from crmrules.text.mask import Clean, clean
from crmrules.text.sentences import split
from crmrules.types.reading import Span

BREAK = ","
"""The one token that every mark between clauses becomes."""

_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
"""Scripts that put no space between words, so that each letter is a token."""
_LETTERS = rf"[^\W\d_{_UNSPACED}]+"
_TOKEN = re.compile(
    rf"\d+(?:[.,:]\d+)*|[{_UNSPACED}]|{_LETTERS}(?:'{_LETTERS})*|[%&$€£¥₹👍✅👌🙄]"
    r"|(?P<mark>[,;:()—–…!?]|\.{2,}|(?<= )-+(?= )|--)"
)
_WHOLE = {
    "can't": "can not", "cannot": "can not", "cant": "can not", "won't": "will not",
    "wont": "will not", "shan't": "shall not", "ain't": "is not", "dont": "do not",
    "doesnt": "does not", "didnt": "did not", "isnt": "is not", "wasnt": "was not",
    "havent": "have not", "im": "i am", "ive": "i have", "youre": "you are", "thats": "that is",
    "let's": "let us", "lets": "let us", "gonna": "going to", "wanna": "want to", "u": "you",
    "ur": "your", "pls": "please", "plz": "please", "gimme": "give me", "lemme": "let me",
    "&": "and", "okay": "ok",
}  # fmt: skip
_ENDINGS = {"n't": "not", "'ll": "will", "'ve": "have", "'re": "are", "'m": "am", "'d": "would"}
_BEFORE_IS = frozenset({"it", "that", "there", "here", "he", "she", "what", "who", "how", "where"})


class Word(NamedTuple):
    text: str
    start: int
    end: int


def _spelled_out(word: str) -> list[str]:
    if word in _WHOLE:
        return _WHOLE[word].split()
    if "'" not in word:
        return [word]
    for ending, meant in _ENDINGS.items():
        if word.endswith(ending):
            return [word.removesuffix(ending), meant]
    stem = word.removesuffix("'s")
    return [stem, "is"] if stem in _BEFORE_IS else [stem]


def words_of(text: str, start: int = 0, end: int | None = None) -> Iterator[Word]:
    """The words of a cleaned text, with contractions spelled out."""
    for token in _TOKEN.finditer(text, start, len(text) if end is None else end):
        for word in [BREAK] if token["mark"] else _spelled_out(token[0].casefold()):
            yield Word(word, *token.span())


@dataclass(frozen=True, eq=False)
class Sentence:
    """Positions in a sentence count words. `span` turns them into offsets in the original."""

    source: Clean
    start: int
    end: int
    words: tuple[Word, ...]
    plain: str
    """The words, each followed by one space: what cue patterns are matched against."""
    offsets: tuple[int, ...]

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]

    @property
    def is_question(self) -> bool:
        return "?" in self.text[-3:]

    def position(self, offset: int) -> int:
        """The word at an offset in `plain`."""
        return bisect_right(self.offsets, offset) - 1

    def span(self, first: int = 0, last: int | None = None) -> Span:
        if last is None:
            return self.source.original(self.start, self.end)
        return self.source.original(self.words[first].start, self.words[last - 1].end)

    def quote(self, first: int, last: int) -> str:
        return self.source.text[self.words[first].start : self.words[last - 1].end]


def _sentence(source: Clean, start: int, end: int) -> Sentence:
    words: list[Word] = []
    for word in words_of(source.text, start, end):
        if word.text != BREAK or (words and words[-1].text != BREAK):
            words.append(word)
    if words and words[-1].text == BREAK:
        words.pop()
    offsets = tuple(accumulate((len(word.text) + 1 for word in words), initial=0))
    plain = "".join(f"{word.text} " for word in words)
    return Sentence(source, start, end, tuple(words), plain, offsets)


@lru_cache(maxsize=512)
def sentences_of(text: str, customer: str = "") -> tuple[Sentence, ...]:
    """The writer's own sentences: no quoted thread, no markup, and none without a word."""
    source = clean(text, customer)
    sentences = (_sentence(source, *span) for span in split(source.text))
    return tuple(sentence for sentence in sentences if sentence.words)
