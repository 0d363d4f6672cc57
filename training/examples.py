"""Turns span-labelled cases into the encoder's inputs and a label for each token."""

import re
from collections.abc import Iterable

import numpy as np
from tokenizers import Tokenizer

from crmrules.detect.model import layout
from crmrules.detect.model.hub import ENCODER
from crmrules.detect.model.layout import Floats
from crmrules.detect.model.tokens import Token, sequence, tokenize
from crmrules.text.mask import clean
from crmrules.text.names import names_of
from crmrules.text.sentences import split
from crmrules.types.vocabulary import Name, Vocabulary
from training.batches import Example
from training.cases import TRAIN, Case, Mark, Policy, read_sets

_UNMARKED_WEIGHT = 0.15
_UNMARKED_NUMBER_WEIGHT = 0.4
_DIGIT = re.compile(r"\d")


def vocabulary_of(policy: Policy) -> Vocabulary:
    competitors, features, missing = (
        tuple(Name(name, tuple(aliases)) for name, aliases in policy[key].items())
        for key in ("competitors", "available", "unavailable")
    )
    return Vocabulary(competitors, features, missing)


def load_cases() -> tuple[list[Case], list[Case]]:
    """The training cases, and those of the companies that are held out to measure with."""
    cases, held_out = read_sets(), set((TRAIN / "held-out.txt").read_text().split())
    return (
        [case for case in cases if case.policy["id"] not in held_out],
        [case for case in cases if case.policy["id"] in held_out],
    )


def _side(
    tokenizer: Tokenizer, case: Case, text: str, marks: list[Mark], customer: str
) -> tuple[list[Token], Floats]:
    cleaned = clean(text, customer)
    names = names_of(vocabulary_of(case.policy)).find(cleaned.text)
    sentences = tokenize(tokenizer, cleaned.text, split(cleaned.text), names)
    tokens = [token for sentence in sentences for token in sentence]
    targets = np.zeros((len(tokens), 5), dtype=np.float32)
    spans = {i: cleaned.original(t.start, t.end) for i, t in enumerate(tokens) if t.end > t.start}
    for index, (start, end) in spans.items():
        stands_out = _DIGIT.search(text, start, end) or tokens[index].catalogue
        targets[index, 3] = _UNMARKED_NUMBER_WEIGHT if stands_out else _UNMARKED_WEIGHT
    for mark in marks:
        inside = [i for i, (start, end) in spans.items() if start < mark.end and mark.start < end]
        if inside:
            role, stance = layout.ROLES.index(mark.role), layout.STANCES.index(mark.stance)
            # Every mark counts about the same, however many tokens it has.
            share = 1 / len(inside)
            targets[inside] = role, stance, mark.adds, max(share, _UNMARKED_WEIGHT), share
    return tokens, targets


def examples_of(cases: Iterable[Case]) -> list[Example]:
    tokenizer = Tokenizer.from_file(str(ENCODER.fetch("tokenizer.json")))
    special = np.zeros((1, 5), dtype=np.float32)
    examples = []
    for case in cases:
        customer, theirs = _side(tokenizer, case, case.customer, case.customer_marks, "")
        draft, ours = _side(tokenizer, case, case.body, case.body_marks, case.customer)
        targets = np.concatenate([special, theirs, special, ours, special])
        examples.append(Example(*sequence(customer, draft), targets))
    return examples
