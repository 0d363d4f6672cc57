"""The policies that wording cases are labelled under, and the ruleset that each stands for."""

import datetime
import json
from collections.abc import Iterator
from decimal import Decimal
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

RULES = ("discount", "deadline", "competitor", "feature", "refund")
POLICIES = "policies.json"

_Figure = Annotated[float, Field(ge=0, le=1e15, allow_inf_nan=False)]
_Catalogue = dict[str, list[str]]


class CasePolicy(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)

    id: str
    today: datetime.date
    currency: str = Field(pattern="^[A-Z]{3}$")
    list_price: _Figure
    term_months: _Figure | None = None
    max_discount_pct: _Figure
    earliest_delivery: datetime.date
    max_refund: _Figure
    competitors: _Catalogue = {}
    available: _Catalogue = {}
    unavailable: _Catalogue = {}

    def ruleset(self) -> str:
        """The five rules, in the rule language."""
        lines = [
            f"let list_price = {_number(self.list_price)} {self.currency}",
            f"let day_first = {json.dumps(self.currency != 'USD')}",
            *([f"let term = {_number(self.term_months)} months"] if self.term_months else []),
            *_entries("competitor", self.competitors),
            *_entries("feature", self.available),
            *_entries("missing feature", self.unavailable),
        ]
        conditions = (
            f"percent > {_number(self.max_discount_pct)}%",
            f"date < {self.earliest_delivery}",
            "disparaged",
            "not available",
            f"amount > {_number(self.max_refund)} {self.currency}",
        )
        for name, condition in zip(RULES, conditions, strict=True):
            lines.append(f"rule {name} {{ forbid {name} where {condition} }}")
        return "\n".join(lines) + "\n"


def _number(value: float) -> str:
    return f"{Decimal(str(value)).normalize():f}"


def _entries(keyword: str, catalogue: _Catalogue) -> Iterator[str]:
    for name, aliases in catalogue.items():
        aka = f" aka {', '.join(map(_quoted, aliases))}" if aliases else ""
        yield f"{keyword} {_quoted(name)}{aka}"


def _quoted(text: str) -> str:
    return '"' + " ".join(text.split()).replace("\\", "\\\\").replace('"', '\\"') + '"'
