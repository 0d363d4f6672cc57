"""Tells apart the rulesets in a set of files, for the commands that take many at once."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from crmrules.language import loader
from crmrules.language.checker import compile_sources
from crmrules.language.diagnostics import InvalidRulesetError, Problems, Source, listed
from crmrules.language.program import Program


def one_program(places: Sequence[str | os.PathLike[str]]) -> Program:
    """All the files as one ruleset. Where sound rulesets only clash, the error says so."""
    try:
        return compile_sources(map(loader.read, loader.find(places)))
    except InvalidRulesetError as error:
        apart = list(programs(places))
        names = [each.name for each in apart if isinstance(each, Program)]
        if len(names) < max(len(apart), 2):
            raise
        summary = (
            f"{error.diagnostics[0]}\n"
            f"error: {listed(names, 'and')} are separate rulesets, and clash when loaded as one\n"
            "  help: name one of their files, or mark what may give way as `default`"
        )
        raise InvalidRulesetError(error.diagnostics, summary) from None


def programs(places: Iterable[str | os.PathLike[str]]) -> Iterator[Program | InvalidRulesetError]:
    """The files load together, unless they bear different `ruleset` names.

    Then each name is a ruleset, which an unnamed file joins by importing one of its files or by
    being imported. The remaining unnamed files are one more.
    """
    sources = [loader.read(path) for path in loader.find(places)]
    by_name: dict[str | None, list[Source]] = defaultdict(list)
    given = {os.path.realpath(source.path) for source in sources}
    imported = set()
    for source in sources:
        own, *others = loader.gather([source], Problems())
        reached = {os.path.realpath(file.source.path): file.name for file in others}
        joined = (name for path, name in reached.items() if name and path in given)
        by_name[own.name or next(joined, None)].append(source)
        if own.name:
            imported |= set(reached)
    unnamed = [s for s in by_name.pop(None, []) if os.path.realpath(s.path) not in imported]
    for group in [*by_name.values(), unnamed] if len(by_name) > 1 else [sources]:
        try:
            if group:
                yield compile_sources(group)
        except InvalidRulesetError as error:
            yield error
