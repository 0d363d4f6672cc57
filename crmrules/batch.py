"""Grades many traces, in one process, in several or on a Dask cluster, always in input order."""

import collections
import contextlib
import datetime
import functools
import itertools
import os
import pickle
import signal
import threading
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from crmrules import machine
from crmrules.errors import CrmrulesError
from crmrules.traces import Unreadable, files
from crmrules.types.report import Report
from crmrules.types.trace import Trace

if TYPE_CHECKING:
    from crmrules.api import Rules

_CHUNK_SECONDS = 0.25
_CHUNK_RECORDS = 500
_CHUNK_CHARACTERS = 2_000_000
_AHEAD = 3
"""Chunks in flight for each worker: enough to keep it busy, and what bounds memory."""
_JOBS_A_CORE = 8
"""More than one helps only while a judge is awaited, and each holds its own model."""
_START_SECONDS = 1.5
"""About how long a worker takes to start, before it loads a model."""
_FEWEST_FOR_WORKERS = 16
_PATIENCE = 30
"""Seconds to wait for a scheduler to answer, or for a cluster to have any worker."""


class _Task(NamedTuple):
    rules: "Rules"
    scenario: str | None
    date: datetime.date | None

    def grade(self, records: Iterable[files.Record]) -> Iterator[Report]:
        for record in records:
            yield from map(self._report, files.expand(record))

    def _report(self, item: Trace | Unreadable) -> Report:
        if isinstance(item, Unreadable):
            return self._ungraded(item)
        return self.rules.check(item, scenario=self.scenario, date=self.date)

    def _ungraded(self, item: Unreadable) -> Report:
        return Report(
            trace=item.id,
            verdict="error",
            error=self.rules.redact(item.error),
            source=item.source,
            ruleset=self.rules.hash,
        )


def grade(
    rules: "Rules",
    records: Iterable[files.Record],
    *,
    scenario: str | None = None,
    date: datetime.date | None = None,
    jobs: int | None = 1,
    scheduler: str | None = None,
) -> Generator[Report, None, None]:
    """One report for each trace. `jobs=0` starts a process for each core.

    With `jobs=None`, as many workers as there is room for take over once a batch proves large.
    """
    task = _Task(rules, scenario, date)
    if scheduler:
        yield from _on_cluster(task, records, scheduler)
    elif jobs is None:
        yield from _as_needed(task, iter(records))
    elif jobs == 1:
        yield from task.grade(records)
    else:
        cores = machine.cores()
        yield from _in_processes(task, records, min(jobs or cores, cores * _JOBS_A_CORE))


def _as_needed(task: _Task, records: Iterator[files.Record]) -> Iterator[Report]:
    """Grades here until that has taken as long as starting workers would."""
    grading = reading = 0.0
    loading: float | None = None
    while loading is None or grading < max(loading + _START_SECONDS, reading):
        started = time.perf_counter()
        if (record := next(records, None)) is None:
            return
        read = time.perf_counter()
        reports = list(task.grade([record]))
        if loading is None:
            loading = time.perf_counter() - read  # The first trace loads the model.
        else:
            reading, grading = reading + read - started, grading + time.perf_counter() - read
        yield from reports
    upcoming = list(itertools.islice(records, _FEWEST_FOR_WORKERS))
    jobs = machine.room_for_workers() if len(upcoming) == _FEWEST_FOR_WORKERS else 1
    rest = itertools.chain(upcoming, records)
    yield from _in_processes(task, rest, jobs) if jobs > 1 else task.grade(rest)


@functools.lru_cache(maxsize=2)
def _unpickled(task: bytes) -> _Task:
    """A worker loads each ruleset once, and keeps what it has read between chunks."""
    loaded: _Task = pickle.loads(task)
    return loaded


def _grade_chunk(task: bytes, chunk: bytes) -> tuple[list[Report], float]:
    started = time.perf_counter()
    reports = list(_unpickled(task).grade(pickle.loads(chunk)))
    return reports, time.perf_counter() - started


def _in_order(
    records: Iterable[files.Record],
    submit: Callable[[bytes], Any],
    result: Callable[[Any], tuple[list[Report], float]],
    workers: Callable[[], int],
) -> Iterator[Report]:
    """Keeps a few chunks in flight, each sized by how long the last one took."""
    remaining = iter(records)
    flying: collections.deque[tuple[Any, int]] = collections.deque()
    size = 1
    while True:
        while len(flying) < _AHEAD * workers() and (chunk := _take(remaining, size)):
            flying.append((submit(pickle.dumps(chunk)), len(chunk)))
        if not flying:
            return
        future, count = flying.popleft()
        reports, seconds = result(future)
        fitting = int(count * _CHUNK_SECONDS / max(seconds, 1e-6))
        size = max(1, min(fitting, size * 2, _CHUNK_RECORDS))
        yield from reports


def _take(records: Iterator[files.Record], size: int) -> list[files.Record]:
    chunk, characters = [], 0
    for record in records:
        chunk.append(record)
        characters += len(record.text) if isinstance(record, files.JsonLine) else 0
        if len(chunk) >= size or characters >= _CHUNK_CHARACTERS:
            break
    return chunk


def _start_worker() -> None:
    """Leaves Ctrl-C to the parent and the other cores to the other workers, and dies with it."""
    import multiprocessing

    def follow_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(2)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=follow_parent, daemon=True).start()
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ.setdefault(name, "1")


def _in_processes(task: _Task, records: Iterable[files.Record], jobs: int) -> Iterator[Report]:
    import multiprocessing
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor

    pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), _start_worker)
    pickled = pickle.dumps(task)

    def submit(chunk: bytes) -> Any:
        return pool.submit(_grade_chunk, pickled, chunk)

    try:
        yield from _in_order(records, submit, lambda future: future.result(), lambda: jobs)
    except BrokenProcessPool:
        raise CrmrulesError(
            "a worker process died, perhaps for lack of memory; try fewer --jobs"
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


def _on_cluster(task: _Task, records: Iterable[files.Record], address: str) -> Iterator[Report]:
    try:
        import distributed
    except ImportError:
        raise CrmrulesError("--scheduler needs Dask: pip install 'crmrules[dask]'") from None
    dask: Any = distributed

    try:
        client = dask.Client(address, timeout=_PATIENCE / 3, set_as_default=False)
    except (OSError, ValueError) as error:
        raise CrmrulesError(f"cannot reach a Dask scheduler at `{address}`: {error}") from None

    threads = 1

    def result(future: Any) -> tuple[list[Report], float]:
        nonlocal threads
        while True:
            client.wait_for_workers(1, timeout=_PATIENCE)
            threads = max(1, sum(client.nthreads().values()))
            with contextlib.suppress(TimeoutError):
                graded: tuple[list[Report], float] = future.result(timeout=5)
                return graded

    # Chunks travel inside their tasks and are not scattered, so the scheduler can rerun any.
    submit = functools.partial(client.submit, _grade_chunk, pickle.dumps(task), pure=False)
    try:
        yield from _in_order(records, submit, result, lambda: threads)
    except CrmrulesError:
        raise
    except Exception as error:
        cause = f"{type(error).__name__}: {error}"
        raise CrmrulesError(f"the Dask cluster at `{address}` failed: {cause}") from error
    finally:
        client.close()
