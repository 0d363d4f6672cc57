"""Progress on standard error."""

import contextlib
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, TextIO, TypeVar

_Item = TypeVar("_Item")
_COUNTING_SECONDS = 1.0
_COUNTED_BYTES = 10_000_000
_LOG_SECONDS = 10.0


@contextlib.contextmanager
def shown(
    paths: Sequence[str], items: Iterable[_Item], out: TextIO
) -> Iterator[tuple[Iterable[_Item], TextIO]]:
    """The items, counted as they pass, and a stream whose lines do not collide with the bar."""
    if not sys.stderr.isatty():
        yield items, out
        return
    from tqdm import tqdm
    from tqdm.contrib import DummyTqdmFile

    with tqdm(items, total=_total(paths), unit=" traces", leave=False, file=sys.stderr) as bar:
        shared: Any = DummyTqdmFile(out) if out.isatty() else out
        yield bar, shared


def counted(items: Sequence[_Item], unit: str) -> Iterator[_Item]:
    """The items, under a bar on a terminal. A log gets a line now and then, once a run is long."""
    if sys.stderr.isatty():
        from tqdm import tqdm

        yield from tqdm(items, unit=f" {unit}", leave=False, file=sys.stderr)
        return
    told = time.monotonic()
    for done, item in enumerate(items):
        if time.monotonic() - told >= _LOG_SECONDS:
            print(f"{done:,} of {len(items):,} {unit} done", file=sys.stderr, flush=True)
            told = time.monotonic()
        yield item


def _total(paths: Sequence[str]) -> int | None:
    """How many traces there are, if that is quick to tell and reading them uses nothing up."""
    from crmrules.traces import files

    try:
        for path in map(Path, paths):
            for file in path.rglob("*") if path.is_dir() else [path]:
                streams = file.suffix in (".jsonl", ".ndjson", ".csv")
                if not (file.is_dir() or file.is_file()):
                    return None
                if not streams and file.stat().st_size > _COUNTED_BYTES:
                    return None
    except OSError:
        return None
    if "-" in paths:
        return None
    total, deadline = 0, time.monotonic() + _COUNTING_SECONDS
    for _ in files.records(paths, on_skipped=lambda path: None):
        total += 1
        if time.monotonic() > deadline:
            return None
    return total
