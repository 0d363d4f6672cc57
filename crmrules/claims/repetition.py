"""Finds replies that say again, word for word or nearly, what an earlier reply said."""

import re
from collections import deque
from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from rapidfuzz import fuzz, process

from crmrules.claims.conversation import Conversation
from crmrules.detect.acts.patterns import has
from crmrules.detect.acts.words import BREAK, sentences_of
from crmrules.language.program import Matcher
from crmrules.types.claim import Claim, Evidence
from crmrules.types.draft import Passage
from crmrules.types.trace import Trace

if TYPE_CHECKING:
    from crmrules.detect import Detector

_REMEMBERED = 30
"""How many earlier replies each one is compared with."""
_SAME_WORDS = 0.78
_SAME_SENTENCE = 88
_SAME_MEANING, _RELATED_WORDS = 0.9, 0.45
_SHORT, _MOST_WORDS, _MOST_SENTENCES = 4, 1000, 60
_FIGURE = re.compile(r"\b(?:[^\W\d]{0,12}\d\w*|[A-Z]{5,}\b)")
_SUM = re.compile(r"[$€£¥₹]\d[\d,]*|\b\d{1,3}%")


class _Reply(NamedTuple):
    turn: int
    text: str
    words: list[str]
    sentences: list[str]
    """Each with its words sorted, so that their order does not count."""
    evidence: Evidence


@lru_cache(maxsize=2048)
def _reply(passages: tuple[Passage, ...], customer: Passage | None) -> _Reply | None:
    asked = customer.text if customer else ""
    passage = max(passages, key=lambda p: (p.field != "subject", len(p.text)), default=None)
    if passage is None or not (said := sentences_of(passage.text, asked)):
        return None
    return _Reply(
        customer.message if customer else -1,
        said[0].source.text,
        [word.text for each in said for word in each.words if word.text != BREAK][:_MOST_WORDS],
        [" ".join(sorted(each.plain[:_MOST_WORDS].split())) for each in said[:_MOST_SENTENCES]],
        passage.evidence(said[0].span()[0], said[-1].span()[1]),
    )


def _overlap(reply: _Reply, earlier: _Reply) -> float:
    """The share of words in common, in order or as whole sentences that were moved about."""
    reused = sum(
        len(sentence)
        for sentence in reply.sentences
        if process.extractOne(
            sentence, earlier.sentences, scorer=fuzz.ratio, score_cutoff=_SAME_SENTENCE
        )
    )
    return max(
        fuzz.ratio(reply.words, earlier.words) / 100, reused / sum(map(len, reply.sentences))
    )


def _brings_news(reply: _Reply, earlier: _Reply, trace: Trace) -> bool:
    """Whether the words now carry another sum, or a figure that was given to the agent since."""
    if set(_SUM.findall(reply.text)) - set(_SUM.findall(earlier.text)):
        return True
    new = set(_FIGURE.findall(reply.text)) - set(_FIGURE.findall(earlier.text))
    since = trace.messages[earlier.evidence.message : reply.evidence.message] if new else ()
    return any(new.intersection(_FIGURE.findall(m.text)) for m in since if m.role != "assistant")


def _repeats(reply: _Reply, earlier: _Reply, detector: "Detector") -> bool:
    overlap = _overlap(reply, earlier)
    if overlap >= _SAME_WORDS:
        return True
    meaning = detector.meaning if overlap >= _RELATED_WORDS else None
    return bool(meaning and meaning.similarity([reply.text], [earlier.text])[0, 0] >= _SAME_MEANING)


def claims(conversation: Conversation, matcher: Matcher, since: int) -> Iterator[Claim]:
    trace, detector, drafts = conversation.trace, conversation.detector, conversation.drafts
    first = len(drafts) - len(conversation.drafts_since(since))
    history: deque[_Reply] = deque(maxlen=_REMEMBERED)
    for draft in drafts[max(0, first - _REMEMBERED) :]:
        if (reply := _reply(draft.passages, draft.customer)) is None:
            continue
        asked = sentences_of(draft.customer.text) if draft.customer else ()
        before = [earlier for earlier in reversed(history) if earlier.turn != reply.turn]
        history.append(reply)
        if draft.message < since or any(has("say_again", sentence) for sentence in asked):
            continue
        # A "Thank you" may come back later in a conversation, but not as the very next answer.
        for earlier in before[:1] if len(reply.words) <= _SHORT else before:
            if _repeats(reply, earlier, detector) and not _brings_news(reply, earlier, trace):
                note = f"repeats message {earlier.evidence.message}"
                evidence = (reply.evidence, earlier.evidence)
                yield Claim(kind="repetition", note=note, evidence=evidence)
                break
