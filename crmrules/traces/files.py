"""Walks paths and cuts each file into records, which a worker process can read by itself."""

import io
import itertools
import logging
import os
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from crmrules import encoding
from crmrules.errors import TraceError
from crmrules.traces import formats, json_file, streams
from crmrules.traces.decoding import shown, whole
from crmrules.traces.json_file import JsonLine
from crmrules.traces.turns import Origin, Unreadable, attempt
from crmrules.types.trace import Trace

__all__ = ["JsonLine", "Record", "expand", "records"]

Record = JsonLine | Trace | Unreadable

_STDIN = "<stdin>"
_JSON = (".json", ".jsonl", ".ndjson")
_SHEETS = (".csv", ".tsv")
_SUFFIXES = (*_JSON, ".eval", ".eml", *_SHEETS)
_MAIL_HEADERS = (
    *("from", "to", "subject", "date", "received", "return-path", "delivered-to"),
    *("mime-version", "content-type", "message-id"),
)


def _log_skipped(path: Path) -> None:
    logging.getLogger("crmrules").warning("skipped %s, whose suffix is not that of a trace", path)


def expand(record: Record) -> Iterable[Trace | Unreadable]:
    return record.traces() if isinstance(record, JsonLine) else (record,)


def records(
    paths: Iterable[str | os.PathLike[str]],
    skip: Iterable[Path] = (),
    on_skipped: Callable[[Path], object] = _log_skipped,
) -> Iterator[Record]:
    """At least one record for each path.

    A folder's files in `skip` are passed over, and `on_skipped` is told of those of other kinds.
    """
    skipped = {path.resolve() for path in skip}
    for given in (os.fspath(path) for path in paths):
        if given == "-":
            yield from _guarded(_stdin(), _origin(_STDIN))
        elif os.path.isdir(given):  # noqa: PTH112 (Path.is_dir raises on an overlong name)
            yield from _guarded(_folder(Path(given), skipped, on_skipped), _origin(given))
        else:
            yield from _guarded(_file(given), _origin(given))


def _origin(name: str | Path) -> Origin:
    return Origin(whole(str(name)), whole(str(name)))


def _guarded(found: Iterator[Record], origin: Origin) -> Iterator[Record]:
    try:
        yield from found
    except TraceError as error:
        yield origin.unreadable(error)
    except EOFError:
        yield origin.unreadable("the compressed file is cut off")
    except (OSError, zlib.error, UnicodeError) as error:
        cause = getattr(error, "strerror", None) or f"it is damaged: {error}"
        yield origin.unreadable(cause[0].lower() + cause[1:])


def _suffix(name: str) -> str:
    return Path(name.lower().removesuffix(".gz")).suffix


def _folder(folder: Path, skipped: set[Path], tell: Callable[[Path], object]) -> Iterator[Record]:
    empty = True
    for record in _walk(folder, skipped, tell, set()):
        empty = False
        yield record
    if empty:
        raise TraceError(f"no traces in this folder; looked for {', '.join(_SUFFIXES)} and .gz")


def _walk(
    folder: Path, skipped: set[Path], tell: Callable[[Path], object], visited: set[Path]
) -> Iterator[Record]:
    if folder.resolve() in visited:
        return
    visited.add(folder.resolve())
    for path in sorted(folder.iterdir()):
        if path.name.startswith((".", "~$", "__MACOSX")):
            continue
        if path.is_dir():
            yield from _guarded(_walk(path, skipped, tell, visited), _origin(path))
        elif skipped and path.resolve() in skipped:
            continue
        elif _suffix(path.name) in _SUFFIXES:
            yield from _guarded(_file(str(path)), _origin(path))
        else:
            tell(path)


def _stdin() -> Iterator[Record]:
    if sys.stdin is None:
        raise TraceError("standard input is closed")
    yield from _stream(sys.stdin.buffer, "", _origin(_STDIN))


def _file(name: str) -> Iterator[Record]:
    if not name or "\0" in name:
        raise TraceError("no such file or directory")
    with Path(name).open("rb") as stream:
        yield from _stream(stream, _suffix(name), _origin(name))


def _stream(raw: Any, suffix: str, origin: Origin) -> Iterator[Record]:
    head, stream = streams.unpacked(raw)
    if head == b"PK\x03\x04":
        from crmrules.traces import inspect_log

        in_place = suffix == ".eval" and raw.seekable() and not origin.source.endswith(".gz")
        yield from inspect_log.archive(
            raw if in_place else io.BytesIO(streams.rest(stream)), origin
        )
    elif head == b"\xd0\xcf\x11\xe0":
        raise TraceError("this is an office document; save it as CSV or as .eml")
    elif suffix == ".eml" or (suffix not in _SUFFIXES and _starts_as_mail(stream)):
        from crmrules.traces import mail

        yield attempt(mail.trace, streams.rest(stream), origin)
    else:
        yield from _text(_lines(stream), suffix, origin)


def _starts_as_mail(stream: io.BufferedReader) -> bool:
    opening = encoding.decode(stream.peek(80)[:80])
    header, colon, _ = opening.lower().partition(": ")
    is_header = header in _MAIL_HEADERS or (header.startswith("x-") and header.isprintable())
    return bool(colon and is_header) or opening.startswith("From ")


def _lines(stream: io.BufferedReader) -> Iterator[str]:
    for piece in streams.pieces(stream):
        text = encoding.decode(piece)
        yield from io.StringIO(text, newline="") if "\r" in text or "\n" in text[:-1] else [text]


def _text(lines: Iterator[str], suffix: str, origin: Origin) -> Iterator[Record]:
    blank = 0
    for line in lines:
        if start := line.lstrip("\ufeff \t\r\n")[:100]:
            break
        blank += 1
    else:
        raise TraceError("it is empty, so there are no traces to grade")
    if "\0" in start.rstrip("\0"):
        raise TraceError("it is binary, or UTF-16 with no byte order mark; save it as UTF-8")
    lines = itertools.chain(itertools.repeat("\n", blank), [line], lines)
    if suffix in _JSON or (suffix not in _SHEETS and start[0] in "{["):
        yield from json_file.records(lines, origin, live=origin.source == _STDIN)
        return
    from crmrules.traces import sheet

    try:
        yield from sheet.traces(lines, origin)
    except sheet.NoHeader:
        if suffix in _SHEETS:
            raise
        found = shown(start.strip())
        raise TraceError(f"unknown format: it starts with {found}; {formats.KNOWN}") from None
