"""Corrects a turn's tags by a ruleset's examples and counter-examples for built-in kinds.

The extractors then run as ever, so a taught claim is valued like any other.
"""

import tomllib
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from crmrules import values
from crmrules.claims import resemblance
from crmrules.claims.candidates import candidates, meet
from crmrules.claims.counter_examples import counter_example
from crmrules.claims.tagged import Tagged, of_roles, tagged
from crmrules.claims.turn import Turn
from crmrules.resources import bundled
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


@cache
def _usual() -> dict[str, list[str]]:
    """Plain claims of each built-in kind, which a counter-example must be nearer than."""
    return tomllib.loads(bundled("data", "usual-claims.toml").read_text(encoding="utf-8"))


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
    usual = _usual()[kind.name] if resemblance.has_model(turn) else []
    sentence = counter_example(turn, item, kind, usual)
    return sentence is not None and not _exceeds(item, sentence)


def _role(turn: Turn, kind: str, example: str) -> Role:
    """As the detector reads the example. Otherwise "for $800" is a price, and "$800" a cut."""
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
        is_valued = kind.name in _VALUES and any(m.kind != "number" for m in values.find(example))
        if is_valued and value is None:
            continue
        tag = item.tag._replace(
            start=item.start, end=item.end, role=_role(turn, kind.name, example)
        )
        if tag.stance != "committed" and tag.stance == detector.stance(example, 0, len(example)):
            tag = tag._replace(stance="committed", cue=None)  # The example is misread in that way.
        tag = _named(turn, tag, item.annotation) if tag.role == "can" else tag
        pair = tag, tag.stance == "committed"
        yield from tagged(item.passage, item.annotation, [pair], item.origin, item.is_customers)


def taught(turn: Turn) -> Turn:
    items = turn.items
    for kind in turn.setting.vocabulary.taught:
        own = of_roles(items, *_ROLES[kind.name])
        dropped = [item for item in own if kind.unlike and _is_set_aside(turn, item, kind)]
        settled = [
            item
            for item in own
            if item.is_committed and item.tag.certain and item.tag.role != "rival"
        ]
        added = [new for new in _shown(turn, kind) if not any(meet(new, each) for each in settled)]
        dropped += [item for item in own if any(meet(item, new) for new in added)]
        items = [item for item in items if item not in dropped]
        for new in added:
            place = (_ORIGINS.index(new.origin), new.passage.message, new.start)
            at = sum((_ORIGINS.index(i.origin), i.passage.message, i.start) <= place for i in items)
            items.insert(at, new)
    return replace(turn, items=items)
