"""`forbid unsupported`: figures, quotations and identifiers that no source of a trace holds."""

from crmrules.resolve.grounding.corpus import Corpus
from crmrules.resolve.grounding.walk import unsupported

__all__ = ["Corpus", "unsupported"]
