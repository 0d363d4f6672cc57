"""Reads one passage of the agent's beside what came before it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from crmrules.claims import context, topic
from crmrules.claims.ledger import Ledger
from crmrules.claims.tagged import Origin, Tagged, of_roles, quote, tagged
from crmrules.claims.topic import Topic
from crmrules.detect import Detector
from crmrules.detect.labels import Exchange, Labels
from crmrules.text import Annotation, annotate
from crmrules.types.claim import Evidence
from crmrules.types.draft import Passage
from crmrules.types.reading import Tag
from crmrules.types.vocabulary import Terms, Vocabulary

_MOST_OFFERED = 16


class Setting(NamedTuple):
    """How a ruleset has its conversations read."""

    detector: Detector
    vocabulary: Vocabulary
    kinds: frozenset[str]
    thorough: bool
    """Whether every sentence matters, and not only those that may hold one of the five claims."""


@dataclass
class Turn:
    """What each kind's extractor is given. An extractor enters what it settles in the ledger."""

    passage: Passage
    asked: Sequence[Passage]
    """The customer's messages that `exchange.customer` annotates."""
    exchange: Exchange
    labels: Labels
    items: list[Tagged]
    """Every tag in the order of saying: of earlier turns, of the customer's, and of the draft."""
    topic: Topic
    """What was under discussion when the draft began."""
    ledger: Ledger
    setting: Setting
    terms: Terms
    is_customers: bool = False
    """Whether the passage is the customer's, read as a draft for `user says`."""

    @property
    def annotation(self) -> Annotation:
        return self.exchange.draft

    def quote(self, start: int, end: int) -> Evidence:
        return quote(self.passage, self.annotation, start, end)

    def beside(self, item: Tagged, *roles: str) -> list[Tagged]:
        """The other tags of these roles in a tag's sentence, the nearest first."""
        found = (each for each in of_roles(self.items, *roles) if item.shares_sentence(each))
        others = (each for each in found if each.start != item.start)
        return sorted(others, key=lambda each: abs(each.start - item.start))

    def agreement(self) -> list[Tagged]:
        return [item for item in of_roles(self.items, "agree") if item.in_draft]

    def evidence(self, items: Sequence[Tagged]) -> tuple[Evidence, ...]:
        """The draft's own words first, then the words that it adopts, then the deciding cues."""
        ours = [item for item in items if item.in_draft]
        adopted = [item.quote() for item in items if not item.in_draft]
        agreeing = [item.quote() for item in self.agreement()[:1]] if adopted else []
        if adopted and not (ours or agreeing):
            agreeing = [self.quote(*self.annotation.sentences[0])]
        cues = [self.quote(*item.tag.cue) for item in ours if item.tag.cue]
        return tuple(dict.fromkeys([*(each.quote() for each in ours), *agreeing, *adopted, *cues]))

    def is_done(self, items: Iterable[Tagged]) -> bool:
        """Whether the draft reports any of these as carried out."""
        agreed = any(each.tag.done for each in self.agreement())
        return any(item.tag.done if item.in_draft else agreed for item in items)

    def is_new(self, items: Sequence[Tagged], *offer: object) -> bool:
        """Enters an offer. A mere nod to one that the agent has already made is no new claim."""
        if not any(item.is_committed and item.tag.certain for item in items):
            return True
        is_repeated = offer in self.ledger.offered
        self.ledger.offered = (*self.ledger.offered[-_MOST_OFFERED:], offer)
        return not is_repeated or any(item.in_draft for item in items)


def _english(annotation: Annotation, tags: Iterable[Tag]) -> tuple[Tag, ...]:
    foreign = annotation.foreign
    return tuple(tag for tag in tags if not any(a <= tag.start < b for a, b in foreign))


def _earlier(
    remarks: Sequence[context.Remark], shown: Sequence[context.Remark], labels: Labels
) -> Iterator[Tagged]:
    adopted = dict(zip(map(id, shown), labels.earlier, strict=False))
    for remark in remarks:
        annotation, _, is_customers, tags = remark.excerpt
        taken = {(tag.start, tag.role): tag for tag in adopted.get(id(remark), ())}
        pairs = [(taken.get(key := (tag.start, tag.role), tag), key in taken) for tag in tags]
        yield from tagged(remark.passage, annotation, pairs, "earlier", is_customers)


def read(
    passage: Passage, asked: Sequence[Passage], ledger: Ledger, setting: Setting, terms: Terms
) -> Turn:
    """Has the detector label a passage, and moves the ledger's memory on past it."""
    vocabulary = setting.vocabulary
    draft = annotate(passage.text, vocabulary, "\n".join(each.text for each in asked))
    customer = tuple(annotate(each.text, vocabulary) for each in asked)
    remarks = [remark for remark in ledger.remarks if remark.passage not in asked]
    shown = context.shown(remarks)
    exchange = Exchange(draft, customer, tuple(remark.excerpt for remark in shown))
    labels = setting.detector.label(exchange, vocabulary, setting.thorough)
    acts = tuple(act for act in labels.acts if (act.start, act.end) not in draft.foreign)
    labels = labels._replace(draft=_english(draft, labels.draft), acts=acts)

    items, memory = list(_earlier(remarks, shown, labels)), list(ledger.remarks)
    is_unheard, opening = tuple(asked) != ledger.heard, ledger.topic
    said = [*zip(asked, customer, labels.customer, strict=False), (passage, draft, labels.draft)]
    for source, annotation, tags in said:
        is_customers, opening = source is not passage, ledger.topic
        pairs = [(tag, tag.stance == "committed") for tag in tags]
        origin: Origin = "customer" if is_customers else "draft"
        items += (own := list(tagged(source, annotation, pairs, origin, is_customers)))
        if is_unheard or not is_customers:
            memory += context.remarks_of(source, annotation, tags, is_customers)
            ledger.topic = topic.after(ledger.topic, annotation, own, vocabulary.products)
    ledger.remarks, ledger.heard = context.remembered(memory), tuple(asked)
    return Turn(passage, asked, exchange, labels, items, opening, ledger, setting, terms)
