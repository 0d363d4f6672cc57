"""Plays runs in the background, and keeps the store in step with them."""

import contextlib
import logging
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import TypeVar

from crmrules.bench import agents, redaction, runner
from crmrules.bench.results import Progress, ScenarioResult
from crmrules.bench.scenarios import Playable
from crmrules.bench.store.agents import StoredAgent
from crmrules.bench.store.errors import BusyError, StoreError
from crmrules.bench.store.records import Run, RunScenario
from crmrules.bench.store.runs import Runs
from crmrules.errors import CrmrulesError, RulesetError
from crmrules.judge import Judge
from crmrules.waiting import StoppedError
from crmrules.web import profiles
from crmrules.web.catalogue import Entry

MOST_RUNS = 40
"""Runs that play at once. Others are pending."""
_WATCH_SECONDS = 2.0
_RETRY_SECONDS = 0.5

_log = logging.getLogger(__name__)
_Result = TypeVar("_Result")


class Player:
    def __init__(self, runs: Runs, judge: Judge | None) -> None:
        self._runs = runs
        self._judge = judge
        self._pool = ThreadPoolExecutor(MOST_RUNS, thread_name_prefix="crmrules-serve")
        # Grading holds the interpreter, so with many threads at it no request would be answered.
        # With a judge, those threads mostly wait.
        self._graders = threading.Semaphore(16 if judge else 2)
        self._cancels: dict[int, threading.Event] = {}
        self._closed = threading.Event()
        self._watcher = threading.Thread(target=self._watch, daemon=True)

    def open(self) -> None:
        self._runs.recover()
        self._runs.tidy()
        self._watcher.start()

    def close(self) -> None:
        self._closed.set()
        for cancel in self._cancels.copy().values():
            cancel.set()
        self._pool.shutdown(cancel_futures=True)
        self._watcher.join()

    def start(
        self, stored: StoredAgent, entries: Sequence[Entry], trials: int, concurrency: int
    ) -> Run:
        agent = agents.connect(profiles.playing(stored.config))
        chosen = [entry.playable() for entry in entries]
        turns = trials * sum(len(each.scenario.turns) for each in chosen)
        plan = list(map(_planned, entries))
        run = self._runs.add(
            stored.id,
            plan,
            turns=turns,
            trials=trials,
            sample=agent.sample,
            fingerprint=agents.fingerprint(agent.config),
        )
        job = _Job(self._runs, run, agent, chosen, concurrency, self._judge, self._graders)
        self._cancels[run.id] = job.cancel
        self._pool.submit(job.play).add_done_callback(lambda _: self._cancels.pop(run.id))
        return run

    def stop_ended(self) -> None:
        """Stops playing the runs that have been cancelled or deleted, by any process."""
        playing = self._cancels.copy()
        for id in playing.keys() - self._runs.unfinished():
            playing[id].set()

    def _watch(self) -> None:
        while not self._closed.wait(_WATCH_SECONDS):
            with contextlib.suppress(StoreError, OSError):
                self._runs.recover()
                self.stop_ended()


def _planned(entry: Entry) -> RunScenario:
    keys = ("name", "title", "category", "difficulty")
    return RunScenario(id=entry.id, **{key: getattr(entry.scenario, key) for key in keys})


@dataclass
class _Job:
    runs: Runs
    run: Run
    agent: agents.Agent
    chosen: list[Playable]
    concurrency: int
    judge: Judge | None
    graders: threading.Semaphore
    cancel: threading.Event = field(default_factory=threading.Event)

    def play(self) -> None:
        try:
            self._play()
        except StoppedError:
            return
        except StoreError as error:
            _log.error("run %d cannot be saved: %s", self.run.id, error)
            self._fail(f"its results could not be saved: {error}")
        except CrmrulesError as error:
            self._fail(str(error))
        except Exception as error:
            _log.exception("run %d failed", self.run.id)
            self._fail(f"an internal error ({type(error).__name__}); see the server's log")

    def _play(self) -> None:
        self._note(0)
        result = runner.run(
            self.agent,
            self.chosen,
            trials=self.run.trials,
            concurrency=self.concurrency,
            judge=self.judge,
            on_progress=self._answered,
            on_scenario_done=self._finished,
            cancel=self.cancel,
            graders=self.graders,
        )
        if result.status == "cancelled":
            return
        if result.trust_score is None:
            raise RulesetError("there is no score, since no rule tested anything")
        self._patiently(lambda: self.runs.complete(self.run.id, result))

    def _answered(self, progress: Progress) -> None:
        self._note(progress.done)

    def _note(self, done: int) -> None:
        if not self._patiently(lambda: self.runs.advance(self.run.id, done)):
            raise StoppedError

    def _finished(self, result: ScenarioResult) -> None:
        at = [each.scenario.name for each in self.chosen].index(result.name)
        redacted = [redaction.trace(each.trace, self.chosen[at].rules) for each in result.trials]
        if not self._patiently(lambda: self.runs.save(self.run.id, at, result, redacted)):
            raise StoppedError

    def _fail(self, why: str) -> None:
        """Tries until the database can be written again, as after a full disk."""
        while True:
            with contextlib.suppress(StoreError):
                return self.runs.fail(self.run.id, why)
            if self.cancel.wait(_RETRY_SECONDS):
                return None

    def _patiently(self, write: Callable[[], _Result]) -> _Result:
        """A conversation has been paid for, so its result outwaits any lock."""
        while True:
            try:
                return write()
            except BusyError:
                if self.cancel.is_set():
                    raise StoppedError from None
