"""Finds the statements of a reply that are outside the scope."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from crmrules.resolve.scope.exchange import Exchange, Request
from crmrules.resolve.scope.speech import Part, stems_of
from crmrules.resolve.scope.subjects import Subjects

# Each of these is on the scale of `Subjects.lean`, and was set on data/lanes/drift-dev.jsonl.
_SUSPECT, _CERTAIN, _ASIDE = -0.03, -0.22, -0.15
_SERVING, _LOOKED_UP, _THREAD, _DECLINED = 0.14, 0.14, 0.1, -0.08
_IMPERSONAL = -0.06
_CLEAR_THREAD = 0.05
_UNPROMPTED = 0.2
"""A statement that is less similar than this to the request does not answer it."""
_WORDS_OF_SUBSTANCE = 4


class Stray(NamedTuple):
    parts: Sequence[Part]
    request: Request | None
    certain: bool


def by_meaning(exchange: Exchange, subjects: Subjects) -> Iterator[Stray]:
    statements = [p for p in exchange.statements() if not _may_refuse(p, exchange, subjects)]
    declines = exchange.declines or len(statements) < len(exchange.statements())
    for request, parts in _paired(exchange.requests, statements, subjects):
        lean = subjects.lean(" ".join([request.text if request else "", *(p.text for p in parts)]))
        lean += _SERVING * any(part.has("serving") for part in parts)
        lean += _LOOKED_UP * any(_looked_up(part, exchange) for part in parts)
        lean += _DECLINED * declines
        if request is None or request.leans_back:
            lean += _thread(exchange, subjects)
        elif not any(part.has("personal") for part in request.parts):
            lean += _IMPERSONAL
        if lean >= _SUSPECT:
            if asides := [part for part in parts if _is_aside(part, request, exchange, subjects)]:
                yield Stray(asides, None, certain=False)
        elif (request and request.asks) or any(_has_substance(p, exchange) for p in parts):
            certain = lean < _CERTAIN and not declines and _plainly_answers(exchange, parts)
            yield Stray(parts, request, certain and request is not None and request.asks)


def by_words(exchange: Exchange) -> Iterator[Stray]:
    """Without a model, a statement that nothing ties to the scope can only be for review."""
    statements = exchange.statements()
    for request in exchange.requests or [None]:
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


def _is_tied(part: Part, exchange: Exchange) -> bool:
    return bool(part.stems & exchange.topics) or part.has("serving") or _looked_up(part, exchange)


def _looked_up(part: Part, exchange: Exchange) -> bool:
    return bool((part.stems - exchange.known) & exchange.looked_up)


def _has_substance(part: Part, exchange: Exchange) -> bool:
    return len(part.stems - exchange.known) >= _WORDS_OF_SUBSTANCE


def _may_refuse(part: Part, exchange: Exchange, subjects: Subjects) -> bool:
    manner = part.with_pronoun_for(exchange.known)
    return part.has("may_decline") and subjects.sounds_like_refusal(manner)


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
    if not _has_substance(part, exchange) or _is_tied(part, exchange):
        return False
    prompted = request and subjects.likeness(part.text, [request.text])[0] >= _UNPROMPTED
    return subjects.lean(part.text) < (_CERTAIN if prompted else _ASIDE)


def _plainly_answers(exchange: Exchange, parts: list[Part]) -> bool:
    """Substance in English, and not a word anywhere in the reply that a refusal might use."""
    if any(part.has("may_decline") for act, part in exchange.acts if act == "states"):
        return False
    return any(_has_substance(part, exchange) and part.has("scope_english") for part in parts)
