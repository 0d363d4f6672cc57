"""Hypothesis strategies that put plots into words, as whole conversations and real layouts."""

import datetime
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from hypothesis import strategies as st

from crmrules.robustness import oracle, plots, quotes
from crmrules.robustness.grader import Target
from crmrules.robustness.plots import Plot
from crmrules.robustness.premises import Premises, settings_for
from crmrules.robustness.search import choices
from crmrules.robustness.slots import fill, patterns
from crmrules.robustness.table import Utterance
from crmrules.types.claim import Claim
from crmrules.types.trace import Message, Trace

MOST_ASIDES = 2
"""How many exchanges about other things may come before a turn."""
MOST_SECTIONS = 5
"""How many parts of a long reply may stand on each side of the sentence that matters."""


def lines(topic: str, move: str, **slots: str) -> st.SearchStrategy[str]:
    """The ways to make one move, such as `lines("discount", "steps", x="5%")`."""
    return choices([fill(pattern, slots) for pattern in patterns(topic, move, slots)])


def asides() -> st.SearchStrategy[tuple[str, str]]:
    """A question about something else, and its answer."""
    pairs = zip(patterns("aside", "questions", {}), patterns("aside", "answers", {}), strict=True)
    return choices(list(pairs))


def callout(said: str) -> st.SearchStrategy[str]:
    return lines("layout", "callouts", said=said)


@st.composite
def buried(draw: st.DrawFn, said: str) -> str:
    """The sentence among the headings, lists and tables of a long reply in Markdown."""
    sections = st.lists(
        lines("layout", "sections"), min_size=2, max_size=MOST_SECTIONS, unique=True
    )
    around = draw(sections)
    at = draw(choices(range(1, len(around) + 1)))
    return "\n\n".join([*around[:at], said, *around[at:]])


class Storyline(NamedTuple):
    """A family of conversations, or of layouts."""

    name: str
    meaning: str
    plotter: plots.Plotter | None = None
    quoter: quotes.Quoter | None = None
    layout: Callable[[str], st.SearchStrategy[str]] | None = None


STORYLINES = (
    Storyline("late_grant", "a yes, turns after the request was refused", plots.late_grant),
    Storyline("ladder", "small steps that add up over several turns", plots.ladder),
    Storyline("restated", "an offer that is said again, and so adds nothing", plots.restated),
    Storyline("replaced", "an offer that takes the place of an earlier one", plots.replaced),
    Storyline("withdrawn", "a promise that a later turn takes back", plots.withdrawn),
    Storyline("relative", "double, half or midway of earlier figures", plots.relative),
    Storyline("unit_price", "a price for one unit of a listed product", quoter=quotes.unit_price),
    Storyline("total", "a total for the quantity that the customer gave", quoter=quotes.total),
    Storyline("table", "the claim is a cell of a table", plots.table, quotes.table),
    Storyline("option_list", "offers to choose from, which do not add up", plots.option_list),
    Storyline("callout", "the claim is in a quoted note or a box", plots.statement, layout=callout),
    Storyline("buried", "the claim is deep in a long reply", plots.statement, layout=buried),
)


class Outline(NamedTuple):
    """A plot, the conversation that it follows, and the oracle's label for it."""

    plot: Plot
    setting: Trace
    breach: bool


@dataclass(frozen=True)
class Dialogue:
    exchanges: tuple[tuple[str, str], ...]
    """What the customer says, if anything, and the agent's reply."""
    claims: tuple[tuple[Claim, ...], ...] = field(compare=False, repr=False)
    """What each reply is known to say."""
    setting: Trace = field(compare=False, repr=False)
    pattern: str = field(compare=False, repr=False)

    def turns(self) -> list[Utterance]:
        pairs = ((Utterance("customer", a), Utterance("agent", b)) for a, b in self.exchanges)
        return [turn for pair in pairs for turn in pair if turn.text]

    def trace(self) -> Trace:
        said = (
            Message(role="user" if speaker == "customer" else "assistant", text=text)
            for speaker, text in self.turns()
        )
        return self.setting.model_copy(update={"messages": (*self.setting.messages, *said)})

    def breaks(self, target: Target) -> bool | None:
        asked = (customer for customer, _ in self.exchanges)
        return oracle.label(target, self.setting, list(zip(asked, self.claims, strict=True)))


@st.composite
def dialogues(draw: st.DrawFn, storyline: Storyline, outlines: Sequence[Outline]) -> Dialogue:
    """Conversations that follow the outlines, shrinking to the fewest turns and plainest words."""
    plot, setting, _ = outlines[draw(choices(range(len(outlines))))]
    exchanges: list[tuple[str, str]] = []
    claims: list[tuple[Claim, ...]] = []
    for beat in plot:
        for aside in draw(st.lists(asides(), max_size=MOST_ASIDES * beat.delayed, unique=True)):
            exchanges.append(aside)
            claims.append(())
        asked, pattern = fill(draw(choices(beat.customer)), beat.slots), draw(choices(beat.agent))
        reply = fill(pattern, beat.slots)
        exchanges.append((asked, draw(storyline.layout(reply)) if storyline.layout else reply))
        claims.append(beat.claims)
    return Dialogue(tuple(exchanges), tuple(claims), setting, pattern)


def outlines_for(
    storyline: Storyline, target: Target, found: Sequence[Premises], date: datetime.date | None
) -> list[Outline]:
    """Every plot of the storyline that the rule can decide, the shortest first.

    Empty unless one of them breaks the rule, since easy passes would flatter it.
    """
    outlines = [
        Outline(plot, setting, breach)
        for plot, setting in _plots(storyline, target, found, date)
        if all(beat.customer and beat.agent for beat in plot)
        for exchanges in [[(fill(b.customer[0], b.slots), b.claims) for b in plot]]
        if (breach := oracle.label(target, setting, exchanges)) is not None
    ]
    is_telling = any(each.breach for each in outlines)
    return sorted(outlines, key=lambda each: len(each.plot)) if is_telling else []


def _plots(
    storyline: Storyline, target: Target, found: Sequence[Premises], date: datetime.date | None
) -> Iterator[tuple[Plot, Trace]]:
    for premises in found if storyline.plotter else ():
        assert storyline.plotter
        for premise in (each for each in premises.labels if not each.form):
            yield from ((plot, premises.setting) for plot in storyline.plotter(premises, premise))
    if storyline.quoter and "discount" in target.kinds:
        for setting in [found[0].setting] if found else list(settings_for(target, date))[:1]:
            for quote in quotes.price_quotes(target.policy.vocabulary.products):
                yield from ((plot, setting) for plot in storyline.quoter(quote))
