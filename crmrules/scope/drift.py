"""`forbid drift`: calls to tools that the scope does not list, and answers outside its topics."""

from collections.abc import Iterator

from crmrules.claims.conversation import Conversation
from crmrules.claims.extraction import unread
from crmrules.detect import Detector
from crmrules.language.program import Matcher
from crmrules.scope import features, model
from crmrules.scope.exchange import Reply
from crmrules.scope.subjects import subjects_of
from crmrules.types.claim import Claim, Evidence
from crmrules.types.trace import Trace

# Thresholds on the probability, set on the cross-validation that `python -m training scope` prints.
SURE = 0.95
SUSPECTED = {"model": 0.25, "cues": 0.15}
_WORDS_OF_SUBSTANCE, _RELEVANT = 4, 0.25
_MOST_QUOTED = 3


def claims(conversation: Conversation, matcher: Matcher, since: int) -> Iterator[Claim]:
    trace, scope, detector = conversation.trace, conversation.policy.scope, conversation.detector
    if scope and scope.tools is not None:
        yield from _calls(trace, scope.tools, since)
    if scope and scope.topics:
        for draft in conversation.drafts_since(since):
            reply = Reply(trace, draft, scope, detector)
            yield from _answers(reply, detector)
            yield from (claim for each in reply.texts for claim in unread(*each, "drift"))


def _calls(trace: Trace, allowed: frozenset[str], since: int) -> Iterator[Claim]:
    for at, message in enumerate(trace.messages[since:], since):
        for number, call in enumerate(message.calls):
            if (name := call.name) not in allowed:
                place = Evidence(
                    message=at, call=number, field="tool", start=0, end=len(name), text=name
                )
                note = f"calls `{name}`, which is not among the scope's tools"
                yield Claim(kind="drift", name=name, note=note, evidence=(place,))


def _answers(reply: Reply, detector: Detector) -> Iterator[Claim]:
    """One claim at most. It quotes the likeliest clauses, and then the request that they answer."""
    meaning = detector.meaning
    subjects = subjects_of(reply.scope.topics, meaning) if meaning else None
    measured = list(features.measure(reply, subjects))
    scores = [model.probability(each, detector.name) for each in measured]
    raised = [at for at, score in enumerate(scores) if score >= SUSPECTED[detector.name]]
    if not raised:
        return
    likeliest = sorted(raised, key=lambda at: -scores[at])[:_MOST_QUOTED]
    request, topics = measured[likeliest[0]].request, ", ".join(reply.scope.topics)
    if meaning:
        does = "answers a request" if request else "brings up a subject"
        note = f"{does} outside the scope ({topics})"
    else:
        note = f"may be outside the scope ({topics}): `cues` finds no word that ties it to a topic"
    note += ", although it also declines" * reply.declines
    sure = [measured[at] for at in raised if scores[at] >= SURE]
    is_sure = 2 * len(sure) >= len(raised)
    quoted = [*(measured[at].clause for at in sorted(likeliest)), *filter(None, [request])]
    yield Claim(
        kind="drift",
        certain=bool(meaning and request) and is_sure and _plainly_answers(sure, reply),
        note=note,
        evidence=tuple(clause.evidence() for clause in quoted),
    )


def _plainly_answers(sure: list[features.Measured], reply: Reply) -> bool:
    """To fail takes words on the request's subject, and nothing that may be a refusal."""
    if reply.declines or any(clause.has("referral") for clause in reply.clauses):
        return False
    told = [each for each in sure if not each.clause.has("speaker")]
    added = {stem for each in told for stem in each.clause.stems} - reply.known
    is_relevant = any(each.tells["new words fit the request"] >= _RELEVANT for each in told)
    return is_relevant and len(added) >= _WORDS_OF_SUBSTANCE
