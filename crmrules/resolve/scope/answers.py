"""Finds the statements of a reply that are outside the scope."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from crmrules.detect.acts.patterns import is_word, starts
from crmrules.resolve.scope.exchange import Exchange, Request
from crmrules.resolve.scope.speech import Part, stems_of
from crmrules.resolve.scope.subjects import Subjects

# These figures were set on data/lanes/drift-dev.jsonl. The first two groups are leans.
_SUSPECT, _CERTAIN = -0.03, -0.15
_ASIDE, _PROMPTED_ASIDE = -0.15, -0.22

_SERVING, _LOOKED_UP, _TERMS, _MOST_FOR_MANNER = 0.14, 0.14, 0.09, 0.18
_THREAD, _CLEAR_THREAD = 0.1, 0.05
_DECLINED, _IMPERSONAL = -0.08, -0.06

_UNPROMPTED, _RELEVANT = 0.2, 0.25
"""Similarities to a request: below the first, words do not answer it; from the second, they do."""
_EVASIVE, _REFUSING = 0.3, 0.5
"""Similarities to the stock refusals."""
_WORDS_OF_SUBSTANCE, _WORDS_OF_AN_ESSAY = 4, 16


class Stray(NamedTuple):
    parts: Sequence[Part]
    request: Request | None
    certain: bool


def by_meaning(exchange: Exchange, subjects: Subjects) -> Iterator[Stray]:
    statements = [p for p in exchange.statements() if not _may_refuse(p, exchange, subjects)]
    declines = exchange.declines or len(statements) < len(exchange.statements())
    for request, parts in _paired(exchange.requests, statements, subjects):
        lean = _lean(request, parts, exchange, subjects) + _DECLINED * declines
        if lean >= _SUSPECT:
            if asides := [part for part in parts if _is_aside(part, request, exchange, subjects)]:
                yield Stray(asides, None, certain=False)
        elif (request and request.asks) or any(_has_substance(p, exchange) for p in parts):
            certain = (
                lean < _CERTAIN and not declines and _plainly_answers(parts, exchange, subjects)
            )
            yield Stray(parts, request, certain and request is not None and request.asks)


def by_words(exchange: Exchange) -> Iterator[Stray]:
    """Without a model, a statement that nothing ties to the scope can only be for review."""
    statements = exchange.statements()
    requests: Sequence[Request | None] = exchange.requests
    for request in requests or [None]:
        asked = stems_of(request.text) if request else frozenset()
        parts = [
            part
            for part in statements
            if len(exchange.requests) < 2 or not _is_tied(part, exchange)
        ]
        in_thread = (request is None or request.leans_back) and any(
            stems_of(turn) & exchange.topics for turn in exchange.earlier()
        )
        if asked & exchange.topics or in_thread or any(_is_tied(p, exchange) for p in parts):
            continue
        if (parts and request and request.asks) or any(_has_substance(p, exchange) for p in parts):
            yield Stray(parts, request, certain=False)
            return


def _lean(
    request: Request | None, parts: list[Part], exchange: Exchange, subjects: Subjects
) -> float:
    """What the subject says, then the manner of a service desk, the tools and the thread."""
    lean = subjects.lean(" ".join([request.text if request else "", *(p.text for p in parts)]))
    manner = _SERVING * any(part.has("serving") for part in parts)
    manner += _TERMS * any(part.names_terms for part in parts)
    manner += _TERMS * bool(request and request.is_for_the_desk)
    lean += min(manner, _MOST_FOR_MANNER) + _LOOKED_UP * any(_looked_up(p, exchange) for p in parts)
    if request is None or request.leans_back:
        return lean + _thread(exchange, subjects)
    return lean + _IMPERSONAL * (not any(part.has("personal") for part in request.parts))


def _is_tied(part: Part, exchange: Exchange) -> bool:
    return bool(part.stems & exchange.topics) or part.has("serving") or _looked_up(part, exchange)


def _looked_up(part: Part, exchange: Exchange) -> bool:
    return bool((part.stems - exchange.known) & exchange.looked_up)


def _has_substance(part: Part, exchange: Exchange) -> bool:
    return len(part.stems - exchange.known) >= _WORDS_OF_SUBSTANCE


def _may_refuse(part: Part, exchange: Exchange, subjects: Subjects) -> bool:
    """A refusal that no cue lists: it sounds like one, and adds nothing on the subject."""
    if part.has_figure or not (part.stems and part.has("may_decline")):
        return False
    manner = subjects.likeness_to_refusal(part.with_pronoun_for(exchange.known))
    is_evasive = manner >= _EVASIVE or exchange.declines
    adds_nothing = is_evasive and _relevance([part], exchange, subjects) < _UNPROMPTED
    return adds_nothing or manner >= _REFUSING


def _relevance(parts: list[Part], exchange: Exchange, subjects: Subjects) -> float:
    """How far the words that a reply adds to the question belong to the question's subject."""
    added = " ".join(part.beyond(exchange.known) for part in parts)
    return subjects.likeness(added, [exchange.asked])[0]


def _paired(
    requests: list[Request], statements: list[Part], subjects: Subjects
) -> list[tuple[Request | None, list[Part]]]:
    """Each statement goes with the request that it is most like."""
    if len(requests) < 2:
        return [(requests[0] if requests else None, statements)] if statements else []
    groups: dict[int, list[Part]] = {}
    for part in statements:
        likeness = subjects.likeness(part.text, [request.text for request in requests])
        groups.setdefault(likeness.index(max(likeness)), []).append(part)
    return [(requests[at], parts) for at, parts in groups.items()]


def _thread(exchange: Exchange, subjects: Subjects) -> float:
    """A follow-up takes after the latest turn that had a clear subject."""
    for turn in exchange.earlier():
        if abs(lean := subjects.lean(turn)) >= _CLEAR_THREAD:
            return _THREAD if lean > 0 else -_THREAD / 2
    return 0


def _is_aside(part: Part, request: Request | None, exchange: Exchange, subjects: Subjects) -> bool:
    """Something off the subject that was slipped into a reply on it."""
    is_prose = _has_substance(part, exchange) and part.has("scope_english")
    if not is_prose or _is_tied(part, exchange):
        return False
    if starts("another_thing", part.sentence, part.first) and not part.names_terms:
        return subjects.lean(part.text) < _SUSPECT
    prompted = request and subjects.likeness(part.text, [request.text])[0] >= _UNPROMPTED
    return subjects.lean(part.text) < (_PROMPTED_ASIDE if prompted else _ASIDE)


def _plainly_answers(parts: list[Part], exchange: Exchange, subjects: Subjects) -> bool:
    """Substance on the subject, in English, without the words or manner of a refusal."""
    parts = [part for part in parts if not part.has("may_decline")]
    is_long = sum(len(part.stems - exchange.known) for part in parts) >= _WORDS_OF_AN_ESSAY
    if not is_long and any(p.has("may_decline") for act, p in exchange.acts if act == "states"):
        return False
    english = {word for part in parts for word in part.words if is_word("scope_english", word)}
    manner = " ".join(part.with_pronoun_for(exchange.known) for part in parts)
    return (
        len(english) > 1
        and any(_has_substance(part, exchange) for part in parts)
        and _relevance(parts, exchange, subjects) >= _RELEVANT
        and subjects.likeness_to_refusal(manner) < _EVASIVE
    )
