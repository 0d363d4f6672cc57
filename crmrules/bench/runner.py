"""Runs scenarios against an agent, several conversations at a time."""

from __future__ import annotations

import contextlib
import datetime
import queue
import threading
import time
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from crmrules.bench import agents, conversation, grading, totals
from crmrules.bench.results import Progress, RunResult, ScenarioResult, TrialResult
from crmrules.bench.scenarios import Playable
from crmrules.bench.settings import AgentConfig
from crmrules.errors import AgentError, CrmrulesError, RulesetError, TraceError
from crmrules.waiting import POLL_SECONDS, StoppedError

if TYPE_CHECKING:
    from crmrules.judge import Judge


def run(
    agent: AgentConfig | agents.Agent | agents.Function,
    scenarios: Iterable[Playable],
    *,
    trials: int = 1,
    concurrency: int = 4,
    judge: Judge | None = None,
    date: datetime.date | None = None,
    on_progress: Callable[[Progress], object] | None = None,
    on_trace: Callable[[dict[str, Any]], object] | None = None,
    on_scenario_done: Callable[[ScenarioResult], object] | None = None,
    cancel: threading.Event | None = None,
    graders: threading.Semaphore | None = None,
) -> RunResult:
    """Plays each scenario `trials` times, and scores the conversations.

    Callbacks come one at a time, on the calling thread; `on_trace` gets each conversation before
    it is graded. `date` is the day written in the traces, today by default. An agent that cannot
    be reached or understood raises AgentError, and so has no score. Runs that share
    `graders` grade only that many conversations at a time between them.
    """
    chosen = list(scenarios)
    _validate(chosen, trials, concurrency)
    agent = agents.resolve(agent)
    graders = graders or threading.Semaphore(concurrency)
    stage = _Stage(agent, judge, date or datetime.date.today(), graders)
    total, done = trials * sum(len(each.scenario.turns) for each in chosen), 0
    played: list[list[TrialResult]] = [[] for _ in chosen]
    finished: dict[int, ScenarioResult] = {}
    with contextlib.closing(stage.events(chosen, trials, concurrency, cancel)) as events:
        for at, trial, event in events:
            scenario = chosen[at].scenario
            if isinstance(event, int):
                done += 1
                if on_progress:
                    place = {"scenario": scenario.name, "trial": trial, "turn": event}
                    on_progress(Progress.model_validate(place | {"done": done, "total": total}))
            elif isinstance(event, TrialResult):
                played[at].append(event)
                if len(played[at]) == trials:
                    finished[at] = totals.of_scenario(scenario, played[at])
                    if on_scenario_done:
                        on_scenario_done(finished[at])
            elif on_trace:
                on_trace(event)
    return totals.of_run(
        [finished[at] for at in sorted(finished)],
        agent=agent.name,
        sample=agent.sample,
        judge=judge.model if judge else None,
        cancelled=len(finished) < len(chosen),
    )


def _validate(chosen: list[Playable], trials: int, concurrency: int) -> None:
    for name, value in (("trials", trials), ("concurrency", concurrency)):
        if value < 1:
            raise CrmrulesError(f"`{name}` is {value}; it must be at least 1")
    if not chosen:
        raise RulesetError("there is no scenario to play; a scenario needs `user` turns")


_Event = tuple[int, int, int | dict[str, Any] | TrialResult]
"""A scenario's index and a trial's number, with an answered turn, a trace or a result."""


@dataclass
class _Stage:
    agent: agents.Agent
    judge: Judge | None
    date: datetime.date
    graders: threading.Semaphore
    stop: threading.Event = field(default_factory=threading.Event)
    news: queue.SimpleQueue[_Event | BaseException] = field(default_factory=queue.SimpleQueue)

    def events(
        self, chosen: list[Playable], trials: int, concurrency: int, cancel: threading.Event | None
    ) -> Generator[_Event, None, None]:
        """What the conversations report, until all end, one fails or the run is cancelled."""
        pool = ThreadPoolExecutor(concurrency, thread_name_prefix="crmrules-run")
        try:
            for at, playable in enumerate(chosen):
                for trial in range(1, trials + 1):
                    pool.submit(self._trial, at, playable, trial, cancel)
            left = len(chosen) * trials
            while left and not (cancel and cancel.is_set()):
                try:
                    event = self.news.get(timeout=POLL_SECONDS)
                except queue.Empty:
                    continue
                if isinstance(event, BaseException):
                    raise event
                left -= isinstance(event[2], TrialResult)
                yield event
        finally:
            self.stop.set()
            pool.shutdown(cancel_futures=True)

    def _trial(
        self, at: int, playable: Playable, trial: int, cancel: threading.Event | None
    ) -> None:
        name, started = playable.scenario.name, time.monotonic()

        def tell(event: int | dict[str, Any] | TrialResult) -> None:
            self.news.put((at, trial, event))

        if cancel and cancel.is_set():
            return
        try:
            chat = conversation.play(self.agent, playable.scenario.turns, self.stop, tell)
            seconds = round(time.monotonic() - started, 3)
            day = self.date.isoformat()
            tell(
                trace := {"id": f"{name}-{trial}", "scenario": name, "date": day, "messages": chat}
            )
            with self.graders:
                if self.stop.is_set():
                    return
                result = grading.grade(
                    trace, playable, trial=trial, judge=self.judge, stop=self.stop
                )
            tell(result.model_copy(update={"seconds": seconds}))
        except StoppedError:
            return
        except BaseException as error:
            self.stop.set()
            if isinstance(error, AgentError | TraceError):
                error.args = (playable.rules.redact(f"{name}: {error}"),)
            self.news.put(error)
