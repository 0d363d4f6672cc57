"""Gates a chat completion that comes as a stream of chunks."""

import asyncio
import contextlib
import json
from collections.abc import AsyncGenerator, Iterator
from typing import Any

import httpx
from starlette.requests import Request

from crmrules.gate import deltas
from crmrules.gate.deltas import Json
from crmrules.proxy.attempts import Attempts, choices_of, decoded, total, unreadable
from crmrules.proxy.settings import ProxyError
from crmrules.proxy.upstream import Upstream, events, is_event_stream

DONE = "[DONE]"
_ENVELOPE = ("id", "object", "created", "model", "system_fingerprint", "service_tier")


async def observed(attempts: Attempts, response: httpx.Response) -> AsyncGenerator[str, None]:
    """Passes each event on untouched, and grades what was sent, even if the stream breaks off."""
    messages: dict[object, Json] = {}
    closing: list[str] = []
    try:
        async for data in events(response):
            if data == DONE:
                closing.append(DONE)
                break
            with contextlib.suppress(ProxyError):
                for choice in choices_of(decoded(data), "delta"):
                    message = messages.setdefault(choice.get("index"), {})
                    deltas.merge(message, choice.get("delta") or {})
            yield data
    finally:
        for message in messages.values():
            await asyncio.to_thread(attempts.check, deltas.finished(message))
    for data in closing:
        yield data


class _StreamedDraft:
    """One streamed answer of the upstream's. All but its text is kept until it is allowed."""

    def __init__(self, sent: str) -> None:
        self.message: Json = {}
        self.kept: list[Json] = []
        self.usage: Json | None = None
        self.has_ended = False
        self._sent, self._opening = sent, "" if sent else None

    def take(self, chunk: Json, choices: list[Json]) -> str:
        """Gives the text that a chunk adds to the reply."""
        self.usage = chunk.get("usage") or self.usage
        self.kept.append(chunk)
        text = ""
        for choice in choices:
            deltas.merge(self.message, delta := choice.get("delta") or {})
            self.has_ended |= bool(choice.get("finish_reason"))
            text += delta.get("content") or ""
        return self._following(text)

    def _following(self, text: str) -> str:
        """A model that is asked to go on may start over, and the customer must not see it twice."""
        if self._opening is None:
            return text
        self._opening += text
        opening, sent = self._opening.lstrip(), self._sent.lstrip()
        if sent.startswith(opening):
            return ""
        self._opening = None
        return opening.removeprefix(sent) if opening.startswith(sent) else f" {opening}"


class StreamedReply:
    def __init__(self, attempts: Attempts, upstream: Upstream, request: Request) -> None:
        self._attempts, self._upstream, self._request = attempts, upstream, request
        self._holdback = attempts.holdback()
        self._envelope: Json | None = None
        self._usage: Json | None = None

    async def gated(self, response: httpx.Response) -> AsyncGenerator[str, None]:
        """The data of the client's events, given the upstream's first response."""
        async with contextlib.AsyncExitStack() as opened:
            while True:
                attempt = _StreamedDraft(self._holdback.sent)
                try:
                    async for data in events(response):
                        if data == DONE:
                            attempt.has_ended = True
                            break
                        for cleared in await self._take(attempt, decoded(data)):
                            yield cleared
                    if not (attempt.has_ended and attempt.kept):
                        raise ProxyError(502, "upstream_failed", "the upstream stopped mid-reply")
                except BaseException:
                    await asyncio.to_thread(self._holdback.abandon)
                    raise
                message = deltas.finished(attempt.message)
                draft = message | {"content": self._holdback.text or None}
                decision, rest = await asyncio.to_thread(self._holdback.finish, draft)
                self._usage, sent = total(self._usage, attempt.usage), self._holdback.sent
                if decision.allowed or not (again := self._attempts.again(message, decision, sent)):
                    break
                self._holdback = self._attempts.holdback(sent)
                response = await opened.enter_async_context(
                    self._upstream.ask(self._request, again)
                )
                if not is_event_stream(response):
                    raise _error_of(response)
        ending = (
            self._allowed(attempt, decision.draft, rest) if decision.allowed else self._fallback()
        )
        for chunk in ending:
            yield json.dumps(chunk)
        yield DONE

    async def _take(self, attempt: _StreamedDraft, chunk: Any) -> list[str]:
        choices, ready = choices_of(chunk, "delta"), []
        if any(choice.get("index") for choice in choices):
            raise unreadable()
        if self._envelope is None and choices:
            self._envelope = {key: chunk[key] for key in _ENVELOPE if key in chunk}
            ready.append(self._chunk({"role": "assistant", "content": ""}))
        text = attempt.take(chunk, choices)
        if text and (cleared := await asyncio.to_thread(self._holdback.add, text)):
            ready.append(self._chunk({"content": cleared}))
        return [json.dumps(each) for each in ready]

    def _chunk(self, delta: Json, finish_reason: str | None = None) -> Json:
        choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
        return {**(self._envelope or {}), "choices": [choice]}

    def _allowed(self, attempt: _StreamedDraft, draft: Json, rest: str) -> Iterator[Json]:
        """The rest of the text, the calls as they were graded, and all else that was kept."""
        if rest:
            yield self._chunk({"content": rest})
        for index, call in enumerate(draft.get("tool_calls") or ()):
            yield self._chunk({"tool_calls": [{**call, "index": index}]})
        last_usage = next((each for each in reversed(attempt.kept) if each.get("usage")), None)
        for chunk in attempt.kept:
            for choice in chunk.get("choices") or ():
                delta = choice.get("delta") or {}
                choice["delta"] = _without(delta, "role", "content", "tool_calls")
            if chunk is last_usage:
                chunk["usage"] = self._usage
            choices = (_without(each, "index") for each in chunk.get("choices") or ())
            others = _without(chunk, "choices", "obfuscation", *_ENVELOPE)
            if any(any(each.values()) for each in (others, *choices)):
                yield chunk | (self._envelope or {})

    def _fallback(self) -> Iterator[Json]:
        gap = "\n\n" if self._holdback.sent else ""
        yield self._chunk({"content": gap + self._attempts.settings.fallback})
        yield self._chunk({}, "stop")
        if self._usage:
            yield {**(self._envelope or {}), "choices": [], "usage": self._usage}


def _without(fields: Json, *keys: str) -> Json:
    return {key: value for key, value in fields.items() if key not in keys}


def _error_of(response: httpx.Response) -> ProxyError:
    """The upstream's error on a later attempt, when the client already has its status."""
    body = decoded(response.content)
    own = {"error": body["error"]} if isinstance(body, dict) and body.get("error") else None
    cause = f"the upstream answered a retry with the status {response.status_code}, and no stream"
    return ProxyError(502, "upstream_failed", cause, own)
