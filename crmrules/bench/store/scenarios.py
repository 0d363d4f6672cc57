"""Stored scenarios, each as the text of a ruleset."""

import hashlib
import sqlite3
from typing import NamedTuple

from crmrules.bench.store.database import Database, now
from crmrules.bench.store.errors import ConflictError, MissingError


class StoredScenario(NamedTuple):
    id: int
    name: str
    ruleset: str
    created_at: str
    updated_at: str

    @property
    def version(self) -> str:
        return hashlib.sha256(self.ruleset.encode()).hexdigest()[:16]


class Scenarios:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> list[StoredScenario]:
        with self._database.read() as db:
            return [StoredScenario(*row) for row in db.execute(f"{_SELECT} ORDER BY id")]

    def add(self, name: str, ruleset: str) -> StoredScenario:
        with self._database.write() as db:
            _require_free(db, name, None)
            added = db.execute(
                "INSERT INTO scenarios (name, ruleset, created_at, updated_at) VALUES (?, ?, ?, ?)",
                (name, ruleset, now(), now()),
            )
            return _find(db, added.lastrowid or 0)

    def update(self, id: int, name: str, ruleset: str, replaces: str | None) -> StoredScenario:
        """Raises ConflictError if `replaces` is given, and is no longer the stored version."""
        with self._database.write() as db:
            if replaces not in (None, _find(db, id).version):
                raise ConflictError("the scenario has been changed elsewhere since it was read")
            _require_free(db, name, id)
            db.execute(
                "UPDATE scenarios SET name = ?, ruleset = ?, updated_at = ? WHERE id = ?",
                (name, ruleset, now(), id),
            )
            return _find(db, id)

    def delete(self, id: int) -> None:
        """Results that it gave stay."""
        with self._database.write() as db:
            db.execute("DELETE FROM scenarios WHERE id = ?", (_find(db, id).id,))


_SELECT = f"SELECT {', '.join(StoredScenario._fields)} FROM scenarios"


def _find(db: sqlite3.Connection, id: int) -> StoredScenario:
    row = db.execute(f"{_SELECT} WHERE id = ?", (id,)).fetchone()
    if row is None:
        raise MissingError("the scenario has been deleted")
    return StoredScenario(*row)


def _require_free(db: sqlite3.Connection, name: str, own: int | None) -> None:
    if db.execute("SELECT 1 FROM scenarios WHERE name = ? AND id IS NOT ?", (name, own)).fetchone():
        raise ConflictError(f"there is already a scenario named `{name}`")
