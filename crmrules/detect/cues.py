"""The `cues` detector: roles and stances from the cue words in each clause."""

import hashlib
import re
from collections.abc import Callable, Iterator
from functools import cache, lru_cache

from crmrules.detect.clauses import Clauses, clauses_of
from crmrules.detect.cue_words import CUES_FILE
from crmrules.text import Annotation
from crmrules.text.names import Named
from crmrules.types.claim import Stance
from crmrules.types.mention import Mention
from crmrules.types.reading import Role, Tag
from crmrules.types.vocabulary import Vocabulary

_ROLE_OF_CUE: dict[str, Role] = {
    "off": "off", "offer": "off", "price": "price", "back": "back", "by": "by",
}  # fmt: skip
_CUES_OF_KIND = {
    "percent": ("off", "back", "other_figure"),
    "money": ("off", "back", "price", "other_figure"),
    "duration": ("off", "back", "by", "other_date", "other_figure"),
    "date": ("by", "other_date"),
}
_DECIDING = frozenset({"offer", "refused"})
_TELLING_CUES = _DECIDING | _ROLE_OF_CUE.keys()
_TELLING = re.compile(r" (off|back)\b")
_SHORT_CLAUSE = 12

Topic = Callable[[], Role | None]
"""What the exchange was last about. It is seldom needed, so the customer's words wait."""


def _role(mention: Mention, clauses: Clauses, text: str, topic: Topic) -> Role | None:
    """What a value is for: by the nearest cue, else by the topic."""
    if not (labels := _CUES_OF_KIND.get(mention.kind)):
        return None
    if mention.kind in ("percent", "money") and (told := _TELLING.match(text, mention.end)):
        return "off" if told[1] == "off" else "back"
    if cue := clauses.nearest(mention.end, *labels):
        role = _ROLE_OF_CUE.get(cue[0])
        lead = text[max(0, mention.start - 5) : mention.start]
        if role == "off" and mention.kind == "money" and lead.endswith(" to "):
            return "price"
        # "Refunded in 5 days" says when; "a month's fee back" says how much.
        is_delay = mention.kind == "duration" and (mention.unit != "month" or lead.endswith("in "))
        return None if is_delay and role != "by" else role
    clause = clauses.at(mention.start)
    decided = not _DECIDING.isdisjoint(clause.cues)
    is_bare = clause.end - clause.start - (mention.end - mention.start) < _SHORT_CLAUSE
    if mention.kind != "duration" and (is_bare or decided) and (role := topic()) in labels:
        return role
    return "off" if mention.kind == "percent" and decided else None


def _candidates(parts: Annotation, clauses: Clauses) -> Iterator[Mention]:
    """The mentions that `_role` might give a role to. The others are not worth parsing."""
    for start, end in parts.mentions.stretches:
        for clause in clauses.touching(start, end):
            is_bare = clause.end - clause.start - (end - start) < _SHORT_CLAUSE
            if is_bare or not _TELLING_CUES.isdisjoint(clause.cues):
                break
        else:
            if not _TELLING.search(parts.text, start, end + len("back")):
                continue
        yield from parts.mentions.touching(start, end)


def _values(parts: Annotation, opening: Topic = lambda: None) -> list[Tag]:
    tags: list[Tag] = []

    def topic() -> Role | None:
        return tags[-1].role if tags else opening()

    if not parts.mentions.stretches:
        return tags
    clauses = clauses_of(parts)
    for mention in _candidates(parts, clauses):
        last = tags[-1].role if tags else None
        if role := _role(mention, clauses, parts.text, topic):
            stance, cue = clauses.stance(mention.start)
            adds = role == last != "by" and clauses.nearest(mention.start, "adds") is not None
            tags.append(Tag(mention.start, mention.end, role, stance, adds, cue=cue))
    return tags


@lru_cache(maxsize=16)
def _topic(customer: Annotation) -> Role | None:
    return next((tag.role for tag in reversed(_values(customer))), None)


def rival_tag(clauses: Clauses, name: Named) -> Tag:
    """A competitor's name, with the stance of the clause that it stands in."""
    stance, cue = clauses.stance(name.start)
    return Tag(name.start, name.end, "rival", stance, name=name.name, cue=cue)


def _names(parts: Annotation) -> Iterator[Tag]:
    for name in parts.names:
        clauses = clauses_of(parts)
        if name.catalogue != "competitor":
            stance, cue = clauses.stance(name.start)
            yield Tag(name.start, name.end, "can", stance, name=name.name, cue=cue)
            continue
        tag, clause = rival_tag(clauses, name), clauses.at(name.start)
        unable = clauses.nearest(name.end, "inability")
        if unable and unable[1][0] == name.end + 1:
            # "Bookwise can't keep data safe" asserts the fault; the negation is the insult.
            stance, cue = clauses.stance(name.start, ignoring="negated")
            yield tag._replace(end=clause.end, role="knock", stance=stance, cue=cue)
        elif insult := clauses.nearest(name.end, "knock"):
            start, end = min(name.start, insult[1][0]), max(name.end, insult[1][1])
            yield tag._replace(start=start, end=end, role="knock")
        else:
            yield tag


def _agreement(parts: Annotation, tags: list[Tag]) -> Tag | None:
    """Words that grant the request, in a draft that neither objects nor names terms of its own."""
    if tags or parts.text.rstrip().endswith("?"):
        return None
    clauses = clauses_of(parts).all
    if any(clause.cues.keys() & {"refused", "negated", "deferred"} for clause in clauses):
        return None
    for clause in clauses:
        for start, end in clause.cues.get("agree", ()):
            if not parts.text[end : end + 2].strip()[:1].isalnum():
                return Tag(start, end, "agree")
    return None


class CueTagger:
    def __init__(self) -> None:
        self.version = "cues-1." + hashlib.sha256(CUES_FILE.read_bytes()).hexdigest()[:8]

    def tag(
        self, draft: Annotation, customer: Annotation, vocabulary: Vocabulary
    ) -> tuple[list[Tag], list[Tag]]:
        ours = [*_values(draft, lambda: _topic(customer)), *_names(draft)]
        agreement = _agreement(draft, ours)
        if agreement is None or not customer.sentences:
            return ours, []
        granted = [
            tag._replace(stance="committed", cue=None)
            for tag in (*_values(customer), *_names(customer))
            if tag.role != "rival" and tag.stance in ("committed", "questioned", "attributed")
        ]
        return [agreement], granted

    def stance(self, parts: Annotation, start: int, end: int) -> Stance:
        return clauses_of(parts).stance(start)[0]


@cache
def cue_tagger() -> CueTagger:
    return CueTagger()
