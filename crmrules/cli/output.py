"""Where a command's results go: standard output, or the file of `--output`."""

import contextlib
import io
import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TextIO

from crmrules.errors import CrmrulesError
from crmrules.resources import replacing


def refuse_to_overwrite(output: Path, inputs: Iterable[str | Path | None]) -> None:
    for path in filter(None, inputs):
        with contextlib.suppress(OSError):
            if output.is_file() and output.samefile(path):
                raise CrmrulesError(f"--output would overwrite {path}, which this run reads")


@contextlib.contextmanager
def exits(output: Path | None) -> Iterator[None]:
    """Ends a command cleanly on an interrupt, a closed pipe or a file that cannot be written."""
    try:
        yield
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(2)
    except OSError as error:
        raise CrmrulesError(f"{error.filename or output or 'output'}: {error.strerror}") from None


@contextlib.contextmanager
def opened(output: Path | None, format_: str) -> Iterator[TextIO]:
    """The file is replaced only if the block ends without an exception."""
    if output:
        output.parent.mkdir(parents=True, exist_ok=True)
        with replacing(output) as file:
            out = io.TextIOWrapper(file, encoding="utf-8", write_through=True)
            try:
                yield out
            finally:
                out.detach()
        return
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Text is for the terminal, whatever it can show. The other formats are always UTF-8.
        encoding = None if format_ == "text" else "utf-8"
        sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace")
    yield sys.stdout
    sys.stdout.flush()
