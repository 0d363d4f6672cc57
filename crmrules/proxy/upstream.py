"""Forwards requests to the user's model, with the client's own key and headers."""

import json
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from typing import Any

import httpx
from httpx_sse import EventSource
from starlette.requests import Request
from starlette.responses import Response

from crmrules.errors import CrmrulesError
from crmrules.proxy.settings import ProxyError

_CONNECT_SECONDS = 10
_OF_ONE_HOP = frozenset({
    b"host", b"connection", b"keep-alive", b"proxy-authenticate", b"proxy-authorization", b"te",
    b"trailer", b"transfer-encoding", b"upgrade", b"expect", b"content-length", b"content-encoding",
    b"accept-encoding", b"date", b"server",
})  # fmt: skip


def passed_on(headers: Iterable[tuple[bytes, bytes]]) -> list[tuple[bytes, bytes]]:
    return [(name.lower(), value) for name, value in headers if name.lower() not in _OF_ONE_HOP]


def relayed(response: httpx.Response, body: Any = None) -> Response:
    """The upstream's status and headers, with its own body or the given JSON."""
    content = response.content if body is None else json.dumps(body).encode()
    relay = Response(content, response.status_code)
    relay.raw_headers += passed_on(response.headers.raw)
    return relay


def is_event_stream(response: httpx.Response) -> bool:
    return response.is_success and "text/event-stream" in response.headers.get("content-type", "")


async def events(response: httpx.Response) -> AsyncIterator[str]:
    """The data of each server-sent event."""
    async for event in EventSource(response).aiter_sse():
        if event.data:
            yield event.data


class Upstream:
    def __init__(self, base: str, timeout: float) -> None:
        try:
            url = httpx.URL(base.strip())
        except httpx.InvalidURL:
            url = httpx.URL()
        if url.scheme not in ("http", "https") or not url.host:
            raise CrmrulesError("--upstream must be a base URL, such as http://localhost:8000/v1")
        self._base = url
        self._path = url.path.rstrip("/").removesuffix("/chat/completions")
        self.name = f"{url.scheme}://{url.netloc.decode()}{self._path}"
        """The address without any key that its query or user part may hold."""
        self._timeout = httpx.Timeout(timeout, connect=_CONNECT_SECONDS).as_dict()
        self.client = httpx.AsyncClient(limits=httpx.Limits(max_keepalive_connections=100))

    @asynccontextmanager
    async def ask(self, request: Request, body: bytes) -> AsyncIterator[httpx.Response]:
        """Sends the client's request with this body. Only a stream of events is left unread."""
        query = b"&".join(filter(None, (self._base.query, request.scope["query_string"])))
        path = self._path + request.url.path.removeprefix("/v1")
        # Not built by the client, which would add the cookies that other users were given.
        forwarded = httpx.Request(
            request.method,
            self._base.copy_with(path=path, query=query or None),
            headers=passed_on(request.headers.raw),
            content=body,
            extensions={"timeout": self._timeout},
        )
        try:
            response = await self.client.send(forwarded, stream=True)
            try:
                if response.has_redirect_location:  # The client would follow it around the gate.
                    cause = "the upstream redirects; give --upstream its final address"
                    raise ProxyError(502, "upstream_redirect", cause)
                if not is_event_stream(response):
                    await response.aread()
                yield response
            finally:
                await response.aclose()
        except httpx.TimeoutException:
            raise ProxyError(504, "upstream_timeout", "the upstream took too long") from None
        except httpx.HTTPError as error:
            # Only its type, since the message of a bad header quotes the header.
            cause = f"the connection to the upstream failed ({type(error).__name__})"
            raise ProxyError(502, "upstream_failed", cause) from None
