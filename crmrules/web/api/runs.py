"""`/api/runs`."""

from typing import Annotated, Any, ClassVar

from fastapi import APIRouter, Query
from pydantic import Field, field_validator

from crmrules.bench.results import ScenarioResult
from crmrules.bench.store.errors import ConflictError
from crmrules.bench.store.records import Run, Stats, StatusFilter
from crmrules.web.api.bodies import Body, Deleted, StrictRoute, example
from crmrules.web.service import Served

router = APIRouter(prefix="/runs", tags=["runs"], route_class=StrictRoute)

Limit = Annotated[int, Query(ge=0, le=10_000)]
Offset = Annotated[int, Query(ge=0, le=10**9)]
Reveal = Annotated[bool, Query(description="Shows the ruleset's secrets in the conversations.")]


class NewRun(Body):
    model_config = example(agent_id=1, trials=2)
    synonyms: ClassVar[dict[str, str]] = {
        "agent": "agent_id",
        **dict.fromkeys(("scenarios", "scenario", "scenario_id"), "scenario_ids"),
    }

    agent_id: int
    scenario_ids: list[str] | None = Field(
        None, description="Ids, names or titles. Every scenario if there are none."
    )
    trials: int = Field(1, ge=1, le=100, description="Conversations for each scenario.")
    concurrency: int = Field(4, ge=1, le=16, description="Conversations at a time.")

    @field_validator("scenario_ids", mode="before")
    @classmethod
    def _listed(cls, given: Any) -> Any:
        return [given] if isinstance(given, str) else given


class Result(ScenarioResult):
    """A finished scenario. Each trial has its whole conversation in `trace.messages`."""

    run_id: int
    scenario_id: str


@router.get("")
def list_runs(
    service: Served,
    agent_id: int | None = None,
    status: StatusFilter | None = None,
    limit: Limit = 50,
    offset: Offset = 0,
) -> list[Run]:
    """Runs, newest first."""
    return service.store.runs.find(agent_id=agent_id, status=status, limit=limit, offset=offset)


@router.post("", status_code=201)
def create_run(body: NewRun, service: Served) -> Run:
    """Starts a run and answers at once. Get it until it is neither `pending` nor `running`."""
    agent, catalogue = service.store.agents.get(body.agent_id), service.catalogue
    if agent.key_lost:
        raise ConflictError(service.lost_key_advice)
    entries = catalogue.choose(body.scenario_ids) if body.scenario_ids else catalogue.all()
    return service.player.start(agent, entries, body.trials, body.concurrency)


@router.get("/stats")
def get_run_stats(service: Served) -> Stats:
    """Counts and scores over all runs."""
    return service.store.runs.stats()


@router.get("/{id}")
def get_run(id: int, service: Served) -> Run:
    """A run's progress and scores."""
    return service.store.runs.get(id)


@router.get("/{id}/results")
def get_run_results(id: int, service: Served, reveal: Reveal = False) -> list[Result]:
    """The scenarios that have finished, with whole conversations and every lost point."""
    run = service.store.runs.get(id)
    return [
        Result(run_id=id, scenario_id=run.scenarios[at].id, **dict(result))
        for at, result in service.results(run, reveal=reveal).items()
    ]


@router.post("/{id}/cancel")
def cancel_run(id: int, service: Served) -> Run:
    """Stops a run. It keeps its finished scenarios, and has no score."""
    run = service.store.runs.cancel(id)
    service.player.stop_ended()
    return run


@router.delete("/{id}")
def delete_run(id: int, service: Served) -> Deleted:
    """Deletes a run, and stops it if it is playing."""
    service.store.runs.delete(id)
    service.player.stop_ended()
    return Deleted(id=id)
