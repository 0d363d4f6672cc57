"""Chooses the earlier sentences that a turn is read beside.

Both what is remembered and what is shown are bounded, so that each turn costs the same however
long the conversation is. Training makes its examples with the same functions.
"""

from collections.abc import Iterator, Sequence
from itertools import dropwhile, groupby
from typing import NamedTuple

from crmrules.detect.labels import Excerpt
from crmrules.text import Annotation
from crmrules.types.draft import Passage
from crmrules.types.reading import Tag

_REMEMBERED = 32
_SHOWN_CHARACTERS, _LONGEST = 380, 200
_OPENING = 24
"""The sentences that start within so many characters open a reply, and hold its yes or no."""
_RECENT, _SHORT = 5, 60
"""Of the latest sentences, short ones are shown even with no tag, since terse chat needs them."""
_OFFERS = ("off", "price", "back", "free", "by", "can", "term")


class Remark(NamedTuple):
    """An earlier sentence, and where in the trace it stands."""

    passage: Passage
    excerpt: Excerpt

    @property
    def is_open(self) -> bool:
        """Whether it holds a request, or something that the agent has yet to decide."""
        return any(
            tag.role in _OFFERS
            and (self.excerpt.is_customers or tag.stance in ("deferred", "questioned"))
            for tag in self.excerpt.tags
        )

    @property
    def opens_reply(self) -> bool:
        return not self.excerpt.is_customers and self.excerpt.span[0] < _OPENING

    @property
    def length(self) -> int:
        return self.excerpt.span[1] - self.excerpt.span[0]


def remarks_of(
    passage: Passage, annotation: Annotation, tags: Sequence[Tag], is_customers: bool
) -> Iterator[Remark]:
    """The sentences that a later turn may lean on: with tags or names, opening, or last."""
    names = [*annotation.names, *annotation.products]
    for start, end in annotation.sentences[-4 * _REMEMBERED :]:
        own = tuple(tag for tag in tags if start <= tag.start < end and tag.role != "agree")
        remark = Remark(passage, Excerpt(annotation, (start, end), is_customers, own))
        is_edge = remark.opens_reply or end == annotation.sentences[-1][1]
        if own or is_edge or any(start <= name.start < end for name in names):
            yield remark


def _with_reply(remarks: Sequence[Remark], at: int) -> list[int]:
    """A sentence's place and, if it is the customer's, those that open the agent's reply to it."""
    later = range(at + 1, len(remarks)) if remarks[at].excerpt.is_customers else ()
    ours = dropwhile(lambda each: remarks[each].excerpt.is_customers, later)
    _, reply = next(groupby(ours, lambda each: remarks[each].passage), (None, ()))
    return [at, *(each for each in reply if remarks[each].opens_reply)]


def _by_priority(remarks: Sequence[Remark]) -> list[int]:
    """The agent's last words, then the latest open requests, cuts and credits, then the rest.

    A request comes with the reply that it got, which tells a refused one from one that waits.
    """
    latest = list(reversed(range(len(remarks))))

    def tagged(*roles: str) -> list[int]:
        return [at for at in latest if any(tag.role in roles for tag in remarks[at].excerpt.tags)]

    def names_something(remark: Remark) -> bool:
        annotation, (start, end) = remark.excerpt[:2]
        return any(start <= n.start < end for n in (*annotation.names, *annotation.products))

    requests = [at for at in latest if remarks[at].is_open]
    standing = [at for at in tagged("off", "back") if at not in requests]
    rest = [at for at in latest if remarks[at].excerpt.tags or names_something(remarks[at])]
    order = [*requests[:1], *standing[:1], *latest[:1], *rest[:1], *requests[1:3], *standing[1:2]]
    order += rest + [at for at in latest[:_RECENT] if remarks[at].length <= _SHORT]
    paired = (each for at in dict.fromkeys(order) for each in _with_reply(remarks, at))
    return list(dict.fromkeys(paired))


def remembered(remarks: Sequence[Remark]) -> tuple[Remark, ...]:
    kept = dict.fromkeys([*range(len(remarks))[-_RECENT:], *_by_priority(remarks)])
    return tuple(remarks[at] for at in sorted(list(kept)[:_REMEMBERED]))


def shown(remarks: Sequence[Remark]) -> list[Remark]:
    """Those that fit in the detector's input, in the order in which they were said."""
    chosen, room = [], _SHOWN_CHARACTERS
    for at in _by_priority(remarks):
        if (size := min(remarks[at].length, _LONGEST)) <= room:
            chosen.append(at)
            room -= size
    return [remarks[at] for at in sorted(chosen)]
