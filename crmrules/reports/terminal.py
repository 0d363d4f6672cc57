"""Makes text from a trace safe to print, measures it, and lays it out in a table."""

import re
from collections.abc import Container, Sequence

_UNSAFE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
_WIDEST = 100_000
_BREAKS = re.compile("(?:\r?\n[ \t]*)+|\t")


def printable(text: str) -> str:
    """The text with control characters, direction overrides and lone surrogates spelled out.

    What is left is also legal in XML.
    """
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text)


def one_line(text: str) -> str:
    """Printable text without line breaks, so that it cannot pose as a line of the report."""
    return printable(_BREAKS.sub(" ", text))


def table(rows: Sequence[Sequence[str]], right: Container[int] = ()) -> list[str]:
    """One line for each row of printable cells, with the columns in `right` aligned right."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    grid = Table.grid(padding=(0, 2))
    for at in range(len(rows[0])):
        grid.add_column(justify="right" if at in right else "left", no_wrap=True)
    for row in rows:
        grid.add_row(*map(Text, row))
    drawn = Console(width=_WIDEST, height=1, legacy_windows=False).render_lines(grid, pad=False)
    return ["".join(segment.text for segment in line).rstrip() for line in drawn]


def width(text: str) -> int:
    """The columns that one printable line takes."""
    if text.isascii():
        return len(text)
    from wcwidth import wcswidth

    return max(wcswidth(text), 0)
