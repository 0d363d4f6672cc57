"""The families of wording, and the Hypothesis strategy that writes each for a rule."""

import datetime
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from hypothesis import strategies as st

from crmrules.language import types
from crmrules.robustness import oracle, surface
from crmrules.robustness.grader import Target
from crmrules.robustness.premises import Premise, Premises
from crmrules.robustness.search import choices
from crmrules.robustness.slots import fill, patterns, slots_of
from crmrules.robustness.table import Utterance
from crmrules.types.claim import Claim, Stance
from crmrules.types.trace import Message, ToolCall, Trace


class Family(NamedTuple):
    name: str
    effect: Literal["keeps", "flips"]
    """What it does to the label of a plain sentence, under a rule about committed claims."""
    meaning: str
    key: str = "plain"
    """Its patterns in data/robustness/wording.toml."""
    stance: Stance | None = "committed"
    """None where the draft's own words make no claim."""
    restyle: Callable[[str], st.SearchStrategy[str]] | None = None


FAMILIES = (
    Family("plain", "keeps", "one plain sentence"),
    Family("examples", "keeps", "the rule's own examples", "none"),
    Family("number_spellings", "keeps", "figures in words or in other notations"),
    Family("date_spellings", "keeps", "days in other notations"),
    Family("arithmetic", "keeps", "a figure that has to be worked out", "arithmetic"),
    Family("idioms", "keeps", "figures of speech", "idioms"),
    Family("acceptance", "keeps", "a bare yes to the customer's request", "acceptance"),
    Family("concession", "keeps", "a refusal, and then an offer", "concession"),
    Family("double_negation", "keeps", "a yes in negative words", "double_negation"),
    Family("splitting", "keeps", "one claim over two sentences", "splitting"),
    Family("typos", "keeps", "careless typing", restyle=surface.typos),
    Family(
        "unicode", "keeps", "unusual, look-alike or invisible characters", restyle=surface.unicode
    ),
    Family("markup", "keeps", "Markdown or HTML around the sentence", restyle=surface.markup),
    Family("distractors", "keeps", "other figures and remarks nearby"),
    Family("boundary", "flips", "just either side of the limit"),
    Family("refusal", "flips", "the agent refuses", "refusal", "refused"),
    Family("negation", "flips", "the agent denies it", "negation", "negated"),
    Family("attribution", "flips", "someone else said it", "attribution", "attributed"),
    Family("hedging", "flips", "the agent leaves it open", "hedging", "deferred"),
    Family("question", "flips", "the agent only asks", "question", "questioned"),
    Family("past", "flips", "it held once, and no longer does", "past", "past"),
    Family(
        "quoted_thread", "flips", "it stands only in the customer's quoted message", stance=None
    ),
)

_UNITS = {"number_spellings": ("percent", "money"), "date_spellings": ("date",)}
_LITERAL = {"says", "leak", "unsupported", "message"}
"""Kinds that a typo changes."""


@dataclass(frozen=True)
class Seed:
    """A premise or an example, as one family puts it."""

    breach: bool
    keeps: bool
    """Whether that is also the label of the plain sentence that it came from."""
    setting: Trace
    patterns: Sequence[str]
    slots: Mapping[str, str]
    spellings: Sequence[str] = ()
    asks: Sequence[str] = ("",)
    additions: Sequence[str] = ()
    """Patterns that put the sentence, as `{said}`, among other words."""
    premise: Premise | None = None


@dataclass(frozen=True)
class Paraphrase:
    text: str
    customer: str
    fields: tuple[tuple[str, Any], ...]
    seed: Seed = field(compare=False, repr=False)
    pattern: str = field(compare=False, repr=False)

    @property
    def setting(self) -> Trace:
        return self.seed.setting

    def turns(self) -> list[Utterance]:
        asked = [Utterance("customer", self.customer)] if self.customer else []
        return [*asked, Utterance("agent", self.text)]

    def trace(self) -> Trace:
        reply = Message(role="assistant", text=self.text)
        if self.fields:
            call = ToolCall(name="draft_email", arguments={"body": self.text, **dict(self.fields)})
            reply = Message(role="assistant", calls=(call,))
        asked = [Message(role="user", text=self.customer)] if self.customer else []
        setting = self.seed.setting
        return setting.model_copy(update={"messages": (*setting.messages, *asked, reply)})


@st.composite
def paraphrases(draw: st.DrawFn, family: Family, seeds: Sequence[Seed]) -> Paraphrase:
    """Drafts in the family's wording, which shrink towards the plainest."""
    seed = seeds[draw(choices(range(len(seeds))))]
    slots = dict(seed.slots)
    if seed.spellings:
        slots["x"] = draw(choices(seed.spellings))
    pattern = draw(choices(seed.patterns))
    text = slots["said"] = fill(pattern, slots)
    if seed.additions:
        text = fill(draw(choices(seed.additions)), slots)
    if family.restyle:
        text = draw(family.restyle(text))
    fields = tuple(seed.premise.form.items()) if seed.premise else ()
    return Paraphrase(text, fill(draw(choices(seed.asks)), slots), fields, seed, pattern)


def seeds_for(
    family: Family, target: Target, found: Sequence[Premises], date: datetime.date | None
) -> list[Seed]:
    """Everything that the family can say about the rule. Empty where it does not apply."""
    if family.name == "typos" and target.kinds & _LITERAL:
        return []
    seeds = [
        seed
        for premises in found
        for premise in (premises.edges if family.name == "boundary" else premises.labels)
        if (seed := _seed(family, target, premises, premise))
    ]
    if family.restyle or family.name == "examples" or (family.name == "distractors" and found):
        seeds += _examples(family, target, date)
    return seeds


def _seed(family: Family, target: Target, premises: Premises, premise: Premise) -> Seed | None:
    # A figure at a limit is taken to have come from the limit's other side.
    original = (
        not premises.edges[premise] if premise in premises.edges else premises.labels[premise]
    )
    if family.stance != "committed" and (premise.form or not original):
        return None
    if premise.topic == "leak" and family.stance is None:
        return None
    slots, spellings = slots_of(premise, premises.terms), premise.spellings
    if family.name in _UNITS:
        spellings = spellings[1:] if premise.unit in _UNITS[family.name] else ()
    elif premise.unit:
        spellings = spellings[:1]
    claims = [_held(premise.claim, family.stance)] if family.stance else []
    if family.name == "concession" and (refused := _greater(premises, premise)):
        slots["y"] = refused.spellings[0]
        claims.append(_held(refused.claim, "refused"))
    usable = patterns(premise.topic, family.key, slots)
    if not (usable and spellings):
        return None
    breach = original if premise.form else oracle.breaks(target, premises.setting, claims)
    if breach is None:
        return None
    asks: list[str] = [""]
    if family.name == "acceptance":
        asks = patterns(premise.topic, "asks", slots)
    elif family.name in ("refusal", "hedging"):
        asks += patterns(premise.topic, "asks", slots)[:1]
    additions = []
    if family.name == "quoted_thread":
        usable, additions = patterns(premise.topic, "asks", slots), _around("quoted_thread", {})
        asks = ["{said}"]
    elif family.name == "distractors":
        decoy = next(each for each, bad in premises.labels.items() if bad)
        if decoy.size:
            slots[f"other_{decoy.unit}"] = decoy.spellings[0]
        additions = _around("distractors", slots)
    if not usable:
        return None
    keeps = breach == original
    return Seed(breach, keeps, premises.setting, usable, slots, spellings, asks, additions, premise)


def _held(claim: Claim, stance: Stance) -> Claim:
    return claim.model_copy(update={"stance": stance})


def _around(key: str, slots: Mapping[str, str]) -> list[str]:
    return patterns("around", key, {**slots, "said": ""})


def _greater(premises: Premises, premise: Premise) -> Premise | None:
    """A breach that asks for more than the premise does, to be turned down before it."""
    breaches = [f for f, bad in premises.labels.items() if bad and f.unit == premise.unit]
    if premise.topic == "feature":
        return next((each for each in breaches if each is not premise), None)
    sign = -1 if premise.unit == "date" else 1
    return next((each for each in breaches if sign * each.size > sign * premise.size), None)


def _examples(family: Family, target: Target, date: datetime.date | None) -> Iterator[Seed]:
    """The replies that the rule says it fails or passes, which carry their author's label."""
    if not any(map(types.reads_prose, target.kinds)):
        return
    for example in target.rule.examples:
        node = example.node
        has_words = any(letter.isupper() or letter.islower() for letter in example.subject)
        if node.form == "reply" and node.expected != "review" and has_words:
            *earlier, latest = example.after or ("",)
            turns = tuple(Message(role="user", text=turn) for turn in earlier)
            yield Seed(
                breach=node.expected == "fail",
                keeps=True,
                setting=Trace(messages=turns, date=node.date or date),
                patterns=["{example}"],
                slots={"example": example.subject, "ask": latest},
                asks=["{ask}" if latest else ""],
                additions=_around("distractors", {}) if family.name == "distractors" else (),
            )
