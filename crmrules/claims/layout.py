"""Reads the prices that a quote's layout shows, where the tagger has passed over them."""

from collections.abc import Iterator
from itertools import pairwise

from crmrules.text import Annotation
from crmrules.text.tables import Cell
from crmrules.types.reading import Span, Tag

_ZEROS = ("free", "waived", "complimentary", "no charge", "n/c")
"""What stands for a sum of nothing in a column of prices."""
_COUNTS = ("number", "duration")
_SEPARATORS = (":", "—", "–", " - ", "..")


def _within(tags: tuple[Tag, ...], span: Span) -> list[Tag]:
    return [t for t in tags if t.start < span[1] and span[0] < t.end and t.role != "term"]


def _column_mates(annotation: Annotation, tags: tuple[Tag, ...]) -> Iterator[Tag]:
    """A sum that stands alone in a cell, right below a price, is a price too."""
    above: dict[tuple[Span | None, int], Tag] = {}
    for cell in annotation.cells:
        column, own = (cell.header, cell.column), _within(tags, cell.span)
        mate = above.pop(column, None)
        if prices := [tag for tag in own if tag.role == "price" and tag.stance == "committed"]:
            above[column] = prices[-1]
        elif mate and not own and _holds_a_sum(annotation, cell) and _is_goods(annotation, cell):
            above[column] = mate._replace(start=cell.span[0], end=cell.span[1])
            yield above[column]


def _holds_a_sum(annotation: Annotation, cell: Cell) -> bool:
    found = annotation.mentions.touching(*cell.span)
    return [(each.start, each.end, each.kind) for each in found] == [(*cell.span, "money")]


def _is_goods(annotation: Annotation, cell: Cell) -> bool:
    """Whether a row names a product or a quantity, as a row of tax or shipping does not."""
    start, end = cell.row_span
    is_counted = any(each.kind in _COUNTS for each in annotation.mentions.touching(start, end))
    return is_counted or any(start <= name.start < end for name in annotation.products)


def _is_zero(rest: str) -> bool:
    """Whether the rest of a product's line gives its price as nothing, or only strikes it out."""
    for separator in _SEPARATORS:
        rest = rest.replace(separator, "|")
    fields = rest.lower().split("|")[1:]
    values = (each.rpartition("~~")[2].partition("(")[0].strip(" .!") for each in fields)
    left = rest.rpartition("~~")[2] if fields and rest.count("~~") == 2 else ""
    is_struck = any(map(str.isalpha, left)) and not any(map(str.isdigit, left))
    return is_struck or any(value in _ZEROS for value in values)


def _zeros(annotation: Annotation) -> Iterator[Tag]:
    """The product of a row or line whose price is nothing: "Onboarding: waived"."""
    for name, following in pairwise([*annotation.products, None]):
        end = annotation.sentence_at(name.start)[1] if name else 0
        is_last = following is None or following.start >= end
        if name and is_last and _is_zero(annotation.text[name.end : end]):
            yield Tag(name.start, name.end, "free")


def completed(annotation: Annotation, tags: tuple[Tag, ...]) -> tuple[Tag, ...]:
    found = [*tags, *_column_mates(annotation, tags)]
    for zero in _zeros(annotation):
        line = annotation.sentence_at(zero.start)
        read = [tag for tag in _within(tags, line) if tag.role == "free"]
        if not any(tag.certain for tag in read):
            found = [*(tag for tag in found if tag not in read), zero]
    return tuple(sorted(found, key=lambda tag: tag.start))
