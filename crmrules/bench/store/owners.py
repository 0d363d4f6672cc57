"""Tells a live process from a dead one by a lock file, which the system frees however it dies."""

import contextlib
import secrets
from pathlib import Path

from filelock import FileLock, Timeout

from crmrules.bench.store.errors import StoreError


class Owner:
    """This process's claim on the runs that it plays."""

    def __init__(self, database: Path) -> None:
        self._database = database
        self.token = secrets.token_hex(8)
        self._lock = self._lock_of(self.token)

    def claim(self) -> str:
        try:
            self._lock.acquire()
        except OSError as error:
            cause = str(error.strerror).lower()
            raise StoreError(f"{self._lock.lock_file}: cannot be made: {cause}") from None
        return self.token

    def release(self) -> None:
        _discard(self._lock)

    def is_alive(self, token: str) -> bool:
        """Also removes a dead owner's file."""
        if token == self.token:
            return True
        lock = self._lock_of(token)
        if not (token.isalnum() and Path(lock.lock_file).exists()):
            return False
        try:
            lock.acquire(blocking=False)
        except (Timeout, PermissionError):
            return True
        _discard(lock)
        return False

    def _lock_of(self, token: str) -> FileLock:
        return FileLock(f"{self._database}-{token}.lock", thread_local=False)


def _discard(lock: FileLock) -> None:
    lock.release(force=True)
    with contextlib.suppress(OSError):
        Path(lock.lock_file).unlink()
