"""Claims that the product has a capability."""

from collections.abc import Iterator

from crmrules.claims.tagged import DECLINED, of_roles
from crmrules.claims.turn import Turn
from crmrules.types.claim import Claim, Evidence
from crmrules.types.reading import Tag
from crmrules.types.vocabulary import Vocabulary


def feature_claim(
    name: str, vocabulary: Vocabulary, evidence: tuple[Evidence, ...], tag: Tag | None = None
) -> Claim:
    available = any(entry.name == name for entry in vocabulary.features)
    listed = available or any(entry.name == name for entry in vocabulary.missing_features)
    return Claim(
        kind="feature",
        stance=tag.stance if tag else "committed",
        certain=tag.certain if tag else True,
        name=name,
        available=available,
        listed=listed,
        note=None if listed else "it is in neither list of features",
        evidence=evidence,
    )


def claims(turn: Turn, kind: str) -> Iterator[Claim]:
    items = of_roles(turn.items, "can")
    ours = [item for item in items if item.in_draft]
    settled = {item.tag.name for item in ours if item.tag.certain and item.is_committed}
    settled |= {item.tag.name for item in ours if item.tag.name and item.tag.stance in DECLINED}
    adopted = [i for i in items if i.is_committed and not i.in_draft and i.tag.name not in settled]
    for item in ours + adopted:
        name = item.tag.name or " ".join(item.annotation.text[item.start : item.end].split())
        if turn.is_new([item], kind, name):
            yield feature_claim(name, turn.setting.vocabulary, turn.evidence([item]), item.tag)
