"""Words as they are compared with a ruleset's example sentences."""

from typing import NamedTuple

from crmrules.types.reading import Span


class Wording(NamedTuple):
    sentence: str
    span: Span
    """The words in question, by their offsets in the sentence."""
    context: str = ""
    """What the sentence answers, or the heading of its column in a table."""
