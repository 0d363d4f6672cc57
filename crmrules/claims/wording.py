"""Cuts a span and its context out of a passage. Training makes its examples in the same way."""

from crmrules.text import Annotation
from crmrules.types.reading import Span
from crmrules.types.wording import Wording

_REACH = 300
"""A sentence that runs on is cut into overlapping windows, in steps of so many characters."""


def wording_of(annotation: Annotation, span: Span, asked: str = "") -> Wording:
    """`asked` is what the other party last said."""
    start, end = span
    first, last = annotation.sentence_at(start)
    step = start - start % _REACH
    first = max(min(first, start), step - _REACH)
    last = min(max(last, end), step + 2 * _REACH)
    cell = annotation.cell_at(start)
    context = annotation.text[slice(*cell.header)] if cell and cell.header else asked[-_REACH:]
    return Wording(annotation.text[first:last], (start - first, end - first), context)
