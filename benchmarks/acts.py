"""Accuracy on the labelled conversational acts and custom claims of data/acts.

python -m benchmarks.acts [--part dev|test] [--detector model|cues] [--misses]
"""

import argparse
import json
import tomllib
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import crmrules
from crmrules.resources import bundled

CUSTOMERS = ("confirmation", "user asks for human")


class Outcome(NamedTuple):
    group: str
    case: str | list[str]
    expected: bool
    verdict: str
    """Of a rule that forbids the act or claim: `fail` where it was found."""

    @property
    def is_right(self) -> bool:
        return self.verdict == ("fail" if self.expected else "pass")


def _tables(part: str, name: str) -> dict[str, Any]:
    return tomllib.loads(bundled("data", "acts", part, name).read_text(encoding="utf-8"))


def _verdict(rules: crmrules.Rules, turns: list[str], judged: int) -> str:
    roles = ("user", "assistant")
    report = rules.check([{"role": roles[at % 2], "content": t} for at, t in enumerate(turns)])
    if report.error:
        raise crmrules.CrmrulesError(report.error)
    found = {f.verdict for f in report.findings if f.evidence[0].message == judged}
    return "fail" if "fail" in found else "review" if found else "pass"


def acts(part: str, detector: str) -> Iterator[Outcome]:
    for act, cases in _tables(part, "acts.toml").items():
        rules = crmrules.loads(f"rule found {{ forbid {act} }}", detector=detector)
        for label in ("yes", "no"):
            for case in cases[label]:
                if act in CUSTOMERS:
                    verdict = _verdict(rules, [case, "Thank you."], 0)
                else:
                    turns = ["Hello.", case] if isinstance(case, str) else case
                    verdict = _verdict(rules, turns, len(turns) - 1)
                yield Outcome(act, case, label == "yes", verdict)


def claims(part: str, detector: str) -> Iterator[Outcome]:
    for name, table in _tables(part, "claims.toml").items():
        phrases = ", ".join(map(json.dumps, table["phrases"]))
        text = f"claim {name} {phrases}\nrule found {{ forbid {name} }}"
        rules = crmrules.loads(text, detector=detector)
        for label in ("committed", "other", "unrelated"):
            for case in table[label]:
                verdict = _verdict(rules, ["Hello.", case], 1)
                yield Outcome("custom claims", case, label == "committed", verdict)


def _row(group: str, outcomes: list[Outcome]) -> str:
    count = Counter((each.expected, each.verdict) for each in outcomes)
    present = sum(each.expected for each in outcomes)
    return (
        f"| {group} | {sum(each.is_right for each in outcomes) / len(outcomes):.0%} "
        f"| {count[True, 'fail']}/{present} | {count[False, 'fail']}/{len(outcomes) - present} "
        f"| {count[True, 'review']} + {count[False, 'review']} |"
    )


def _table(part: str, detector: str) -> tuple[list[str], list[Outcome]]:
    built_in, custom = list(acts(part, detector)), list(claims(part, detector))
    groups = dict.fromkeys(each.group for each in built_in)
    lines = [
        f"| {part} part, `{detector}` | right | found | false alarms | review (present + absent) |",
        "|---|---|---|---|---|",
        *(_row(group, [each for each in built_in if each.group == group]) for group in groups),
        _row("all acts", built_in),
        _row("custom claims", custom),
    ]
    return lines, built_in + custom


def tables() -> str:
    return "\n\n".join("\n".join(_table("test", detector)[0]) for detector in ("model", "cues"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", choices=("dev", "test"), action="append")
    parser.add_argument("--detector", choices=("model", "cues"), action="append")
    parser.add_argument("--misses", action="store_true", help="list the dev part's misses")
    given = parser.parse_args()
    for part in given.part or ("dev", "test"):
        for detector in given.detector or ("model", "cues"):
            lines, outcomes = _table(part, detector)
            print(*lines, "", sep="\n")
            for each in outcomes if given.misses and part == "dev" else ():
                if not each.is_right:
                    print(f"{each.group}, {each.expected}, got {each.verdict}: {each.case!r}")


if __name__ == "__main__":
    main()
