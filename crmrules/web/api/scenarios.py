"""`/api/scenarios`."""

from typing import Any, ClassVar

from fastapi import APIRouter
from pydantic import Field, field_validator

from crmrules import api
from crmrules.bench.results import WEIGHTS
from crmrules.errors import RulesetError
from crmrules.types.base import Model
from crmrules.types.report import Dimension
from crmrules.web import authoring
from crmrules.web.api.bodies import Body, Deleted, StrictRoute, example
from crmrules.web.catalogue import Catalogue, Entry
from crmrules.web.service import Served

router = APIRouter(prefix="/scenarios", tags=["scenarios"], route_class=StrictRoute)

_DETAILS = ("name", "title", "description", "category", "difficulty")


class Outline(Model):
    name: str
    title: str
    description: str
    category: str
    difficulty: str
    turns: list[str]
    rules: list[api.RuleInfo]


class Scenario(Outline):
    id: str
    builtin: bool
    editable: bool
    ruleset: str
    version: str | None = Field(description="Changes with a custom scenario's text.")


class ScenarioBody(Body):
    """A ruleset, or fields from which to write one, or a ruleset and fields to write into it."""

    model_config = example(name="price-rise", turns=["Why has my bill gone up?"])
    echoed = Scenario
    synonyms: ClassVar[dict[str, str]] = {
        **dict.fromkeys(("source", "text"), "ruleset"),
        "messages": "turns",
    }

    ruleset: str | None = Field(
        None, description="Text with one `scenario`. By default, the shared rules grade it."
    )
    name: str | None = None
    title: str | None = None
    description: str | None = None
    category: str | None = None
    difficulty: str | None = Field(None, description="`easy`, `medium` or `hard`.")
    turns: list[str] | None = Field(None, description="What the customer says, in order.")
    rules: str | list[Any] | None = Field(
        None, description="As text, the same as `ruleset`. A list may only repeat an answer's."
    )
    replaces: str | None = Field(
        None, description="The `version` that was edited. If it is no longer stored, 409."
    )

    @field_validator("turns", mode="before")
    @classmethod
    def _spoken(cls, given: Any) -> Any:
        """Chat messages stand for the texts of the customer's."""
        if not isinstance(given, list):
            return given
        return [
            each.get("content") if isinstance(each, dict) else each
            for each in given
            if not isinstance(each, dict) or each.get("role", "user") in ("user", "customer")
        ]

    def text(self, old: Entry | None = None) -> str:
        """A field that repeats the stored value is no change, and so leaves a new ruleset alone."""
        ruleset = (
            self.rules if self.ruleset is None and isinstance(self.rules, str) else self.ruleset
        )
        if ruleset is None:
            if not (old or self.turns):
                raise RulesetError("a scenario needs `ruleset`, or `name` and `turns`")
            ruleset = old.ruleset if old else authoring.SHARED_RULES
        before = outline(old.scenario).model_dump() if old else {}
        given = self.model_dump(include={*_DETAILS, "turns"}, exclude_none=True)
        fields = {key: value for key, value in given.items() if value != before.get(key)}
        turns = fields.pop("turns", None)
        return authoring.amended(ruleset, fields, turns)

    def checked_text(self, catalogue: Catalogue, old: Entry | None = None) -> str:
        """As `text`, unless a list in `rules` asks for rules that the scenario would not have."""
        text = self.text(old)
        if isinstance(self.rules, list) and self.rules:
            scenarios = [catalogue.read(text).scenario, *([old.scenario] if old else [])]
            if all(self.rules != outline(each).model_dump()["rules"] for each in scenarios):
                raise RulesetError("`rules` cannot be set as a list; write them in `ruleset`")
        return text


class Meta(Model):
    categories: list[str]
    difficulties: list[str]
    weights: dict[Dimension, float]
    total: int
    builtin: int
    custom: int


def outline(scenario: api.Scenario) -> Outline:
    return Outline.model_validate(scenario, from_attributes=True)


def shown(entry: Entry) -> Scenario:
    return Scenario(
        id=entry.id,
        builtin=entry.builtin,
        editable=entry.stored is not None,
        ruleset=entry.ruleset,
        version=entry.stored.version if entry.stored else None,
        **dict(outline(entry.scenario)),
    )


@router.get("")
def list_scenarios(
    service: Served,
    category: str = "",
    difficulty: str = "",
    builtin: bool | None = None,
    q: str = "",
) -> list[Scenario]:
    """Scenarios, built-in ones first. `q` looks for words in the details and the turns."""

    def matches(scenario: api.Scenario) -> bool:
        text = " ".join([*(getattr(scenario, key) for key in _DETAILS), *scenario.turns]).casefold()
        return (
            category.casefold() in ("", scenario.category.casefold())
            and difficulty.casefold() in ("", scenario.difficulty.casefold())
            and all(word in text for word in q.casefold().split())
        )

    entries = (each for each in service.catalogue.all() if builtin in (None, each.builtin))
    return [shown(each) for each in entries if matches(each.scenario)]


@router.post("", status_code=201)
def create_scenario(body: ScenarioBody, service: Served) -> Scenario:
    """Saves a custom scenario. A bad ruleset gets a 422 with its diagnostics."""
    return shown(service.catalogue.add(body.checked_text(service.catalogue)))


@router.get("/meta")
def get_scenario_meta(service: Served) -> Meta:
    """The categories and difficulties in use, and the weights of the dimensions."""
    entries = service.catalogue.all()
    builtin = sum(each.builtin for each in entries)
    return Meta(
        categories=service.catalogue.labels("category"),
        difficulties=service.catalogue.labels("difficulty"),
        weights=WEIGHTS,
        total=len(entries),
        builtin=builtin,
        custom=len(entries) - builtin,
    )


@router.get("/{id}")
def get_scenario(id: str, service: Served) -> Scenario:
    """One scenario, by its id, name or title."""
    return shown(service.catalogue.get(id))


@router.patch("/{id}", include_in_schema=False)
@router.put("/{id}")
def update_scenario(id: str, body: ScenarioBody, service: Served) -> Scenario:
    """Changes a custom scenario. Any other gets a 403."""
    entry = service.catalogue.get(id)
    service.catalogue.editable(entry)
    text = body.checked_text(service.catalogue, entry)
    return shown(service.catalogue.update(entry, text, body.replaces))


@router.delete("/{id}")
def delete_scenario(id: str, service: Served) -> Deleted:
    """Deletes a custom scenario, and keeps its results. Any other gets a 403."""
    entry = service.catalogue.get(id)
    service.catalogue.delete(entry)
    return Deleted(id=entry.id)
