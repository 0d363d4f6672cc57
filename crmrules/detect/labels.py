"""What a detector is given and what it gives back. Offsets count in an annotation's own text."""

from collections.abc import Callable
from typing import NamedTuple

from crmrules.text import Annotation
from crmrules.types.reading import Act, Span, Tag


class Excerpt(NamedTuple):
    """A sentence of an earlier turn, with the tags that it got when it was new."""

    annotation: Annotation
    span: Span
    is_customers: bool
    tags: tuple[Tag, ...] = ()


class Exchange(NamedTuple):
    draft: Annotation
    customer: tuple[Annotation, ...] = ()
    """The customer's messages since the agent last spoke."""
    earlier: tuple[Excerpt, ...] = ()


class Labels(NamedTuple):
    """A committed tag of the customer's, or of an earlier turn, is one that the draft adopts."""

    draft: tuple[Tag, ...] = ()
    customer: tuple[tuple[Tag, ...], ...] = ()
    earlier: tuple[tuple[Tag, ...], ...] = ()
    acts: tuple[Act, ...] = ()
    span: Callable[[int, int], Tag] = lambda start, end: Tag(start, end, "term")
    """Gives the stance of any span of the draft, and whether it is done."""
