"""Tells apart the rulesets in a set of files, for the commands that take many at once."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator

from crmrules.language import loader
from crmrules.language.checker import compile_sources
from crmrules.language.diagnostics import InvalidRulesetError, Problems, Source
from crmrules.language.program import Program


def programs(places: Iterable[str | os.PathLike[str]]) -> Iterator[Program | InvalidRulesetError]:
    """The files load together, unless they bear different `ruleset` names.

    Then each name is a ruleset, and the unnamed files that none of those imports are one more.
    """
    sources = [loader.read(path) for path in loader.find(places)]
    by_name: dict[str | None, list[Source]] = defaultdict(list)
    imported = set()
    for source in sources:
        own, *others = loader.gather([source], Problems())
        by_name[own.name].append(source)
        if own.name:
            imported |= {os.path.realpath(file.source.path) for file in others}
    unnamed = [s for s in by_name.pop(None, []) if os.path.realpath(s.path) not in imported]
    for group in [*by_name.values(), unnamed] if len(by_name) > 1 else [sources]:
        try:
            if group:
                yield compile_sources(group)
        except InvalidRulesetError as error:
            yield error
