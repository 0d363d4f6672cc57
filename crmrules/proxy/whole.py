"""Gates a chat completion that comes in one piece."""

import asyncio
from typing import Any

import httpx
from starlette.requests import Request
from starlette.responses import Response

from crmrules.gate.deltas import Json
from crmrules.proxy.attempts import Attempts, choices_of, decoded, total, unreadable
from crmrules.proxy.settings import ProxyError, ProxySettings
from crmrules.proxy.upstream import Upstream, is_event_stream, relayed


class _UpstreamError(Exception):
    def __init__(self, response: httpx.Response) -> None:
        self.response = response


class WholeReply:
    def __init__(
        self, settings: ProxySettings, upstream: Upstream, request: Request, fields: Json
    ) -> None:
        self._settings, self._upstream = settings, upstream
        self._request, self._fields = request, fields
        self._usage: Json | None = None

    async def answer(self, response: httpx.Response) -> Response:
        """What the client gets for the upstream's first response."""
        try:
            body, choices = self._read(response)
            settled = [await self._settled(choice) for choice in choices]
        except _UpstreamError as error:
            return relayed(error.response)
        except ProxyError:
            if self._settings.gate.mode == "enforce":
                raise
            return relayed(response)
        usage = {"usage": self._usage} if self._usage else {}
        changed = body | {"choices": settled} | usage
        return relayed(response, None if changed == body else changed)

    def _read(self, response: httpx.Response) -> tuple[Json, list[Json]]:
        if not response.is_success:
            raise _UpstreamError(response)
        body: Any = None if is_event_stream(response) else decoded(response.content)
        if not (choices := choices_of(body, "message")):
            raise unreadable()
        self._usage = total(self._usage, body.get("usage"))
        return body, choices

    async def _settled(self, choice: Json) -> Json:
        """The choice, a later attempt at it that is allowed, or the fallback."""
        attempts, place = Attempts(self._settings, self._fields), choice.get("index", 0)
        while True:
            decision = await asyncio.to_thread(attempts.check, choice["message"])
            if decision.allowed:
                moved = {"index": place} if choice.get("index", 0) != place else {}
                return choice | {"message": decision.draft} | moved
            if not (again := attempts.again(choice["message"], decision)):
                message = {"role": "assistant", "content": self._settings.fallback}
                return {"index": place, "message": message, "finish_reason": "stop"}
            async with self._upstream.ask(self._request, again) as response:
                choice = self._read(response)[1][0]
