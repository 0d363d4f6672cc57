"""The Jinja environment behind every HTML page, with its stylesheet and evidence macros."""

import re
from typing import Any

import jinja2
from markupsafe import Markup

from crmrules.terminal import plural, printable
from crmrules.types import finding, quotations, report


def environment(*packages: str) -> jinja2.Environment:
    """Templates from the `templates` folder of each package, and the shared ones as `shared/`.

    Every value is escaped, and its control characters are spelled out.
    """
    shared = jinja2.PrefixLoader({"shared": jinja2.PackageLoader("crmrules.reports")})
    pages = jinja2.Environment(
        loader=jinja2.ChoiceLoader([shared, *map(jinja2.PackageLoader, packages)]),
        autoescape=True,
        finalize=_shown,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.globals.update(
        excerpts=quotations.excerpts,
        place=quotations.place,
        shortened=quotations.shortened,
        pieces=quotations.pieces,
        details=finding.details,
        label=finding.label,
        origin=report.origin,
        plural=plural,
    )
    pages.filters.update(thousands="{:,}".format, ticks=_ticks)
    return pages


def _ticks(text: str) -> list[str]:
    """A message cut at its backticks: the parts at odd places are code."""
    return re.split(r"`([^`\n]+)`", text)


def _shown(value: Any) -> Any:
    if isinstance(value, str) and not isinstance(value, Markup):
        return printable(value.replace("\r\n", "\n"))
    return value
