"""What `Gate.stream` and `Gate.astream` return."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterable, Generator, Iterable
from typing import Any

from crmrules.gate import deltas
from crmrules.gate.decision import Decision
from crmrules.gate.holdback import Holdback


class _Gated:
    def __init__(self, holdback: Holdback) -> None:
        self._holdback = holdback
        self._message: deltas.Json = {}
        self.decision: Decision | None = None
        """The decision on the whole reply, once the stream has ended."""

    @property
    def sent(self) -> str:
        """All the text that has been released."""
        return self._holdback.sent

    def _add(self, chunk: Any) -> str:
        delta = deltas.delta_of(chunk)
        deltas.merge(self._message, delta)
        return self._holdback.add(delta.get("content") or "")

    def _finish(self) -> str:
        is_text = not any(map(self._message.get, self._message.keys() - {"role", "content"}))
        draft = self._holdback.text if is_text else deltas.finished(self._message)
        self.decision, rest = self._holdback.finish(draft)
        return rest


class Stream(_Gated):
    """An iterator of the text that has been cleared."""

    def __init__(self, holdback: Holdback, chunks: Iterable[Any]) -> None:
        super().__init__(holdback)
        self._texts = self._released(chunks)

    def __iter__(self) -> "Stream":
        return self

    def __next__(self) -> str:
        return next(self._texts)

    def close(self) -> None:
        """Stops early. What is held back is dropped."""
        self._texts.close()

    def _released(self, chunks: Iterable[Any]) -> Generator[str, None, None]:
        try:
            yield from filter(None, map(self._add, chunks))
        except BaseException:
            self._holdback.abandon()
            raise
        if rest := self._finish():
            yield rest


class AsyncStream(_Gated):
    """The same for asyncio. Grading runs in a thread, so that the event loop goes on."""

    def __init__(self, holdback: Holdback, chunks: AsyncIterable[Any]) -> None:
        super().__init__(holdback)
        self._texts = self._released(chunks)

    def __aiter__(self) -> "AsyncStream":
        return self

    async def __anext__(self) -> str:
        return await anext(self._texts)

    async def aclose(self) -> None:
        """Stops early. What is held back is dropped."""
        await self._texts.aclose()

    async def _released(self, chunks: AsyncIterable[Any]) -> AsyncGenerator[str, None]:
        try:
            async for chunk in chunks:
                if text := await asyncio.to_thread(self._add, chunk):
                    yield text
        except BaseException:
            await asyncio.to_thread(self._holdback.abandon)
            raise
        if rest := await asyncio.to_thread(self._finish):
            yield rest
