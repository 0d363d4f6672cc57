"""A folder of documents, searched for what a trace's own sources do not support."""

import csv
import io
import json
import os
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from crmrules import encoding
from crmrules.errors import CrmrulesError
from crmrules.resolve.grounding.sources import Sources

_SUFFIXES = (
    ".txt", ".md", ".markdown", ".mdx", ".rst", ".html", ".htm", ".json", ".jsonl", ".csv", ".tsv",
    ".yaml", ".yml", ".xml", "",
)  # fmt: skip


class Corpus:
    """The text files under a folder. They are read once, when a claim first needs them."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self._folder = Path(folder)
        if not self._folder.is_dir():
            raise CrmrulesError(f"the corpus `{folder}` is not a folder")
        self._folder = self._folder.resolve()
        self._files = [
            path
            for path in sorted(self._folder.rglob("*"))
            if path.suffix.lower() in _SUFFIXES
            and not any(part.startswith(".") for part in path.relative_to(self._folder).parts)
            and path.is_file()
        ]
        if not self._files:
            known = ", ".join(filter(None, _SUFFIXES))
            raise CrmrulesError(f"the corpus `{folder}` holds no text files; expected {known}")
        self._lock = threading.Lock()
        self._sources: Sources | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Corpus, (self._folder,)

    def _index(self) -> Sources:
        with self._lock:
            if self._sources is None:
                sources = Sources()
                for path in self._files:
                    for text in _documents(path):
                        sources.add(text, path.relative_to(self._folder).as_posix())
                sources.index_words()
                self._sources = sources
            return self._sources


def _documents(path: Path) -> Iterator[str]:
    suffix = path.suffix.lower()
    try:
        text = encoding.decode(path.read_bytes())
        if suffix in (".csv", ".tsv"):
            delimiter = "\t" if suffix == ".tsv" else ","
            rows = csv.DictReader(io.StringIO(text, newline=""), delimiter=delimiter, restkey="")
            yield json.dumps(list(rows))
        elif suffix == ".jsonl":
            yield from text.split("\n")
        elif "\0" not in text:
            yield text
    except (OSError, csv.Error) as error:
        raise CrmrulesError(f"cannot read `{path}` of the corpus: {error}") from None
