"""The proxy as an ASGI application: routes, limits, and the client that hangs up."""

import asyncio
import json
from collections.abc import AsyncGenerator, AsyncIterator, Coroutine
from contextlib import aclosing, asynccontextmanager
from typing import Any

from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Mount
from starlette.types import Receive, Scope, Send

from crmrules.gate.deltas import Json
from crmrules.proxy.attempts import Attempts, decoded
from crmrules.proxy.settings import ProxyError, ProxySettings
from crmrules.proxy.streamed import StreamedReply, observed
from crmrules.proxy.upstream import Upstream, is_event_stream, passed_on, relayed
from crmrules.proxy.whole import WholeReply

_CHAT = ("POST", "/v1/chat/completions")
_WORDLESS = (("GET", "/v1/models"), ("POST", "/v1/embeddings"), ("POST", "/v1/moderations"))
"""Routes that give no reply to a customer, and so are passed through."""
_MOST_DISCARDED = 64 << 20


def create(settings: ProxySettings) -> Starlette:
    upstream = Upstream(settings.upstream, settings.timeout)

    @asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[None]:
        async with upstream.client:
            yield

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        await _ClientRequest(settings, upstream, Request(scope, receive), send).serve()

    app = Starlette(routes=[Mount("/", serve)], lifespan=lifespan)
    app.state.upstream = upstream.name
    return app


class _ClientRequest:
    """One request of a client's."""

    def __init__(
        self, settings: ProxySettings, upstream: Upstream, request: Request, send: Send
    ) -> None:
        self._settings, self._upstream = settings, upstream
        self._request, self._send = request, send
        self._is_streaming = False

    async def serve(self) -> None:
        try:
            await self._while_connected(self._answer(await self._body()))
        except ClientDisconnect:
            return
        except ProxyError as error:
            if self._is_streaming:
                return await self._event(json.dumps(error.body), is_last=True)
            # OpenAI's clients would ask again, and pay again, for what can never be graded.
            headers = {"x-should-retry": "false"} if error.status == 500 else {}
            await self._respond(
                Response(json.dumps(error.body), error.status, headers, "application/json")
            )

    async def _body(self) -> bytes:
        """A client hears a refusal only once it has finished sending, so the excess is drained."""
        largest, pieces, size = self._settings.largest_request, [], 0
        async for piece in self._request.stream():
            if (size := size + len(piece)) <= largest:
                pieces.append(piece)
            elif size > largest + _MOST_DISCARDED:
                break
        if size > largest:
            raise ProxyError(413, "too_large", f"the request is larger than {largest:,} bytes")
        return b"".join(pieces)

    async def _while_connected(self, answering: Coroutine[Any, Any, None]) -> None:
        """Stops the upstream as soon as the client has gone, even while text is held back."""
        answer = asyncio.create_task(answering)
        hang_up = asyncio.ensure_future(self._request.receive())
        try:
            await asyncio.wait([answer, hang_up], return_when=asyncio.FIRST_COMPLETED)
        finally:
            hang_up.cancel()
            answer.cancel()
        await asyncio.wait([answer])
        if not answer.cancelled():
            answer.result()

    async def _answer(self, body: bytes) -> None:
        request, route = self._request, (self._request.method, self._request.url.path)
        if route == ("GET", "/health"):
            return await self._respond(Response('{"status": "ok"}', media_type="application/json"))
        if route != _CHAT and route not in _WORDLESS:
            served = ", ".join(" ".join(each) for each in (_CHAT, *_WORDLESS))
            raise ProxyError(404, "unknown_route", f"the proxy serves only {served}")
        fields = self._fields(body) if route == _CHAT else None
        async with self._upstream.ask(request, body) as response:
            if fields is None:
                await response.aread()
                await self._respond(relayed(response))
            elif is_event_stream(response):
                attempts = Attempts(self._settings, fields)
                if self._settings.gate.mode == "observe":
                    data = observed(attempts, response)
                else:
                    data = StreamedReply(attempts, self._upstream, request).gated(response)
                await self._stream(passed_on(response.headers.raw), data)
            else:
                reply = WholeReply(self._settings, self._upstream, request, fields)
                await self._respond(await reply.answer(response))
        if self._is_streaming:
            await self._send({"type": "http.response.body"})

    def _fields(self, body: bytes) -> Json:
        fields, mode = decoded(body), self._settings.gate.mode
        if not (isinstance(fields, dict) and isinstance(fields.get("messages"), list)):
            raise ProxyError(400, "bad_request", "send a JSON object with a list of `messages`")
        if fields.get("stream") and fields.get("n") not in (None, 1) and mode != "observe":
            raise ProxyError(400, "bad_request", f"`{mode}` streams one choice; leave out `n`")
        return fields

    async def _respond(self, response: Response) -> None:
        await response(self._request.scope, self._request.receive, self._send)

    async def _stream(
        self, headers: list[tuple[bytes, bytes]], data: AsyncGenerator[str, None]
    ) -> None:
        await self._send({"type": "http.response.start", "status": 200, "headers": headers})
        self._is_streaming = True
        async with aclosing(data):
            async for each in data:
                await self._event(each)

    async def _event(self, data: str, *, is_last: bool = False) -> None:
        body = "".join(f"data: {line}\n" for line in data.split("\n")).encode() + b"\n"
        await self._send({"type": "http.response.body", "body": body, "more_body": not is_last})
