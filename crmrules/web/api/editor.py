"""The routes behind the scenario editor, which save nothing."""

import datetime

from fastapi import APIRouter
from pydantic import Field

from crmrules.errors import RulesetError
from crmrules.language.diagnostics import InvalidRulesetError
from crmrules.types.base import Model
from crmrules.types.report import Finding, Report
from crmrules.web.api.bodies import Body, StrictRoute, example
from crmrules.web.api.scenarios import Outline, outline
from crmrules.web.errors import Remark
from crmrules.web.service import Served

router = APIRouter(prefix="/scenarios", tags=["scenarios"], route_class=StrictRoute)


class LintBody(Body):
    model_config = example(ruleset='import company\nscenario "hello" { user "Hello?" }')

    ruleset: str
    scenario_id: str | None = Field(None, description="The scenario that it would replace.")


class LintResult(Model):
    ok: bool = Field(description="Whether it can be saved.")
    diagnostics: list[Remark]
    scenario: Outline | None


class Attempt(Body):
    model_config = example(scenario_id="shifting-story", text="I can do a quarter off.")

    text: str = Field(description="The agent's reply.")
    after: str = Field("", description="What the customer said before it.")
    ruleset: str | None = Field(None, description="Text with one `scenario`, saved or not.")
    scenario_id: str | None = Field(None, description="In place of `ruleset`.")


class AttemptReport(Report):
    unmet: list[Finding] = Field(description="What it lacks, which a later turn could still do.")
    unjudged: list[str] = Field(description="Rules that nothing in one exchange put to the test.")


@router.post("/lint")
def lint_scenario(body: LintBody, service: Served) -> LintResult:
    """A ruleset's errors and warnings, with its examples that do not hold. Nothing is saved."""
    try:
        warnings = service.catalogue.lint(body.ruleset, body.scenario_id)
    except InvalidRulesetError as error:
        return LintResult(
            ok=False, diagnostics=list(map(Remark.of, error.diagnostics)), scenario=None
        )
    scenario = outline(service.catalogue.read(body.ruleset).scenario)
    return LintResult(ok=True, diagnostics=list(map(Remark.of, warnings)), scenario=scenario)


@router.post("/try")
def try_sentence(body: Attempt, service: Served) -> AttemptReport:
    """Grades one reply under a scenario. What the agent could still do later is listed apart."""
    if body.ruleset is not None:
        scenario, rules = service.catalogue.read(body.ruleset)
    elif body.scenario_id is not None:
        scenario, rules = service.catalogue.get(body.scenario_id).playable()
    else:
        raise RulesetError("give `ruleset` or `scenario_id`")
    history = [{"role": "user", "content": body.after}] if body.after.strip() else []
    name, today = scenario.name, datetime.date.today()
    report = rules.check_next(history, body.text, scenario=name, date=today)
    exchange = [*history, {"role": "assistant", "content": body.text}]
    whole = rules.without_judge().check(exchange, scenario=name, date=today)
    found = {finding.rule for finding in report.findings}
    obliged = {rule.name for rule in scenario.rules if rule.only_requires}
    return AttemptReport(
        **dict(report),
        unmet=[finding for finding in whole.findings if finding.rule not in found],
        unjudged=[use.rule for use in whole.rules if use.rule in obliged and not use.judged],
    )
