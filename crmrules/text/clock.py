"""Reads times of day, which the grammar passes over: "3 pm", "9:30a.m.", "15:00" and "noon"."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from crmrules.text.tokens import Token

_NAMED = {"noon": 12 * 60, "midday": 12 * 60, "midnight": 0}


class Time(NamedTuple):
    start: int
    end: int
    minutes: tuple[int, ...]
    """Since midnight, by each reading: "9:30" may be in the morning or the evening."""


def times(tokens: Sequence[Token]) -> Iterator[Time]:
    for at, token in enumerate(tokens):
        if token.text.lower() in _NAMED:
            yield Time(token.start, token.end, (_NAMED[token.text.lower()],))
        if not token.text[0].isdecimal():
            continue
        following = tokens[at + 1 : at + 4]
        size = 3 if "".join(each.text for each in following).lower() in ("a.m", "p.m") else 1
        half = "".join(each.text for each in following[:size]).lower().replace(".", "")
        has_half = half in ("am", "pm")
        hour, *rest = (token.text.replace(".", ":") if has_half else token.text).split(":")
        is_padded = all(len(part) == 2 and part.isdecimal() for part in rest[:1])
        if not ((rest or has_half) and is_padded and len(hour) <= 2 and int(hour) <= 24):
            continue
        minutes = int(hour) * 60 + (int(rest[0]) if rest else 0)
        if has_half:
            yield Time(
                token.start, following[size - 1].end, (minutes % 720 + 720 * (half == "pm"),)
            )
        elif hour[0] == "0" or int(hour) > 12:
            yield Time(token.start, token.end, (minutes % 1440,))
        else:
            yield Time(token.start, token.end, (minutes, (minutes + 720) % 1440))
