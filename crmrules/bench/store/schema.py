"""The tables. A file's version is its `user_version`: the number of migrations applied to it.

A released migration never changes. To change the schema, append one.
"""

import sqlite3
from collections.abc import Callable

from crmrules.bench.agents import fingerprint
from crmrules.bench.endpoint import shown_url
from crmrules.bench.settings import AgentConfig
from crmrules.bench.store.cipher import Cipher

APPLICATION_ID = int.from_bytes(b"crmr")
NEEDS_VACUUM = "needs_vacuum"
"""A table that exists until what a migration removed has left the free pages and the WAL."""

MigrationStep = str | Callable[[sqlite3.Connection, Cipher], None]


def _encrypt_keys(db: sqlite3.Connection, cipher: Cipher) -> None:
    for id, settings, key in db.execute("SELECT id, config, encrypted_key FROM agents").fetchall():
        config = AgentConfig.model_validate_json(settings)
        shown = config.model_copy(update={"url": shown_url(config.url)})
        url = None if shown.url == config.url else cipher.encrypt(config.url)
        db.execute(
            "UPDATE agents SET config = ?, encrypted_key = ?, encrypted_url = ? WHERE id = ?",
            (shown.model_dump_json(), key and cipher.encrypt(key), url, id),
        )


def _fingerprint_runs(db: sqlite3.Connection, cipher: Cipher) -> None:
    """Version 1 kept no history of an agent, so a run from before its last edit gets none."""
    runs = db.execute(
        "SELECT runs.id, config, sample FROM runs JOIN agents ON agents.id = agent_id"
        " WHERE updated_at < runs.created_at OR updated_at = agents.created_at"
    )
    for id, settings, sample in runs.fetchall():
        config = AgentConfig.model_validate_json(settings)
        played = config.model_copy(update={"protocol": "sample"}) if sample else config
        db.execute("UPDATE runs SET fingerprint = ? WHERE id = ?", (fingerprint(played), id))


MIGRATIONS: tuple[tuple[MigrationStep, ...], ...] = (
    (
        """CREATE TABLE agents (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            description TEXT NOT NULL,
            config TEXT NOT NULL,
            api_key TEXT,
            created_at TEXT NOT NULL,
            updated_at TEXT NOT NULL
        )""",
        """CREATE TABLE scenarios (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            name TEXT NOT NULL UNIQUE,
            ruleset TEXT NOT NULL,
            created_at TEXT NOT NULL,
            updated_at TEXT NOT NULL
        )""",
        """CREATE TABLE runs (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            agent_id INTEGER NOT NULL REFERENCES agents ON DELETE CASCADE,
            status TEXT NOT NULL,
            owner TEXT NOT NULL,
            sample INTEGER NOT NULL,
            trials INTEGER NOT NULL,
            plan TEXT NOT NULL,
            turns_done INTEGER NOT NULL DEFAULT 0,
            turns_total INTEGER NOT NULL,
            trust_score REAL,
            totals TEXT,
            error TEXT,
            created_at TEXT NOT NULL,
            finished_at TEXT
        )""",
        """CREATE TABLE results (
            run_id INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
            position INTEGER NOT NULL,
            summary TEXT NOT NULL,
            result TEXT NOT NULL,
            PRIMARY KEY (run_id, position)
        )""",
        "CREATE INDEX runs_by_agent ON runs (agent_id, id)",
        "CREATE INDEX runs_by_status ON runs (status, id)",
    ),
    (
        "ALTER TABLE agents RENAME COLUMN api_key TO encrypted_key",
        "ALTER TABLE agents ADD COLUMN encrypted_url TEXT",
        "ALTER TABLE runs ADD COLUMN fingerprint TEXT",
        "ALTER TABLE results ADD COLUMN redacted_traces TEXT",
        _encrypt_keys,
        _fingerprint_runs,
        f"CREATE TABLE {NEEDS_VACUUM} (unused)",
    ),
)
