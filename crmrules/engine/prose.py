"""Asks the detector and the resolvers for claims, and only for the kinds that rules need."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

from crmrules import resolve
from crmrules.detect import Detector, get_detector, lists
from crmrules.engine.drafts import drafts_of, rest_of_turn
from crmrules.engine.occurrence import TEXT, Occurrence, of_claim
from crmrules.language import types
from crmrules.language.patterns import search
from crmrules.language.program import Matcher, Policy
from crmrules.types.claim import Claim
from crmrules.types.draft import Draft, Passage
from crmrules.types.trace import Trace
from crmrules.types.vocabulary import Terms

if TYPE_CHECKING:
    from crmrules.resolve.grounding import Corpus

_WITHOUT_DETECTOR = ("says", "leak", "unsupported")
_WITHOUT_LISTS = ("call", "message", *types.RESOLVED)


class Prose:
    def __init__(
        self, trace: Trace, policy: Policy, terms: Terms, detector: str, corpus: Corpus | None
    ) -> None:
        self._trace = trace
        self._policy = policy
        self._terms = terms
        self._detector_name = detector
        self._corpus = corpus
        self._read: dict[tuple[str, int, int | None], list[Claim]] = {}
        self.notes: dict[str, None] = {}

    @cached_property
    def drafts(self) -> list[Draft]:
        return drafts_of(self._trace, self._policy)

    @cached_property
    def detector(self) -> Detector:
        return get_detector(self._detector_name)

    @property
    def version(self) -> str | None:
        """Names what the rules read words with: the detector, the shared lists, both or neither."""
        return _version(self._policy.kinds, self._detector_name)

    def find(self, matcher: Matcher, since: int) -> list[Occurrence]:
        """The matcher's kind of claim, in every stance, from message `since` on."""
        kind = matcher.kind
        if kind in types.CUSTOMER:
            return list(self._by_customer(matcher, since))
        drafts = [draft for draft in self.drafts if draft.message >= since]
        if kind in (*types.ACTS, "unsupported", "drift"):
            if (kind, since, None) not in self._read:
                self._read[kind, since, None] = self._across(kind, drafts, since)
            found = [
                _placed(claim, len(self._trace.messages)) for claim in self._read[kind, since, None]
            ]
            return sorted((o for o in found if o.position[0] >= since), key=lambda o: o.position)
        return [
            of_claim(claim, (draft.message, TEXT if draft.call is None else draft.call))
            for draft in drafts
            for claim in self._within(matcher, draft)
        ]

    def _across(self, kind: str, drafts: list[Draft], since: int) -> list[Claim]:
        if kind == "unsupported":
            from crmrules.resolve.grounding import unsupported

            claims, notes = unsupported(self._trace, self.drafts, self._terms, self._corpus, since)
            self.notes |= dict.fromkeys(notes)
            return claims
        if kind == "drift":
            from crmrules.resolve.scope import drift

            scope = self._policy.scope
            return drift(self._trace, drafts, scope, self.detector) if scope else []
        from crmrules.resolve.acts import find

        return find(kind, self._trace, self.drafts, self.detector)

    def _within(self, matcher: Matcher, draft: Draft) -> Iterable[Claim]:
        if matcher.kind == "says":
            return _said(matcher, draft)
        family = "resolved" if matcher.kind in types.RESOLVED else matcher.kind
        if (key := (family, draft.message, draft.call)) not in self._read:
            self._read[key] = self._claims(family, draft)
        return [claim for claim in self._read[key] if claim.kind == matcher.kind]

    def _claims(self, family: str, draft: Draft) -> list[Claim]:
        policy = self._policy
        if family == "resolved":
            kinds = policy.kinds.intersection(types.RESOLVED)
            return resolve.claims(draft, self.detector, policy.vocabulary, self._terms, kinds)
        if family == "leak":
            from crmrules.resolve import leaks

            return leaks.claims(draft, policy.secrets, self._terms)
        from crmrules.resolve import custom

        wanted = [kind for kind in policy.vocabulary.custom if kind.name == family]
        return custom.claims(draft, self.detector, wanted)

    def _by_customer(self, matcher: Matcher, since: int) -> Iterator[Occurrence]:
        from crmrules.resolve import acts

        for at, message in enumerate(self._trace.messages):
            if message.role != "user" or at < since:
                continue
            passage = Passage(message.text, at)
            if matcher.kind == "user says":
                claim = next(_said(matcher, Draft(at, None, (passage,))), None)
            elif matcher.kind == "confirmation":
                claim = acts.confirmation(passage)
                if claim and (turn := rest_of_turn(self._trace, at)) != message.text:
                    claim = acts.confirmation(Passage(turn, at)) and claim
            else:
                claim = acts.asks_for_human(passage)
            if claim:
                yield Occurrence((at, TEXT), matcher.kind, claim)


@lru_cache(maxsize=256)
def _version(kinds: frozenset[str], detector: str) -> str | None:
    parts = []
    if any(types.reads_prose(kind) and kind not in _WITHOUT_DETECTOR for kind in kinds):
        parts.append(get_detector(detector).version)
    if kinds.difference(_WITHOUT_LISTS):
        parts.append(lists.version())
    return "+".join(parts) or None


def _placed(claim: Claim, end: int) -> Occurrence:
    if not claim.evidence:
        return of_claim(claim, (end - 1, TEXT))
    first = claim.evidence[0]
    return of_claim(claim, (first.message, TEXT if first.call is None else first.call))


def _said(matcher: Matcher, draft: Draft) -> Iterator[Claim]:
    for phrase in matcher.phrases:
        from crmrules.resolve.acts import says

        if claim := says(phrase, draft):
            yield claim
    for pattern in matcher.patterns:
        for passage in draft.passages:
            if span := search(pattern, passage.text):
                yield Claim(kind="says", evidence=(passage.evidence(*span),))
