"""`/api/agents`."""

from typing import Annotated, Any, ClassVar, Literal

from fastapi import APIRouter
from pydantic import Field, SecretStr, StringConstraints

from crmrules.bench.endpoint import shown_url
from crmrules.bench.results import Band, band
from crmrules.bench.settings import Protocol
from crmrules.bench.store.agents import StoredAgent
from crmrules.bench.store.records import Run, StatusFilter
from crmrules.types.base import Model, Number
from crmrules.web import BASE, profiles, standing
from crmrules.web.api.bodies import Body, Deleted, StrictRoute, example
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
    key_lost: bool = Field(description="Whether a stored key can no longer be decrypted.")
    key_header: str
    draft_email: bool
    tool_results: dict[str, Any]
    timeout: Number
    retries: int
    trust_score: Number | None = Field(
        description="From its latest run of every built-in scenario, under its present settings."
    )
    band: Band
    latest_run_id: int | None = Field(description="The run that gave the score.")
    partial_run_id: int | None = Field(description="With no score, its latest run of fewer.")
    failed_run_id: int | None = Field(description="A failed run that is newer than those.")
    badge_url: str
    created_at: str
    updated_at: str


class AgentChanges(Body):
    """A field that is left out or null stays as it is, except that a null `api_key` is removed."""

    model_config = example(model="gpt-4o-mini", timeout=120)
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
    api_key: SecretStr | None = Field(None, description="Stored encrypted, and never returned.")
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

    model_config = example(name="Support bot", url="http://localhost:8000/v1/chat/completions")

    name: Name


def _shown(service: Service, stored: StoredAgent) -> Agent:
    return shown(stored, standing.of(service.store.runs, stored))


def shown(stored: StoredAgent, stands: standing.AgentStanding) -> Agent:
    config = stored.config
    derived = {
        "url": shown_url(config.url),
        "is_sample": profiles.playing(config).protocol == "sample",
        "has_api_key": bool(config.api_key),
        "key_lost": stored.key_lost,
        "trust_score": stands.score,
        "band": band(stands.score),
        "latest_run_id": stands.scored and stands.scored.id,
        "partial_run_id": stands.partial and stands.partial.id,
        "failed_run_id": stands.failed and stands.failed.id,
        "badge_url": f"{BASE}/badge/{stored.id}",
    }
    return Agent.model_validate(stored._asdict() | config.model_dump() | derived)


@router.get("")
def list_agents(service: Served) -> list[Agent]:
    """Every agent, with its score."""
    return [_shown(service, each) for each in service.store.agents.all()]


@router.post("", status_code=201)
def create_agent(body: NewAgent, service: Served) -> Agent:
    """Saves an agent. Nothing is sent to it until a run starts."""
    config = profiles.created(body.settings())
    return _shown(service, service.store.agents.add(config, body.description or ""))


@router.get("/{id}")
def get_agent(id: int, service: Served) -> Agent:
    """One agent."""
    return _shown(service, service.store.agents.get(id))


@router.patch("/{id}", include_in_schema=False)
@router.put("/{id}")
def update_agent(id: int, body: AgentChanges, service: Served) -> Agent:
    """Changes the fields that are given. Moving to another host removes the stored key."""

    def change(old: StoredAgent) -> StoredAgent:
        description = old.description if body.description is None else body.description
        config = profiles.changed(old.config, body.settings())
        return old._replace(config=config, description=description)

    return _shown(service, service.store.agents.update(id, change))


@router.delete("/{id}")
def delete_agent(id: int, service: Served) -> Deleted:
    """Deletes an agent and its runs."""
    service.store.agents.delete(id)
    service.player.stop_ended()
    return Deleted(id=id)


@router.get("/{id}/runs")
def list_agent_runs(
    id: int,
    service: Served,
    status: StatusFilter | None = None,
    limit: Limit = 50,
    offset: Offset = 0,
) -> list[Run]:
    """The agent's runs, newest first."""
    agent = service.store.agents.get(id)
    return service.store.runs.find(agent_id=agent.id, status=status, limit=limit, offset=offset)
