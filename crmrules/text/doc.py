"""Builds the spaCy `Doc` of a cleaned text."""

import threading
from functools import lru_cache

from spacy.lang.en import English
from spacy.tokens import Doc
from spacy.vocab import Vocab, create_vocab

from crmrules.text.tokens import Token, stem
from crmrules.types.reading import Span

MOST_LEXEMES = 50_000
"""A `Vocab` keeps every word that it has seen, so one that has grown this large is replaced."""

_LOCK = threading.Lock()


@lru_cache(maxsize=1)
def _vocab() -> Vocab:
    return create_vocab("en", English.Defaults)


def _with_white_space(text: str, words: tuple[Token, ...]) -> list[Token]:
    """The tokens, and one for each gap that is more than a single space after a word."""
    tokens, at = [], 0
    for token in (*words, Token("", len(text), len(text))):
        at += bool(at) and text.startswith(" ", at)
        tokens += [Token(text[at : token.start], at, token.start), token]
        at = token.end
    return [token for token in tokens if token.text]


@lru_cache(maxsize=256)
def doc_of(text: str, words: tuple[Token, ...], sentences: tuple[Span, ...]) -> Doc:
    """`doc.text` is the text, `doc.sents` are its sentences, and `token.lemma_` is a stem."""
    tokens, openings = _with_white_space(text, words), {start for start, _ in sentences[1:]}
    with _LOCK:
        if len(_vocab()) > MOST_LEXEMES:
            _vocab.cache_clear()
        return Doc(
            _vocab(),
            words=[token.text for token in tokens],
            spaces=[text.startswith(" ", token.end) for token in tokens],
            lemmas=[stem(token.text) for token in tokens],
            sent_starts=[token.start == 0 or token.start in openings for token in tokens],
        )
