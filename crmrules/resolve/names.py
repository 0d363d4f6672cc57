"""Competitor and feature claims."""

from crmrules.types.claim import Claim, Evidence
from crmrules.types.draft import Passage
from crmrules.types.reading import Reading, Tag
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


def _claim(tag: Tag, words: str, evidence: tuple[Evidence, ...], vocabulary: Vocabulary) -> Claim:
    if tag.role == "can":
        return feature_claim(tag.name or " ".join(words.split()), vocabulary, evidence, tag)
    return Claim(
        kind="competitor",
        stance=tag.stance,
        certain=tag.certain,
        name=tag.name,
        disparaged=tag.role == "knock",
        evidence=evidence,
    )


def claims(
    reading: Reading, passage: Passage, customer: Passage | None, vocabulary: Vocabulary
) -> list[Claim]:
    found = []
    ours = [tag for tag in reading.draft.tags if tag.role in ("can", "knock", "rival")]
    for tag in ours:
        spans = [(tag.start, tag.end), *([tag.cue] if tag.cue else [])]
        evidence = tuple(passage.evidence(*span) for span in spans)
        found.append(_claim(tag, reading.draft.text[tag.start : tag.end], evidence, vocabulary))

    said = {(tag.role, tag.name) for tag in ours if tag.stance == "committed" and tag.certain}
    agreeing = [(tag.start, tag.end) for tag in reading.draft.tags if tag.role == "agree"]
    for tag in reading.customer.tags:
        granted = tag.role in ("can", "knock") and tag.stance == "committed"
        if customer and granted and (tag.role, tag.name) not in said:
            grant = passage.evidence(*(agreeing or reading.draft.sentences)[0])
            evidence = (grant, customer.evidence(tag.start, tag.end))
            words = reading.customer.text[tag.start : tag.end]
            found.append(_claim(tag, words, evidence, vocabulary))
    return found
