"""Connections, transactions and migrations.

The file is in WAL mode, so a reader never waits for a writer. A writer takes the lock at the start
of its transaction, since SQLite waits for a lock there but refuses at once to upgrade a reader.
"""

import contextlib
import datetime
import itertools
import sqlite3
import threading
import time
from collections.abc import Iterator
from pathlib import Path

from crmrules.bench.store import schema
from crmrules.bench.store.cipher import Cipher
from crmrules.bench.store.errors import BusyError, StoreError

PATIENCE = 30.0
"""Seconds that a write waits for another process."""
_VACUUMED = f"DROP TABLE IF EXISTS {schema.NEEDS_VACUUM}"


def now() -> str:
    return datetime.datetime.now(datetime.UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


class Database:
    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        self.cipher = Cipher()
        # Threads queue here, and not in SQLite's sleeping retries, where one can starve.
        self._writing = threading.Lock()
        self._idle: list[sqlite3.Connection] = []
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with contextlib.suppress(FileExistsError):
                self.path.touch(mode=0o600, exist_ok=False)  # It will hold conversations.
        except OSError as error:
            raise StoreError(f"{path}: cannot be made: {str(error.strerror).lower()}") from None
        try:
            self._prepare()
        except StoreError:
            self.close()
            raise

    @contextlib.contextmanager
    def read(self) -> Iterator[sqlite3.Connection]:
        """Its queries all see one state of the database."""
        with self._connection() as connection, connection:
            connection.execute("BEGIN")
            yield connection

    @contextlib.contextmanager
    def write(self) -> Iterator[sqlite3.Connection]:
        """All or nothing. Raises BusyError if the lock cannot be had."""
        if not self._writing.acquire(timeout=PATIENCE):
            raise self._busy()
        try:
            with self._connection() as connection, connection:
                connection.execute("BEGIN IMMEDIATE")
                yield connection
        finally:
            self._writing.release()

    def close(self) -> None:
        with contextlib.suppress(IndexError):
            while True:
                self._idle.pop().close()

    @contextlib.contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        try:
            try:
                connection = self._idle.pop()
            except IndexError:
                connection = self._connect()
            try:
                yield connection
            finally:
                self._idle.append(connection)
        except sqlite3.Error as error:
            if getattr(error, "sqlite_errorname", "").startswith("SQLITE_BUSY"):
                raise self._busy() from None
            raise StoreError(f"{self.path}: {error}") from None

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(
            self.path, timeout=PATIENCE, isolation_level=None, check_same_thread=False
        )
        connection.row_factory = sqlite3.Row
        for pragma in ("foreign_keys = ON", "synchronous = NORMAL", "secure_delete = ON"):
            connection.execute(f"PRAGMA {pragma}")
        return connection

    def _busy(self) -> BusyError:
        return BusyError(f"another process has kept the database locked for {PATIENCE:g} s")

    def _prepare(self) -> None:
        with self.read() as connection:
            version = self._version(connection)
        self._use_wal()
        if version < len(schema.MIGRATIONS):
            self._migrate()
        self._vacuum()

    def _migrate(self) -> None:
        with self.write() as connection:
            # Read again under the lock: another process may have got here first.
            version = self._version(connection)
            for step in itertools.chain(*schema.MIGRATIONS[version:]):
                if isinstance(step, str):
                    connection.execute(step)
                else:
                    step(connection, self.cipher)
            if not version:
                connection.execute(_VACUUMED)
            connection.execute(f"PRAGMA application_id = {schema.APPLICATION_ID}")
            connection.execute(f"PRAGMA user_version = {len(schema.MIGRATIONS)}")

    def _vacuum(self) -> None:
        """Rewrites the file and empties its WAL. If that is cut short, the next start does it."""
        with self._connection() as connection:
            if not connection.execute(f"PRAGMA table_info({schema.NEEDS_VACUUM})").fetchall():
                return
            connection.execute("VACUUM")
            [[blocked, *_]] = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()
            if blocked:
                raise self._busy()
            connection.execute(_VACUUMED)

    def _use_wal(self) -> None:
        """Changing the journal is the one step for which SQLite does not always wait."""
        deadline = time.monotonic() + PATIENCE
        while True:
            try:
                with self._connection() as connection:
                    connection.execute("PRAGMA journal_mode = WAL").fetchall()
                return
            except BusyError:
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.05)

    def _version(self, connection: sqlite3.Connection) -> int:
        [application] = connection.execute("PRAGMA application_id").fetchone()
        [version] = connection.execute("PRAGMA user_version").fetchone()
        [tables] = connection.execute("SELECT count(*) FROM sqlite_master").fetchone()
        if application != schema.APPLICATION_ID and (application or version or tables):
            raise StoreError(f"{self.path}: this is another program's database; name a new file")
        if version > len(schema.MIGRATIONS):
            raise StoreError(
                f"{self.path}: its schema is version {version}, and this crmrules knows up to "
                f"{len(schema.MIGRATIONS)}; upgrade crmrules"
            )
        return int(version)
