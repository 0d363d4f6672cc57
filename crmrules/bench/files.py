"""The files that a run reads and writes."""

import contextlib
import hashlib
import json
import os
import string
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from crmrules.encoding import decode
from crmrules.errors import CrmrulesError, TraceError
from crmrules.resources import write_whole
from crmrules.traces.decoding import loads, whole

_SAFE = frozenset(string.ascii_lowercase + string.digits + "_-")


def text_or_file(given: str) -> str:
    """The text of the file at this path, or else the text itself. A mistyped path is an error."""
    is_name = len(given.split()) == 1 and given.endswith((".txt", ".md", ".prompt"))
    is_path = is_name or os.path.isfile(given)  # noqa: PTH113 (Path raises on an overlong name)
    return _read(Path(given)) if is_path else whole(given)


def tool_results(path: Path) -> dict[str, Any]:
    try:
        results = loads(_read(path))
    except TraceError as error:
        raise CrmrulesError(f"{path}: {error}") from None
    if not isinstance(results, dict):
        raise CrmrulesError(f"{path}: expected a JSON object that maps tools' names to results")
    return results


def _read(path: Path) -> str:
    try:
        return decode(path.read_bytes()).replace("\r\n", "\n")
    except OSError as error:
        raise CrmrulesError(f"{path}: cannot be read: {str(error.strerror).lower()}") from None


def prepare(folder: Path) -> None:
    """Makes the folder now, so that a bad path costs no conversations."""
    with _naming(folder):
        folder.mkdir(parents=True, exist_ok=True)
    if not os.access(folder, os.W_OK):
        raise CrmrulesError(f"{folder}: cannot be written: permission denied")


def prepare_for_traces(folder: Path) -> None:
    """As `prepare`, for a folder that holds no other run, since `check` would grade both."""
    prepare(folder)
    if earlier := sorted(folder.glob("[!.]*.json")):
        raise CrmrulesError(
            f"{folder} already holds traces, such as {earlier[0].name}, which this run would "
            "overwrite or mix with its own; give --out a new or empty folder"
        )


def save_trace(folder: Path, trace: dict[str, Any]) -> Path:
    """A scenario's name may be any text, so the file takes only what is safe of it."""
    stem = "".join(c if c in _SAFE else "_" for c in trace["id"].lower())[:100]
    if stem != trace["id"]:
        stem += "-" + hashlib.sha256(trace["id"].encode(errors="replace")).hexdigest()[:8]
    path = folder / f"{stem}.json"
    write(path, json.dumps(trace, indent=2, ensure_ascii=False) + "\n", mode=0o600)
    return path


def write(path: Path, text: str, mode: int = 0o666) -> None:
    with _naming(path):
        write_whole(path, text.encode(errors="replace"), mode=mode)


@contextlib.contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise CrmrulesError(f"{path}: cannot be written: {str(error.strerror).lower()}") from None
