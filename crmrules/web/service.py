"""The parts that routes and pages share."""

import functools
from typing import Annotated

from fastapi import Depends, Request

from crmrules import api
from crmrules.bench import redaction
from crmrules.bench.results import ScenarioResult
from crmrules.bench.store import Store
from crmrules.bench.store.records import Run
from crmrules.judge import Judge
from crmrules.web import authoring
from crmrules.web.catalogue import Catalogue
from crmrules.web.player import Player
from crmrules.web.settings import Settings


class Service:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.judge = Judge(settings.judge) if settings.judge else None
        self.rules = api.load(*settings.rules, detector=settings.detector, judge=self.judge)
        self.store = Store(settings.database)
        self.catalogue = Catalogue(
            self.store.scenarios, settings.rules, settings.detector, self.judge
        )
        self.rules_of = functools.lru_cache(maxsize=256)(
            functools.partial(
                api.loads, name=authoring.PATH, detector=settings.detector, judge=self.judge
            )
        )
        """A posted ruleset by itself. It can import built-in ones, and read no other file."""
        self.player = Player(self.store.runs, self.judge)

    @property
    def lost_key_advice(self) -> str:
        return (
            f"the agent's key cannot be decrypted, as `{self.store.database.cipher.key_file}` is "
            "missing or has changed; restore that file, or edit the agent and enter its key again"
        )

    def results(
        self, run: Run, position: int | None = None, *, reveal: bool
    ) -> dict[int, ScenarioResult]:
        """Unless revealed, without the secrets declared when the run played, or declared now."""
        results = self.store.runs.results(run.id, position)
        if reveal:
            return results
        present = {each.id: each.rules for each in self.catalogue.all() if each.rules}
        for at, result in results.items():
            rules = present.get(run.scenarios[at].id, self.rules)
            kept = self.store.runs.redacted_traces(run.id, at) or [t.trace for t in result.trials]
            trials = tuple(
                trial.model_copy(update={"trace": redaction.trace(trace, rules)})
                for trial, trace in zip(result.trials, kept, strict=True)
            )
            results[at] = result.model_copy(update={"trials": trials})
        return results

    def close(self) -> None:
        self.player.close()
        self.store.close()


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


Served = Annotated[Service, Depends(_service)]
