"""Cuts sentences into clauses, at the words and marks that open a new statement."""

from collections.abc import Sequence
from itertools import pairwise

from crmrules.text.tokens import Token
from crmrules.types.reading import Span

_OPENERS = frozenset({
    ";", "—", "–", "but", "however", "although", "though", "whereas", "instead", "nonetheless",
    "nevertheless", "because",
})  # fmt: skip
_OPENS_BEFORE = {
    ",": {"i", "we", "it", "you", "so", "which", "take", "just", "only", "here"},
    "so": {"i", "we", "you", "here", "it", "take"},
    "and": {"i", "we"},
    "that": {"said"},
}
"""Tokens that open a clause only before one of certain words."""


def cut(text: str, tokens: Sequence[Token], sentences: Sequence[Span]) -> list[Span]:
    """The span of each clause. Together they cover the sentences, but for white space."""
    starts = {start for start, _ in sentences}
    words = [token.text.lower() for token in tokens]
    for token, (word, following) in zip(tokens, pairwise([*words, ""]), strict=True):
        if word in _OPENERS or following in _OPENS_BEFORE.get(word, ()):
            starts.add(token.start)
    return [
        (start, start + len(text[start:end].rstrip()))
        for start, end in pairwise([*sorted(starts), len(text)])
    ]
