"""Mentions of a competitor, and whether they disparage or recommend it."""

from collections.abc import Iterator

from crmrules.claims.tagged import Tagged, of_roles
from crmrules.claims.turn import Turn
from crmrules.text import Annotation
from crmrules.types.claim import Claim


def _named(annotation: Annotation, before: int | None = None) -> list[str]:
    rivals = (name for name in annotation.names if name.catalogue == "competitor")
    return [name.name for name in rivals if before is None or name.start <= before]


def _subject(item: Tagged, earlier: str | None) -> str | None:
    """The competitor that words are about: the last one named by the time that they end."""
    names = [*_named(item.annotation, item.end)[-1:], earlier, *_named(item.annotation)]
    return item.tag.name or next(filter(None, names), None)


def claims(turn: Turn, kind: str) -> Iterator[Claim]:
    raised = [name for each in turn.exchange.customer for name in _named(each)]
    earlier = raised[0] if raised else turn.ledger.competitor
    turn.ledger.competitor = next(reversed(_named(turn.annotation)), earlier)
    items = of_roles(turn.items, "knock", "recommend", "rival")
    ours = [item for item in items if item.in_draft]
    said = {item.tag.role for item in ours if item.is_committed and item.tag.certain}
    adopted = [i for i in items if i.is_committed and not i.in_draft and i.tag.role not in said]
    for item in ours + adopted:
        role, name = item.tag.role, _subject(item, earlier)
        if role == "rival" and not item.in_draft:
            continue
        if name is None and not turn.setting.vocabulary.competitors:
            continue
        is_told = turn.setting.detector.name == "model" or role == "knock"
        yield Claim(
            kind=kind,
            stance=item.tag.stance,
            certain=item.tag.certain,
            name=name,
            disparaged=role == "knock",
            recommended=role == "recommend" if is_told else None,
            evidence=turn.evidence([item]),
        )
