"""`crmrules serve`: the dashboard and its API."""

import os
import secrets
from pathlib import Path

import click

from crmrules import config
from crmrules.cli import listening, options


@click.command("serve")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    metavar="N",
    help="By default PORT, or else 4707. 0 takes any free one.",
)
@listening.host
@click.option(
    "--db",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The SQLite file. By default DB_PATH, or else crmrules.db.",
)
@options.rules
@options.detector
@click.option("--judge", metavar="MODEL", help="A language model that also scores each response.")
def command(
    port: int | None,
    host: str,
    db: Path | None,
    rules: tuple[str, ...],
    detector: str,
    judge: str | None,
) -> None:
    """Start the dashboard and its API.

    PORT, ADMIN_PASS, DB_PATH, CRMRULES_KEY_FILE and OPENROUTER_API_KEY come from the environment
    or from .env. With no ADMIN_PASS, a password is made and printed. --rules gives your company's
    facts, rules and scenarios, as for `crmrules run`.
    """
    from crmrules.web import BASE, app, settings

    settings.read_dotenv()
    password = os.environ.get("ADMIN_PASS", "")
    chosen = settings.Settings(
        database=db or settings.database(),
        password=password or secrets.token_hex(12),
        rules=options.sources(rules) if config.load().rules else rules,
        detector=detector,
        judge=judge,
    )
    with listening.bound(host, settings.port() if port is None else port) as listener:
        application = app.create(chosen)
        listener.listen()
        if not password:
            click.echo(f"Password: {chosen.password}")
            click.echo(
                "It goes with any user name, for this start only. Set ADMIN_PASS to keep one."
            )
        click.echo(f"Database: {click.format_filename(chosen.database)}")
        service = application.state.service
        for agent in (each for each in service.store.agents.all() if each.key_lost):
            options.note(f"warning: agent {agent.id}: {service.lost_key_advice}")
        click.echo(f"Dashboard: {listening.url(listener)}{BASE}")
        if not listening.is_loopback(listener):
            options.note("warning: the password crosses the network in clear; put HTTPS in front")
        listening.run(application, listener)
