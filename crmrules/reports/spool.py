"""Holds text that has to follow a total, on disk once there is much of it."""

import contextlib
import tempfile
from collections.abc import Iterator
from typing import IO

_IN_MEMORY = 1 << 20
_CHUNK = 1 << 16


@contextlib.contextmanager
def spool() -> Iterator[IO[str]]:
    with tempfile.SpooledTemporaryFile(_IN_MEMORY, "w+", encoding="utf-8", newline="") as file:
        yield file


def chunks(spooled: IO[str]) -> Iterator[str]:
    """Everything that was written, a little at a time."""
    spooled.seek(0)
    while chunk := spooled.read(_CHUNK):
        yield chunk
