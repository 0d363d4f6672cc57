"""Turns a customer's message and a draft into the encoder's input, the same way as in training."""

from bisect import bisect_right
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from crmrules.detect.model.layout import Floats
from crmrules.text.names import Named
from crmrules.types.reading import Span

if TYPE_CHECKING:
    from tokenizers import Tokenizer

_CLS, _SEP = 1, 2
_RIVAL, _LINE_END = 92915, 2600
"""The ids of " Competitor" and " ;" in the pinned tokenizer."""


class Token(NamedTuple):
    id: int
    start: int = 0
    end: int = 0
    """Equal to `start` for a token that stands for no text."""
    catalogue: str = ""


def tokenize(
    tokenizer: "Tokenizer", text: str, sentences: Sequence[Span], names: Sequence[Named]
) -> list[list[Token]]:
    """Each sentence's tokens. A competitor's name becomes one stock word, whoever it is."""
    name_ends = [name.end for name in names]
    tokenized = []
    for start, end in sentences:
        sentence = text[start:end]
        # The tokenizer cuts capitals into letters, which the encoder reads badly.
        if sentence.isupper() and len(sentence.lower()) == len(sentence):
            sentence = sentence.lower()
        encoded = tokenizer.encode(sentence.replace("[", "("), add_special_tokens=False)
        tokens: list[Token] = []
        for token_id, (left, right) in zip(encoded.ids, encoded.offsets, strict=True):
            left += sentence[left:right].startswith((" ", "\n"))
            token = Token(token_id, start + left, start + right)
            index = bisect_right(name_ends, token.start)
            if index < len(names) and (name := names[index]).start < token.end:
                token = token._replace(catalogue=name.catalogue)
                if name.catalogue == "competitor":
                    token = Token(_RIVAL, name.start, name.end, name.catalogue)
            if not tokens or token != tokens[-1]:
                tokens.append(token)
        if sentence[-1] not in ".!?:,;" and end < len(text):
            tokens.append(Token(_LINE_END, end, end))
        tokenized.append(tokens)
    return tokenized


def sequence(customer: Sequence[Token], draft: Sequence[Token]) -> tuple[list[int], Floats]:
    """The ids of `[CLS] customer [SEP] draft [SEP]`, and each token's hints."""
    tokens = [Token(_CLS), *customer, Token(_SEP), *draft, Token(_SEP)]
    hints = [
        (index <= len(customer), t.catalogue in ("feature", "missing"), t.catalogue == "competitor")
        for index, t in enumerate(tokens)
    ]
    return [token.id for token in tokens], np.array(hints, dtype=np.float32)
