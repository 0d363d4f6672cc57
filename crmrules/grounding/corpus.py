"""A folder of documents, searched with SQLite's full-text index for what a trace does not hold."""

import csv
import io
import json
import os
import sqlite3
import textwrap
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from crmrules.encoding import decode
from crmrules.errors import CrmrulesError
from crmrules.grounding import documents, words

_SUFFIXES = (
    ".txt", ".md", ".markdown", ".mdx", ".rst", ".html", ".htm", ".json", ".jsonl", ".csv", ".tsv",
    ".yaml", ".yml", ".xml", ".pdf", "",
)  # fmt: skip
_PASSAGE = 800
"""About how many characters a passage has."""
_MOST_PASSAGES = 8
_MOST_NAMED = 10


class Corpus:
    """The text and PDF files under a folder, indexed once, when a claim first needs them."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        if not Path(folder).is_dir():
            raise CrmrulesError(f"the corpus `{folder}` is not a folder")
        self._folder = Path(folder).resolve()
        files = [
            path
            for path in sorted(self._folder.rglob("*"))
            if not any(part.startswith(".") for part in path.relative_to(self._folder).parts)
            and not path.is_dir()
        ]
        self._files = [
            path for path in files if path.suffix.lower() in _SUFFIXES and path.is_file()
        ]
        self.skipped = [self._name(path) for path in sorted({*files} - {*self._files})]
        """The files that it cannot search. Indexing adds those that have no text in them."""
        if not self._files:
            known = ", ".join(filter(None, _SUFFIXES))
            raise CrmrulesError(f"the corpus `{folder}` holds no text files; expected {known}")
        self._lock = threading.Lock()
        self._index: sqlite3.Connection | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Corpus, (self._folder,)

    def search(self, text: str) -> list[tuple[str, str]]:
        """The passages that best match a text by BM25, each with the name of its file."""
        query = " OR ".join(f'"{term}"' for term in sorted({*_terms(text)})) or '""'
        with self._lock:
            self._index = self._index or self._indexed()
            found = "SELECT text, file FROM passages WHERE terms MATCH ? ORDER BY rank LIMIT ?"
            return self._index.execute(found, (query, _MOST_PASSAGES)).fetchall()

    def warnings(self) -> tuple[str, ...]:
        """For a report in which a claim found no support."""
        named = ", ".join(f"`{name}`" for name in self.skipped[:_MOST_NAMED])
        more = f" and {rest} more" if (rest := len(self.skipped[_MOST_NAMED:])) else ""
        cause = f"no text could be read from {named}{more} of the corpus"
        return (f"{cause}; save as text any that may support a claim",) if named else ()

    def _name(self, path: Path) -> str:
        return path.relative_to(self._folder).as_posix()

    def _indexed(self) -> sqlite3.Connection:
        index = sqlite3.connect(":memory:", check_same_thread=False)
        index.execute(
            "CREATE VIRTUAL TABLE passages USING fts5(terms, text UNINDEXED, file UNINDEXED)"
        )
        for path in self._files:
            name = self._name(path)
            try:
                texts = filter(str.strip, _passages(path))
                rows = ((" ".join(_terms(text)), text, name) for text in texts)
                added = index.executemany("INSERT INTO passages VALUES (?, ?, ?)", rows).rowcount
                self.skipped += [name] * (added < 1 and path.stat().st_size > 0)
            except (OSError, csv.Error, UnicodeError) as error:
                raise CrmrulesError(f"cannot read `{path}` of the corpus: {error}") from None
        return index


def _terms(text: str) -> Iterator[str]:
    for word in words.lowered(text):
        if word[0].isdigit():
            word = word.rstrip("0") if "." in word else word
            yield "".join(filter(str.isdigit, word))
        elif concept := words.concept(word):
            yield concept


def _passages(path: Path) -> Iterator[str]:
    suffix = path.suffix.lower()
    text = _from_pdf(path) if suffix == ".pdf" else decode(path.read_bytes())
    if suffix in (".csv", ".tsv"):
        delimiter = "\t" if suffix == ".tsv" else ","
        rows = csv.DictReader(io.StringIO(text, newline=""), delimiter=delimiter, restkey="")
        yield from _records(list(rows))
    elif suffix == ".jsonl":
        yield from filter(str.strip, text.split("\n"))
    elif (value := documents.structure(text)) is not None:
        yield from _records(value)
    elif "\0" not in text:
        yield from _paragraphs(text)


def _from_pdf(path: Path) -> str:
    """Nothing for a scan, or for a file that is damaged or needs a password."""
    import pypdf

    try:
        text = "\n".join(page.extract_text() for page in pypdf.PdfReader(path).pages)
    except Exception:  # A damaged file may fail in any way.
        return ""
    return text.replace("\0", "").encode(errors="replace").decode()


def _records(value: Any, key: str = "") -> Iterator[str]:
    """JSON in pieces of about a passage. The plain fields of an object stay together."""
    text = json.dumps({key: value}, ensure_ascii=False, default=str)
    if len(text) <= _PASSAGE or not isinstance(value, dict | list):
        yield text
    elif isinstance(value, list):
        yield from (piece for item in value for piece in _records(item, key))
    else:
        nested = {name: item for name, item in value.items() if isinstance(item, dict | list)}
        plain = {name: item for name, item in value.items() if name not in nested}
        yield json.dumps({key: plain}, ensure_ascii=False, default=str)
        yield from (piece for name, item in nested.items() for piece in _records(item, name))


def _paragraphs(text: str) -> Iterator[str]:
    """Runs of lines. Each repeats the heading, or the head of the table, that it comes under."""
    heading = passage = previous = ""
    for whole in text.splitlines():
        for line in textwrap.wrap(whole, 2 * _PASSAGE) if len(whole) > 2 * _PASSAGE else [whole]:
            if len(passage) > _PASSAGE * (1 if previous[-1:] in ".!?|>" else 2):
                yield passage
                passage = heading
            if line.startswith("#") or ("|" in line and "|" not in previous):
                heading = f"{line[:200]}\n"
            passage, previous = f"{passage}{line}\n", line
    yield passage
