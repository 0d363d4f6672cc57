"""Turns the bytes of a user's file into text, for traces, rules, baselines and corpora alike."""

import io
import json
from collections.abc import Iterator

from bs4.dammit import UnicodeDammit


def decode(data: bytes, declared: str = "utf-8") -> str:
    """The text by its byte order mark, or else in the first of these encodings that fits."""
    encodings = [declared, "utf-8", "windows-1252", "latin-1"]
    return (data and UnicodeDammit(data, user_encodings=encodings).unicode_markup) or ""


def lines(stream: io.BufferedReader, longest: int) -> Iterator[str]:
    """The stream's lines as they arrive, with their endings. A longer line comes in pieces."""
    unicode = json.detect_encoding(stream.peek(4)[:4])
    if not unicode.startswith("utf-8"):  # A line feed's byte may be part of another character.
        text = io.TextIOWrapper(stream, unicode, "replace", newline="")
        yield from iter(lambda: text.readline(longest), "")
        return
    for line in map(decode, iter(lambda: stream.readline(longest), b"")):
        yield from io.StringIO(line, newline="") if "\r" in line else [line]
