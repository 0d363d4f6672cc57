"""Gets answers from a model: from the cache, or in whichever form its server accepts."""

import contextlib
import hashlib
import json
import threading
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from time import monotonic
from typing import TypeVar

from crmrules.errors import excerpt
from crmrules.judge.questions import Question
from crmrules.judge.service import Service
from crmrules.judge.vendors import OPTIONS, Client, Completion, NoAnswerError
from crmrules.resources import write_whole

Answer = TypeVar("Answer")

_FAILURES_BEFORE_REST, _REST = 5, 30.0
"""A server that keeps failing is left alone for a while, so that a batch is not held up."""
_REJECTED = (400, 422)


class Channel:
    def __init__(self, service: Service, timeout: float, retries: int, cache: Path | None) -> None:
        self._service, self._timeout, self._retries, self._cache = service, timeout, retries, cache
        self._lock = threading.Lock()
        self._client: Client | None = None
        self._without = frozenset[str]()
        self._failures, self._last_failure, self._rest_until = 0, "", 0.0

    def ask(
        self, question: Question, read: Callable[[str], Answer | None], tally: Counter[str]
    ) -> Answer:
        """Raises NoAnswerError. Only a reply that `read` understands is kept for next time."""
        file = self._file(question)
        if file and (answer := read(_recall(file))) is not None:
            tally["cached"] += 1
            return answer
        try:
            reply = self._unless_resting(question, tally)
            tally.update(input_tokens=reply.input_tokens, output_tokens=reply.output_tokens)
            if (answer := read(reply.text)) is None:
                shown = excerpt(reply.text, 120) or "nothing"
                raise NoAnswerError(f"gave a reply that cannot be parsed: {shown}")
        except NoAnswerError:
            tally["unanswered"] += 1
            raise
        if file:
            _keep(file, reply.text)
        return answer

    def _file(self, question: Question) -> Path | None:
        asked = json.dumps([self._service.url, self._service.model, *question])
        return self._cache and self._cache / hashlib.sha256(asked.encode()).hexdigest()

    def _unless_resting(self, question: Question, tally: Counter[str]) -> Completion:
        if monotonic() < self._rest_until:
            raise NoAnswerError(f"was not asked, as it keeps failing: it {self._last_failure}")
        try:
            reply = self._in_any_form(question, tally)
        except NoAnswerError as error:
            with self._lock:
                self._failures += error.status not in _REJECTED
                if self._failures >= _FAILURES_BEFORE_REST:
                    self._last_failure, self._rest_until = str(error), monotonic() + _REST
            raise
        self._failures = 0
        return reply

    def _in_any_form(self, question: Question, tally: Counter[str]) -> Completion:
        """Gives up one rejected option at a time, and remembers the form that was accepted."""
        with self._lock:
            client = self._client or Client(self._service, self._timeout, self._retries)
            self._client, without = client, self._without
        options = OPTIONS[self._service.protocol]
        while True:
            try:
                reply = client.complete(question, without, tally)
            except NoAnswerError as error:
                left = [name for name in options if name not in without]
                if error.status not in _REJECTED or not left:
                    raise
                named = (name for name in left if any(w in error.detail for w in options[name]))
                without |= {next(named, left[0])}
            else:
                self._without = without
                return reply


def _recall(file: Path) -> str:
    try:
        return file.read_text("utf-8", "replace")
    except OSError:
        return ""


def _keep(file: Path, text: str) -> None:
    """A cache that cannot be written costs calls, and nothing else."""
    with contextlib.suppress(OSError):
        write_whole(file, text.encode("utf-8", "replace"), folder_mode=0o700, mode=0o600)
