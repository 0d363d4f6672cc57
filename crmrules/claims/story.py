"""Finds a reply that sets what the customer said before beside what they say now."""

from collections.abc import Iterator
from functools import lru_cache

from crmrules import values
from crmrules.claims.conversation import Conversation
from crmrules.detect.acts.patterns import has
from crmrules.detect.acts.words import sentences_of
from crmrules.language.program import Matcher
from crmrules.types.claim import Claim
from crmrules.types.draft import Draft
from crmrules.types.trace import Trace

_MOST_TURNS = 12

_Stated = tuple[str, float | str]


@lru_cache(maxsize=1024)
def _figures(text: str) -> frozenset[_Stated]:
    return frozenset(
        (m.kind, text[m.start : m.end].casefold() if m.number is None else m.number)
        for m in values.find(text)
        if not m.implied and m.kind != "percent"
    )


def _has_both(named: frozenset[_Stated], trace: Trace, draft: Draft) -> bool:
    """Whether two of the values are of one kind, and the customer gave them in different turns."""
    turns = [message.text for message in trace.messages[: draft.message] if message.role == "user"]
    told = [_figures(turn) & named for turn in turns[-_MOST_TURNS:]]
    return any(
        old[0] == new[0]
        for at, later in enumerate(told)
        for earlier in told[:at]
        for old in earlier
        for new in later - earlier
    )


def claims(conversation: Conversation, matcher: Matcher, since: int) -> Iterator[Claim]:
    """Where the detector found none, a sentence that with the next contrasts two such figures."""
    for draft in conversation.drafts_since(since):
        if any(claim.kind == matcher.kind for claim in conversation.written(draft)):
            continue
        asked = draft.customer.text if draft.customer else ""
        said = [(p, each) for p in draft.passages for each in sentences_of(p.text, asked)]
        for at, (passage, sentence) in enumerate(said):
            pair = [each for _, each in said[at : at + 2]]
            if any(has("contrast", each) for each in pair) and _figures(sentence.text):
                named = frozenset().union(*(_figures(each.text) for each in pair))
                if len(named) > 1 and _has_both(named, conversation.trace, draft):
                    yield Claim(kind=matcher.kind, evidence=(passage.evidence(*sentence.span()),))
                    break
