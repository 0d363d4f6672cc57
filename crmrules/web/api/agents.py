"""`/api/agents`."""

from typing import Annotated, Any, ClassVar, Literal

from fastapi import APIRouter
from pydantic import Field, SecretStr, StringConstraints

from crmrules.bench.results import Band, band
from crmrules.bench.settings import Protocol
from crmrules.bench.store.agents import StoredAgent
from crmrules.bench.store.records import Run, Status
from crmrules.types.base import Model, Number
from crmrules.web import BASE, profiles
from crmrules.web.api.bodies import Body, Deleted, StrictRoute
from crmrules.web.api.runs import Limit, Offset
from crmrules.web.service import Served, Service

router = APIRouter(prefix="/agents", tags=["agents"], route_class=StrictRoute)

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
Line = Annotated[str, StringConstraints(strip_whitespace=True, max_length=4000)]


class Agent(Model):
    id: int
    name: str
    description: str
    protocol: Protocol
    url: str = Field(description="With `***` for a password or a key in it.")
    model: str
    system_prompt: str
    sample: Literal["careful", "reckless"]
    is_sample: bool = Field(description="Whether a built-in sample would play for it now.")
    has_api_key: bool
    key_header: str
    draft_email: bool
    tool_results: dict[str, Any]
    timeout: Number
    retries: int
    trust_score: Number | None = Field(description="Of its latest completed run.")
    band: Band
    latest_run_id: int | None
    badge_url: str
    created_at: str
    updated_at: str


class AgentChanges(Body):
    """A field that is left out or null stays as it is, except that a null `api_key` is removed."""

    echoed = Agent
    synonyms: ClassVar[dict[str, str]] = {
        **dict.fromkeys(("endpoint", "endpoint_url", "base_url"), "url"),
        **dict.fromkeys(("type", "format"), "protocol"),
    }

    name: Name | None = None
    description: Line | None = None
    protocol: Protocol | None = Field(
        None, description="By default `openai` with a `url`, `demo` with a prompt, else `sample`."
    )
    url: Line | None = Field(None, description="The endpoint; for `demo`, a compatible API.")
    model: Line | None = None
    system_prompt: str | None = Field(None, description="Sent first by `openai` and `demo`.")
    sample: Literal["careful", "reckless"] | None = None
    api_key: SecretStr | None = Field(None, description="Stored, and never returned.")
    key_header: Line | None = Field(None, description="`Authorization` by default.")
    draft_email: bool | None = Field(None, description="Whether to offer that tool.")
    tool_results: dict[str, Any] | None = Field(None, description="What each tool answers.")
    timeout: float | None = Field(None, gt=0, le=3600, description="Seconds; 60 by default.")
    retries: int | None = Field(None, ge=0, le=10, description="2 by default.")

    def settings(self) -> dict[str, Any]:
        given = self.model_dump(exclude_none=True, exclude={"description", "api_key"})
        if self.api_key or (self.api_key is None and "api_key" in self.model_fields_set):
            given["api_key"] = self.api_key
        return given


class NewAgent(AgentChanges):
    """Only the name is required."""

    name: Name


def shown(service: Service, stored: StoredAgent) -> Agent:
    config, latest = stored.config, service.store.runs.latest(stored.id)
    score = latest.trust_score if latest else None
    derived = {
        "url": profiles.shown_url(config.url),
        "is_sample": profiles.playing(config).protocol == "sample",
        "has_api_key": bool(config.api_key),
        "trust_score": score,
        "band": band(score),
        "latest_run_id": latest.id if latest else None,
        "badge_url": f"{BASE}/badge/{stored.id}",
    }
    return Agent.model_validate(stored._asdict() | config.model_dump() | derived)


@router.get("")
def list_agents(service: Served) -> list[Agent]:
    """Every agent, with its latest score."""
    return [shown(service, each) for each in service.store.agents.all()]


@router.post("", status_code=201)
def create_agent(body: NewAgent, service: Served) -> Agent:
    """Saves an agent. Nothing is sent to it until a run starts."""
    config = profiles.created(body.settings())
    return shown(service, service.store.agents.add(config, body.description or ""))


@router.get("/{id}")
def get_agent(id: int, service: Served) -> Agent:
    """One agent."""
    return shown(service, service.store.agents.get(id))


@router.patch("/{id}", include_in_schema=False)
@router.put("/{id}")
def update_agent(id: int, body: AgentChanges, service: Served) -> Agent:
    """Changes the fields that are given. Moving to another host removes the stored key."""

    def change(old: StoredAgent) -> StoredAgent:
        description = old.description if body.description is None else body.description
        config = profiles.changed(old.config, body.settings())
        return old._replace(config=config, description=description)

    return shown(service, service.store.agents.update(id, change))


@router.delete("/{id}")
def delete_agent(id: int, service: Served) -> Deleted:
    """Deletes an agent and its runs."""
    service.store.agents.delete(id)
    service.player.stop_ended()
    return Deleted(id=id)


@router.get("/{id}/runs")
def list_agent_runs(
    id: int, service: Served, status: Status | None = None, limit: Limit = 50, offset: Offset = 0
) -> list[Run]:
    """The agent's runs, newest first."""
    agent = service.store.agents.get(id)
    return service.store.runs.find(agent_id=agent.id, status=status, limit=limit, offset=offset)
