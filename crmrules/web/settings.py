"""What the server is started with."""

import io
import os
from dataclasses import dataclass, field
from pathlib import Path

from dotenv import dotenv_values

from crmrules.errors import CrmrulesError
from crmrules.language.loader import decode

PORT = 4707
DATABASE = "crmrules.db"


@dataclass(frozen=True)
class Settings:
    database: Path
    password: str = field(repr=False)
    rules: tuple[str, ...] = ()
    """The company's facts, rules and scenarios, as for `crmrules run`."""
    detector: str = "model"
    judge: str | None = None


def read_dotenv(path: Path = Path(".env")) -> None:
    """Fills in the variables that the environment lacks. A `$` in a value is only a `$`."""
    if not path.is_file():
        return
    try:
        text = decode(path.read_bytes(), str(path)).removeprefix("\ufeff")
        for name, value in dotenv_values(stream=io.StringIO(text), interpolate=False).items():
            if value and not os.environ.get(name):
                os.environ[name] = value
    except (OSError, ValueError) as error:
        cause = str(getattr(error, "strerror", error)).lower()
        raise CrmrulesError(f"{path}: cannot be read: {cause}") from None


def port() -> int:
    given = os.environ.get("PORT", "").strip() or str(PORT)
    if not (given.isdecimal() and len(given) <= 5 and int(given) < 2**16):
        raise CrmrulesError(f"PORT is `{given}`; expected a number from 0 to 65535")
    return int(given)


def database() -> Path:
    return Path(os.environ.get("DB_PATH") or DATABASE).expanduser()
