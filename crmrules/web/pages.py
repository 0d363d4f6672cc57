"""The pages. They only read: their forms and buttons call the API."""

import itertools
from typing import Literal

from fastapi import APIRouter, Request, Response

from crmrules.bench.redaction import MASK
from crmrules.bench.store.errors import MissingError
from crmrules.bench.store.records import Run, StatusFilter
from crmrules.language import kinds, types
from crmrules.web import comparison, reference, standing, transcript
from crmrules.web.api import agents, scenarios
from crmrules.web.api.runs import Offset
from crmrules.web.rendering import page
from crmrules.web.service import Served, Service

router = APIRouter()

_RUNS_A_PAGE = 50
_RUNS_TO_COMPARE = 200


def _agents(service: Service) -> list[tuple[agents.Agent, standing.AgentStanding]]:
    store = service.store
    found = ((each, standing.of(store.runs, each)) for each in store.agents.all())
    return [(agents.shown(each, stands), stands) for each, stands in found]


@router.get("")
@router.get("/")
def dashboard(service: Served) -> Response:
    runs = service.store.runs
    return page(
        "dashboard.html",
        agents=_agents(service),
        stats=runs.stats(),
        runs=runs.find(limit=8),
        scenarios=len(service.catalogue.all()),
    )


@router.get("/agents")
def agent_list(service: Served) -> Response:
    return page("agents.html", agents=_agents(service), playing=service.store.runs.unfinished())


@router.get("/agents/new")
def new_agent() -> Response:
    return page("agent_form.html", agent=None)


@router.get("/agents/{id}")
def agent(id: int, service: Served, request: Request) -> Response:
    stored = service.store.agents.get(id)
    stands = standing.of(service.store.runs, stored)
    return page(
        "agent.html",
        origin=str(request.base_url).rstrip("/"),
        agent=agents.shown(stored, stands),
        standing=stands,
        lost_key_advice=service.lost_key_advice,
        runs=service.store.runs.find(agent_id=id, limit=10),
        scenarios=service.catalogue.all(),
    )


@router.get("/agents/{id}/edit")
def edit_agent(id: int, service: Served) -> Response:
    return page("agent_form.html", agent=agents.get_agent(id, service))


@router.get("/scenarios")
def scenario_list(
    service: Served,
    category: str = "",
    difficulty: str = "",
    origin: Literal["", "built-in", "custom"] = "",
    q: str = "",
) -> Response:
    builtin = origin == "built-in" if origin else None
    return page(
        "scenarios.html",
        scenarios=scenarios.list_scenarios(service, category, difficulty, builtin, q),
        meta=scenarios.get_scenario_meta(service),
        chosen={"category": category, "difficulty": difficulty, "origin": origin, "q": q},
    )


@router.get("/scenarios/new")
def new_scenario(service: Served, copy: str = "") -> Response:
    text = None
    if copy:
        entry = service.catalogue.get(copy)
        name, title = f"{entry.scenario.name}-copy", f"{entry.scenario.title} (copy)"
        text = scenarios.ScenarioBody(name=name, title=title).text(entry)
    return page("scenario.html", scenario=None, text=text, agents=[])


@router.get("/scenarios/{id}")
def scenario(id: str, service: Served) -> Response:
    found = scenarios.get_scenario(id, service)
    return page(
        "scenario.html", scenario=found, text=found.ruleset, agents=service.store.agents.all()
    )


@router.get("/language")
def language() -> Response:
    events = {name: types.fields_of(name) for name in (*kinds.KINDS, "call", "message")}
    return page("language.html", events=events, stances=types.STANCES)


@router.get("/runs")
def run_list(
    service: Served,
    agent_id: int | None = None,
    status: StatusFilter | None = None,
    offset: Offset = 0,
) -> Response:
    runs = service.store.runs.find(
        agent_id=agent_id, status=status, limit=_RUNS_A_PAGE + 1, offset=offset
    )
    filters = {"agent_id": agent_id, "status": status}
    return page(
        "runs.html",
        runs=runs[:_RUNS_A_PAGE],
        filters={key: value for key, value in filters.items() if value is not None},
        agent=None if agent_id is None else service.store.agents.get(agent_id).config.name,
        newer=max(offset - _RUNS_A_PAGE, 0) if offset else None,
        older=offset + _RUNS_A_PAGE if runs[_RUNS_A_PAGE:] else None,
    )


@router.get("/runs/{id}")
def run(id: int, service: Served) -> Response:
    found = service.store.runs.get(id)
    earlier = service.store.runs.find(agent_id=found.agent_id, status="completed", before=id)
    playable = {each.id for each in service.catalogue.all() if each.rules}
    again = [each.id for each in found.scenarios if each.id in playable]
    return page("run.html", run=found, previous=_likest(found, earlier), again=again)


def _likest(run: Run, others: list[Run]) -> Run | None:
    """The newest run of the same agent, and of the same scenarios if there is one."""
    own = [each for each in others if each.agent_id == run.agent_id and each.id != run.id]
    played = {scenario.id for scenario in run.scenarios}
    same = [each for each in own if {scenario.id for scenario in each.scenarios} == played]
    return next(iter(same or own), None)


@router.get("/runs/{id}/scenarios/{number}")
def conversation(
    id: int, number: int, service: Served, trial: int | None = None, reveal: bool = False
) -> Response:
    """With no trial named, the worst."""
    found, at = service.store.runs.get(id), number - 1
    if not (0 <= at < len(found.scenarios) and found.scenarios[at].finished):
        raise MissingError(f"run {id} has no finished scenario {number}")
    result = service.results(found, at, reveal=reveal)[at]
    if trial is not None and not 0 < trial <= len(result.trials):
        raise MissingError(f"the scenario has no trial {trial}")
    worst = min(result.trials, key=lambda each: (each.passed, each.score or 0))
    chosen = worst if trial is None else result.trials[trial - 1]
    return page(
        "transcript.html",
        run=found,
        number=number,
        result=result,
        trial=chosen,
        turns=transcript.turns(chosen),
        reveal=reveal,
        masked=MASK in str(chosen.trace),
    )


@router.get("/compare")
def compare(
    service: Served, a: int | None = None, b: int | None = None, agent_id: int | None = None
) -> Response:
    """With no runs named, the newest two that one agent completed, if any agent has two."""
    runs = service.store.runs
    choices = runs.find(agent_id=agent_id, status="completed", limit=_RUNS_TO_COMPARE)
    first, second = (None if id is None else runs.get(id) for id in (a, b))

    def partner(run: Run | None) -> Run | None:
        return run and (_likest(run, choices) or next((r for r in choices if r.id != run.id), None))

    if not (first or second):
        second = next(itertools.chain((r for r in choices if _likest(r, choices)), choices), None)
    first, second = first or partner(second), second or partner(first)
    rows, notices = [], []
    if first and second:
        rows = comparison.rows((first, runs.results(first.id)), (second, runs.results(second.id)))
        notices = list(comparison.notices(first, second, rows))
    return page(
        "compare.html",
        a=first,
        b=second,
        rows=rows,
        notices=notices,
        agent_id=agent_id,
        choices=list({each.id: each for each in (*choices, first, second) if each}.values()),
    )


@router.get("/docs")
def docs(request: Request) -> Response:
    document = request.app.openapi()
    operations = list(reference.operations(document))
    return page("docs.html", operations=operations, types=reference.types(document))
