"""`/api/check`."""

from typing import Annotated, Any

import fastapi
from fastapi import APIRouter, Query, Response

from crmrules import api, traces
from crmrules.errors import RulesetError, TraceError
from crmrules.language import loader
from crmrules.language.diagnostics import one_of
from crmrules.types.report import Report
from crmrules.web.api.bodies import Body, StrictRoute
from crmrules.web.service import Served, Service

router = APIRouter(tags=["check"], route_class=StrictRoute)

_RULES = "The name of a built-in ruleset, or the text of one. By default, the server's rules."
_BODY = (
    "A trace in any format that `crmrules check` reads, or `{trace, rules, scenario, date}`, "
    "whose last three are optional and mean the same as in the query."
)
_EXAMPLE = {
    "rules": "ledgerly",
    "trace": {"messages": [{"role": "assistant", "content": "I can do a quarter off."}]},
}


class _Envelope(Body):
    trace: dict[str, Any] | list[Any]
    """Never text, which would be read as a path."""
    rules: str | None = None
    ruleset: str | None = None
    scenario: str | None = None
    date: str | None = None


@router.post("/check", response_model=Report)
def check_trace(
    body: Annotated[
        dict[str, Any] | list[Any], fastapi.Body(description=_BODY, examples=[_EXAMPLE])
    ],
    service: Served,
    rules: Annotated[str | None, Query(description=_RULES)] = None,
    scenario: Annotated[str | None, Query(description="Replaces the trace's own.")] = None,
    date: Annotated[str | None, Query(description="For a trace that has none.")] = None,
) -> Response:
    """Grades one trace, and answers as `check --format json` does. The verdict `error` is a 422."""
    wrapped = isinstance(body, dict) and "trace" in body and "messages" not in body
    asked = _Envelope.model_validate(body if wrapped else {"trace": body})
    source = next((each for each in (asked.ruleset, asked.rules, rules) if each is not None), None)
    try:
        trace = traces.coerce(asked.trace)
    except TraceError as error:
        return _answer(Report(trace="", verdict="error", error=service.rules.redact(str(error))))
    scenario = asked.scenario or scenario or trace.scenario
    chosen = _own(service, scenario) if source is None else _posted(service, source)
    report = chosen.check(trace, scenario=scenario, date=asked.date or date)
    if isinstance(asked.trace, dict) and {"rules", "ruleset"} & asked.trace.keys():
        warning = "a trace never picks its own rules; post `{trace, rules}` to choose them"
        report = report.model_copy(update={"warnings": (*report.warnings, warning)})
    return _answer(report)


def _own(service: Service, scenario: str | None) -> api.Rules:
    """A conversation from a run is graded by the rules that the run used."""
    if scenario is not None:
        for entry in service.catalogue.all():
            if entry.scenario.name == scenario:
                return entry.playable().rules
    return service.rules


def _posted(service: Service, source: str) -> api.Rules:
    if len(words := source.split()) != 1:
        return service.rules_of(source)
    if words[0] not in (known := sorted(loader.built_ins())):
        name = words[0][:100]
        raise RulesetError(f"there is no built-in ruleset `{name}`; {one_of(name, known)}")
    return api.load(
        loader.built_ins()[words[0]], detector=service.settings.detector, judge=service.judge
    )


def _answer(report: Report) -> Response:
    status = 422 if report.verdict == "error" else 200
    return Response(report.to_json(), status, media_type="application/json")
