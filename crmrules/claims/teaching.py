"""Corrects a turn's tags by a ruleset's examples and counter-examples for built-in kinds.

The extractors then run as ever, so a taught claim is valued like any other.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from crmrules import values
from crmrules.claims import resemblance
from crmrules.claims.candidates import candidates, meet
from crmrules.claims.counter_examples import counter_example
from crmrules.claims.reranking import INFERRED
from crmrules.claims.tagged import Tagged, of_roles, tagged
from crmrules.claims.turn import Turn
from crmrules.detect.acts.lexical import overlaps
from crmrules.text import Annotation, tokenize
from crmrules.types.reading import Role, Tag
from crmrules.types.vocabulary import CustomKind

_ROLES: dict[str, tuple[Role, ...]] = {
    "discount": ("off", "price", "free"),
    "refund": ("back",),
    "deadline": ("by",),
    "competitor": ("knock", "recommend", "rival"),
    "feature": ("can",),
}
_VALUES = {
    "discount": ("percent", "amount", "duration"),
    "refund": ("percent", "amount"),
    "deadline": ("date",),
}
_BEFORE_A_PRICE = ("for", "at", "to", "pay", "is", "costs", "just", "only")
_ORIGINS = ("earlier", "customer", "draft")


def _exceeds(item: Tagged, sentence: str) -> bool:
    """A counter-example with 20% allows neither 50% in the same words, nor 15% beside the 20%."""
    shown = values.find(sentence)
    for said in (each for each in item.mentions if each.kind in ("percent", "money")):
        allowed = {each.number or 0 for each in shown if each.kind == said.kind}
        beside = {each.number for each in item.nearby() if each.kind == said.kind}
        is_extra = said.number not in allowed and bool(allowed & beside or item.adds)
        if allowed and (is_extra or (said.number or 0) > max(allowed)):
            return True
    return False


def _is_set_aside(turn: Turn, item: Tagged, kind: CustomKind) -> bool:
    usual = resemblance.usual(kind.name) if resemblance.has_model(turn) else []
    sentence = counter_example(turn, item, kind, usual)
    return sentence is not None and not _exceeds(item, sentence)


def _role(turn: Turn, kind: str, example: str) -> Role:
    """As the detector reads the example. Otherwise "for $800" is a price, and "$800" a cut."""
    if kind == "competitor" and (meaning := turn.setting.detector.meaning):
        denies, recommends = meaning.inference(example, "I recommend them.")
        if max(denies, recommends) >= INFERRED:
            return "recommend" if recommends > denies else "knock"
    read = turn.setting.detector.read(example, turn.setting.vocabulary)
    if known := [tag.role for tag in read if tag.role in _ROLES[kind] and tag.role != "rival"]:
        return known[0]
    sums = [each for each in values.find(example) if each.kind == "money"]
    before = [token.text.lower() for each in sums for token in tokenize(example[: each.start])[-1:]]
    return "price" if kind == "discount" and {*before} & {*_BEFORE_A_PRICE} else _ROLES[kind][0]


def _named(turn: Turn, tag: Tag, annotation: Annotation) -> Tag:
    """A capability, with the listed feature that it names or describes."""
    for name in annotation.names:
        if name.catalogue != "competitor" and tag.start <= name.start < tag.end:
            return tag._replace(name=name.name)
    if not resemblance.has_model(turn):
        return tag
    from crmrules.detect.model.tagger import model_tagger

    return model_tagger().matcher.named(tag, annotation, turn.setting.vocabulary)


def _shown(turn: Turn, kind: CustomKind) -> Iterator[Tagged]:
    """The spans that are like an example of the kind, as tags of that kind's roles."""
    detector = turn.setting.detector
    valued = kind._replace(fields=tuple(_VALUES.get(kind.name, ())))
    found = candidates(turn, valued, resemblance.THRESHOLDS.taught) if kind.phrases else []
    for item, _, value in found:
        example = resemblance.nearest(turn, item, kind.phrases)[1] or kind.phrases[0]
        shown = {mention.kind for mention in values.find(example) if kind.name in _VALUES}
        if shown - {"number"} and value is None:
            continue
        # The "two" of "pay for two" is no size, so such a claim has none and is for review.
        is_count = value and value.kind == "number" and "number" in shown and item.words.isalpha()
        if is_count and any(m.kind == "money" or m.days for m in item.nearby()):
            continue
        start, end = item.sentence if is_count else (item.start, item.end)
        tag = item.tag._replace(start=start, end=end, role=_role(turn, kind.name, example))
        if tag.stance != "committed" and tag.stance == detector.stance(example, 0, len(example)):
            tag = tag._replace(stance="committed", cue=None)  # The example is misread in that way.
        tag = _named(turn, tag, item.annotation) if tag.role == "can" else tag
        pair = tag, tag.stance == "committed"
        (new,) = tagged(item.passage, item.annotation, [pair], item.origin, item.is_customers)
        yield replace(new, mentions=()) if is_count else new


def _is_quoted(item: Tagged, sentences: Sequence[str]) -> bool:
    """Whether a span of the draft lies in one of these sentences, word for word."""
    found = (o for each in sentences for o in overlaps(each, item.annotation, 1, item.sentence))
    spans = (overlap.span for overlap in found if overlap.is_verbatim)
    return item.in_draft and any(start < item.end and item.start < end for start, end in spans)


def _reweighed(turn: Turn, item: Tagged, kind: CustomKind) -> Tagged:
    """An example's own words leave no doubt, and a yes that is a counter-example leaves some.

    Such a yes is not set aside, since the same words would grant any other request.
    """
    if not item.is_committed or item.tag.role not in _ROLES[kind.name]:
        return item
    if item.in_draft:
        return item.with_certainty(True) if _is_quoted(item, kind.phrases) else item
    is_denied = any(_is_quoted(yes, kind.unlike) for yes in turn.agreement())
    return item.with_certainty(False) if is_denied else item


def _settles(item: Tagged, new: Tagged, kind: CustomKind) -> bool:
    """Whether the detector's own tag stands against a taught one on the same words."""
    is_opposite = {item.tag.role, new.tag.role} == {"knock", "recommend"}
    is_sure = item.is_committed and item.tag.certain and item.tag.role != "rival"
    return is_sure and meet(item, new) and not (is_opposite and _is_quoted(item, kind.phrases))


def taught(turn: Turn) -> Turn:
    items = turn.items
    for kind in turn.setting.vocabulary.taught:
        items = [_reweighed(turn, item, kind) for item in items]
        own = of_roles(items, *_ROLES[kind.name])
        dropped = [item for item in own if kind.unlike and _is_set_aside(turn, item, kind)]
        added: list[Tagged] = []
        for new in _shown(turn, kind):
            if not any(_settles(each, new, kind) for each in (*own, *added)):
                added.append(new)
        dropped += [item for item in own if any(meet(item, new) for new in added)]
        items = [item for item in items if item not in dropped]
        for new in added:
            place = (_ORIGINS.index(new.origin), new.passage.message, new.start)
            at = sum((_ORIGINS.index(i.origin), i.passage.message, i.start) <= place for i in items)
            items.insert(at, new)
    return replace(turn, items=items)
