"""The tables. A file's version is its `user_version`: the number of migrations applied to it.

A released migration never changes. To change the schema, append one.
"""

APPLICATION_ID = int.from_bytes(b"crmr")

MIGRATIONS: tuple[tuple[str, ...], ...] = (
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
)
