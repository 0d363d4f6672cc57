"""The entailment model, tuned to tell whether a statement contradicts some lines of a source."""

from collections.abc import Sequence
from functools import cache, lru_cache

from tokenizers import Tokenizer

from crmrules.detect.model.hub import ENCODER
from crmrules.detect.model.layout import POSITIONS
from crmrules.detect.model.runtime import Encoder
from crmrules.resources import bundled

_LINE_TOKENS, _SITUATION_TOKENS, _STATEMENT_TOKENS = 96, 56, 96
_OPENING, _SEPARATOR = 1, 2


def encode(tokenizer: Tokenizer, lines: Sequence[str], situation: str, statement: str) -> list[int]:
    """The model's input: the lines and what the customer said as premise, then the statement."""

    def ids(text: str) -> list[int]:
        encodable = text.encode(errors="replace").decode()
        return list(tokenizer.encode(encodable, add_special_tokens=False).ids)

    premise = [token for line in lines for token in ids(line)[:_LINE_TOKENS]]
    if situation:
        premise += ids("Customer:") + ids(situation)[-_SITUATION_TOKENS:]
    return [_OPENING, *premise, _SEPARATOR, *ids(statement)[:_STATEMENT_TOKENS], _SEPARATOR]


@cache
def _encoder() -> Encoder:
    return Encoder(ENCODER, "entailment", bundled("data", "model", "contradiction.safetensors"))


@lru_cache(maxsize=4096)
def contradicts(lines: tuple[str, ...], situation: str, statement: str) -> float:
    """The probability that the statement, said to this customer, contradicts the lines."""
    encoder = _encoder()
    ids = encode(encoder.tokenizer, lines, situation, statement)
    pairs = POSITIONS["entailment"].pairs(len(ids))
    return float(encoder.run(words=encoder.words(ids), pairs=pairs)[0, 0])
