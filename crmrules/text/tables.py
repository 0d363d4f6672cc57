"""Finds the cells of Markdown and HTML tables, each with its column's header and its row."""

from collections.abc import Iterator
from itertools import accumulate, groupby, pairwise
from typing import NamedTuple

from crmrules.text.mask import TAG, Clean
from crmrules.types.reading import Span

_WIDEST_CELL = 20


class Cell(NamedTuple):
    """Spans count in the cleaned text. Rows and columns count from 0 in each table."""

    span: Span
    row: int
    column: int
    header: Span | None
    """The cell that heads the column; None in the header row, and in a table without one."""
    row_span: Span


class _Row(NamedTuple):
    cells: list[Span]
    """In the original text. A cell that covers several columns is listed once for each."""
    is_header: bool


def _is_delimiter(line: str) -> bool:
    return "-" in line and not line.strip("|:- \t\r\n>")


def _markdown_cells(line: str, offset: int) -> list[Span]:
    pipes = [at for at, sign in enumerate(line) if sign == "|" and line[at - 1 : at] != "\\"]
    spans = [(left + 1, right) for left, right in pairwise([-1, *pipes, len(line)])]
    outer = [span for span in (spans[0], spans[-1]) if not line[slice(*span)].strip(" \t\r\n>")]
    return [(offset + start, offset + end) for start, end in spans if (start, end) not in outer]


def _markdown(text: str) -> Iterator[list[_Row]]:
    """A table has a delimiter line, or else several lines that open with a pipe."""
    lines = text.splitlines(keepends=True)
    placed = zip(lines, accumulate(map(len, lines), initial=0), strict=False)
    for has_pipe, group in groupby(placed, key=lambda each: "|" in each[0]):
        block = list(group)
        delimiters = {at for at, (line, _) in enumerate(block) if _is_delimiter(line)}
        is_framed = len(block) > 1 and all(line.lstrip().startswith("|") for line, _ in block)
        if has_pipe and (delimiters or is_framed):
            yield [
                _Row(_markdown_cells(*block[at]), is_header=at + 1 in delimiters)
                for at in range(len(block))
                if at not in delimiters
            ]


def _width(tag: str) -> int:
    written = tag.lower().partition("colspan=")[2].strip("\"'>").replace('"', " ").replace("'", " ")
    digits = next(iter(written.split()), "")[:3]
    return min(int(digits), _WIDEST_CELL) or 1 if digits.isdecimal() else 1


def _html(text: str) -> Iterator[list[_Row]]:
    """A cell ends at the next tag of a table, since its own closing tag is optional."""
    tags = [tag for tag in TAG.finditer(text) if tag[2].lower() in ("table", "tr", "td", "th")]
    rows: list[_Row] = []
    for tag, following in zip(tags, [*tags[1:], None], strict=False):
        name, closes = tag[2].lower(), tag[1]
        if name == "table":
            yield rows
            rows = []
        elif name == "tr" and not closes:
            rows.append(_Row([], is_header=True))
        elif rows and not closes:
            span = tag.end(), following.start() if following else len(text)
            rows[-1].cells.extend([span] * _width(tag[0]))
            # The corner of a header row is often an empty `td`.
            if name == "td" and text[slice(*span)].strip():
                rows[-1] = rows[-1]._replace(is_header=False)
    yield rows


def _trimmed(span: Span, clean: Clean) -> Span:
    start, end = clean.cleaned(*span)
    words = clean.text[start:end]
    start += len(words) - len(words.lstrip())
    return start, start + len(words.strip())


def _cells(rows: list[_Row], clean: Clean) -> Iterator[Cell]:
    """Where no row is marked as the header, a first row that holds no digit is taken for it."""
    headers: list[Span] = []
    for number, row in enumerate(rows):
        spans = [_trimmed(span, clean) for span in row.cells]
        if not (filled := [(start, end) for start, end in spans if start < end]):
            continue
        whole = filled[0][0], filled[-1][1]
        is_header = row.is_header and not headers
        if number == 0 and len(rows) > 1 and not any(map(str.isdigit, clean.text[slice(*whole)])):
            is_header = True
        for column, span in enumerate(spans):
            header = headers[column] if column < len(headers) else None
            if span[0] < span[1] and not (column and span == spans[column - 1]):
                has_words = header and header[0] < header[1]
                yield Cell(span, number, column, header if has_words else None, whole)
        headers = spans if is_header else headers


def cells(original: str, clean: Clean) -> list[Cell]:
    """Every cell that holds something, in order. Those of a quoted thread hold nothing."""
    tables = [*_markdown(original), *_html(original)]
    return sorted((cell for rows in tables for cell in _cells(rows, clean)), key=lambda c: c.span)
