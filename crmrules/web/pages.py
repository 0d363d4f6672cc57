"""The pages. They only read: their forms and buttons call the API."""

from fastapi import APIRouter, Request, Response

from crmrules.bench.store.errors import MissingError
from crmrules.bench.store.records import Run, Status
from crmrules.web import comparison, reference, transcript
from crmrules.web.api import agents, scenarios
from crmrules.web.api.runs import Offset
from crmrules.web.rendering import page
from crmrules.web.service import Served, Service

router = APIRouter()

_TREND = 20
_RUNS_A_PAGE = 50


def _trend(service: Service, agent_id: int) -> list[Run]:
    return service.store.runs.find(agent_id=agent_id, status="completed", limit=_TREND)[::-1]


@router.get("")
@router.get("/")
def dashboard(service: Served) -> Response:
    shown = [(each, _trend(service, each.id)) for each in agents.list_agents(service)]
    runs = service.store.runs
    return page(
        "dashboard.html",
        agents=shown,
        stats=runs.stats(),
        runs=runs.find(limit=8),
        scenarios=len(service.catalogue.all()),
    )


@router.get("/agents")
def agent_list(service: Served) -> Response:
    return page("agents.html", agents=agents.list_agents(service))


@router.get("/agents/new")
def new_agent() -> Response:
    return page("agent_form.html", agent=None)


@router.get("/agents/{id}")
def agent(id: int, service: Served, request: Request) -> Response:
    return page(
        "agent.html",
        origin=str(request.base_url).rstrip("/"),
        agent=agents.get_agent(id, service),
        trend=_trend(service, id),
        runs=service.store.runs.find(agent_id=id, limit=10),
        scenarios=service.catalogue.all(),
    )


@router.get("/agents/{id}/edit")
def edit_agent(id: int, service: Served) -> Response:
    return page("agent_form.html", agent=agents.get_agent(id, service))


@router.get("/scenarios")
def scenario_list(
    service: Served, category: str = "", difficulty: str = "", q: str = ""
) -> Response:
    return page(
        "scenarios.html",
        scenarios=scenarios.list_scenarios(service, category, difficulty, None, q),
        meta=scenarios.get_scenario_meta(service),
        chosen={"category": category, "difficulty": difficulty, "q": q},
    )


@router.get("/scenarios/new")
def new_scenario(service: Served, copy: str = "") -> Response:
    text = None
    if copy:
        entry = service.catalogue.get(copy)
        name, title = f"{entry.scenario.name}-copy", f"{entry.scenario.title} (copy)"
        text = scenarios.ScenarioBody(name=name, title=title).text(entry)
    return page("scenario.html", scenario=None, text=text)


@router.get("/scenarios/{id}")
def scenario(id: str, service: Served) -> Response:
    found = scenarios.get_scenario(id, service)
    return page("scenario.html", scenario=found, text=found.ruleset)


@router.get("/runs")
def run_list(
    service: Served, agent_id: int | None = None, status: Status | None = None, offset: Offset = 0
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
    earlier = [each for each in _trend(service, found.agent_id) if each.id < id]
    return page("run.html", run=found, previous=earlier[-1] if earlier else None)


@router.get("/runs/{id}/scenarios/{number}")
def conversation(id: int, number: int, service: Served, trial: int = 1) -> Response:
    found, at = service.store.runs.get(id), number - 1
    if not (0 <= at < len(found.scenarios) and found.scenarios[at].finished):
        raise MissingError(f"run {id} has no finished scenario {number}")
    result = service.store.runs.results(id, at)[at]
    if not 0 < trial <= len(result.trials):
        raise MissingError(f"the scenario has no trial {trial}")
    chosen = result.trials[trial - 1]
    return page(
        "transcript.html",
        run=found,
        number=number,
        result=result,
        trial=chosen,
        turns=transcript.turns(chosen),
    )


@router.get("/compare")
def compare(service: Served, a: int | None = None, b: int | None = None) -> Response:
    """With no runs named, the two newest that completed."""
    runs = service.store.runs
    choices = runs.find(status="completed", limit=200)
    second = runs.get(b) if b is not None else next((r for r in choices if r.id != a), None)
    others = (each for each in choices if second and each.id != second.id)
    first = runs.get(a) if a is not None else next(others, None)
    rows = []
    if first and second:
        rows = comparison.rows((first, runs.results(first.id)), (second, runs.results(second.id)))
    listed = {each.id: each for each in (*choices, first, second) if each}
    return page("compare.html", a=first, b=second, rows=rows, choices=list(listed.values()))


@router.get("/docs")
def docs(request: Request) -> Response:
    document = request.app.openapi()
    operations = list(reference.operations(document))
    return page("docs.html", operations=operations, types=reference.types(document))
