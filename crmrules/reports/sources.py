"""Splits a trace's source, such as `runs/a.jsonl:7`, into its file and line."""

import os
import re
from pathlib import Path
from typing import NamedTuple

_POSITION = re.compile(r"(?::(\d{1,12})|:samples/.*)?(?:\[\d+\])*\Z")


class FileLine(NamedTuple):
    file: str
    """With forward slashes, and relative to the working folder if it is inside it."""
    line: int | None


def split(source: str) -> FileLine:
    position = _POSITION.search(source)
    assert position is not None
    file = source[: position.start()]
    if file:
        path = Path(os.path.normpath(file))
        inside = path.is_absolute() and path.is_relative_to(Path.cwd())
        file = (path.relative_to(Path.cwd()) if inside else path).as_posix()
    return FileLine(file, int(position[1]) if position[1] else None)
