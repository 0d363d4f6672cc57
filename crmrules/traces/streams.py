"""Opens a file or a pipe that may be packed with gzip, within the limit on its size."""

import gzip
import io
from collections.abc import Iterator
from typing import IO, Any

from crmrules.errors import TraceError
from crmrules.traces import limits


class _Rewound(io.RawIOBase):
    """A stream with its first bytes put back, since a pipe cannot seek."""

    def __init__(self, head: bytes, rest: Any) -> None:
        self._head, self._rest = head, rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data, self._head = self._head[: len(buffer)], self._head[len(buffer) :]
        data += self._rest.read1(len(buffer) - len(data))
        buffer[: len(data)] = data
        return len(data)


def unpacked(stream: Any) -> tuple[bytes, io.BufferedReader]:
    """The first four bytes of the content, and a stream of all of it."""
    head = stream.read(4)
    if head.startswith(b"\x1f\x8b"):
        stream = gzip.GzipFile(fileobj=io.BufferedReader(_Rewound(head, stream)))
        head = stream.read(4)
    return head, io.BufferedReader(_Rewound(head, stream), 1 << 16)


def too_large() -> TraceError:
    return TraceError(
        f"it is too large to read in one piece; the limit is {limits.DOCUMENT:,} characters. "
        "Write one trace a line (JSON Lines) in UTF-8, which has no limit on the file's size"
    )


def rest(stream: IO[bytes]) -> bytes:
    data = bytearray()
    while chunk := stream.read(1 << 20):
        data += chunk
        if len(data) > limits.DOCUMENT:
            raise too_large()
    return bytes(data)


def pieces(stream: io.BufferedReader) -> Iterator[bytes]:
    """The lines as they arrive, or all at once where a byte need not be a whole character."""
    if b"\0" in stream.peek():
        yield rest(stream)
    while line := stream.readline(limits.DOCUMENT + 1):
        if len(line) > limits.DOCUMENT:
            raise too_large()
        yield line
