"""Turns the bytes of a user's file into text, for traces, rules, baselines and corpora alike."""

import io
from collections.abc import Iterator

_MAC_CONTRACTIONS = (b"n\xd5t", b"\xd5s ", b"\xd5ll ", b"\xd5re ", b"\xd5ve ", b"I\xd5m", b"I\xd5d")


def decode(data: bytes, declared: str = "utf-8") -> str:
    """The text by its byte order mark, or else as UTF-8, or else as Windows or Excel saves it."""
    if data.isascii() and declared == "utf-8":
        return data.decode()  # Most files are, and so spare the import.
    from bs4.dammit import UnicodeDammit

    # Statistical detectors confuse these two in short files, and "can’t" then loses its negation.
    western = "mac-roman" if any(word in data for word in _MAC_CONTRACTIONS) else "windows-1252"
    dammit = UnicodeDammit(data, user_encodings=[declared, "utf-8", western, "latin-1"])
    return dammit.unicode_markup or ""


def lines(stream: io.BufferedReader, longest: int) -> Iterator[str]:
    """The stream's lines as they arrive, with their endings. A longer line comes in pieces."""
    head = stream.peek(4)[:4]
    if not head.isascii():
        from bs4.dammit import EncodingDetector

        marked = EncodingDetector.strip_byte_order_mark(head)[1]
        if marked and marked != "utf-8":
            # In UTF-16 and UTF-32, the byte of a line feed may be part of another character.
            text = io.TextIOWrapper(stream, marked[:6], "replace", newline="")
            yield from iter(lambda: text.readline(longest), "")
            return
    for line in iter(lambda: stream.readline(longest), b""):
        decoded = decode(line)
        yield from io.StringIO(decoded, newline="") if "\r" in decoded else [decoded]
