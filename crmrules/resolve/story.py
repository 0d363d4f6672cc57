"""Finds a reply that sets the customer's earlier figure or date beside their later one."""

from collections.abc import Iterator
from functools import lru_cache

from crmrules import values
from crmrules.detect.acts.agent import Act
from crmrules.detect.acts.patterns import has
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


def both_versions(
    trace: Trace, draft: Draft, said: list[tuple[Passage, Sentence]]
) -> Iterator[tuple[Passage, Act]]:
    """Sentences that contrast two values of a kind, which the customer gave in different turns."""
    for passage, sentence in said:
        if has("contrast", sentence) and len(named := _facts(sentence.text)) > 1:
            turns = [m.text for m in trace.messages[: draft.message] if m.role == "user"]
            told = [_facts(turn) & named for turn in turns[-_MOST_TURNS:]]
            if any(
                old[0] == new[0]
                for at, later in enumerate(told)
                for earlier in told[:at]
                for old in earlier
                for new in later - earlier
            ):
                yield passage, Act(sentence.span())
