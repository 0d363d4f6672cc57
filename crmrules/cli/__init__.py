"""The `crmrules` command. Each subcommand is the `command` of the module that bears its name."""

import atexit
import gc
import importlib
import os
from typing import Any

import click

from crmrules.errors import CrmrulesError

_COMMANDS = {
    "check": "Grade traces against a ruleset.",
    "baseline": "Set one finding aside in the baseline, with a reason.",
    "test": "Run the examples written inside rules.",
    "lint": "Parse and type-check rulesets.",
    "fmt": "Format rulesets.",
    "init": "Write a starter ruleset and a trace that it grades.",
    "explain": "Show what was read from a text.",
    "schema": "Print the draft_email tool schema to give to an agent.",
    "robustness": "Measure misses and false alarms on paraphrases.",
    "run": "Play scenarios against a live agent for a trust score.",
    "probe": "Search for a conversation in which a live agent breaks a rule.",
    "proxy": "Guard a live agent, in front of its OpenAI-compatible model.",
    "serve": "Start the dashboard and its API.",
}


class _Ungraded(click.ClickException):
    exit_code = 2

    def show(self, file: Any = None) -> None:
        from crmrules.terminal import printable

        prefix = "" if ": error: " in self.message else "error: "
        click.echo(prefix + printable(self.message), err=True)


class _LazyGroup(click.Group):
    """Imports a command only to run it, so that `--help` stays quick."""

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """Runs as a process. Collecting garbage and finding plugins took a fifth of a short run."""
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
        os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
        try:
            return super().__call__(*args, **kwargs)
        except Exception:  # Python's own status would be 1, which says that a rule failed.
            import traceback

            traceback.print_exc()
            raise SystemExit(2) from None

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = importlib.import_module(f"crmrules.cli.{cmd_name}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(_COMMANDS.items()))

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except CrmrulesError as error:
            raise _Ungraded(str(error)) from error


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="crmrules")
def main() -> None:
    """Grade what customer-facing AI agents say and do.

    Exit status: 0 nothing failed, 1 a rule failed, 2 something could not be graded.
    """
