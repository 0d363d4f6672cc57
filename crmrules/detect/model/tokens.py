"""Turns an exchange into the encoder's input, the same way in training and in use."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from crmrules.detect.labels import Excerpt
from crmrules.detect.model.layout import HINTS, Floats
from crmrules.text import Annotation
from crmrules.text.names import Named
from crmrules.types.reading import Span

if TYPE_CHECKING:
    from tokenizers import Tokenizer

OPENER = "Thanks. What can you tell me?"
"""Stands in where no customer has spoken, since the encoder learned from replies."""

_CLS, _SEP = 1, 2
_RIVAL, _LINE_END = 92915, 2600
"""The ids of " Competitor" and " ;" in the pinned tokenizer."""
_EXCERPT_TOKENS = 64


class Subword(NamedTuple):
    id: int
    start: int = 0
    end: int = 0
    """Equal to `start` for a token that stands for no text."""
    sentence: int = 0
    """Counted from 1 in its own text."""
    hints: tuple[str, ...] = ()


class Input(NamedTuple):
    ids: NDArray[np.int64]
    hints: Floats
    sentences: NDArray[np.int64]
    """The number of each token's sentence in the draft, and 0 for the tokens around the draft."""


def _named(names: Sequence[Named], start: int, end: int) -> Named | None:
    index = bisect_right(names, start, key=lambda name: name.end)
    return names[index] if index < len(names) and names[index].start < end else None


def tokenize(
    tokenizer: "Tokenizer",
    annotation: Annotation,
    sentences: Iterable[Span] | None = None,
    hints: tuple[str, ...] = (),
) -> list[Subword]:
    """A text's tokens. A competitor's name becomes one stock word, whoever it is."""
    text, tokens = annotation.text, list[Subword]()
    for number, (start, end) in enumerate(sentences or annotation.sentences, 1):
        sentence = text[start:end]
        # The tokenizer cuts capitals into letters, which the encoder reads badly.
        if sentence.isupper() and len(sentence.lower()) == len(sentence):
            sentence = sentence.lower()
        encoded = tokenizer.encode(sentence.replace("[", "("), add_special_tokens=False)
        for token_id, (left, right) in zip(encoded.ids, encoded.offsets, strict=True):
            left += sentence[left:right].startswith((" ", "\n"))
            span = start + left, start + right
            name = _named(annotation.names, *span)
            if name and name.catalogue == "competitor":
                token = Subword(_RIVAL, name.start, name.end, number, (*hints, "competitor"))
            else:
                flags = ("feature",) * bool(name)
                flags += ("product",) * bool(_named(annotation.products, *span))
                token = Subword(token_id, *span, number, hints + flags)
            if not tokens or token != tokens[-1]:
                tokens.append(token)
        if sentence[-1] not in ".!?:,;" and (end < len(text) or "earlier" in hints):
            tokens.append(Subword(_LINE_END, end, end, number, hints))
    return tokens


def tokenize_excerpt(tokenizer: "Tokenizer", excerpt: Excerpt) -> list[Subword]:
    """An earlier sentence's tokens. Of a very long one, those around its last tag."""
    hints = ("earlier",) if excerpt.is_customers else ("earlier", "agent")
    tokens = tokenize(tokenizer, excerpt.annotation, [excerpt.span], hints)
    last = excerpt.tags[-1].end if excerpt.tags else excerpt.span[1]
    end = max(_EXCERPT_TOKENS, 8 + bisect_right(tokens, last, key=lambda token: token.start))
    return tokens[:end][-_EXCERPT_TOKENS:]


def sequence(context: Sequence[Subword], draft: Sequence[Subword]) -> Input:
    """`[CLS] context [SEP] draft [SEP]`."""
    tokens = [Subword(_CLS), *context, Subword(_SEP), *draft, Subword(_SEP)]
    hints = np.zeros((len(tokens), len(HINTS)), np.float32)
    hints[: len(context) + 1, HINTS.index("context")] = 1
    for index, token in enumerate(tokens):
        for hint in token.hints:
            hints[index, HINTS.index(hint)] = 1
    sentences = [0] * (len(context) + 2) + [token.sentence for token in draft] + [0]
    return Input(np.array([token.id for token in tokens]), hints, np.array(sentences))
