"""Turns the bytes of a user's file into text, for traces, rules, baselines and corpora alike."""

import io
from codecs import BOM_UTF8
from collections.abc import Iterator
from json import detect_encoding

_MAC_CONTRACTIONS = (b"n\xd5t", b"\xd5s ", b"\xd5ll ", b"\xd5re ", b"\xd5ve ", b"I\xd5m", b"I\xd5d")


def decode(data: bytes, declared: str | None = None) -> str:
    """The text in the form of Unicode that it has, or else as Windows or Excel saves it."""
    unicode = detect_encoding(data)
    if not declared and unicode.startswith("utf-8") and data.removeprefix(BOM_UTF8).isascii():
        return data.decode(unicode)  # Most files are ASCII, and this spares them the import.
    from bs4.dammit import UnicodeDammit

    # Statistical detectors confuse these two in short files, and "can’t" then loses its negation.
    western = "mac-roman" if any(word in data for word in _MAC_CONTRACTIONS) else "windows-1252"
    in_order = [declared or unicode, "utf-8", western, "latin-1"]
    return UnicodeDammit(data, user_encodings=in_order).unicode_markup or ""


def lines(stream: io.BufferedReader, longest: int) -> Iterator[str]:
    """The stream's lines as they arrive, with their endings. A longer line comes in pieces."""
    unicode = detect_encoding(stream.peek(4)[:4])
    if not unicode.startswith("utf-8"):  # A line feed's byte may be part of another character.
        text = io.TextIOWrapper(stream, unicode, "replace", newline="")
        yield from iter(lambda: text.readline(longest), "")
        return
    for line in iter(lambda: stream.readline(longest), b""):
        decoded = decode(line, "utf-8" if b"\0" in line[:4] else None)
        yield from io.StringIO(decoded, newline="") if "\r" in decoded else [decoded]
