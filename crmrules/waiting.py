"""Waits for a call that may never return."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

POLL_SECONDS = 0.05

_Result = TypeVar("_Result")


class StoppedError(Exception):
    """The run was cancelled, or another of its conversations failed."""


def within(seconds: float, call: Callable[[], _Result], stop: threading.Event) -> _Result:
    """The call's result, or TimeoutError, or StoppedError. A late call is left to end alone."""
    future: Future[_Result] = Future()

    def work() -> None:
        try:
            future.set_result(call())
        except BaseException as error:
            future.set_exception(error)

    if stop.is_set():
        raise StoppedError
    deadline = time.monotonic() + seconds
    threading.Thread(target=work, daemon=True, name="crmrules-call").start()
    while not wait([future], POLL_SECONDS).done:
        if stop.is_set():
            raise StoppedError
        if time.monotonic() > deadline:
            raise TimeoutError
    return future.result()
