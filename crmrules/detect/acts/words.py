"""A passage as sentences of plain lower-case words, each with its way back to the original."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate
from operator import attrgetter, itemgetter

from crmrules.text import Annotation, Token, annotate
from crmrules.text.mask import Clean
from crmrules.types.reading import Span

BREAK = ","
"""The one word that every mark between clauses becomes."""

_MARKS = frozenset(",;:()—–…!?")
_SIGNS = frozenset("%&$€£¥₹👍✅👌🙄❌")
_START = attrgetter("start")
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


def spelled_out(word: str) -> list[str]:
    if word in _WHOLE:
        return _WHOLE[word].split()
    if "'" not in word:
        return [word]
    for ending, meant in _ENDINGS.items():
        if word.endswith(ending):
            return [word.removesuffix(ending), meant]
    stem = word.removesuffix("'s")
    return [stem, "is"] if stem in _BEFORE_IS else [stem]


def _is_mark(text: str, token: Token) -> bool:
    """A lone full stop or hyphen is a mark only between spaces."""
    if token.text[0] not in ".-":
        return token.text in _MARKS
    return len(token.text) > 1 or text[token.start - 1 : token.end + 1] == " - "


def _words(text: str, tokens: Sequence[Token]) -> Iterator[Token]:
    """The tokens with contractions spelled out, and one `BREAK` for each run of marks between."""
    mark, has_begun = None, False
    for token in tokens:
        if _is_mark(text, token):
            mark = mark or token._replace(text=BREAK)
        elif token.text[0].isalnum() or token.text in _SIGNS:
            if mark and has_begun:
                yield mark
            mark, has_begun = None, True
            yield from (token._replace(text=word) for word in spelled_out(token.text.casefold()))


@dataclass(frozen=True, eq=False)
class Sentence:
    """Positions in a sentence count words. `span` turns them into offsets in the original."""

    source: Clean
    start: int
    end: int
    words: tuple[Token, ...]
    plain: str
    """The words, each followed by one space: what cue patterns are matched against."""
    offsets: tuple[int, ...]
    clauses: tuple[int, ...]
    """The first word of each clause."""

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]

    @property
    def is_question(self) -> bool:
        return "?" in self.text[-3:]

    def position(self, offset: int) -> int:
        """The word at an offset in `plain`."""
        return bisect_right(self.offsets, offset) - 1

    def word_at(self, offset: int) -> int:
        """The first word that starts at or after an offset in the cleaned text."""
        return bisect_left(self.words, offset, key=_START)

    def clause(self, first: int, last: int) -> tuple[int, int]:
        """The words of the clause, or clauses, in which a range lies."""
        opening = self.clauses[bisect_right(self.clauses, first) - 1]
        following = bisect_left(self.clauses, max(last, first + 1))
        return opening, min(self.clauses[following : following + 1], default=len(self.words))

    def span(self, first: int = 0, last: int | None = None) -> Span:
        if last is None:
            return self.source.original(self.start, self.end)
        return self.source.original(self.words[first].start, self.words[last - 1].end)

    def quote(self, first: int, last: int) -> str:
        return self.source.text[self.words[first].start : self.words[last - 1].end]


def _sentence(annotation: Annotation, start: int, end: int) -> Sentence:
    tokens, clauses = annotation.tokens, annotation.clauses
    first, last = (bisect_left(tokens, at, key=_START) for at in (start, end))
    words = tuple(_words(annotation.text, tokens[first:last]))
    first, last = (bisect_left(clauses, at, key=itemgetter(0)) for at in (start, end))
    openings = {bisect_left(words, at, key=_START) for at, _ in clauses[first:last]}
    offsets = tuple(accumulate((len(word.text) + 1 for word in words), initial=0))
    plain = "".join(f"{word.text} " for word in words)
    return Sentence(annotation.clean, start, end, words, plain, offsets, tuple(sorted(openings)))


@lru_cache(maxsize=256)
def sentences_in(annotation: Annotation) -> tuple[Sentence, ...]:
    """The writer's own sentences, less any without a word."""
    sentences = (_sentence(annotation, *span) for span in annotation.sentences)
    return tuple(sentence for sentence in sentences if sentence.words)


def sentences_of(text: str, customer: str = "") -> tuple[Sentence, ...]:
    return sentences_in(annotate(text, customer=customer))


def locate(sentences: Sequence[Sentence], start: int, end: int) -> tuple[Sentence, int, int]:
    """The sentence in which a span of the cleaned text starts, and the span's words in it."""
    sentence = sentences[max(0, bisect_right(sentences, start, key=_START) - 1)]
    first = min(sentence.word_at(start), len(sentence.words) - 1)
    return sentence, first, max(first + 1, sentence.word_at(end))
