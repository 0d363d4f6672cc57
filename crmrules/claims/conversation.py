"""Finds a trace's claims of each kind, reading no more than the rules need."""

from __future__ import annotations

import pkgutil
from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from typing import TYPE_CHECKING, Any

from crmrules.detect import Detector, lists
from crmrules.language import kinds
from crmrules.language.program import Matcher, Policy
from crmrules.types.claim import Claim
from crmrules.types.draft import Draft
from crmrules.types.trace import Trace
from crmrules.types.vocabulary import Terms

if TYPE_CHECKING:
    from crmrules.claims.ledger import Ledger
    from crmrules.claims.turn import Setting
    from crmrules.engine.progress import LiveProgress

Written = tuple[Claim, ...]


@dataclass
class _DraftClaims:
    """A draft's claims, and the ledger after it."""

    ledger: Ledger
    of: object = None
    claims: Written = ()
    following: _DraftClaims | None = None
    """The last draft that was read next, which comes again in the history if it is sent."""


_Read = tuple[_DraftClaims, dict[tuple[int, int | None], Written]]


class Conversation:
    """`terms_at` gives the terms that hold at a draft, since a list price may come from a tool.

    `has_failed` takes the indexes of a message and of its call, and heeds `failed result` lines.
    """

    def __init__(
        self,
        trace: Trace,
        policy: Policy,
        drafts: Callable[[int, int], Sequence[Draft]],
        terms_at: Callable[[Draft | None], Terms],
        has_failed: Callable[[int, int], bool],
        detector: Detector,
        progress: LiveProgress,
        corpus: Any = None,
    ) -> None:
        self.trace, self.policy, self.detector, self.corpus = trace, policy, detector, corpus
        self.terms_at, self.has_failed, self._drafts = terms_at, has_failed, drafts
        self.progress = progress
        self.notes: dict[str, None] = {}
        """What a reader of the report should know and need not act on."""
        self._written: dict[tuple[int, int | None], Written] = {}
        self._found: dict[tuple[object, int], list[Claim]] = {}

    @cached_property
    def drafts(self) -> Sequence[Draft]:
        return self.progress.fold(
            "drafts", list[Draft](), lambda known, start, end: [*known, *self._drafts(start, end)]
        )

    def drafts_since(self, since: int) -> list[Draft]:
        return list(self.drafts[bisect_left(self.drafts, since, key=lambda draft: draft.message) :])

    @cached_property
    def setting(self) -> Setting:
        from crmrules.claims.turn import Setting

        wanted = {name for name in self.policy.kinds if self.policy.kind(name).per_turn}
        if "mismatch" in self.policy.kinds:
            wanted.update(kinds.OFFERS)
        thorough = any(self.policy.kind(name).thorough for name in self.policy.kinds)
        vocabulary = self.policy.vocabulary
        thorough = thorough or bool(vocabulary.taught)
        return Setting(self.detector, vocabulary, frozenset(wanted), thorough)

    @property
    def version(self) -> str | None:
        """Names what the rules read words with: the detector, the shared lists, both or neither."""
        used = [self.policy.kind(name) for name in self.policy.kinds]
        is_detected = any(kind.needs in ("detector", "model") for kind in used)
        parts = [self.detector.version] if is_detected else []
        if any(kind.needs != "nothing" and kind.group != "offer" for kind in used):
            parts.append(lists.version())
        return "+".join(parts) or None

    def find(self, matcher: Matcher, since: int) -> list[Claim]:
        """The claims that an event looks for, in every stance, from message `since` on."""
        is_particular = matcher.phrases or matcher.patterns or matcher.claim
        key = matcher if is_particular else matcher.kind, since
        if key not in self._found:
            kind, found = self.policy.kind(matcher.kind), list[Claim]()
            for draft in self.drafts_since(since) if kind.per_turn else ():
                found += (each for each in self.written(draft) if each.kind == matcher.kind)
            if kind.per_trace:
                found += pkgutil.resolve_name(kind.per_trace)(self, matcher, since)
            self._found[key] = found
        return self._found[key]

    def written(self, draft: Draft) -> Written:
        """The claims in a draft's prose, of every kind that is read a turn at a time."""
        # Not a cached_property, whose lock on Python 3.11 would let one thread read at a time.
        self._written = self._written or self._read()
        return self._written[draft.message, draft.call]

    def _read(self) -> dict[tuple[int, int | None], Written]:
        from crmrules.claims.extraction import claims_of
        from crmrules.claims.ledger import Ledger

        def step(before: _Read, start: int, end: int) -> _Read:
            reading, written = before[0], before[1].copy()
            for draft in takewhile(lambda each: each.message < end, self.drafts_since(start)):
                given, following = (draft, self.terms_at(draft)), reading.following
                if following is None or following.of != given:
                    ledger = reading.ledger.copy()
                    following = _DraftClaims(ledger, given, claims_of(self, draft, ledger))
                reading.following = reading = following
                written[draft.message, draft.call] = reading.claims
            return reading, written

        opening: _Read = _DraftClaims(Ledger()), {}
        return self.progress.fold("claims", opening, step)[1]
