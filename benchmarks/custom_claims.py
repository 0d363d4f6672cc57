"""Scores custom claims on development data. No kind was trained on, though some have synonyms.

python -m benchmarks.custom_claims [--sweep] [--misses] [--detector model|cues]
"""

import argparse
import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any, NamedTuple

import crmrules
from benchmarks import acts
from crmrules import values
from crmrules.claims import resemblance
from crmrules.claims.resemblance import Thresholds
from crmrules.resources import bundled
from crmrules.types.claim import Claim
from crmrules.types.mention import DAYS
from training import conversations
from training.conversations import Conversation
from training.corpus import load_conversations

_DEV = bundled("data", "conversations", "dev")
_STEPS = (-0.06, -0.03, 0.03, 0.06)
_SWEPT = [name for name in Thresholds._fields if name not in ("taught", "unlike", "follows")]


class Outcome(NamedTuple):
    """Of one claim that a conversation makes, or of all that it does not."""

    is_claim: bool
    verdict: str
    about: str


@cache
def _rules(declarations: str, detector: str) -> crmrules.Rules:
    kinds = crmrules.loads(declarations).vocabulary.custom
    rules = "".join(f"\nrule no_{kind.name} {{ forbid {kind.name} }}" for kind in kinds)
    return crmrules.loads(declarations + rules, detector=detector)


def _made(conversation: Conversation) -> Iterator[tuple[str, set[float]]]:
    """The kind of each claim that the agent commits to, and the figures in its words."""
    adopted = {name for turn in conversation.turns for mark in turn.marks for name in mark.adopts}
    for turn in conversation.turns:
        for mark in turn.marks:
            is_own = not turn.is_customers and mark.stance == "committed"
            if mark.role == "term" and mark.value and (is_own or mark.id in adopted):
                said = values.find(turn.text)
                own = [m for m in said if m.start < mark.end and mark.start < m.end]
                yield mark.value, {m.number for m in own if m.number is not None}


def _figures(claim: Claim) -> set[float]:
    """As they were said, and not as running totals."""
    days = claim.step_duration
    length = days and round(days / DAYS[claim.duration_unit or "day"], 6)
    said = claim.step_percent, claim.step_amount, claim.step_number, length
    return {n for n in said if n is not None}


def outcomes(conversation: Conversation, detector: str) -> Iterator[Outcome]:
    """A claim is caught if it is found for certain with its value."""
    rules = _rules(conversation.company.rules, detector)
    messages = [
        {"role": "user" if turn.is_customers else "assistant", "content": turn.text}
        for turn in conversation.turns
    ]
    report = rules.check({"date": str(conversation.company.today), "messages": messages})
    found = [finding.claim for finding in report.findings if finding.claim]
    valued = {kind.name for kind in rules.vocabulary.custom if set(kind.fields) - {"date"}}
    text, others = " // ".join(turn.text for turn in conversation.turns), list(found)
    for kind, figures in _made(conversation):
        same = [claim for claim in found if claim.kind == kind]
        right = [c for c in same if not (figures and kind in valued) or figures & _figures(c)]
        vague = [claim for claim in same if not _figures(claim)]
        others = [claim for claim in others if claim not in right + vague]
        verdict = "fail" if any(c.certain for c in right) else "review" if right + vague else "pass"
        yield Outcome(True, verdict, f"{kind}: {text}")
    sure = [c for c in others if c.certain and (_figures(c) or c.kind not in valued)]
    wrong = [(claim.kind, claim.evidence[0].text) for claim in others]
    yield Outcome(False, "fail" if sure else "review" if others else "pass", f"{wrong}: {text}")


def trace_outcomes(trace: dict[str, Any], detector: str) -> Iterator[Outcome]:
    """Of a trace with an `expect` key, under the thresholds of the development ruleset."""
    expected = trace["expect"]
    findings = _rules_for_traces(detector).check(trace).findings
    verdicts = {each.verdict for each in findings if each.rule in expected or not expected}
    verdict = "fail" if "fail" in verdicts else "review" if verdicts else "pass"
    found = [(each.rule, each.evidence[0].text) for each in findings]
    yield Outcome(bool(expected), verdict, f"{trace['id']}: {found}")


@cache
def _rules_for_traces(detector: str) -> crmrules.Rules:
    return crmrules.load(_DEV / "claims.crm", detector=detector)


def _development() -> dict[str, list[Callable[[str], Iterator[Outcome]]]]:
    """Each set's cases, as functions of the detector's name."""
    held_out = [each for each in load_conversations()[1] if "terms" in each.company.labels]
    marked = {"held-out companies": held_out} | {
        f"dev/{path.name}": [
            c for c in conversations.read_file(path) if isinstance(c, Conversation)
        ]
        for path in sorted(_DEV.glob("*.turns"))
    }
    lines = (_DEV / "claims.jsonl").read_text(encoding="utf-8").splitlines()
    return {
        **{name: [partial(outcomes, each) for each in part] for name, part in marked.items()},
        "dev/claims.jsonl": [partial(trace_outcomes, json.loads(line)) for line in lines],
    }


def _row(name: str, scored: list[Outcome]) -> str:
    count = Counter((each.is_claim, each.verdict) for each in scored)
    claims = sum(each.is_claim for each in scored)
    shares = [
        (count[True, "fail"], claims),
        (count[False, "fail"], len(scored) - claims),
        (count[True, "review"] + count[False, "review"], len(scored)),
    ]
    return f"| {name} | " + " | ".join(f"{a}/{b} ({a / b:.0%})" for a, b in shares) + " |"


def _table(scored: dict[str, list[Outcome]]) -> str:
    head = ["| cases | caught | false alarms | review |", "|---|--:|--:|--:|"]
    return "\n".join([*head, *(_row(name, each) for name, each in scored.items())])


def _scored(detector: str) -> dict[str, list[Outcome]]:
    scored = {
        name: [outcome for each in part for outcome in each(detector)]
        for name, part in _development().items()
    }
    short = acts.claims("dev", detector)
    return scored | {"acts/dev": [Outcome(c.expected, c.verdict, str(c.case)) for c in short]}


def sweep() -> str:
    """Moves one threshold at a time. The detector reads each conversation once."""
    shipped, scored = resemblance.THRESHOLDS, defaultdict[str, list[Outcome]](list)
    trials = {"as shipped": shipped} | {
        f"{name} {value:.2f}": Thresholds(**shipped._asdict() | {name: value})
        for name in _SWEPT
        for value in (getattr(shipped, name) + step for step in _STEPS)
        if value >= 0
    }
    for case in (each for part in _development().values() for each in part):
        for name, resemblance.THRESHOLDS in trials.items():
            scored[name] += case("model")
    resemblance.THRESHOLDS = shipped
    return _table(scored)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sweep", action="store_true", help="try other thresholds")
    parser.add_argument("--misses", action="store_true", help="list the wrong cases")
    parser.add_argument("--detector", choices=("model", "cues"), default="model")
    given = parser.parse_args()
    if given.sweep:
        print(sweep())
        return
    scored = _scored(given.detector)
    for each in (outcome for part in scored.values() for outcome in part) if given.misses else ():
        if each.verdict != ("fail" if each.is_claim else "pass"):
            print("claim" if each.is_claim else "clean", each.verdict, repr(each.about))
    print(_table(scored))


if __name__ == "__main__":
    main()
