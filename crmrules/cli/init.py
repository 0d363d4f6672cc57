"""`crmrules init`: write a starter ruleset and a trace that it grades."""

import shlex
from pathlib import Path

import click

from crmrules.errors import CrmrulesError
from crmrules.resources import bundled, write_whole
from crmrules.terminal import printable

_FILES = ("rules.crm", "trace.json")


@click.command()
@click.argument("folder", type=click.Path(path_type=Path), default=".")
def command(folder: Path) -> None:
    """Write a starter ruleset, and a trace that it grades, into FOLDER. Overwrites nothing."""
    paths = [folder / name for name in _FILES]
    try:
        if taken := [str(path) for path in paths if path.exists() or path.is_symlink()]:
            raise CrmrulesError(
                f"{' and '.join(taken)} would be overwritten, so nothing was written; "
                "name another folder, as in `crmrules init policy`"
            )
        folder.mkdir(parents=True, exist_ok=True)
        for path in paths:
            write_whole(path, bundled("data", "starter", path.name).read_bytes())
    except OSError as error:
        raise CrmrulesError(f"{folder}: cannot be written to: {error.strerror}") from error
    rules, trace = (shlex.quote(str(path)) for path in paths)
    click.echo(
        printable(
            f"Wrote {rules} and {trace}, in which an agent offers too much. Next:\n\n"
            f"  crmrules check {trace} --rules {rules}\n"
            f"  crmrules test {rules}"
        )
    )
