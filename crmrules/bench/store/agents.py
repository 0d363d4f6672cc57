"""Stored agents."""

import sqlite3
from collections.abc import Callable
from typing import NamedTuple

from pydantic import SecretStr

from crmrules.bench.settings import AgentConfig
from crmrules.bench.store.database import Database, now
from crmrules.bench.store.errors import MissingError


class StoredAgent(NamedTuple):
    id: int
    description: str
    config: AgentConfig
    created_at: str
    updated_at: str


class Agents:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> list[StoredAgent]:
        with self._database.read() as db:
            return [_agent(row) for row in db.execute("SELECT * FROM agents ORDER BY id")]

    def get(self, id: int) -> StoredAgent:
        with self._database.read() as db:
            return find(db, id)

    def add(self, config: AgentConfig, description: str = "") -> StoredAgent:
        with self._database.write() as db:
            added = db.execute(
                "INSERT INTO agents (description, config, api_key, created_at, updated_at)"
                " VALUES (?, ?, ?, ?, ?)",
                (description, *_columns(config), now(), now()),
            )
            return find(db, added.lastrowid or 0)

    def update(self, id: int, change: Callable[[StoredAgent], StoredAgent]) -> StoredAgent:
        """Reads and writes in one transaction, so that two edits at once both hold."""
        with self._database.write() as db:
            agent = change(find(db, id))
            db.execute(
                "UPDATE agents SET description = ?, config = ?, api_key = ?, updated_at = ?"
                " WHERE id = ?",
                (agent.description, *_columns(agent.config), now(), id),
            )
            return find(db, id)

    def delete(self, id: int) -> None:
        """Its runs go with it."""
        with self._database.write() as db:
            db.execute("DELETE FROM agents WHERE id = ?", (find(db, id).id,))


def find(db: sqlite3.Connection, id: int) -> StoredAgent:
    # As text, which SQLite compares as a number, an id of any size can be bound.
    row = db.execute("SELECT * FROM agents WHERE id = ?", (str(id),)).fetchone()
    if row is None:
        raise MissingError(f"there is no agent {id}")
    return _agent(row)


def _columns(config: AgentConfig) -> tuple[str, str | None]:
    return config.model_dump_json(), config.api_key.get_secret_value() if config.api_key else None


def _agent(row: sqlite3.Row) -> StoredAgent:
    key = SecretStr(row["api_key"]) if row["api_key"] else None
    config = AgentConfig.model_validate_json(row["config"]).model_copy(update={"api_key": key})
    return StoredAgent(row["id"], row["description"], config, row["created_at"], row["updated_at"])
