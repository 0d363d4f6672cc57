"""Makes text from a trace safe to print."""

import re

_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """The text with control characters, direction overrides and lone surrogates spelled out."""
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text)
