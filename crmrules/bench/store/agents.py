"""Stored agents. A key, and an address that holds one, are stored only encrypted."""

import sqlite3
from collections.abc import Callable
from typing import NamedTuple

from pydantic import SecretStr

from crmrules.bench.endpoint import HIDDEN, shown_url
from crmrules.bench.settings import AgentConfig
from crmrules.bench.store.database import Database, now
from crmrules.bench.store.errors import MissingError


class StoredAgent(NamedTuple):
    id: int
    description: str
    config: AgentConfig
    """With `***` in place of any key that cannot be decrypted."""
    created_at: str
    updated_at: str

    @property
    def key_lost(self) -> bool:
        return self.config.api_key == SecretStr(HIDDEN) or HIDDEN in self.config.url


class Agents:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._cipher = database.cipher

    def all(self) -> list[StoredAgent]:
        with self._database.read() as db:
            return [self._agent(row) for row in db.execute("SELECT * FROM agents ORDER BY id")]

    def get(self, id: int) -> StoredAgent:
        with self._database.read() as db:
            return self._agent(find(db, id))

    def add(self, config: AgentConfig, description: str = "") -> StoredAgent:
        with self._database.write() as db:
            added = db.execute(
                "INSERT INTO agents (description, config, created_at, updated_at)"
                " VALUES (?, '', ?, ?)",
                (description, now(), now()),
            )
            return self._configure(db, added.lastrowid or 0, AgentConfig(), config)

    def update(self, id: int, change: Callable[[StoredAgent], StoredAgent]) -> StoredAgent:
        """Reads and writes in one transaction, so that two edits at once both hold."""
        with self._database.write() as db:
            new = change(old := self._agent(find(db, id)))
            db.execute(
                "UPDATE agents SET description = ?, updated_at = ? WHERE id = ?",
                (new.description, now(), id),
            )
            return self._configure(db, id, old.config, new.config)

    def delete(self, id: int) -> None:
        """Its runs go with it."""
        with self._database.write() as db:
            db.execute("DELETE FROM agents WHERE id = ?", (find(db, id)["id"],))

    def _configure(
        self, db: sqlite3.Connection, id: int, old: AgentConfig, new: AgentConfig
    ) -> StoredAgent:
        """An unchanged key is left alone, so a lost one returns with its key file."""
        shown = new.model_copy(update={"url": shown_url(new.url)})
        columns: dict[str, str | None] = {"config": shown.model_dump_json()}
        if new.api_key != old.api_key:
            key = new.api_key.get_secret_value() if new.api_key else None
            columns["encrypted_key"] = key and self._cipher.encrypt(key)
        if new.url != old.url:
            has_key = new.url != shown.url
            columns["encrypted_url"] = self._cipher.encrypt(new.url) if has_key else None
        settings = ", ".join(f"{column} = ?" for column in columns)
        db.execute(f"UPDATE agents SET {settings} WHERE id = ?", (*columns.values(), id))
        return self._agent(find(db, id))

    def _agent(self, row: sqlite3.Row) -> StoredAgent:
        config = AgentConfig.model_validate_json(row["config"])
        secrets: dict[str, object] = {}
        if token := row["encrypted_key"]:
            secrets["api_key"] = SecretStr(self._cipher.decrypt(token) or HIDDEN)
        if token := row["encrypted_url"]:
            secrets["url"] = self._cipher.decrypt(token) or config.url
        times = row["created_at"], row["updated_at"]
        return StoredAgent(row["id"], row["description"], config.model_copy(update=secrets), *times)


def find(db: sqlite3.Connection, id: int) -> sqlite3.Row:
    # As text, which SQLite compares as a number, an id of any size can be bound.
    row: sqlite3.Row | None = db.execute("SELECT * FROM agents WHERE id = ?", (str(id),)).fetchone()
    if row is None:
        raise MissingError(f"there is no agent {id}")
    return row
