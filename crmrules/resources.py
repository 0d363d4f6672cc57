"""Finds the package's own files and the user's cache, and writes files whole or not at all."""

import contextlib
import errno
import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

_PACKAGE = Path(__file__).resolve().parent


def bundled(*parts: str) -> Path:
    """A shipped file: inside the package in a wheel, beside it in a checkout."""
    inside = _PACKAGE / "_bundled"
    return (inside if inside.is_dir() else _PACKAGE.parent).joinpath(*parts)


def cache_dir() -> Path:
    """Where built models and parsers are kept. The folder may not exist yet."""
    from platformdirs import user_cache_path

    return Path(os.environ.get("CRMRULES_CACHE") or user_cache_path("crmrules"))


def write_whole(path: Path, content: bytes, folder_mode: int = 0o777, mode: int = 0o666) -> None:
    """Writes a file, and its folder if need be, whole or not at all."""
    path.parent.mkdir(folder_mode, parents=True, exist_ok=True)
    with replacing(path, mode) as file:
        file.write(content)


@contextlib.contextmanager
def replacing(path: Path, mode: int = 0o666) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only if the block ends without an exception.

    A file that is already there keeps its permissions, and a link keeps its target.
    """
    if path.exists() and not path.is_file():  # A device or a pipe cannot be replaced.
        with path.open("wb") as device:
            yield device
        return
    target = path.resolve()
    if target.exists() and not os.access(target, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(path))
    partial = target.with_name(f".{os.urandom(16).hex()}.part")
    try:
        with open(partial, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            if target.exists():
                shutil.copymode(target, partial)
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    except OSError as error:
        if error.filename == str(partial):
            error.filename = str(path)
        raise
    finally:
        partial.unlink(missing_ok=True)
