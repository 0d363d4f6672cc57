"""A tag with the values and words around it, which is what the arithmetic works on."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from crmrules import values
from crmrules.text import Annotation
from crmrules.types.claim import Evidence
from crmrules.types.draft import Passage
from crmrules.types.mention import Mention
from crmrules.types.reading import Span, Tag

Origin = Literal["earlier", "customer", "draft"]

DECLINED = ("refused", "negated", "deferred")
"""The stances in which a draft that repeats a request does not grant it."""

_CONTEXT = 200
_WIDEST_RANGE = 5
_VALUED = ("off", "price", "back", "free", "by", "base", "count", "length")


def quote(passage: Passage, annotation: Annotation, start: int, end: int) -> Evidence:
    """A span of an annotation's text, as it stands in the trace."""
    return passage.evidence(*annotation.clean.original(start, end))


@dataclass(eq=False, slots=True)
class Tagged:
    tag: Tag
    passage: Passage
    annotation: Annotation
    origin: Origin
    is_customers: bool
    is_committed: bool
    """Whether the draft commits to it: in its own words, or by adopting someone's earlier ones."""
    start: int
    end: int
    """The tag's span, widened to the mentions that it touches."""
    sentence: Span
    mentions: tuple[Mention, ...]

    def between(self, start: int, end: int) -> str:
        """Words of the tag's sentence, in lower case."""
        text = self.annotation.text[max(start, self.sentence[0]) : min(end, self.sentence[1])]
        return text.lower().replace("\n", " ")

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
    def in_draft(self) -> bool:
        return self.origin == "draft"

    @property
    def adds(self) -> bool:
        """Whether it is reckoned from an earlier value, in either direction."""
        return self.tag.link in ("adds", "lowers")

    def with_certainty(self, certain: bool) -> "Tagged":
        return replace(self, tag=self.tag._replace(certain=certain))

    def shares_sentence(self, other: "Tagged") -> bool:
        return self.passage == other.passage and self.sentence[0] <= other.start < self.sentence[1]

    def nearby(self) -> list[Mention]:
        """The mentions in the same sentence."""
        return self.annotation.mentions.touching(*self.sentence)

    def quote(self) -> Evidence:
        has_off = self.tag.role == "off" and f"{self.after[:5]} ".rstrip(" .,;:!?)") == " off"
        return quote(self.passage, self.annotation, self.start, self.end + len(" off") * has_off)


def _mentions(annotation: Annotation, tag: Tag) -> list[Mention]:
    text, found = annotation.text, annotation.mentions.touching(tag.start, tag.end)
    # The 500 of "Fibre 500" is no value.
    names = [name for name in annotation.products if name.start < tag.end and tag.start < name.end]
    own = [m for m in found if not any(n.start <= m.start and m.end <= n.end for n in names)]
    if own != found:
        return own
    if not found:
        # Words that were passed over for their setting, as "May" can be, are known to count here.
        alone = values.find(text[tag.start : tag.end])
        return [m._replace(start=m.start + tag.start, end=m.end + tag.start) for m in alone]
    last = found[-1]
    for other in annotation.mentions.touching(last.end, last.end + 6)[:1]:
        if other.kind == last.kind and text[last.end : other.start].strip() in (*"-–—", "to"):
            is_change = "from" in text[max(0, last.start - 8) : last.start].lower()
            low, high = last.number or 0, other.number or 0
            is_range = last.kind != "money" or low < high <= _WIDEST_RANGE * low
            found = [*found, other] if is_range and not is_change else found
    return found


def tagged(
    passage: Passage,
    annotation: Annotation,
    tags: Iterable[tuple[Tag, bool]],
    origin: Origin,
    is_customers: bool,
) -> Iterator[Tagged]:
    """One text's tags, each given with whether the draft commits to it."""

    def widened(tag: Tag, is_committed: bool) -> Tagged:
        mentions = _mentions(annotation, tag) if tag.role in _VALUED else []
        start = min([tag.start, *(mention.start for mention in mentions)])
        end = max([tag.end, *(mention.end for mention in mentions)])
        first, last = annotation.sentence_at(start)
        sentence = max(min(first, start), start - _CONTEXT), min(max(last, end), end + _CONTEXT)
        said = passage, annotation, origin, is_customers, is_committed
        return Tagged(tag, *said, start, end, sentence, tuple(mentions))

    last = None
    for tag, is_committed in sorted(tags, key=lambda pair: pair[0].start):
        overlaps = last and tag.start < last.end and last.tag.role == tag.role in _VALUED
        if last and overlaps and tag.end - last.start <= _CONTEXT:
            # Two tags on one mention, or on the ends of a range, are one statement.
            last = widened(last.tag._replace(end=max(last.tag.end, tag.end)), last.is_committed)
            continue
        if last:
            yield last
        last = widened(tag, is_committed)
    if last:
        yield last


def of_roles(items: Sequence[Tagged], *roles: str) -> list[Tagged]:
    return [item for item in items if item.tag.role in roles]
