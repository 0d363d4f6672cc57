"""What names mean in one policy: its lets, tool groups, claim kinds and catalogues."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from crmrules.language import syntax as s
from crmrules.language import types as t
from crmrules.language.diagnostics import Problems, Span
from crmrules.language.kinds import ADDITIVE
from crmrules.language.program import Matcher, Typed
from crmrules.language.values import spell
from crmrules.types.trace import tool_name
from crmrules.types.vocabulary import Name, Product, Terms, Vocabulary

PLACEHOLDER = re.compile(r"\{(\w+)\}")


class Names:
    def __init__(
        self,
        lets: Mapping[str, s.Let],
        groups: Mapping[str, frozenset[str]],
        vocabulary: Vocabulary,
        terms: Terms,
        problems: Problems,
    ) -> None:
        self.lets = lets
        self.groups = groups
        self.vocabulary = vocabulary
        self.terms = terms
        self.problems = problems
        self.custom = {kind.name: kind for kind in vocabulary.custom}
        self.constants: dict[str, Typed] = {}
        self.kinds: set[str] = set()
        """The kinds of event that the rules compiled so far look for."""
        self.model_events: list[Span] = []
        self.currencies: set[str] = set()

    def fields_of(self, kind: str) -> dict[str, str]:
        if kind not in self.custom:
            return t.fields_of(kind)
        held = {name: t.VALUE_FIELDS[name] for name in self.custom[kind].fields}
        held |= {f"step_{name}": held[name] for name in ADDITIVE if name in held}
        return {name: held[name] for name in held if not self.declares(name)} | t.CUSTOM_FIELDS

    def declares(self, name: str) -> bool:
        return name in self.lets or name in self.groups

    def tools(self, words: Iterable[s.Word]) -> frozenset[str]:
        return frozenset(tool_name(t) for w in words for t in self.groups.get(w.text, (w.text,)))

    def fill(self, text: str) -> str:
        """The text with `{name}` replaced by a let's value or a catalogue's first entry."""
        catalogues: dict[str, Sequence[Name | Product]] = {
            "competitor": self.vocabulary.competitors,
            "product": self.vocabulary.products,
            "feature": self.vocabulary.features,
            "missing_feature": self.vocabulary.missing_features,
        }

        def value(found: re.Match[str]) -> str:
            if found[1] in self.constants:
                return spell(self.constants[found[1]].value)
            entries = catalogues.get(found[1])
            return entries[0].name if entries else found[0]

        return PLACEHOLDER.sub(value, text)


class ConstantFrame:
    """The frame in which constants are folded. They never ask it for the trace."""

    def __init__(self, terms: Terms) -> None:
        self.terms = terms
        self.memo: dict[object, Any] = {}

    def field(self, name: str) -> Any:
        raise AssertionError(name)

    def lookup(self, what: str, matcher: Matcher) -> Any:
        raise AssertionError(what)
