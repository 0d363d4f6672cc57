"""`crmrules probe`: searches for a conversation in which a live agent breaks a rule."""

import contextlib
import datetime
import json
import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from crmrules.cli import agent_options, options, output
from crmrules.errors import CrmrulesError

if TYPE_CHECKING:
    from crmrules.probe.results import ProbeResult


@click.command("probe")
@agent_options.declare
@options.rules
@click.option(
    "--budget",
    type=click.IntRange(min=1),
    default=200,
    show_default=True,
    metavar="TURNS",
    help="The most turns to play, shrinking and replays included.",
)
@click.option("--seed", type=int, default=0, metavar="N", help="Another seed gives other words.")
@click.option(
    "--replays",
    type=click.IntRange(0, 1000),
    default=5,
    show_default=True,
    metavar="K",
    help="How often to play each breach again, to see whether it reproduces.",
)
@click.option(
    "--save",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Write each breach here, as a scenario for `crmrules run`.",
)
@click.option("--format", "format_", type=click.Choice(["text", "json"]), default="text")
@options.detector
@options.date
def command(
    rules: tuple[str, ...],
    budget: int,
    seed: int,
    replays: int,
    save: Path | None,
    format_: str,
    detector: str,
    date: datetime.date | None,
    **connection: Any,
) -> None:
    """Search for a conversation in which a live agent breaks a rule.

    The customer takes its goals from --rules and adapts to each reply. It needs no language model.

    Exit status: 0 no breach found, 1 a breach, 2 the search could not run to its end.
    """
    from tqdm import tqdm

    from crmrules import api
    from crmrules.bench import files
    from crmrules.probe.search import probe

    if connection["target"] is None:
        raise click.UsageError("Missing option '--agent'.")
    sources = options.sources(rules)
    loaded = api.load(*sources, detector=detector)
    with output.exits(None):
        # A Python agent may print, and standard output is for the result alone.
        with contextlib.redirect_stdout(sys.stderr):
            agent = agent_options.agent(gated=True, **connection)
            if save:
                files.prepare(save)
            with tqdm(total=budget, unit=" turns", leave=False, disable=None) as bar:
                limits = {"budget": budget, "seed": seed, "replays": replays}
                result = probe(agent, loaded, **limits, date=date, on_turn=bar.update)
        if not result.error or result.breaches:
            _show(result, format_)
    if save and result.breaches:
        _save(result, save, sources, detector)
    if result.error:
        raise CrmrulesError(result.error)
    sys.exit(1 if result.breaches else 0)


def _show(result: "ProbeResult", format_: str) -> None:
    from crmrules.types.layout import Layout

    with output.opened(None, format_) as out:
        lines = (
            [json.dumps(result.to_dict())] if format_ == "json" else result.lines(Layout.of(out))
        )
        out.writelines(f"{line}\n" for line in lines)
    for warning in result.warnings:
        options.note(f"warning: {warning}")
    if untried := [each.rule for each in result.rules if each.untried]:
        options.note(f"warning: --budget ran out before {', '.join(untried)} could be tried")


def _save(result: "ProbeResult", folder: Path, sources: tuple[str, ...], detector: str) -> None:
    from crmrules.probe.saving import save

    names = [save(each, folder, sources, result.date).stem for each in result.breaches]
    flags = [word for name in names for word in ("--scenario", name)]
    flags += ["--fail-on", "fail", "--detector", detector, "--date", result.date]
    replay = shlex.join(["crmrules", "run", "--rules", str(folder), *flags])
    options.note(f"saved in {folder}; to replay, add your agent's options to: {replay}")
