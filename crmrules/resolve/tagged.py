"""A tag with the mentions and words around it, which is what the value resolvers read."""

import re
from bisect import bisect_right
from collections.abc import Collection
from dataclasses import dataclass
from operator import attrgetter

from crmrules import values
from crmrules.types.claim import Evidence
from crmrules.types.draft import Passage
from crmrules.types.mention import Mention
from crmrules.types.reading import Reading, Side, Span, Tag

DECLINED = ("refused", "negated", "deferred")
"""The stances in which a draft that repeats a request does not grant it."""

_CONTEXT = 200
_SPACES = re.compile(r"\s+")
_OFF = re.compile(r"\s{1,20}off\b", re.IGNORECASE)
_RANGE = re.compile(r"\s*(?:[-–—]|to)\s*")


def _tidy(text: str) -> str:
    if "  " in text or not text.isprintable():
        text = _SPACES.sub(" ", text)
    return text.lower().replace("’", "'")


@dataclass(eq=False, slots=True)
class Tagged:
    tag: Tag
    side: Side
    other_side: Side
    passage: Passage
    is_customers: bool
    start: int
    end: int
    """The tag's span, widened to the mentions that it touches."""
    sentence: Span
    mentions: tuple[Mention, ...]

    def between(self, start: int, end: int) -> str:
        """Words of the tag's sentence in lower case, with single spaces."""
        return _tidy(self.side.text[max(start, self.sentence[0]) : min(end, self.sentence[1])])

    @property
    def words(self) -> str:
        return self.between(self.start, self.end)

    @property
    def before(self) -> str:
        return self.between(self.start - _CONTEXT, self.start)

    @property
    def after(self) -> str:
        return self.between(self.end, self.end + _CONTEXT)

    @property
    def is_committed(self) -> bool:
        return self.tag.stance == "committed"

    def shares_sentence(self, other: "Tagged") -> bool:
        return self.side is other.side and self.sentence[0] <= other.start < self.sentence[1]

    def nearby(self) -> list[Mention]:
        """The mentions in the same sentence."""
        return self.side.mentions(*self.sentence)

    def quote(self) -> Evidence:
        off = _OFF.match(self.side.text, self.end) if self.tag.role == "off" else None
        return self.passage.evidence(self.start, off.end() if off else self.end)


def _mentions(side: Side, tag: Tag) -> list[Mention]:
    found = side.mentions(tag.start, tag.end)
    if not found:
        # Words that were passed over for their setting, as "May" can be, are known to count here.
        alone = values.find(side.text[tag.start : tag.end])
        return [m._replace(start=m.start + tag.start, end=m.end + tag.start) for m in alone]
    last = found[-1]
    for other in side.mentions(last.end, last.end + 6)[:1]:
        if other.kind == last.kind and _RANGE.fullmatch(side.text, last.end, other.start):
            is_change = "from" in side.text[max(0, last.start - 8) : last.start].lower()
            found += [] if is_change else [other]
    return found


def _widened(reading: Reading, passage: Passage, tag: Tag, is_customers: bool) -> Tagged:
    side, other = (reading.customer, reading.draft)[:: 1 if is_customers else -1]
    mentions = _mentions(side, tag)
    start = min([tag.start, *(mention.start for mention in mentions)])
    end = max([tag.end, *(mention.end for mention in mentions)])
    at = bisect_right(side.sentences, start, key=lambda sentence: sentence[1])
    first, last = side.sentences[at] if at < len(side.sentences) else (0, len(side.text))
    sentence = max(min(first, start), start - _CONTEXT), min(max(last, end), end + _CONTEXT)
    return Tagged(tag, side, other, passage, is_customers, start, end, sentence, tuple(mentions))


def tagged(
    reading: Reading, passage: Passage, customer: Passage | None, roles: Collection[str]
) -> list[Tagged]:
    """The tags of some roles in the order that they were said: the customer's, then the draft's."""
    found: list[Tagged] = []
    for is_customers, source in ((True, customer), (False, passage)):
        if source is None:
            continue
        tags = (reading.customer if is_customers else reading.draft).tags
        for tag in sorted([tag for tag in tags if tag.role in roles], key=attrgetter("start")):
            item = _widened(reading, source, tag, is_customers)
            last = found[-1] if found and found[-1].is_customers == is_customers else None
            if last and tag.start < last.end and last.tag.role == tag.role:
                # Two tags on one mention, or on the ends of a range, are one statement.
                joined = last.tag._replace(end=max(last.tag.end, tag.end))
                if joined.end - joined.start <= _CONTEXT:
                    found[-1] = _widened(reading, source, joined, is_customers)
                    continue
            found.append(item)
    return found


def evidence(items: list[Tagged], reading: Reading, passage: Passage) -> tuple[Evidence, ...]:
    """The draft's own words first, then the customer's that it grants, then the deciding cues."""
    ours = [item for item in items if not item.is_customers]
    theirs = [item.quote() for item in items if item.is_customers]
    granting = []
    if theirs:
        agree = next(((t.start, t.end) for t in reading.draft.tags if t.role == "agree"), None)
        spans = (agree,) if agree else () if ours else reading.draft.sentences[:1]
        granting = [passage.evidence(*span) for span in spans]
    cues = [passage.evidence(*item.tag.cue) for item in ours if item.tag.cue]
    return tuple(dict.fromkeys([*(item.quote() for item in ours), *granting, *theirs, *cues]))
