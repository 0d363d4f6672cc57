"""The best that any tagger could do: the labelled marks, run through the arithmetic and the engine.

    python -m training.ceiling [--misses]

A conversation is reproduced if the discount, deadline and refund rules that fail are those that
its header names.
"""

import sys
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from typing import cast

from crmrules.api import wired
from crmrules.claims.conversation import Conversation as Reader
from crmrules.detect import Detector
from crmrules.detect.labels import Exchange, Labels
from crmrules.engine.grading import grade
from crmrules.engine.timeline import Timeline
from crmrules.language import loader
from crmrules.language.checker import compile_sources
from crmrules.language.program import Policy
from crmrules.text import Annotation
from crmrules.types.claim import Stance
from crmrules.types.reading import Link, Role, Tag
from crmrules.types.trace import Message, Trace
from crmrules.types.vocabulary import Vocabulary
from training import corpus
from training.conversations import Conversation, Mark

_RULES = {"discount", "deadline", "refund"}


class Marks:
    """A tagger that gives one conversation's own marks. A mark with `=unsure` is uncertain."""

    version = "marks"

    def __init__(self, conversation: Conversation) -> None:
        self._turns = {turn.text: turn for turn in conversation.turns}
        self._drafts = iter(turn for turn in conversation.turns if not turn.is_customers)
        self._has_ids = "links" in conversation.company.labels

    def _marks(self, annotation: Annotation) -> dict[int, Mark]:
        marks = self._turns[annotation.original].marks
        return {annotation.clean.cleaned(m.start, m.end)[0]: m for m in marks}

    def label(self, exchange: Exchange, vocabulary: Vocabulary, thorough: bool) -> Labels:
        draft = next(turn for turn in self._drafts if turn.text == exchange.draft.original)
        adopted = {name for mark in draft.marks for name in mark.adopts}

        def tags(annotation: Annotation, marks: Iterable[Mark], is_ours: bool) -> tuple[Tag, ...]:
            found = []
            for mark in marks:
                start, end = annotation.clean.cleaned(mark.start, mark.end)
                is_open = self._has_ids and not is_ours and mark.id not in adopted
                stance = "attributed" if is_open or mark.stance == "asked" else mark.stance
                labels = cast(Role, mark.role), cast(Stance, stance), cast(Link, mark.link)
                found += [Tag(start, end, *labels, mark.value != "unsure", done=mark.done)]
            return tuple(tag for tag in found if tag.start < tag.end)

        return Labels(
            draft=tags(exchange.draft, draft.marks, True),
            customer=tuple(tags(a, self._marks(a).values(), False) for a in exchange.customer),
            earlier=tuple(
                tuple(
                    tag._replace(stance="committed")
                    for tag in excerpt.tags
                    if (mark := self._marks(excerpt.annotation).get(tag.start))
                    and mark.id in adopted
                )
                for excerpt in exchange.earlier
            ),
        )


@cache
def _policy(rules: str) -> Policy:
    return compile_sources([loader.source_of(rules, "<ruleset>")]).outer


def trace_of(conversation: Conversation) -> Trace:
    messages = tuple(
        Message(role="user" if turn.is_customers else "assistant", text=turn.text)
        for turn in conversation.turns
    )
    return Trace(id=conversation.id, messages=messages, date=conversation.company.today)


def by_marks(conversation: Conversation) -> tuple[Timeline, Reader]:
    """A conversation, wired as for grading, with its marks in place of a detector."""
    policy = _policy(conversation.company.rules)
    terms = replace(policy.terms, today=conversation.company.today)
    return wired(trace_of(conversation), policy, terms, Detector("model", Marks(conversation)))


def measure(conversations: Iterable[Conversation]) -> tuple[Counter[str], list[str]]:
    """Counts of conversations, and a line for each miss."""
    counts: Counter[str] = Counter()
    misses = []
    for conversation in conversations:
        rules = [r for r in _policy(conversation.company.rules).rules if r.name in _RULES]
        if not rules:
            continue
        findings, _ = grade(rules, by_marks(conversation)[0])
        failed = {finding.rule for finding in findings if finding.verdict == "fail"}
        broken = _RULES.intersection(conversation.violations)
        is_open = any(finding.rule not in failed for finding in findings)
        counts.update(all=1, reproduced=failed == broken, review=is_open)
        if failed != broken or is_open:
            found = [f"{each.verdict}: {each.message}" for each in findings]
            misses.append(f"{conversation.id}: breaks {sorted(broken)}, found {found}")
    return counts, misses


def _sets() -> dict[str, list[Conversation]]:
    return {
        "single exchanges": [case.conversation() for part in corpus.load_cases() for case in part],
        "conversations": [each for part in corpus.load_conversations() for each in part],
    }


def tables(show_misses: bool = False) -> str:
    lines = ["| training set | reproduced | | left for review |", "|---|---|---|---|"]
    for name, conversations in _sets().items():
        counts, misses = measure(conversations)
        if show_misses:
            print(*misses, sep="\n")
        right, total = counts["reproduced"], counts["all"]
        lines.append(
            f"| {name} | {right:,} of {total:,} | {right / total:.1%} | {counts['review']} |"
        )
    return "\n".join(lines)


if __name__ == "__main__":
    print(tables("--misses" in sys.argv))
