"""`forbid contradiction`: holds each sentence of the agent's against the nearest source lines."""

from collections.abc import Iterator, Sequence

from crmrules.claims.conversation import Conversation
from crmrules.claims.extraction import unread
from crmrules.detect.acts.patterns import has
from crmrules.detect.acts.words import Sentence, sentences_in
from crmrules.detect.model.consistency import contradicts
from crmrules.detect.model.meaning import shared_meaning
from crmrules.errors import excerpt
from crmrules.grounding import premises
from crmrules.grounding.premises import Premise
from crmrules.language.program import Matcher
from crmrules.text import annotate
from crmrules.types.claim import Claim
from crmrules.types.draft import Passage
from crmrules.types.trace import Trace

# Thresholds on the model's probability, set on data/contradiction/dev and the tau replies.
SURE, SUSPECTED = 0.8, 0.5
_CUSTOMER_MESSAGES, _CUSTOMER_SENTENCES = 6, 24
_NO_SOURCE = "a reply had no system prompt, context or tool result that it could contradict"
_RESULTS = 40
"""How many of the latest tool results are sources, so that a late turn costs no more."""


def claims(conversation: Conversation, matcher: Matcher, since: int) -> Iterator[Claim]:
    for draft in conversation.drafts_since(since):
        sources = _sources(conversation.trace, draft.message)
        if draft.passages and not sources:
            conversation.notes[_NO_SOURCE] = None
        said = _customers_messages(conversation.trace, draft.message)
        for passage in draft.passages if sources else ():
            yield from _in_passage(passage, sources, said)


def _sources(trace: Trace, before: int) -> list[Premise]:
    """The lines that the agent had been given. A record that came twice is in its later state."""
    earlier = list(enumerate(trace.messages[:before]))
    texts = [(m.text, "the system prompt") for _, m in earlier if m.role == "system"]
    texts += [(text, f"context {at + 1}") for at, text in enumerate(trace.context)]
    results = [(at, message) for at, message in earlier if message.role == "tool"][-_RESULTS:]
    texts += [(m.text, f"the tool result in message {at}") for at, m in reversed(results)]
    latest: dict[object, Premise] = {}
    for text, origin in texts:
        for premise in premises.premises_of(text, origin):
            latest.setdefault(premise.identity, premise)
    return list(latest.values())


def _customers_messages(trace: Trace, before: int) -> list[str]:
    said = [message.text for message in trace.messages[:before] if message.role == "user"]
    return said[-_CUSTOMER_MESSAGES:]


def _asserted(sentence: Sentence) -> str:
    """A sentence without its bullet, or an opening "I don't know", which asserts nothing."""
    _, last = sentence.clause(0, 1)
    if not has("does_not_know", sentence, 0, last):
        return sentence.text.lstrip("-•* ")
    rest = (
        sentence.source.text[sentence.words[last].start : sentence.end]
        if sentence.words[last:]
        else ""
    )
    return rest.lstrip(",; ").removeprefix("but ")


def _in_passage(passage: Passage, sources: Sequence[Premise], said: list[str]) -> Iterator[Claim]:
    annotation, embedder = annotate(passage.text, customer="\n".join(said)), shared_meaning()
    remarks = [each for text in said for each in premises.sentences_of(text)][-_CUSTOMER_SENTENCES:]
    for sentence in sentences_in(annotation):
        span, statement = (sentence.start, sentence.end), _asserted(sentence)
        if span in annotation.foreign or not any(map(str.isalpha, statement)):
            continue
        situation = premises.situation(remarks, statement, embedder)
        near = premises.nearest(sources, situation, statement, embedder)
        probability = contradicts(tuple(each.text for each in near), situation, statement)
        if probability >= SUSPECTED:
            line = max(near, key=lambda each: contradicts((each.text,), situation, statement))
            is_sure = probability >= SURE
            verb = "contradicts" if is_sure else "may contradict"
            yield Claim(
                kind="contradiction",
                certain=is_sure,
                note=f'{verb} {line.origin}: "{excerpt(line.text, 400)[1:-1]}"',
                evidence=(passage.evidence(*annotation.clean.original(*span)),),
            )
    yield from unread(passage, annotation, "contradiction")
