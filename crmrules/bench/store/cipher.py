"""Encrypts agents' keys with Fernet, under a key that is kept outside the database."""

import os
from pathlib import Path

from cryptography.fernet import Fernet, InvalidToken
from filelock import FileLock
from platformdirs import user_config_path

from crmrules.bench.store.errors import StoreError
from crmrules.resources import write_whole


class Cipher:
    """The key file is made when it is first needed, and read at each use, so it can be restored."""

    def __init__(self) -> None:
        given = os.environ.get("CRMRULES_KEY_FILE")
        default = user_config_path("crmrules") / "secret.key"
        self.key_file = Path(given).expanduser().resolve() if given else default

    def encrypt(self, text: str) -> str:
        try:
            if not self.key_file.exists():
                self._make_key()
            return self._fernet().encrypt(text.encode()).decode()
        except OSError as error:
            cause = str(error.strerror).lower()
        except ValueError:
            cause = "it does not hold a Fernet key"
        raise StoreError(
            f"{self.key_file}: cannot encrypt agents' keys with this file: {cause}; "
            "set CRMRULES_KEY_FILE to use another"
        )

    def decrypt(self, token: str) -> str | None:
        """None if the key file is missing, unreadable or not the one that encrypted it."""
        try:
            return self._fernet().decrypt(token).decode()
        except (OSError, ValueError, InvalidToken):
            return None

    def _fernet(self) -> Fernet:
        return Fernet(self.key_file.read_bytes().strip())

    def _make_key(self) -> None:
        self.key_file.parent.mkdir(0o700, parents=True, exist_ok=True)
        with FileLock(f"{self.key_file}.lock"):
            if not self.key_file.exists():
                write_whole(self.key_file, Fernet.generate_key() + b"\n", mode=0o600)
