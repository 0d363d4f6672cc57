"""`crmrules serve`: the dashboard and its API."""

import errno
import ipaddress
import os
import secrets
import socket
from pathlib import Path

import click

from crmrules import config
from crmrules.cli import options
from crmrules.errors import CrmrulesError

_GRACE_SECONDS = 5
# Longer than clients and proxies keep an idle connection, so none is closed as it is reused.
_KEEP_ALIVE_SECONDS = 75


@click.command("serve")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    metavar="N",
    help="By default PORT, or else 4707. 0 takes any free one.",
)
@click.option(
    "--host",
    default="127.0.0.1",
    show_default=True,
    metavar="ADDRESS",
    help="The address to listen on. 0.0.0.0 lets other machines in.",
)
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
    import uvicorn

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
    with _bound(host, settings.port() if port is None else port) as listener:
        application = app.create(chosen)
        listener.listen()
        address, port = listener.getsockname()[:2]
        if not password:
            click.echo(f"Password: {chosen.password}")
            click.echo(
                "It goes with any user name, for this start only. Set ADMIN_PASS to keep one."
            )
        click.echo(f"Database: {click.format_filename(chosen.database)}")
        service = application.state.service
        for agent in (each for each in service.store.agents.all() if each.key_lost):
            options.note(f"warning: agent {agent.id}: {service.lost_key_advice}")
        shown = f"[{address}]" if ":" in address else address
        click.echo(f"Dashboard: http://{shown}:{port}{BASE}")
        if not ipaddress.ip_address(address).is_loopback:
            options.note("warning: the password crosses the network in clear; put HTTPS in front")
        served = uvicorn.Config(
            application,
            log_level="warning",
            ws="none",
            timeout_keep_alive=_KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=_GRACE_SECONDS,
        )
        try:
            uvicorn.Server(served).run(sockets=[listener])
        except KeyboardInterrupt:
            return


def _bound(host: str, port: int) -> socket.socket:
    """Bound here, so that a taken port is a plain error and port 0 can be announced."""
    if not host.strip():
        raise CrmrulesError("--host is empty; write 127.0.0.1, or 0.0.0.0 for every address")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    listener = socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    try:
        if os.name == "posix":
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind((host, port))
    except (OSError, TypeError) as error:
        listener.close()
        taken = getattr(error, "errno", None) == errno.EADDRINUSE
        cause = str(getattr(error, "strerror", None) or error).lower()
        hint = "; choose another with --port" if taken else ""
        raise CrmrulesError(f"cannot listen on {host}:{port}: {cause}{hint}") from None
    return listener
