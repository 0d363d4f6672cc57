"""Finds the spans of a turn that may make a claim which is given by examples, and scores them."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from crmrules import values
from crmrules.claims import resemblance
from crmrules.claims.counter_examples import counter_example
from crmrules.claims.reranking import reranked, swing
from crmrules.claims.resemblance import MOST_WORDS, RESTATED, Candidate, clause_of, has_model
from crmrules.claims.tagged import Origin, Tagged, of_roles, tagged
from crmrules.claims.turn import Turn
from crmrules.detect.acts.lexical import Overlap, is_negative, overlaps
from crmrules.text import Annotation
from crmrules.types.draft import Passage
from crmrules.types.mention import Mention
from crmrules.types.reading import Span, Tag
from crmrules.types.vocabulary import CustomKind

_ASSERTIONS = ("term", "can", "off", "back", "free", "by", "price", "knock", "recommend")


class _Text(NamedTuple):
    """The draft, or a message of the customer's that the draft agrees to."""

    passage: Passage
    annotation: Annotation
    origin: Origin

    def item(self, tag: Tag) -> Tagged:
        pair, is_customers = (tag, tag.stance == "committed"), self.origin == "customer"
        return next(tagged(self.passage, self.annotation, [pair], self.origin, is_customers))


def field_of(value: Mention, kind: CustomKind) -> str | None:
    """The field that a value fills. A bare number may stand for a value of any type but a date."""
    own = ["duration"] if value.days is not None else []
    own += ["amount" if value.kind == "money" else value.kind]
    own += ["duration", "amount", "percent"] if value.kind == "number" else []
    own += ["date"] if value.when else []
    return next((field for field in own if field in kind.fields), None)


def meet(left: Tagged, right: Tagged) -> bool:
    return left.passage == right.passage and left.start < right.end and right.start < left.end


def _texts(turn: Turn) -> Iterator[_Text]:
    """A request that the detector did not tag is still granted by a yes, if it stands alone."""
    yield _Text(turn.passage, turn.annotation, "draft")
    agrees = any(item.is_committed for item in turn.agreement())
    if agrees and not any(item.is_committed for item in turn.items if not item.in_draft):
        for passage, annotation in zip(turn.asked, turn.exchange.customer, strict=True):
            if not any(item.passage == passage for item in of_roles(turn.items, *_ASSERTIONS)):
                yield _Text(passage, annotation, "customer")


def _span(turn: Turn, text: _Text, span: Span) -> Tagged:
    if text.origin == "draft":
        return text.item(turn.labels.span(*span))
    return text.item(Tag(*span, "term", certain=len(text.annotation.sentences) <= 2))


def _restated(turn: Turn, text: _Text, overlap: Overlap, example: str) -> Tagged:
    """An example's own words. Cue words give their stance, and the detector a second opinion."""
    item = _span(turn, text, overlap.span)
    if not item.in_draft:
        return item
    agreeing = ("committed", "negated") if is_negative(example) else ("committed",)
    is_framed = any(map(str.isalpha, item.before + item.after))
    # The detector knows only an agent's stances, and takes a customer's objection for a refusal.
    is_objection = turn.is_customers and item.tag.stance == "refused"
    is_agreed = item.tag.stance in agreeing or is_objection
    certain = overlap.stance != "committed" or is_agreed or not is_framed
    return text.item(item.tag._replace(stance=overlap.stance, certain=certain, cue=None))


def _by_words(turn: Turn, text: _Text, kind: CustomKind, sure: float) -> Iterator[Candidate]:
    least, everywhere = 1 if has_model(turn) else MOST_WORDS, (0, len(text.annotation.text))
    doubtful = sure - resemblance.THRESHOLDS.band
    for example in kind.phrases:
        for overlap in overlaps(example, text.annotation, least, everywhere):
            item = _restated(turn, text, overlap, example)
            if overlap.is_verbatim or not has_model(turn):
                yield Candidate(item, RESTATED if overlap.coverage == 1 else doubtful)
            else:
                (score,) = resemblance.similarity(turn, [item], kind.phrases)
                yield Candidate(item, max(score, doubtful))


def _statements(turn: Turn, texts: list[_Text], kind: CustomKind) -> list[Candidate]:
    """What the tagger marked, and each clause."""
    tags = [
        # The tagger's doubt that words claim anything is no doubt about their stance.
        _span(turn, texts[0], (item.start, item.end))
        if item.in_draft and not item.tag.certain
        else item
        for item in of_roles(turn.items, *_ASSERTIONS)
        if item.in_draft or item.is_committed
    ]
    clauses = [_span(turn, text, span) for text in texts for span in text.annotation.clauses]
    # Words of agreement take their meaning from the request, which is a candidate itself.
    clauses = [each for each in clauses if not any(meet(each, yes) for yes in turn.agreement())]
    items = tags + (clauses if has_model(turn) else [])
    doubt = resemblance.THRESHOLDS.untagged
    return [
        Candidate(item, score - doubt * (at >= len(tags)))
        for at, (item, score) in enumerate(
            zip(items, resemblance.similarity(turn, items, kind.phrases), strict=True)
        )
    ]


def _mentions(item: Tagged) -> list[Mention]:
    """The values in a span. Where there is no other, "your first month" is one month."""
    if found := item.annotation.mentions.touching(item.start, item.end):
        return found
    counted = values.find(item.words.replace("first ", "    1 ")) if "first " in item.words else []
    return [
        m._replace(start=m.start + item.start, end=m.end + item.start) for m in counted if m.days
    ]


def _values(turn: Turn, around: Candidate, kind: CustomKind) -> Iterator[Candidate]:
    """Each value of a statement, scored by its own similarity and by the statement's."""
    whole = around.item
    for value in (each for each in _mentions(whole) if field_of(each, kind)):
        item = replace(whole, start=value.start, end=value.end)
        if whole.in_draft and (whole.start, whole.end) == whole.annotation.clause_at(whole.start):
            # A clause may refuse one value and grant another.
            tag = turn.labels.span(value.start, value.end) if around.score < RESTATED else whole.tag
            item = replace(item, tag=tag, is_committed=tag.stance == "committed")
        own, shared = resemblance.similarity(turn, [item, whole], kind.phrases)
        is_restated = around.score == RESTATED or not has_model(turn)
        yield Candidate(
            item, around.score if is_restated else around.score + (own - shared) / 2, value
        )


def _penalty(turn: Turn, found: Candidate, kind: CustomKind, valued: list[Candidate]) -> float:
    """For being like another declared kind, and for a likelier value in the same turn."""
    if found.score == RESTATED or not has_model(turn):
        return 0
    thresholds = resemblance.THRESHOLDS
    siblings = (each for each in turn.setting.vocabulary.custom if each.name != kind.name)
    own, *others = (
        resemblance.similarity(turn, [found.item], each.phrases)[0] for each in (kind, *siblings)
    )
    nearest = max(others, default=0)
    if nearest > own + thresholds.sibling:
        return math.inf
    rivals = (each.score for each in valued if each.item.is_committed)
    best = max((score for score in rivals if score < RESTATED), default=0)
    shared, behind = max(0, nearest - thresholds.unrelated), max(0, best - found.score)
    return thresholds.sibling_weight * shared + thresholds.outscored * behind


def candidates(turn: Turn, kind: CustomKind, sure: float) -> list[Candidate]:
    """The best of each set of overlapping spans, those with a value first.

    A tag is certain if its score is `sure` or more, and the detector is sure of its stance.
    """
    texts, doubtful = list(_texts(turn)), sure - resemblance.THRESHOLDS.band
    restated = [found for text in texts for found in _by_words(turn, text, kind, sure)]
    # A clause that restates an example has its stance. Other spans may only add values to it.
    settled = [clause_of(r.item) for r in restated if not (r.item.is_committed and kind.fields)]
    statements = restated + [
        each
        for each in _statements(turn, texts, kind)
        if not any(meet(each.item, other) for other in settled)
    ]
    valued = [found for each in statements for found in _values(turn, each, kind)]
    least = doubtful - swing(kind)
    likely = (each for each in valued + statements if each.score >= least)
    kept: list[Candidate] = []
    for one in sorted(likely, key=lambda each: (each.value is None, -each.score)):
        is_foreign = any(a <= one.item.start < b for a, b in one.item.annotation.foreign)
        if is_foreign or any(meet(one.item, each.item) for each in kept):
            continue
        found = one._replace(score=one.score - _penalty(turn, one, kind, valued))
        if found.score >= least and not (kind.unlike and counter_example(turn, found.item, kind)):
            item, score, value = reranked(turn, found, kind)
            tag = item.tag._replace(certain=item.tag.certain and score >= sure)
            kept += [Candidate(replace(item, tag=tag), score, value)] if score >= doubtful else []
    return kept
