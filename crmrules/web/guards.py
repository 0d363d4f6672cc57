"""What every request passes before it reaches a route: origin, password and size."""

import base64
import contextlib
import re
import secrets
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from crmrules.web import BASE

LARGEST_BODY = 1 << 20
LARGEST_TRACE = 4 << 20
_MOST_DISCARDED = 64 << 20
_READS = ("GET", "HEAD", "OPTIONS")
_PUBLIC = re.compile(rf"/|({BASE})?/(health/?|badge/[^/]+)")
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; "
        "img-src 'self' data:; connect-src 'self'; form-action 'self'; base-uri 'none'; "
        "frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}
_CHALLENGE = {"WWW-Authenticate": 'Basic realm="crmrules", charset="UTF-8"'}


class Guards:
    """A route is private unless `_PUBLIC` names it."""

    def __init__(self, app: ASGIApp, password: str) -> None:
        self._app = app
        self._password = password

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                for name, value in _HEADERS.items():
                    MutableHeaders(scope=message).setdefault(name, value)
            await send(message)

        headers = MutableHeaders(scope=scope)
        # A page of another origin cannot set this header, so it is a reverse proxy's word.
        if public := headers.get("x-forwarded-host"):
            headers["host"] = public.partition(",")[0].strip()
        app = self._refusal(scope, headers) or self._app
        if app is self._app and scope["method"] not in _READS:
            app, receive = await self._with_body(scope, headers, receive)
        if scope["method"] == "HEAD":  # The server keeps its own scope, and so drops the body.
            scope = {**scope, "method": "GET"}
        await app(scope, receive, send_with_headers)

    def _refusal(self, scope: Scope, headers: Headers) -> ASGIApp | None:
        reads = scope["method"] in _READS
        if not reads and not _same_origin(headers):
            return _error(403, "a page of another origin may not write here")
        if not (reads and _PUBLIC.fullmatch(scope["path"])) and not self._signed_in(headers):
            why = "this needs the admin password, by Basic auth with any user name"
            return JSONResponse({"error": why}, 401, _CHALLENGE)
        return None

    def _signed_in(self, headers: Headers) -> bool:
        scheme, _, encoded = headers.get("authorization", "").partition(" ")
        try:
            given = base64.b64decode(encoded.strip(), validate=True).partition(b":")[2]
        except ValueError:
            return False
        spellings = [self._password.encode(errors="surrogateescape")]
        with contextlib.suppress(UnicodeError):
            spellings.append(self._password.encode("latin-1"))  # As `requests` sends it.
        matches = [secrets.compare_digest(given, each) for each in spellings]
        return scheme.lower() == "basic" and any(matches)

    async def _with_body(
        self, scope: Scope, headers: Headers, receive: Receive
    ) -> tuple[ASGIApp, Receive]:
        """Counts the bytes that arrive, whatever length was declared."""
        largest = LARGEST_TRACE if scope["path"] == f"{BASE}/api/check" else LARGEST_BODY
        too_large = _error(413, f"the request is larger than {largest:,} bytes")
        declared = headers.get("content-length", "")
        size = int(declared) if declared.isdecimal() else 0
        if size > (largest if "expect" in headers else _MOST_DISCARDED):
            return too_large, receive
        chunks, size, more = [], 0, True
        # A client hears the refusal only once it has finished sending, so the excess is drained.
        while more and size <= _MOST_DISCARDED:
            message = await receive()
            if message["type"] == "http.disconnect":
                return _error(400, "the request was cut off"), receive
            size, more = size + len(message.get("body", b"")), message.get("more_body", False)
            if size <= largest:
                chunks.append(message.get("body", b""))
        if size > largest:
            return too_large, receive
        if size and not re.match(r"(?i)application/(\S+\+)?json", headers.get("content-type", "")):
            return _error(415, "send JSON, with `Content-Type: application/json`"), receive
        pending = [{"type": "http.request", "body": b"".join(chunks)}]

        async def replay() -> Message:
            return pending.pop() if pending else await receive()

        return self._app, replay


def _same_origin(headers: Headers) -> bool:
    """A browser's own word holds behind a proxy too. A client that names no origin is no page."""
    if site := headers.get("sec-fetch-site"):
        return site in ("same-origin", "none")
    origin = headers.get("origin") or headers.get("referer")
    try:
        return origin is None or urlsplit(origin).netloc.lower() == headers.get("host", "").lower()
    except ValueError:
        return False


def _error(status: int, text: str) -> ASGIApp:
    return JSONResponse({"error": text}, status)
