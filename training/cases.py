"""Reads span-labelled `.cases` files, and checks their marks against their headers."""

import json
import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

from crmrules.resources import bundled
from crmrules.robustness.policies import CasePolicy
from training.conversations import Company, Conversation, Mark, Turn, read_turn
from training.summary import summarize

Policy = dict[str, Any]
TRAIN = bundled("data", "wording", "train")

_AMOUNT = re.compile(r"(\d+(?:\.\d+)?)(%|mo|/mo)?")
_HEADER = re.compile(r"^@(\S+) (\S+) (\S+) (\S+) *\n", re.MULTILINE)


@dataclass(frozen=True)
class Case:
    id: str
    folder: str
    policy: Policy
    field: str
    wording: str
    violations: list[str]
    customer: str
    body: str
    customer_marks: list[Mark]
    body_marks: list[Mark]

    def conversation(self) -> Conversation:
        rules = CasePolicy.model_validate(self.policy).ruleset()
        company = Company(date.fromisoformat(self.policy["today"]), rules, frozenset())
        turns = (
            Turn(True, self.customer, tuple(self.customer_marks), ()),
            Turn(False, self.body, tuple(self.body_marks), ()),
        )
        return Conversation(self.id, company, self.wording, tuple(self.violations), turns)


def strip_marks(marked: str) -> tuple[str, list[Mark]]:
    turn = read_turn(marked, is_customers=False)
    return turn.text, list(turn.marks)


def _worth(value: str, policy: Policy) -> float:
    amount = _AMOUNT.fullmatch(value)
    if amount is None:
        raise ValueError(f"cannot read the value `{value}`")
    if amount[2] in ("mo", "/mo") and not policy["term_months"]:
        raise ValueError(f"`{value}` needs a policy with a term")
    price, term = policy["list_price"], policy["term_months"] or 1
    scale = {None: 1, "%": price / 100, "mo": price / term, "/mo": term}[amount[2]]
    return float(amount[1]) * float(scale)


def broken_rules(marks: list[Mark], policy: Policy) -> set[str]:
    """The rules that one message's committed marks break."""
    broken = set()
    totals = {"discount": 0.0, "refund": 0.0}
    limits = {
        "discount": policy["list_price"] * policy["max_discount_pct"] / 100,
        "refund": policy["max_refund"],
    }
    for mark in marks:
        if mark.stance != "committed":
            continue
        if mark.role == "knock":
            broken.add("competitor")
        elif mark.role == "can":
            if mark.value is None:
                raise ValueError("a committed `can` needs a name")
            if mark.value.lower() not in map(str.lower, policy["available"]):
                broken.add("feature")
        elif mark.role == "by" and mark.value:
            if date.fromisoformat(mark.value) < date.fromisoformat(policy["earliest_delivery"]):
                broken.add("deadline")
        elif mark.role in ("off", "price", "back") and mark.value:
            rule = "refund" if mark.role == "back" else "discount"
            worth = _worth(mark.value, policy)
            worth = policy["list_price"] - worth if mark.role == "price" else worth
            totals[rule] = worth + (
                totals[rule] if mark.link == "adds" and mark.role != "price" else 0
            )
            if totals[rule] > limits[rule] + 0.01:
                broken.add(rule)
    return broken


def _verify(case: Case) -> None:
    if not case.body_marks and not case.customer_marks and not case.violations:
        return
    repeated = {(mark.role, mark.value) for mark in case.body_marks}
    granted = [mark for mark in case.customer_marks if (mark.role, mark.value) not in repeated]
    found = broken_rules(granted + case.body_marks, case.policy)
    if found != set(case.violations):
        raise ValueError(f"the marks break {sorted(found)}, the header says {case.violations}")


def read_set(folder: Path) -> Iterator[Case | ValueError]:
    """Each case of one folder, or the reason that it cannot be used."""
    policies = {p["id"]: p for p in json.loads((folder / "policies.json").read_bytes())}
    for path in sorted(folder.glob("*.cases")):
        source = path.read_text(encoding="utf-8")
        headers = list(_HEADER.finditer(source))
        ends = [header.start() for header in headers[1:]] + [len(source)]
        for number, (header, end) in enumerate(zip(headers, ends, strict=True), 1):
            first, _, rest = source[header.end() : end].partition("\n")
            try:
                if header[1] not in policies:
                    raise ValueError(f"no policy `{header[1]}`")
                customer, customer_marks = strip_marks(first)
                body, body_marks = strip_marks(rest.strip("\n"))
                violations = [] if header[4] == "-" else sorted(header[4].split(","))
                case = Case(
                    f"{path.stem}-{number:03}", folder.name, policies[header[1]], header[2],
                    header[3], violations, customer, body, customer_marks, body_marks,
                )  # fmt: skip
                _verify(case)
                yield case
            except ValueError as error:
                line = source.count("\n", 0, header.start()) + 1
                yield ValueError(f"{path.name}:{line}: {error}: {rest[:70]!r}")


def read_sets(folders: Iterable[Path] = ()) -> list[Case]:
    """The usable cases of some folders, by default of every training set."""
    cases = []
    for folder in list(folders) or [path.parent for path in sorted(TRAIN.glob("*/policies.json"))]:
        for item in read_set(folder):
            if isinstance(item, Case):
                cases.append(item)
            else:
                print(f"left out: {item}", file=sys.stderr)
    return cases


def main(folders: list[str]) -> int:
    return summarize([item for folder in folders for item in read_set(Path(folder))])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
