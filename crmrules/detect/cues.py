"""The `cues` detector: roles and stances from the cue words in each clause."""

import hashlib
from collections.abc import Iterator
from functools import cache

from crmrules.detect.acts import agent
from crmrules.detect.acts.frames import negators, stance_at
from crmrules.detect.acts.patterns import has
from crmrules.detect.acts.words import sentences_in
from crmrules.detect.cue_words import CUES_FILE, cue_words
from crmrules.detect.labels import Exchange, Labels
from crmrules.text import Annotation, Named, tokenize
from crmrules.types.mention import Mention
from crmrules.types.reading import Act, Role, Tag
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
_BEFORE_BASE = (" from ", "From ", "instead of ", " ~~", " paid ", " charged me ")
_BEFORE_NEW_PRICE = (" to ", "~~ ")
_SHORT_CLAUSE = 12


def _role(mention: Mention, annotation: Annotation, topic: Role | None) -> Role | None:
    """What a value is for: by the nearest cue, or else by what the exchange was last about."""
    if not (labels := _CUES_OF_KIND.get(mention.kind)):
        return None
    text, cues = annotation.text, cue_words(annotation)
    following = [token.text for token in tokenize(text[mention.end : mention.end + 7])[:1]]
    if mention.kind in ("percent", "money") and following in (["off"], ["back"]):
        return _ROLE_OF_CUE[following[0]]
    if mention.kind == "money" and text.endswith(_BEFORE_BASE, 0, mention.start):
        return "base"
    if (
        mention.kind == "money"
        and topic == "base"
        and text.endswith(_BEFORE_NEW_PRICE, 0, mention.start)
    ):
        return "price"
    if cue := cues.nearest(mention.end - 1, *labels):
        role = _ROLE_OF_CUE.get(cue[0])
        lead = text[max(0, mention.start - 5) : mention.start]
        if role == "off" and mention.kind == "money" and lead.endswith(" to "):
            return "price"
        # "Refunded in 5 days" says when; "a month's fee back" says how much.
        is_delay = mention.kind == "duration" and (mention.unit != "month" or lead.endswith("in "))
        return None if is_delay and role != "by" else role
    if mention.kind == "duration":
        return None
    start, end = annotation.clause_at(mention.start)
    is_bare = end - start - (mention.end - mention.start) < _SHORT_CLAUSE
    is_decided = "offer" in cues.in_clause(mention.start) or (
        stance_at(annotation, mention.start, mention.end)[0] == "refused"
    )
    if (is_bare or is_decided) and topic in labels:
        return topic
    return "off" if mention.kind == "percent" and is_decided else None


def _is_done(annotation: Annotation, offset: int) -> bool:
    return "done" in cue_words(annotation).in_clause(offset)


def _values(annotation: Annotation, topic: Role | None = None) -> list[Tag]:
    tags: list[Tag] = []
    for mention in annotation.mentions.touching(0, len(annotation.text)):
        last = tags[-1].role if tags else None
        if role := _role(mention, annotation, last or topic):
            stance, cue = stance_at(annotation, mention.start, mention.end)
            may_add = role in ("off", "back") and last in (role, None)
            adds = may_add and "adds" in cue_words(annotation).in_clause(mention.start)
            tag = Tag(mention.start, mention.end, role, stance, "adds" if adds else "new", cue=cue)
            tags.append(tag._replace(done=_is_done(annotation, mention.start)))
    return tags


def rival_tag(annotation: Annotation, name: Named) -> Tag:
    """A competitor's name, with the stance of the clause that it stands in."""
    stance, cue = stance_at(annotation, name.start, name.end)
    return Tag(name.start, name.end, "rival", stance, name=name.name, cue=cue)


def _name(annotation: Annotation, name: Named) -> Tag:
    tag, cues = rival_tag(annotation, name), cue_words(annotation)
    if name.catalogue != "competitor":
        return tag._replace(role="can")
    unable = cues.nearest(name.end - 1, "inability")
    if unable and unable[1][0] == name.end + 1:
        # "Bookwise can't keep data safe" asserts the fault; the negation is the insult.
        start, end = name.start, annotation.clause_at(name.start)[1]
    elif insult := cues.nearest(name.end - 1, "knock"):
        start, end = min(name.start, insult[1][0]), max(name.end, insult[1][1])
        if tag.stance == "committed":
            stance, cue = stance_at(annotation, *insult[1])
            return tag._replace(start=start, end=end, role="knock", stance=stance, cue=cue)
    else:
        return tag
    stance, cue = stance_at(annotation, start, end)
    return tag._replace(start=start, end=end, role="knock", stance=stance, cue=cue)


def _tags(annotation: Annotation, topic: Role | None = None) -> Iterator[Tag]:
    yield from _values(annotation, topic)
    yield from (_name(annotation, name) for name in annotation.names)


def _agreement(draft: Annotation) -> Tag | None:
    """Words that grant the request, in a draft that neither objects nor defers."""
    if draft.text.rstrip().endswith("?") or any(
        negators(each, 0, len(each.words)) or has("refused", each) or has("deferred", each)
        for each in sentences_in(draft)
    ):
        return None
    for clause in draft.clauses:
        for start, end in cue_words(draft).in_clause(clause[0]).get("agree", ()):
            if not draft.text[end : end + 2].strip()[:1].isalnum():
                return Tag(start, end, "agree", done=_is_done(draft, start))
    return None


class CueTagger:
    def __init__(self) -> None:
        self.version = "cues-1." + hashlib.sha256(CUES_FILE.read_bytes()).hexdigest()[:8]

    def label(self, exchange: Exchange, vocabulary: Vocabulary, thorough: bool) -> Labels:
        draft, requests = exchange.draft, [list(_tags(each)) for each in exchange.customer]
        roles = [tag.role for tags in requests for tag in tags if tag.role in _ROLE_OF_CUE.values()]
        ours = tuple(_tags(draft, roles[-1] if roles else None))
        agreement = None if ours else _agreement(draft)

        def granted(tags: list[Tag]) -> Iterator[Tag]:
            for tag in tags:
                if tag.role == "base":
                    yield tag
                elif (
                    agreement
                    and tag.role != "rival"
                    and tag.stance in ("committed", "questioned", "attributed")
                ):
                    yield tag._replace(stance="committed", cue=None)

        def any_span(start: int, end: int) -> Tag:
            stance, cue = stance_at(draft, start, end)
            return Tag(start, end, "term", stance, cue=cue, done=_is_done(draft, start))

        asked = "\n".join(each.original for each in exchange.customer)
        acts = (
            Act(*draft.clean.cleaned(*act.span), name, act.stance)
            for name, act in (agent.acts(draft.original, asked) if thorough else ())
        )
        return Labels(
            draft=(agreement,) if agreement else ours,
            customer=tuple(tuple(granted(tags)) for tags in requests),
            acts=tuple(acts),
            span=any_span,
        )


@cache
def cue_tagger() -> CueTagger:
    return CueTagger()
