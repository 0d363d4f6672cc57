"""Annotates a passage once, for every reader: masking, tokens, sentences, clauses and names."""

from crmrules.text.annotation import Annotation, annotate
from crmrules.text.names import Named
from crmrules.text.tables import Cell
from crmrules.text.tokens import Token, stem, tokenize

__all__ = ["Annotation", "Cell", "Named", "Token", "annotate", "stem", "tokenize"]
