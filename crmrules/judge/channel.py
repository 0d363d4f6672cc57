"""Gets answers from a model: from the cache, or with a time limit, retries and back-off."""

import contextlib
import functools
import hashlib
import json
import random
import threading
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from time import monotonic, sleep
from typing import TypeVar

from crmrules.bench.waiting import within
from crmrules.judge.questions import Question
from crmrules.judge.service import Service
from crmrules.judge.vendors import Client, Completion, NoAnswerError, glimpse
from crmrules.resources import write_whole

Answer = TypeVar("Answer")

_FIRST_PAUSE, _LONGEST_PAUSE = 0.5, 30.0
_FAILURES_BEFORE_REST, _REST = 5, 30.0
"""A server that keeps failing is left alone for a while, so that a batch is not held up."""
_REJECTED = (400, 422)


class Channel:
    def __init__(self, service: Service, timeout: float, retries: int, cache: Path | None) -> None:
        self._service, self._timeout, self._retries, self._cache = service, timeout, retries, cache
        self._lock = threading.Lock()
        self._client: Client | None = None
        self._plain = False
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
                raise NoAnswerError(f"gave a reply that cannot be parsed: {glimpse(reply.text)}")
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
        if not self._plain:
            try:
                return self._with_retries(question, False, tally)
            except NoAnswerError as error:
                if error.status not in _REJECTED:
                    raise
        reply = self._with_retries(question, True, tally)
        self._plain = True
        return reply

    def _with_retries(self, question: Question, plain: bool, tally: Counter[str]) -> Completion:
        with self._lock:
            self._client = self._client or Client(self._service, self._timeout)
        send = functools.partial(self._client.complete, question, plain=plain)
        tries = 0
        while True:
            tries += 1
            tally["calls"] += 1
            try:
                # A client's own limit is for each read, which a trickle of white space renews.
                return within(self._timeout, send, threading.Event())
            except TimeoutError:
                fault = NoAnswerError(f"timed out after {self._timeout:g} s", passing=True)
            except NoAnswerError as error:
                fault = error
            if not fault.passing or tries > self._retries:
                often = f" (tried {tries} times)" if tries > 1 else ""
                raise NoAnswerError(f"{fault}{often}", status=fault.status)
            backoff = _FIRST_PAUSE * 2 ** min(tries - 1, 10) * random.uniform(0.75, 1)
            sleep(min(fault.pause or backoff, _LONGEST_PAUSE))


def _recall(file: Path) -> str:
    try:
        return file.read_text("utf-8", "replace")
    except OSError:
        return ""


def _keep(file: Path, text: str) -> None:
    """A cache that cannot be written costs calls, and nothing else."""
    with contextlib.suppress(OSError):
        write_whole(file, text.encode("utf-8", "replace"), folder_mode=0o700)
