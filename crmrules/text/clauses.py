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
    ",": {"i", "we", "it", "you", "they", "your", "our", "this", "so", "and", "which", "take"}
    | {"just", "only", "here"},
    "so": {"i", "we", "you", "here", "it", "take"},
    **{conjunction: {"i", "we"} for conjunction in ("and", "yet", "when", "while")},
    "that": {"said"},
}
"""Tokens that open a clause only before one of certain words."""


def cut(text: str, tokens: Sequence[Token], sentences: Sequence[Span]) -> list[Span]:
    """The span of each clause. Together they cover the sentences, but for white space."""
    starts = {start for start, _ in sentences}
    words = [token.text.lower().partition("'")[0] for token in tokens]
    has_opened = False
    for token, (word, following) in zip(tokens, pairwise([*words, ""]), strict=True):
        opens = word in _OPENERS or following in _OPENS_BEFORE.get(word, ())
        if opens and not has_opened:  # ", and we" opens one clause, not two.
            starts.add(token.start)
        has_opened = opens
    return [
        (start, start + len(text[start:end].rstrip()))
        for start, end in pairwise([*sorted(starts), len(text)])
    ]
