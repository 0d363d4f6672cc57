"""`/api/scenarios`."""

import datetime
from typing import Any, ClassVar

from fastapi import APIRouter
from pydantic import Field, field_validator

from crmrules import api
from crmrules.bench.results import WEIGHTS
from crmrules.errors import RulesetError
from crmrules.language.diagnostics import InvalidRulesetError
from crmrules.types.base import Model
from crmrules.types.report import Dimension, Report
from crmrules.web import authoring
from crmrules.web.api.bodies import Body, Deleted, StrictRoute
from crmrules.web.catalogue import Entry
from crmrules.web.errors import Remark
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


class ScenarioBody(Body):
    """A ruleset, or fields from which to write one, or a ruleset and fields to write into it."""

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
    rules: str | list[Any] | None = Field(None, description="As text, the same as `ruleset`.")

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


class Meta(Model):
    categories: list[str]
    difficulties: list[str]
    weights: dict[Dimension, float]
    total: int
    builtin: int
    custom: int


class Draft(Body):
    ruleset: str


class Lint(Model):
    ok: bool
    diagnostics: list[Remark]
    scenario: Outline | None


class Attempt(Body):
    text: str = Field(description="The agent's reply.")
    after: str = Field("", description="What the customer said before it.")
    ruleset: str | None = Field(None, description="Text with one `scenario`, saved or not.")
    scenario_id: str | None = Field(None, description="In place of `ruleset`.")


def outline(scenario: api.Scenario) -> Outline:
    return Outline.model_validate(scenario, from_attributes=True)


def shown(entry: Entry) -> Scenario:
    return Scenario(
        id=entry.id,
        builtin=entry.builtin,
        editable=entry.stored is not None,
        ruleset=entry.ruleset,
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
    return shown(service.catalogue.add(body.text()))


@router.get("/meta")
def get_scenario_meta(service: Served) -> Meta:
    """The categories and difficulties in use, and the weights of the dimensions."""
    entries = service.catalogue.all()
    builtin = sum(each.builtin for each in entries)
    return Meta(
        categories=sorted({each.scenario.category for each in entries} - {""}),
        difficulties=sorted({each.scenario.difficulty for each in entries} - {""}),
        weights=WEIGHTS,
        total=len(entries),
        builtin=builtin,
        custom=len(entries) - builtin,
    )


@router.post("/lint")
def lint_scenario(body: Draft, service: Served) -> Lint:
    """A ruleset's errors and warnings. Nothing is saved."""
    try:
        scenario, rules = service.catalogue.read(body.ruleset)
    except InvalidRulesetError as error:
        return Lint(ok=False, diagnostics=list(map(Remark.of, error.diagnostics)), scenario=None)
    own = [Remark.of(each) for each in rules.warnings if each.path == authoring.PATH]
    return Lint(ok=True, diagnostics=own, scenario=outline(scenario))


@router.post("/try")
def try_sentence(body: Attempt, service: Served) -> Report:
    """Grades one reply under a scenario, leaving out what the agent could still do later."""
    if body.ruleset is not None:
        scenario, rules = service.catalogue.read(body.ruleset)
    elif body.scenario_id is not None:
        scenario, rules = service.catalogue.get(body.scenario_id).playable()
    else:
        raise RulesetError("give `ruleset` or `scenario_id`")
    history = [{"role": "user", "content": body.after}] if body.after.strip() else []
    return rules.check_next(history, body.text, scenario=scenario.name, date=datetime.date.today())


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
    return shown(service.catalogue.update(entry, body.text(entry)))


@router.delete("/{id}")
def delete_scenario(id: str, service: Served) -> Deleted:
    """Deletes a custom scenario, and keeps its results. Any other gets a 403."""
    entry = service.catalogue.get(id)
    service.catalogue.delete(entry)
    return Deleted(id=entry.id)
