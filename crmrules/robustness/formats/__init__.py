"""One writer for each output format."""

import importlib
import json

from crmrules.robustness.table import Table


def render(format_: str, table: Table) -> str:
    if format_ == "json":
        return json.dumps(table.to_dict()) + "\n"
    page: str = importlib.import_module(f"{__name__}.{format_}").render(table)
    return page
