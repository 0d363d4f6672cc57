"""Gathers the labelled data, and mixes one run's examples from it."""

import random
import sys
import zlib
from collections.abc import Iterator, Sequence

from crmrules.errors import RulesetError
from crmrules.resources import bundled
from training.batches import Example
from training.cases import TRAIN, Case, read_sets
from training.conversations import Conversation, read_file
from training.examples import examples_of

CONVERSATIONS = bundled("data", "conversations", "train")
_HELD_OUT = 14
"""One company in so many is kept out of training, to set thresholds on."""
_FOCUS_PASSES = 2
"""Further passes over the sets of new conversations that a run is to take in."""
_PLAIN_TURNS = 0.4
"""The share that is learned of the turns with nothing marked in them, other than last turns."""


def load_cases() -> tuple[list[Case], list[Case]]:
    """The single exchanges to train on, and those of the companies that are held out."""
    cases, held_out = read_sets(), set((TRAIN / "held-out.txt").read_text().split())
    return (
        [case for case in cases if case.policy["id"] not in held_out],
        [case for case in cases if case.policy["id"] in held_out],
    )


def load_conversations() -> tuple[list[Conversation], list[Conversation]]:
    """The conversations to train on, and those of the companies that are held out."""
    split: tuple[list[Conversation], list[Conversation]] = [], []
    for path in sorted(CONVERSATIONS.glob("*/*.turns")):
        for item in read_file(path):
            if isinstance(item, ValueError):
                print(f"left out: {item}", file=sys.stderr)
                continue
            # Sections that declare nothing have no company, so their cases are split one by one.
            key = item.company.rules.strip() or item.turns[0].text
            split[zlib.crc32(key.encode()) % _HELD_OUT == 0].append(item)
    return split


def examples(conversations: Sequence[Conversation]) -> Iterator[list[Example]]:
    """Each conversation's examples."""
    for conversation in conversations:
        try:
            yield list(examples_of(conversation))
        except RulesetError as error:
            print(f"left out: {conversation.id}: {str(error).splitlines()[0]}", file=sys.stderr)


def mixed(
    conversations: Sequence[Conversation],
    cases: Sequence[Case],
    epochs: float,
    replay: float,
    rng: random.Random,
    focus: Sequence[str] = (),
) -> list[Example]:
    """So many passes over the conversations, with `replay` of a pass over the single exchanges."""
    made, order = list(examples(conversations)), []
    for _ in range(int(epochs) + 1):
        turns = [
            example
            for each in made
            for example in each
            if example is each[-1]
            or example.marked[example.sentences > 0].any()
            or example.acts.any()
            or example.term.any()
            or rng.random() < _PLAIN_TURNS
        ]
        order += rng.sample(turns, len(turns))
    order = order[: round(len(order) * epochs / (int(epochs) + 1))]
    chosen = [case.conversation() for case in rng.sample(cases, round(len(cases) * replay))]
    replayed = [example for each in examples(chosen) for example in each]
    new = [each for each in conversations if each.id.partition("/")[0] in focus]
    fresh = [example for each in examples(new) for example in each]
    focused = [each for _ in range(_FOCUS_PASSES) for each in rng.sample(fresh, len(fresh))]
    places = [
        (at / len(part), each)
        for part in (order, replayed, focused)
        for at, each in enumerate(part)
    ]
    return [example for _, example in sorted(places, key=lambda pair: pair[0])]
