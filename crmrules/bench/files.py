"""The files that a run reads and writes."""

import contextlib
import hashlib
import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from crmrules.errors import CrmrulesError, TraceError
from crmrules.traces.decoding import loads, whole


def text_or_file(given: str) -> str:
    """The text of the file at this path, or else the text itself. A mistyped path is an error."""
    is_path = re.fullmatch(r"\S+\.(txt|md|prompt)", given) or os.path.isfile(given)  # noqa: PTH113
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
        return path.read_text(encoding="utf-8-sig")
    except UnicodeError:
        raise CrmrulesError(f"{path}: the file is not text; save it as UTF-8") from None
    except OSError as error:
        raise CrmrulesError(f"{path}: cannot be read: {str(error.strerror).lower()}") from None


def prepare(folder: Path) -> None:
    """Makes the folder now, so that a bad path costs no conversations."""
    with _naming(folder):
        folder.mkdir(parents=True, exist_ok=True)
    if not os.access(folder, os.W_OK):
        raise CrmrulesError(f"{folder}: cannot be written: permission denied")


def save_trace(folder: Path, trace: dict[str, Any]) -> Path:
    """A scenario's name may be any text, so the file takes only what is safe of it."""
    stem = re.sub(r"[^a-z0-9_-]+", "_", trace["id"].lower())[:100]
    if stem != trace["id"]:
        stem += "-" + hashlib.sha256(trace["id"].encode(errors="replace")).hexdigest()[:8]
    path = folder / f"{stem}.json"
    write(path, json.dumps(trace, indent=2, ensure_ascii=False) + "\n")
    return path


def write(path: Path, text: str) -> None:
    with _naming(path):
        path.write_text(text, encoding="utf-8", errors="replace")


@contextlib.contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise CrmrulesError(f"{path}: cannot be written: {str(error.strerror).lower()}") from None
