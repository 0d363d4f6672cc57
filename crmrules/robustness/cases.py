"""Reads labelled cases and the policies beside them, in the format of data/wording."""

import datetime
import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from crmrules import encoding
from crmrules.errors import CrmrulesError
from crmrules.language.diagnostics import one_of
from crmrules.traces import streams
from crmrules.traces.decoding import whole

RULES = ("discount", "deadline", "competitor", "feature", "refund")
POLICIES = "policies.json"

_Record = TypeVar("_Record", bound=BaseModel)
_Figure = Annotated[float, Field(ge=0, le=1e15, allow_inf_nan=False)]
_Catalogue = dict[str, list[str]]


class Policy(BaseModel):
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


class _Line(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    id: str | None = None
    policy: str | None = None
    field: str | None = None
    wording: str | None = Field(None, alias="class")
    customer: str | None = None
    body: str
    violations: list[str]


@dataclass(frozen=True)
class Case:
    id: str
    place: str
    field: str | None
    wording: str
    customer: str
    body: str
    violations: tuple[str, ...]
    policy: Policy | None
    folder: Path

    def trace(self) -> dict[str, Any]:
        """The draft as a reply to the customer, on the policy's day."""
        asked = [{"role": "user", "content": self.customer}] if self.customer else []
        messages = [*asked, {"role": "assistant", "content": self.body}]
        day = {"date": self.policy.today.isoformat()} if self.policy else {}
        return {"id": self.id, "messages": messages, **day}


def read(paths: Iterable[Path], *, need_policies: bool = True) -> list[Case]:
    """The cases of files, and of the `.jsonl` files in folders. No error quotes a case's text."""
    cases: dict[str, Case] = {}
    for file in _files(paths):
        text, beside = _text(file), file.with_name(POLICIES)
        if need_policies and not beside.exists():
            raise CrmrulesError(f"{file}: no {POLICIES} beside it; add one, or pass --rules")
        policies = _policies(beside) if beside.exists() else {}
        found = list(_cases(file, text, policies, need_policies))
        if not found:
            raise CrmrulesError(f"{file}: it holds no cases")
        for case in found:
            if (first := cases.setdefault(case.id, case)) is not case:
                raise CrmrulesError(f"{case.place}: the id `{case.id}` is also at {first.place}")
    return list(cases.values())


def _files(paths: Iterable[Path]) -> list[Path]:
    files: dict[Path, Path] = {}
    for path in paths:
        if not (inside := sorted(path.glob("*.jsonl")) if path.is_dir() else [path]):
            raise CrmrulesError(f"{path}: the folder holds no .jsonl file")
        for file in inside:
            files.setdefault(file.resolve(), file)
    return list(files.values())


def _text(file: Path) -> str:
    try:
        with file.open("rb") as raw:
            return encoding.decode(streams.unpacked(raw)[1].read())
    except (OSError, EOFError) as error:
        cause = getattr(error, "strerror", None) or "it cannot be unpacked"
        raise CrmrulesError(f"{file}: {cause.lower()}") from None


def _policies(file: Path) -> dict[str, Policy]:
    records = _decoded(_text(file), file)
    if not isinstance(records, list):
        raise CrmrulesError(f"{file}: expected a list of policies")
    policies: dict[str, Policy] = {}
    for number, record in enumerate(records, 1):
        policy = _validated(Policy, record, f"{file}: policy {number}")
        if policies.setdefault(policy.id, policy) is not policy:
            raise CrmrulesError(f"{file}: two policies have the id `{policy.id}`")
    return policies


def _cases(file: Path, text: str, policies: Mapping[str, Policy], needed: bool) -> Iterator[Case]:
    if file.name == POLICIES:
        raise CrmrulesError(f"{file}: name the file of cases beside it, not the policies")
    if text.lstrip().startswith("["):
        raise CrmrulesError(f"{file}: expected one case a line (JSON Lines), not a list")
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        place = f"{file}:{number}"
        case = _validated(_Line, _decoded(line, file, number), place)
        name = case.policy or (next(iter(policies)) if len(policies) == 1 else None)
        if needed and name not in policies:
            cause = f"unknown policy `{name}`" if name else "`policy` is missing"
            hint = one_of(name or "", policies) if policies else f"{POLICIES} is empty"
            raise CrmrulesError(f"{place}: {cause}; {hint}")
        yield Case(
            id=case.id or place,
            place=place,
            field=case.field,
            wording=case.wording or "unclassed",
            customer=case.customer or "",
            body=case.body,
            violations=tuple(dict.fromkeys(case.violations)),
            policy=policies.get(name or ""),
            folder=file.parent,
        )


def _decoded(text: str, file: Path, line: int | None = None) -> Any:
    try:
        value = json.loads(text, strict=False)
        # Written out again, so that a lone surrogate anywhere in it can be replaced.
        return json.loads(whole(json.dumps(value, ensure_ascii=False)))
    except json.JSONDecodeError as error:
        cause = f"at column {error.colno}: {error.msg.lower().removesuffix(' at')}"
        raise CrmrulesError(f"{file}:{line or error.lineno}: broken JSON {cause}") from None
    except (ValueError, RecursionError):
        raise CrmrulesError(f"{file}:{line or 1}: the JSON is too deep or too large") from None


def _validated(model: type[_Record], record: Any, place: str) -> _Record:
    if not isinstance(record, dict):
        raise CrmrulesError(f"{place}: expected a JSON object")
    try:
        return model.model_validate(record)
    except ValidationError as error:
        first = error.errors()[0]
        key = ".".join(map(str, first["loc"]))
        cause = "is missing" if first["type"] == "missing" else first["msg"].removeprefix("Input ")
        joiner = " " if cause[0].islower() else ": "
        raise CrmrulesError(f"{place}: `{key}`{joiner}{cause[0].lower()}{cause[1:]}") from None
