"""The features of each clause of a reply: whether it tells something, and whether it strays."""

from collections.abc import Iterator
from math import log1p
from typing import Any, NamedTuple

from crmrules.detect.acts.patterns import remainder
from crmrules.scope.exchange import Clause, Reply, stems_of
from crmrules.scope.subjects import Subjects
from crmrules.text import stem

_WORDS_OF_A_SUBJECT = 2
"""A request with fewer is a follow-up, which takes its subject from the turns before."""

Features = dict[str, Any]
"""Each is a number, a text's embedding, or a set of words that each have a weight."""


class Measured(NamedTuple):
    clause: Clause
    request: Clause | None
    """The clause of the customer's that it most likely answers."""
    tells: Features
    strays: Features


def measure(reply: Reply, subjects: Subjects | None) -> Iterator[Measured]:
    """Without `subjects` there is no embedding, and only the words count."""
    for clause in reply.clauses:
        request = _request(clause, reply, subjects)
        tells, strays = _tells_by_words(clause, reply), _strays_by_words(clause, request, reply)
        if subjects:
            tells |= _tells_by_meaning(clause, reply, subjects)
            strays |= _strays_by_meaning(clause, request, reply, subjects)
        yield Measured(clause, request, tells, strays)


def _request(clause: Clause, reply: Reply, subjects: Subjects | None) -> Clause | None:
    if not (requests := reply.requests[::-1]):
        return None
    if not subjects:
        return max(requests, key=lambda each: len(each.stems & clause.stems))
    likeness = subjects.likeness(clause.text, [each.text for each in requests])
    return requests[likeness.index(max(likeness))]


def _follows_up(request: Clause | None) -> bool:
    return request is None or len(request.stems) < _WORDS_OF_A_SUBJECT or request.has("leans_back")


def _vocabulary(clauses: list[Clause]) -> frozenset[str]:
    return frozenset(stem(word) for clause in clauses for word in clause.words if word.isalpha())


def _tells_by_words(clause: Clause, reply: Reply) -> Features:
    added, sentence = clause.stems - reply.known, clause.sentence
    unlisted = {*remainder(sentence, "pleasantry", "referral")}
    own = log1p(len(unlisted.intersection(clause.beyond(reply.known))))
    is_personal = clause.has("speaker")
    is_worded_so, is_declined = clause.is_worded_as_refusal, reply.declines
    return {
        "in a refusal": clause.in_refusal,
        "opens a refusal": clause.in_refusal and not clause.first,
        "in a refusal, of itself": clause.in_refusal and is_personal,
        "new words in a refusal": own * clause.in_refusal,
        "beside a refusal": reply.declines and not clause.in_refusal,
        "worded as a refusal": is_worded_so,
        "turns from a refusal": clause.has("turns_about") and not is_worded_so and is_declined,
        "question": sentence.is_question and not clause.has("suggests"),
        "new words": own,
        "no new word": not added,
        "offers a topic": bool(clause.stems & reply.topics) and reply.declines,
        "figure": any(word[0].isdigit() for word in added),
        "yes or no": clause.has("yes_or_no"),
        "of itself": is_personal,
        "pleasantry": clause.has("pleasantry"),
        "referral": clause.has("referral"),
        "words": _vocabulary([clause]),
    }


def _strays_by_words(clause: Clause, request: Clause | None, reply: Reply) -> Features:
    def is_looked_up(each: Clause) -> bool:
        return bool((each.stems - reply.known) & reply.looked_up)

    earlier = bool(reply.earlier and stems_of(" ".join(reply.earlier)) & reply.topics)
    is_asked = bool(request and request.stems & reply.topics)
    is_opening = clause.sentence is reply.clauses[0].sentence
    return {
        "names a topic": bool(clause.stems & reply.topics),
        "reply names a topic": any(
            e.stems & reply.topics for e in reply.clauses if not e.in_refusal
        ),
        "request names a topic": is_asked,
        "opens an answer on a topic": is_opening and is_asked and len(reply.requests) == 1,
        "follows up a topic": earlier and _follows_up(request),
        "looked up": any(map(is_looked_up, reply.clauses)),
        "serves": clause.has("serving"),
        "reply serves": any(each.has("serving") for each in reply.clauses if not each.in_refusal),
        "names terms": clause.has("names_terms") or "$" in clause.words,
        "request asks terms": bool(request and request.has("asks_terms")),
        "request is personal": bool(request and request.has("personal")),
        "reply declines": reply.declines,
        "several requests": len(reply.requests) > 1,
        "words": _vocabulary([clause]),
        "words of the request": _vocabulary([request] if request else []),
    }


def _tells_by_meaning(clause: Clause, reply: Reply, subjects: Subjects) -> Features:
    added = " ".join(clause.beyond(reply.known))
    return {
        "meaning": subjects.vector(clause.text),
        "new words fit the request": subjects.likeness(added, [reply.asked])[0] if added else 0,
    }


def _strays_by_meaning(
    clause: Clause, request: Clause | None, reply: Reply, subjects: Subjects
) -> Features:
    asked = request.text if request else ""
    pair = f"{asked} {clause.text}"
    topic, desk, rival = subjects.fits(pair)
    is_aside = clause.sentence is not reply.clauses[0].sentence and clause.has("another_thing")
    thread = max(map(subjects.lean, reply.earlier), default=0)
    return {
        "meaning": subjects.vector(pair) * subjects.is_a_desk,
        "meaning of the request": subjects.vector(asked) * subjects.is_a_desk,
        "fits a topic": topic,
        "fits a desk": desk,
        "fits another subject": rival,
        "pair leans": subjects.lean(pair),
        "clause leans": subjects.lean(clause.text),
        "request leans": subjects.lean(asked) if asked else 0,
        "thread leans": thread * _follows_up(request),
        "reply leans": subjects.lean(" ".join([reply.asked, *(e.text for e in reply.clauses)])),
        "aside leans": is_aside * subjects.lean(clause.text),
        "aside": is_aside,
    }
