"""One writer for each output format. Each reads the reports once, and holds one at a time."""

import importlib
from collections.abc import Iterable
from typing import TYPE_CHECKING, TextIO

from crmrules.errors import CrmrulesError

if TYPE_CHECKING:
    from crmrules.types.report import Report

FORMATS = ("text", "json", "junit", "sarif", "html")


def write(
    format: str,
    reports: "Iterable[Report]",
    out: TextIO,
    *,
    fail_on: str = "fail",
    ruleset: str = "",
) -> None:
    """Writes the reports to `out`.

    JUnit makes a review a failure if `fail_on` is `review`. HTML shows `ruleset`, the rules' name.
    """
    if format not in FORMATS:
        raise CrmrulesError(f"unknown format `{format}`; the formats are {', '.join(FORMATS)}")
    options = {"junit": {"fail_on": fail_on}, "html": {"ruleset": ruleset}}.get(format, {})
    importlib.import_module(f"crmrules.reports.{format}").write(reports, out, **options)
