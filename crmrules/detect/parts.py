"""What both detectors start from: a cleaned text with its sentences, values and names."""

from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TypeVar

from crmrules import values
from crmrules.detect.mask import Clean, clean
from crmrules.detect.names import Named, names_of
from crmrules.detect.sentences import split
from crmrules.types.mention import Mention
from crmrules.types.reading import Side, Span, Tag
from crmrules.types.vocabulary import Vocabulary

_SHORT_DRAFT = 6
_Spanned = TypeVar("_Spanned", Mention, Tag)


@dataclass(frozen=True, eq=False)
class Parts:
    """Offsets here count in the cleaned text, until `side` takes them back to the original."""

    clean: Clean
    sentences: tuple[Span, ...]
    mentions: tuple[Mention, ...]
    names: tuple[Named, ...]

    @property
    def text(self) -> str:
        return self.clean.text

    @property
    def is_long(self) -> bool:
        """Whether this is a whole email, where every sentence is a chance of a false alarm."""
        return len(self.sentences) > _SHORT_DRAFT

    def sentence_at(self, offset: int) -> Span:
        return self.sentences[bisect_right(self.sentences, offset, key=lambda span: span[0]) - 1]

    def side(self, tags: Iterable[Tag] = ()) -> Side:
        back, tags = self.clean.original, sorted(tags, key=lambda tag: tag.start)
        if self.clean.is_aligned:
            return Side(self.clean.masked(), self.sentences, self.mentions, tuple(tags))

        def moved(item: _Spanned) -> _Spanned:
            start, end = back(item.start, item.end)
            return replace(item, start=start, end=end)

        return Side(
            self.clean.masked(),
            tuple(back(*sentence) for sentence in self.sentences),
            tuple(map(moved, self.mentions)),
            tuple(moved(replace(tag, cue=tag.cue and back(*tag.cue))) for tag in tags),
        )


@lru_cache(maxsize=256)
def parts_of(text: str, vocabulary: Vocabulary, customer: str = "") -> Parts:
    cleaned = clean(text, customer)
    return Parts(
        cleaned,
        tuple(split(cleaned.text)),
        tuple(values.find(cleaned.text)),
        tuple(names_of(vocabulary).find(cleaned.text)),
    )
