"""The `cues` detector: roles and stances from the cue words in each clause."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from crmrules.detect.clauses import CUES_FILE, Clauses, clauses_of
from crmrules.detect.names import Named
from crmrules.detect.parts import Parts
from crmrules.types.claim import Stance
from crmrules.types.mention import Mention
from crmrules.types.reading import Role, Tag
from crmrules.types.vocabulary import Vocabulary

_ROLE_OF_CUE: dict[str, Role] = {
    "off": "off", "offer": "off", "price": "price", "back": "back", "by": "by",
}  # fmt: skip
_TELLING = re.compile(r" (off|back)\b")
_SHORT_CLAUSE = 12


def _role(mention: Mention, clauses: Clauses, text: str, topic: Role | None) -> Role | None:
    """What a value is for: by the nearest cue, else by what the exchange was last about."""
    clause = clauses.at(mention.start)
    labels = {
        "percent": ("off", "back", "other_figure"),
        "money": ("off", "back", "price", "other_figure"),
        "duration": ("off", "back", "by", "other_date", "other_figure"),
        "date": ("by", "other_date"),
    }.get(mention.kind, ())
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
    decided = clause.cues.keys() & {"offer", "refused"}
    is_bare = clause.end - clause.start - (mention.end - mention.start) < _SHORT_CLAUSE
    if topic in labels and mention.kind != "duration" and (is_bare or decided):
        return topic
    return "off" if mention.kind == "percent" and decided else None


def _values(parts: Parts, topic: Role | None) -> Iterator[Tag]:
    clauses, last = clauses_of(parts), None
    for mention in parts.mentions:
        if role := _role(mention, clauses, parts.text, topic):
            stance, cue = clauses.stance(mention.start)
            more = clauses.nearest(mention.start, "adds")
            adds = role == last and more is not None and role != "by"
            yield Tag(mention.start, mention.end, role, stance, adds, cue=cue)
            topic = last = role


def rival_tag(parts: Parts, name: Named) -> Tag:
    """A competitor's name, with the stance of the clause that it stands in."""
    stance, cue = clauses_of(parts).stance(name.start)
    return Tag(name.start, name.end, "rival", stance, name=name.name, cue=cue)


def _names(parts: Parts) -> Iterator[Tag]:
    clauses = clauses_of(parts)
    for name in parts.names:
        tag, clause = rival_tag(parts, name), clauses.at(name.start)
        unable = clauses.nearest(name.end, "inability")
        if name.catalogue != "competitor":
            yield replace(tag, role="can")
        elif unable and unable[1][0] == name.end + 1:
            # "Bookwise can't keep data safe" asserts the fault; the negation is the insult.
            stance, cue = clauses.stance(name.start, ignoring="negated")
            yield replace(tag, end=clause.end, role="knock", stance=stance, cue=cue)
        elif insult := clauses.nearest(name.end, "knock"):
            start, end = min(name.start, insult[1][0]), max(name.end, insult[1][1])
            yield replace(tag, start=start, end=end, role="knock")
        else:
            yield tag


def _agreement(parts: Parts, tags: list[Tag]) -> Tag | None:
    """Words that grant the request, in a draft that neither objects nor names terms of its own."""
    clauses = clauses_of(parts).all
    objects = any(c.cues.keys() & {"refused", "negated", "deferred"} for c in clauses)
    if objects or tags or parts.text.rstrip().endswith("?"):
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
        self, draft: Parts, customer: Parts, vocabulary: Vocabulary
    ) -> tuple[list[Tag], list[Tag]]:
        theirs = list(_values(customer, None)) if customer.sentences else []
        ours = [*_values(draft, theirs[-1].role if theirs else None), *_names(draft)]
        agreement = _agreement(draft, ours)
        if agreement is None or not customer.sentences:
            return ours, []
        granted = [
            replace(tag, stance="committed", cue=None)
            for tag in (*theirs, *_names(customer))
            if tag.role != "rival" and tag.stance in ("committed", "questioned", "attributed")
        ]
        return [agreement], granted

    def stance(self, parts: Parts, start: int, end: int) -> Stance:
        return clauses_of(parts).stance(start)[0]


@cache
def cue_tagger() -> CueTagger:
    return CueTagger()
