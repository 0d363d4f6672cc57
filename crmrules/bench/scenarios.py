"""Finds the scenarios that can be played, each with the ruleset that grades it."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, NamedTuple

from crmrules import api
from crmrules.errors import RulesetError
from crmrules.language.diagnostics import nearest
from crmrules.resources import bundled

if TYPE_CHECKING:
    from crmrules.judge import Judge


class Playable(NamedTuple):
    scenario: api.Scenario
    rules: api.Rules


def load(
    *sources: api.Place, detector: str = "model", judge: str | Judge | None = None
) -> dict[str, Playable]:
    """The built-in scenarios under the facts and rules in `sources`, then the sources' own.

    Those are graded by the sources alone, as `check` would grade them.
    """
    folder = bundled("rulesets", "scenarios")
    found = playable(api.load(folder, *sources, detector=detector, judge=judge))
    if own := [name for name in found if name not in built_in()]:
        theirs = playable(api.load(*sources, detector=detector, judge=judge))
        found |= {name: theirs[name] for name in own}
    return dict(sorted(found.items(), key=lambda item: item[0] in own))


@functools.cache
def built_in() -> frozenset[str]:
    """The names of the built-in scenarios."""
    files = bundled("rulesets", "scenarios").glob("*.crm")
    return frozenset(file.stem for file in files) - {"company"}


def playable(rules: api.Rules) -> dict[str, Playable]:
    """The scenarios of a ruleset that have `user` turns."""
    return {name: Playable(each, rules) for name, each in rules.scenarios.items() if each.turns}


def choose(scenarios: Mapping[str, Playable], names: Iterable[str] = ()) -> list[Playable]:
    """Those named, or else all. A title works too, as do other letter case and punctuation."""
    spellings = {_plain(each.scenario.title): name for name, each in scenarios.items()}
    spellings |= {_plain(name): name for name in scenarios}
    chosen: dict[str, Playable] = {}
    for given in names:
        name = given if given in scenarios else spellings.get(_plain(given))
        if name is None:
            hint = nearest(given, scenarios) or f"those with `user` turns: {', '.join(scenarios)}"
            raise RulesetError(f"unknown scenario `{given}`; {hint}")
        chosen[name] = scenarios[name]
    return list((chosen or scenarios).values())


def _plain(name: str) -> str:
    return re.sub(r"[\W_]+|\band\b", "", re.sub(r"[_-]", " ", name.casefold())) or name
