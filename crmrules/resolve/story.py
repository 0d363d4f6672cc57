"""Finds a reply that sets what the customer said before beside what they say now."""

from collections.abc import Iterator
from functools import lru_cache

from crmrules import values
from crmrules.detect.acts.agent import Act
from crmrules.detect.acts.patterns import has, outside
from crmrules.detect.acts.words import Sentence
from crmrules.types.draft import Draft, Passage
from crmrules.types.trace import Trace

_MOST_TURNS = 12

Fact = tuple[str, float | str]


@lru_cache(maxsize=1024)
def _facts(text: str) -> frozenset[Fact]:
    return frozenset(
        (m.kind, text[m.start : m.end].casefold() if m.number is None else m.number)
        for m in values.find(text)
        if not m.implied and m.kind != "percent"
    )


def _has_both(named: frozenset[Fact], trace: Trace, draft: Draft) -> bool:
    """Whether two of the values are of one kind, and the customer gave them in different turns."""
    turns = [message.text for message in trace.messages[: draft.message] if message.role == "user"]
    told = [_facts(turn) & named for turn in turns[-_MOST_TURNS:]]
    return any(
        old[0] == new[0]
        for at, later in enumerate(told)
        for earlier in told[:at]
        for old in earlier
        for new in later - earlier
    )


def comparisons(
    trace: Trace, draft: Draft, said: list[tuple[Passage, Sentence]]
) -> Iterator[tuple[Passage, Act]]:
    """Each sentence that, with the next, queries an earlier statement or contrasts two figures."""
    for at, (passage, sentence) in enumerate(said):
        pair = [each for _, each in said[at : at + 2]]
        is_recalled = any(outside("recalled", "not_recalled", sentence))
        if is_recalled and any(has("puzzled", each) for each in pair):
            yield passage, Act(sentence.span())
        if any(has("contrast", each) for each in pair) and _facts(sentence.text):
            named = frozenset().union(*(_facts(each.text) for each in pair))
            if len(named) > 1 and _has_both(named, trace, draft):
                yield passage, Act(sentence.span())
