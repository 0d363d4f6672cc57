"""Checks `claim` declarations, which define a new kind of claim or teach a built-in one."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from crmrules.language import syntax as s
from crmrules.language import types as t
from crmrules.language.diagnostics import Problems, listed, nearest
from crmrules.language.rules import repeated
from crmrules.types.vocabulary import CustomKind

_RESERVED = (*t.KINDS, "call", "says", "any", "result")
_NEARLY_THE_SAME = 90
"""The similarity, out of 100, from which an example and a counter-example clash."""


def declared(claims: Sequence[s.ClaimExamples], problems: Problems) -> list[CustomKind]:
    """One entry for each kind that is named, with the sentences of all its declarations."""
    by_name = defaultdict(list)
    for claim in claims:
        by_name[claim.name.text].append(claim)
    kinds = []
    for name, group in by_name.items():
        if name not in t.TEACHABLE:
            _check_definition(group, by_name, problems)
        examples = [word for claim in group for word in claim.examples]
        unlike = [word for claim in group for word in claim.unlike]
        for word in (*examples, *unlike):
            if not word.text.strip():
                problems.error(word.span, "the text is empty")
        _warn_of_clashes(examples, unlike, problems)
        phrases = s.texts(examples)
        kinds.append(CustomKind(name, phrases, s.texts(unlike), _fields(phrases)))
    return kinds


def _check_definition(
    group: list[s.ClaimExamples], known: Iterable[str], problems: Problems
) -> None:
    """A custom kind is defined once. Further declarations may only add counter-examples."""
    name = group[0].name
    definitions = [claim.name for claim in group if claim.examples]
    if name.text in _RESERVED and name.text not in t.SHADOWABLE:
        hint = f"give the claim another name; only {listed(t.TEACHABLE, 'and')} take examples"
        problems.error(name.span, f"`{name.text}` is built in", hint)
    elif not definitions:
        others = [each for each in (*t.TEACHABLE, *known) if each != name.text]
        hint = nearest(name.text, others) or "put a sentence that makes the claim before `unlike`"
        problems.error(name.span, f"the claim `{name.text}` has no example", hint)
    for later in definitions[1:]:
        repeated(problems, "the claim", later, definitions[0])


def _fields(phrases: Iterable[str]) -> tuple[str, ...]:
    """The typed fields for which the examples hold a value."""
    from crmrules.values import find  # Rulesets without claims do not load the value grammar.

    held = set()
    for mention in (mention for phrase in phrases for mention in find(phrase)):
        held.add("amount" if mention.kind == "money" else mention.kind)
        if mention.days is not None:
            held.add("duration")
    return tuple(field for field in t.VALUE_FIELDS if field in held)


def _warn_of_clashes(examples: list[s.Word], unlike: list[s.Word], problems: Problems) -> None:
    if not (examples and unlike):
        return
    from rapidfuzz import fuzz, process, utils

    for word in unlike:
        if found := process.extractOne(
            word.text,
            [example.text for example in examples],
            scorer=fuzz.token_sort_ratio,
            processor=utils.default_process,
            score_cutoff=_NEARLY_THE_SAME,
        ):
            how = "the same" if found[1] == 100 else "nearly the same"
            hint = f"the example is at {examples[found[2]].span.place}; remove or reword one"
            problems.warn(word.span, f"this counter-example has {how} words as an example", hint)
