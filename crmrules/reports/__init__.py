"""One writer for each output format. Each reads the reports once, and holds one at a time."""

import importlib
from collections.abc import Iterable
from typing import TYPE_CHECKING, TextIO

from crmrules.errors import CrmrulesError

if TYPE_CHECKING:
    from crmrules.types.report import Report

FORMATS = ("text", "json", "junit", "sarif", "html")


def write(format: str, reports: "Iterable[Report]", out: TextIO) -> None:
    """Writes the reports to `out` in one of `FORMATS`."""
    if format not in FORMATS:
        raise CrmrulesError(f"unknown format `{format}`; the formats are {', '.join(FORMATS)}")
    importlib.import_module(f"crmrules.reports.{format}").write(reports, out)
