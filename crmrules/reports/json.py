"""JSON Lines: one object for each trace, as soon as it is graded."""

from collections.abc import Iterable
from typing import TextIO

from crmrules.types.report import Report


def write(reports: Iterable[Report], out: TextIO) -> None:
    for report in reports:
        out.write(report.to_json() + "\n")
        out.flush()
