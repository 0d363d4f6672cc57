"""The figures that are at hand when a draft is written, from which it may work out others."""

from collections.abc import Sequence
from typing import NamedTuple

from crmrules.grounding import words
from crmrules.grounding.figures import Figure
from crmrules.grounding.sources import CUSTOMER, Sources
from crmrules.grounding.statements import Statement
from crmrules.text import Annotation
from crmrules.types.vocabulary import Terms

_MOST_SHOWN, _MOST_NAMED = 6, 3
_FEW, _FEW_FOR_A_RESULT = 4, 8
"""Sources with no more like figures than this leave little to chance, so all are operands."""


class Scene(NamedTuple):
    sources: Sources
    shown: Sequence[Figure]
    """The supported figures of the agent's latest words, the nearest last."""
    beside: Sequence[Figure]
    """The other figures of the sentence, whether supported or not."""
    asked: Annotation
    """The customer's latest turn."""
    items: int
    """How many list items the draft has."""
    terms: Terms

    def operands(self, statement: Statement, *dimensions: str) -> list[Figure]:
        """The figures that were just shown, that the customer gave, or that the words name."""
        sources, asked = self.sources, words.content(self.asked.text[-400:])
        latest = [fact for each in dimensions for fact in sources.dimensions.get(each, [])[-40:]]
        latest = [f for f in latest if f.figure.dimension or not 1900 < f.figure.value < 2100]
        named = sources.described(statement.about) + sources.described(asked)
        named = [fact for fact in named if fact.figure.dimension in dimensions][:_MOST_NAMED]
        given = [fact for fact in latest if fact.place.origin == CUSTOMER][:-3:-1]
        few = latest if len(latest) <= (_FEW_FOR_A_RESULT if statement.is_result else _FEW) else []
        shown = [figure for figure in self.shown[::-1] if figure.dimension in dimensions]
        found = shown[:_MOST_SHOWN] + [fact.figure for fact in given + named + few]
        return list({figure.value: figure for figure in found}.values())

    def values(self, statement: Statement, *dimensions: str) -> list[float]:
        return [figure.value for figure in self.operands(statement, *dimensions)]
