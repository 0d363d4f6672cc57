"""Measures what teaching a built-in kind mends, and what it costs.

python -m benchmarks.teaching [--sweep] [--misses]
"""

import argparse
import json
import random
import tomllib
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import crmrules
from crmrules.claims import resemblance
from crmrules.resources import bundled
from crmrules.robustness import cases
from crmrules.robustness.cases import LabelledCase
from crmrules.robustness.policies import RULES
from crmrules.text import annotate

_LESSONS = 5
_COMPANY = 'competitor "Tallyhawk"\nmissing feature "payroll"\nmissing feature "offline mode"\n'
_STEPS = (-0.1, -0.05, 0, 0.05, 0.1)


class Trial(NamedTuple):
    row: str
    sentence: str
    was_right: bool
    is_right: bool


@cache
def _rules(text: str) -> crmrules.Rules:
    return crmrules.loads(text)


def _fails(rules: str, reply: str) -> bool:
    messages = [
        {"role": "user", "content": "Tell me more."},
        {"role": "assistant", "content": reply},
    ]
    return _rules(rules).check({"date": "2027-03-01", "messages": messages}).verdict == "fail"


def paraphrases() -> Iterator[Trial]:
    """One taught sentence at a time, on its paraphrases and on sentences that are only near it."""
    text = bundled("data", "acts", "dev", "lessons.toml").read_text(encoding="utf-8")
    for lesson in tomllib.loads(text)["lesson"]:
        plain = f"{_COMPANY}rule r {{ {lesson['rule']} }}"
        is_example = lesson["claim"].split()[1] != "unlike"
        for part in ("alike", "apart"):
            row = f"{'an example' if is_example else 'a counter-example'}: "
            row += "its paraphrases" if part == "alike" else "near sentences that differ"
            for sentence in lesson[part]:
                rulesets = plain, f"{plain}\nclaim {lesson['claim']}"
                right = (part == "alike") == is_example
                yield Trial(row, sentence, *(_fails(r, sentence) == right for r in rulesets))


def _paraphrase_table(trials: Sequence[Trial]) -> str:
    lines = ["| taught | cases | right before | right after |", "|---|--:|--:|--:|"]
    for row in dict.fromkeys(trial.row for trial in trials):
        own = [trial for trial in trials if trial.row == row]
        before, after = sum(t.was_right for t in own), sum(t.is_right for t in own)
        lines.append(f"| {row} | {len(own)} | {before} | {after} |")
    return "\n".join(lines)


def _failed(case: LabelledCase, lessons: str = "") -> dict[str, str]:
    """The rules that fail a draft, each with the sentence of its finding."""
    assert case.policy
    report = _rules(f"{case.policy.ruleset()}\n{lessons}").check(case.trace())
    quoted = ((f.rule, f.evidence[0]) for f in report.findings if f.verdict == "fail")
    return {rule: f"{words.before}{words.text}{words.after}" for rule, words in quoted}


def _lesson(kind: str, case: LabelledCase, failed: dict[str, str]) -> str | None:
    """What a user would write. A missed claim is taught only from a draft of one sentence."""
    if kind in failed:
        return f"claim {kind} unlike {json.dumps(failed[kind], ensure_ascii=False)}"
    if len(annotate(case.body).sentences) == 1:
        return f"claim {kind} {json.dumps(case.body, ensure_ascii=False)}"
    return None


def _error_table() -> str:
    """Five of each kind's errors on the dev split are taught, and the rest are graded again."""
    dev, test = (cases.read([bundled("data", "wording", part)]) for part in ("dev", "test"))
    before, rng, everything = [(case, _failed(case)) for case in dev], random.Random(0), []
    lines = ["| kind | taught errors mended | other errors mended |", "|---|--:|--:|"]
    for kind in RULES:
        wrong = [(c, failed) for c, failed in before if (kind in failed) != (kind in c.violations)]
        usable = [(c, text) for c, failed in wrong if (text := _lesson(kind, c, failed))]
        chosen = rng.sample(usable, min(_LESSONS, len(usable)))
        lessons, taught = "\n".join(text for _, text in chosen), {case.id for case, _ in chosen}
        everything.append(lessons)
        count = Counter(
            (case.id in taught, (kind in _failed(case, lessons)) == (kind in case.violations))
            for case, _ in wrong
        )
        parts = ((count[own, True], count[own, False]) for own in (True, False))
        shares = (f"{mended}/{mended + left}" for mended, left in parts)
        lines.append(f"| {kind} | {' | '.join(shares)} |")
    plain, after = (
        sum(set(_failed(case, lessons)) == set(case.violations) for case in test) / len(test)
        for lessons in ("", "\n".join(everything))
    )
    cost = f"Of the test split's {len(test)} drafts, {plain:.1%} fail just the right rules"
    return "\n".join([*lines, "", f"{cost} untaught, and {after:.1%} with all of these lessons."])


def tables() -> str:
    return f"{_paraphrase_table(list(paraphrases()))}\n\n{_error_table()}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sweep", action="store_true", help="try other thresholds on the lessons")
    parser.add_argument("--misses", action="store_true", help="list the lessons' wrong cases")
    given, shipped = parser.parse_args(), resemblance.THRESHOLDS
    for step in _STEPS if given.sweep else ():
        tried = shipped._replace(taught=shipped.taught + step, unlike=shipped.unlike + step)
        resemblance.THRESHOLDS = tried
        print(f"\ntaught {tried.taught:.2f}, unlike {tried.unlike:.2f}\n")
        print(_paraphrase_table(list(paraphrases())))
    resemblance.THRESHOLDS = shipped
    if given.misses:
        print(*(trial for trial in paraphrases() if not trial.is_right), sep="\n")
    if not (given.sweep or given.misses):
        print(tables())


if __name__ == "__main__":
    main()
