"""Turns the bytes of a user's file into text, for traces, rules, baselines and corpora alike."""

from bs4.dammit import UnicodeDammit


def decode(data: bytes, declared: str = "utf-8") -> str:
    """The text by its byte order mark, or else in the first of these encodings that fits."""
    encodings = [declared, "utf-8", "windows-1252", "latin-1"]
    return (data and UnicodeDammit(data, user_encodings=encodings).unicode_markup) or ""
