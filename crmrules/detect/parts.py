"""What both detectors start from: a cleaned text with its sentences, values and names."""

from bisect import bisect_right
from collections.abc import Iterable
from functools import lru_cache
from operator import attrgetter
from typing import TypeVar

from crmrules.detect.mask import clean
from crmrules.detect.names import Named, names_of
from crmrules.detect.sentences import split
from crmrules.memo import lazy
from crmrules.types.mention import Mention
from crmrules.types.reading import Side, Span, Tag
from crmrules.types.vocabulary import Vocabulary
from crmrules.values import Mentions

_SHORT_DRAFT = 6
_Spanned = TypeVar("_Spanned", Mention, Tag)


class Parts:
    """Offsets here count in the cleaned text, until `side` takes them back to the original."""

    def __init__(self, text: str, vocabulary: Vocabulary, customer: str) -> None:
        self.clean = clean(text, customer)
        self.text = self.clean.text
        self.sentences = tuple(split(self.text))
        self._vocabulary = vocabulary

    @lazy
    def mentions(self) -> Mentions:
        return Mentions(self.text)

    @lazy
    def names(self) -> list[Named]:
        return names_of(self._vocabulary).find(self.text)

    @property
    def is_long(self) -> bool:
        """Whether this is a whole email, where every sentence is a chance of a false alarm."""
        return len(self.sentences) > _SHORT_DRAFT

    def sentence_at(self, offset: int) -> Span:
        return self.sentences[bisect_right(self.sentences, offset, key=lambda span: span[0]) - 1]

    def _moved(self, item: _Spanned) -> _Spanned:
        start, end = self.clean.original(item.start, item.end)
        return item._replace(start=start, end=end)

    def _mentions_in(self, start: int, end: int) -> list[Mention]:
        if self.clean.is_aligned:
            return self.mentions.touching(start, end)
        return list(map(self._moved, self.mentions.touching(*self.clean.cleaned(start, end))))

    def side(self, tags: Iterable[Tag] = ()) -> Side:
        sentences, tags = self.sentences, sorted(tags, key=attrgetter("start"))
        if not self.clean.is_aligned:
            back = self.clean.original
            sentences = tuple(back(*sentence) for sentence in sentences)
            tags = [self._moved(tag._replace(cue=tag.cue and back(*tag.cue))) for tag in tags]
        return Side(self.clean.masked(), sentences, self._mentions_in, tuple(tags))


@lru_cache(maxsize=256)
def parts_of(text: str, vocabulary: Vocabulary, customer: str = "") -> Parts:
    return Parts(text, vocabulary, customer)
