"""Makes text from a trace safe to print, and measures it in a terminal's columns."""

import re

_UNSAFE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
_BREAKS = re.compile("(?:\r?\n[ \t]*)+|\t")


def printable(text: str) -> str:
    """The text with control characters, direction overrides and lone surrogates spelled out.

    What is left is also legal in XML.
    """
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text)


def one_line(text: str) -> str:
    """Printable text without line breaks, so that it cannot pose as a line of the report."""
    return printable(_BREAKS.sub(" ", text))


def width(text: str) -> int:
    """The columns that one printable line takes."""
    if text.isascii():
        return len(text)
    from wcwidth import wcswidth

    return max(wcswidth(text), 0)
