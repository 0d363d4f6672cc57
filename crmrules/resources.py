"""Finds the grammars, rulesets and data that ship with the package, and the user's cache."""

import os
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent


def bundled(*parts: str) -> Path:
    """A shipped file: inside the package in a wheel, beside it in a checkout."""
    inside = _PACKAGE / "_bundled"
    return (inside if inside.is_dir() else _PACKAGE.parent).joinpath(*parts)


def cache_dir() -> Path:
    """Where built models and parsers are kept. The folder may not exist yet."""
    from platformdirs import user_cache_path

    return Path(os.environ.get("CRMRULES_CACHE") or user_cache_path("crmrules"))


def write_whole(path: Path, content: bytes, folder_mode: int = 0o777) -> None:
    """Writes a file of the cache so that no other process or thread sees a part of it."""
    partial = path.with_name(f"{os.urandom(16).hex()}.part")
    path.parent.mkdir(folder_mode, parents=True, exist_ok=True)
    partial.write_bytes(content)
    partial.replace(path)
