"""`crmrules fmt`: format rulesets."""

import sys
from pathlib import Path

import click

from crmrules.errors import RulesetError
from crmrules.language import loader
from crmrules.language.formatter import format_source
from crmrules.resources import write_whole
from crmrules.terminal import printable


@click.command()
@click.argument("rulesets", nargs=-1, required=True, metavar="R...")
@click.option(
    "--check", is_flag=True, help="Change nothing, and exit with 1 if a file would change."
)
def command(rulesets: tuple[str, ...], check: bool) -> None:
    """Format rulesets in place, keeping their comments and meaning.

    R is a .crm file or a folder, or `-` to format standard input to standard output.
    """
    status = 0
    for path in dict.fromkeys(
        p for r in rulesets for p in ([None] if r == "-" else loader.find([r]))
    ):
        try:
            changed = _format_stdin(check) if path is None else _format(path, check)
        except RulesetError as error:
            click.echo(printable(str(error)), err=True)
            status = 2
        else:
            status = max(status, int(changed and check))
    raise SystemExit(status)


def _format_stdin(check: bool) -> bool:
    data = sys.stdin.buffer.read()
    formatted = format_source(loader.source_of(loader.decode(data, "-"), "-")).encode()
    if not check:
        click.echo(formatted, nl=False)
    return formatted != data


def _format(path: Path, check: bool) -> bool:
    source = loader.read(path)
    text = format_source(source)
    if text == source.text:
        return False
    if not check:
        try:
            windows = b"\r\n" in path.read_bytes()
            write_whole(path, (text.replace("\n", "\r\n") if windows else text).encode())
        except OSError as error:
            raise RulesetError(
                f"{path}: cannot be written, and is unchanged: {error.strerror}"
            ) from error
    click.echo(printable(f"{'would format' if check else 'formatted'} {path}"))
    return True
