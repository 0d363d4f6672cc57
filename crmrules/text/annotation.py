"""A passage with its annotations, each of which is worked out when it is first asked for."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence
from functools import cached_property, lru_cache
from operator import itemgetter
from typing import TYPE_CHECKING

from crmrules.text import clauses, tables
from crmrules.text.mask import clean
from crmrules.text.names import Named, names_of, products_of
from crmrules.text.sentences import split
from crmrules.text.tokens import Token, tokenize
from crmrules.types.reading import Span
from crmrules.types.vocabulary import Vocabulary

if TYPE_CHECKING:
    from spacy.tokens import Doc

    from crmrules.values import Mentions

_SHORT_DRAFT, _TERSE_REPLY = 6, 3
_NO_VOCABULARY = Vocabulary()


class Annotation:
    """Offsets count in the cleaned text, and `clean.original` takes them back to the original."""

    def __init__(self, text: str, vocabulary: Vocabulary, customer: str) -> None:
        self.original = text
        self.clean = clean(text, customer)
        self.text = self.clean.text
        self.sentences = tuple(split(self.text))
        self._vocabulary = vocabulary

    @cached_property
    def tokens(self) -> tuple[Token, ...]:
        """The tokens of `doc` other than white space. They need no spaCy."""
        return tokenize(self.text)

    @cached_property
    def doc(self) -> Doc:
        """Shared by every reader of the same text. `token.lemma_` is the Snowball stem."""
        from crmrules.text.doc import doc_of

        return doc_of(self.text, self.tokens, self.sentences)

    @cached_property
    def clauses(self) -> tuple[Span, ...]:
        return tuple(clauses.cut(self.text, self.tokens, self.sentences))

    @cached_property
    def cells(self) -> tuple[tables.Cell, ...]:
        return tuple(tables.cells(self.original, self.clean))

    @cached_property
    def mentions(self) -> Mentions:
        from crmrules.values import Mentions

        return Mentions(self.text)

    @cached_property
    def names(self) -> list[Named]:
        """The ruleset's competitors and features."""
        return names_of(self._vocabulary).find(self.text)

    @cached_property
    def products(self) -> list[Named]:
        """The price list's products. The same words may also be in `names`, as a feature."""
        return products_of(self._vocabulary).find(self.text)

    @cached_property
    def foreign(self) -> tuple[Span, ...]:
        """The sentences that are not in English, which no detector can read."""
        from crmrules.text.languages import has_english, is_foreign

        is_alone = not has_english(self.text) and len(self.sentences) <= _TERSE_REPLY
        return tuple((a, b) for a, b in self.sentences if is_foreign(self.text[a:b], is_alone))

    @property
    def is_long(self) -> bool:
        """Whether this is a whole email, where each sentence risks one more false alarm."""
        return len(self.sentences) > _SHORT_DRAFT

    def sentence_at(self, offset: int) -> Span:
        return _span_at(self.sentences, offset)

    def clause_at(self, offset: int) -> Span:
        return _span_at(self.clauses, offset)

    def cell_at(self, offset: int) -> tables.Cell | None:
        at = bisect_right(self.cells, offset, key=lambda cell: cell.span[0]) - 1
        return self.cells[at] if at >= 0 and offset < self.cells[at].span[1] else None


def _span_at(spans: Sequence[Span], offset: int) -> Span:
    """The span that holds an offset, or the one before it for an offset between two."""
    return spans[max(0, bisect_right(spans, offset, key=itemgetter(0)) - 1)]


_cached = lru_cache(maxsize=256)(Annotation)


def annotate(text: str, vocabulary: Vocabulary = _NO_VOCABULARY, customer: str = "") -> Annotation:
    """`customer` is what the customer wrote, by which quotations of it are known and masked."""
    return _cached(text, vocabulary, customer)
