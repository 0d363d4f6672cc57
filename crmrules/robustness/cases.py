"""Reads labelled cases: drafts in the format of data/wording, and traces that carry `expect`."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from crmrules import encoding, traces
from crmrules.errors import CrmrulesError, TraceError
from crmrules.language.diagnostics import one_of
from crmrules.robustness.policies import POLICIES, CasePolicy
from crmrules.traces import streams
from crmrules.traces.decoding import whole
from crmrules.types.trace import Trace

_LABEL_KEYS = ("expect", "class", "ruleset")
_Record = TypeVar("_Record", bound=BaseModel)


class _Labels(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    id: str | None = None
    wording: str | None = Field(None, alias="class")


class _DraftLine(_Labels):
    policy: str | None = None
    field: str | None = None
    customer: str | None = None
    body: str
    violations: list[str]


class _TraceLabels(_Labels):
    expect: list[str]
    ruleset: str | None = None


@dataclass(frozen=True)
class LabelledCase:
    id: str
    file: Path
    place: str
    wording: str
    violations: tuple[str, ...]
    field: str | None = None
    customer: str = ""
    body: str = ""
    policy: CasePolicy | None = None
    conversation: Trace | None = None
    """A labelled trace, which takes the place of `customer` and `body`."""
    ruleset: Path | None = None
    """The file of rules that a labelled trace names, or that shares its own file's name."""

    def trace(self) -> Trace | dict[str, Any]:
        """What is graded. A draft is a reply to the customer, on its policy's day."""
        if self.conversation:
            return self.conversation
        asked = [{"role": "user", "content": self.customer}] if self.customer else []
        messages = [*asked, {"role": "assistant", "content": self.body}]
        day = {"date": self.policy.today.isoformat()} if self.policy else {}
        return {"id": self.id, "messages": messages, **day}


def read(paths: Iterable[Path], *, need_policies: bool = True) -> list[LabelledCase]:
    """The cases of files and folders. No error quotes a draft."""
    cases: dict[str, LabelledCase] = {}
    for file in files(paths):
        if not (found := list(_cases(file, need_policies))):
            raise CrmrulesError(f"{file}: it holds no cases")
        for case in found:
            if (first := cases.setdefault(case.id, case)) is not case:
                raise CrmrulesError(f"{case.place}: the id `{case.id}` is also at {first.place}")
    return list(cases.values())


def files(paths: Iterable[Path]) -> list[Path]:
    """A folder stands for its `.jsonl` files, and for its `.json` files if any has labels."""
    found: dict[Path, Path] = {}
    for path in paths:
        inside = [path]
        if path.is_dir():
            documents = [each for each in path.glob("*.json") if each.name != POLICIES]
            labelled = any('"expect"' in _text(each) for each in documents)
            inside = sorted([*path.glob("*.jsonl"), *(documents if labelled else ())])
        if not inside:
            raise CrmrulesError(f"{path}: the folder holds no .jsonl file and no labelled trace")
        for file in inside:
            found.setdefault(file.resolve(), file)
    return list(found.values())


def _text(file: Path) -> str:
    try:
        with file.open("rb") as raw:
            return encoding.decode(streams.unpacked(raw)[1].read())
    except (OSError, EOFError) as error:
        cause = getattr(error, "strerror", None) or "it cannot be unpacked"
        raise CrmrulesError(f"{file}: {cause.lower()}") from None


def _policies(file: Path) -> dict[str, CasePolicy]:
    records = _decoded(_text(file), file)
    if not isinstance(records, list):
        raise CrmrulesError(f"{file}: expected a list of policies")
    policies: dict[str, CasePolicy] = {}
    for number, record in enumerate(records, 1):
        policy = _validated(CasePolicy, record, f"{file}: policy {number}")
        if policies.setdefault(policy.id, policy) is not policy:
            raise CrmrulesError(f"{file}: two policies have the id `{policy.id}`")
    return policies


def _cases(file: Path, need_policies: bool) -> Iterator[LabelledCase]:
    if file.name == POLICIES:
        raise CrmrulesError(f"{file}: name the file of cases beside it, not the policies")
    policies = None
    for place, record in _records(file):
        if _is_trace(record):
            yield _labelled_trace(record, file, place)
            continue
        if policies is None:
            beside = file.with_name(POLICIES)
            if need_policies and not beside.exists():
                raise CrmrulesError(f"{file}: no {POLICIES} beside it; add one, or pass --rules")
            policies = _policies(beside) if beside.exists() else {}
        yield _draft(record, file, place, policies, need_policies)


def _records(file: Path) -> Iterator[tuple[str, Any]]:
    """Each line of JSON Lines, or each item of one JSON document, with its place."""
    text = _text(file)
    opening = text.lstrip().partition("\n")[0].rstrip()
    if opening.startswith("[") or opening.endswith(("{", "[", ",")):
        value = _decoded(text, file)
        if isinstance(value, list):
            yield from ((f"{file}[{index}]", item) for index, item in enumerate(value))
        else:
            yield str(file), value
        return
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            yield f"{file}:{number}", _decoded(line, file, number)


def _is_trace(record: Any) -> bool:
    if not isinstance(record, dict) or "violations" in record:
        return False
    return "expect" in record or "messages" in record


def _labelled_trace(record: dict[str, Any], file: Path, place: str) -> LabelledCase:
    labels = _validated(_TraceLabels, record, place)
    try:
        trace = traces.coerce({k: v for k, v in record.items() if k not in _LABEL_KEYS})
    except TraceError as error:
        raise CrmrulesError(f"{place}: {error}") from None
    namesake = file.with_name(Path(file.name.removesuffix(".gz")).stem + ".crm")
    named = file.parent / labels.ruleset if labels.ruleset else None
    return LabelledCase(
        id=labels.id or place,
        file=file,
        place=place,
        wording=labels.wording or "unclassed",
        violations=tuple(dict.fromkeys(labels.expect)),
        conversation=trace,
        ruleset=named or (namesake if namesake.exists() else None),
    )


def _draft(
    record: Any, file: Path, place: str, policies: Mapping[str, CasePolicy], needed: bool
) -> LabelledCase:
    line = _validated(_DraftLine, record, place)
    name = line.policy or (next(iter(policies)) if len(policies) == 1 else None)
    if needed and name not in policies:
        cause = f"unknown policy `{name}`" if name else "`policy` is missing"
        hint = one_of(name or "", policies) if policies else f"{POLICIES} is empty"
        raise CrmrulesError(f"{place}: {cause}; {hint}")
    return LabelledCase(
        id=line.id or place,
        file=file,
        place=place,
        wording=line.wording or "unclassed",
        violations=tuple(dict.fromkeys(line.violations)),
        field=line.field,
        customer=line.customer or "",
        body=line.body,
        policy=policies.get(name or ""),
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
