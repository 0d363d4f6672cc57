"""Fills the pages' templates."""

import functools
import json
from typing import Any

import jinja2
from fastapi.responses import HTMLResponse
from markupsafe import Markup

from crmrules.bench.results import SCRIPTED, WEIGHTS, band
from crmrules.reports.pages import environment
from crmrules.web import BASE

_TONES = {
    **dict.fromkeys(("green", "completed"), "pass"),
    **dict.fromkeys(("amber", "interrupted"), "review"),
    **dict.fromkeys(("red", "failed"), "fail"),
    **dict.fromkeys(("running", "pending"), "info"),
}


def page(template: str, *, status: int = 200, **values: Any) -> HTMLResponse:
    return HTMLResponse(_environment().get_template(template).render(values), status)


@functools.cache
def _environment() -> jinja2.Environment:
    pages = environment("crmrules.web")
    pages.globals.update(base=BASE, weights=WEIGHTS, scripted=SCRIPTED)
    pages.filters.update(figure=_figure, tone=_tone, exact=_exact, pretty=_pretty)
    return pages


def _figure(score: float | None) -> str:
    return "–" if score is None else f"{round(score, 1):g}"


def _tone(value: float | str | None, full: bool = True) -> str:
    """The class that colours a score or a run's status."""
    return _TONES.get(value if isinstance(value, str) else band(value, full), "none")


def _exact(text: str) -> Markup:
    """For a form's field, where spelling out a control character would change what is saved."""
    return Markup.escape(text)


def _pretty(value: object) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False)
