"""Makes text from a trace safe to print, measures it, and lays it out in a table."""

import re
from collections.abc import Container, Sequence

_UNSAFE = (
    *(range(0x09), range(0x0B, 0x20), range(0x7F, 0xA0)),
    *(range(0x2028, 0x202F), range(0x2066, 0x206A), range(0xD800, 0xE000), range(0xFFFE, 0x10000)),
)
_SPELLED_OUT = {code: ascii(chr(code))[1:-1] for codes in _UNSAFE for code in codes}
_WIDEST = 100_000
_BREAKS = re.compile("(?:\r?\n[ \t]*)+|\t")


def printable(text: str) -> str:
    """The text with control characters, direction overrides and lone surrogates spelled out.

    What is left is also legal in XML.
    """
    return text if text.isprintable() else text.translate(_SPELLED_OUT)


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


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
