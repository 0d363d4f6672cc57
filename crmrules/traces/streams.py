"""Opens a file as people save it: packed with gzip, with a BOM, in UTF-16 or in a code page."""

import codecs
import gzip
import io
import re
from typing import IO, Any

from crmrules.errors import TraceError
from crmrules.traces import limits

WINDOWS = "crmrules-cp1252"
"""A decoding error handler for bytes that are not UTF-8."""

_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_ZEROS = {
    (False, True, True, True): "utf-32-le",
    (True, True, True, False): "utf-32-be",
    (False, True, False, True): "utf-16-le",
    (True, False, True, False): "utf-16-be",
}
_MAC_APOSTROPHE = re.compile(rb"[A-Za-z]\xd5(?:t|s|d|m|ll|re|ve)\b")


def _windows_1252(error: UnicodeError) -> tuple[str, int]:
    """Bytes that are not UTF-8 are read as Windows saves Western text."""
    if not isinstance(error, UnicodeDecodeError):
        raise error
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error(WINDOWS, _windows_1252)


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


def encoding(head: bytes) -> str:
    for mark, name in _BOMS:
        if head.startswith(mark):
            return name
    zeros: Any = tuple(byte == 0 for byte in head[:4])
    return _ZEROS.get(zeros, "utf-8")


def decoded(head: bytes, stream: IO[bytes]) -> IO[str]:
    name = encoding(head)
    top = stream.peek() if isinstance(stream, io.BufferedReader) else b""
    # Excel for Mac saves Mac Roman, whose "can’t" would read "canÕt" and lose its negation.
    if name == "utf-8" and _MAC_APOSTROPHE.search(top):
        name = "mac-roman"
    errors = WINDOWS if name.startswith("utf-8") else "replace"
    return io.TextIOWrapper(stream, name, errors, newline="")


def too_large() -> TraceError:
    return TraceError(
        f"it is too large to read in one piece; the limit is {limits.DOCUMENT:,} characters. "
        "Write one trace a line (JSON Lines), which has no limit on the file's size"
    )


def rest(stream: IO[bytes]) -> bytes:
    data = bytearray()
    while chunk := stream.read(1 << 20):
        data += chunk
        if len(data) > limits.DOCUMENT:
            raise too_large()
    return bytes(data)
