"""The socket and the HTTP server that `serve` and `proxy` share."""

import contextlib
import errno
import ipaddress
import os
import socket
from typing import Any

import click

from crmrules.errors import CrmrulesError

_GRACE_SECONDS = 5
# Longer than clients and proxies keep an idle connection, so none is closed as it is reused.
_KEEP_ALIVE_SECONDS = 75

host = click.option(
    "--host",
    default="127.0.0.1",
    show_default=True,
    metavar="ADDRESS",
    help="The address to listen on. 0.0.0.0 lets other machines in.",
)


def bound(host: str, port: int) -> socket.socket:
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


def url(listener: socket.socket) -> str:
    address, port = listener.getsockname()[:2]
    return f"http://[{address}]:{port}" if ":" in address else f"http://{address}:{port}"


def is_loopback(listener: socket.socket) -> bool:
    return ipaddress.ip_address(listener.getsockname()[0]).is_loopback


def run(application: Any, listener: socket.socket) -> None:
    """Serves until it is interrupted. No request is logged, since a URL may hold a key."""
    import uvicorn

    served = uvicorn.Config(
        application,
        log_level="warning",
        ws="none",
        timeout_keep_alive=_KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=_GRACE_SECONDS,
    )
    with contextlib.suppress(KeyboardInterrupt):
        uvicorn.Server(served).run(sockets=[listener])
