"""Every scenario that the server can play: built in, from its rule files, and stored."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from crmrules import api
from crmrules.bench import scenarios
from crmrules.bench.scenarios import Playable
from crmrules.bench.store.errors import ConflictError, MissingError
from crmrules.bench.store.scenarios import Scenarios, StoredScenario
from crmrules.errors import RulesetError
from crmrules.judge import Judge
from crmrules.language import loader
from crmrules.language.diagnostics import Diagnostic, nearest
from crmrules.web import authoring
from crmrules.web.errors import ForbiddenError


class Entry(NamedTuple):
    id: str
    """A built-in scenario's name, or `custom-N`, which stays when the scenario is renamed."""
    scenario: api.Scenario
    rules: api.Rules | None
    """None if the stored text no longer loads. It can then be edited or deleted, not played."""
    ruleset: str
    builtin: bool = False
    stored: StoredScenario | None = None

    def playable(self) -> Playable:
        if self.rules is None:
            raise RulesetError(f"the scenario `{self.scenario.name}` does not load; edit it")
        return Playable(self.scenario, self.rules)


class Catalogue:
    def __init__(
        self, stored: Scenarios, sources: Sequence[str], detector: str, judge: Judge | None
    ) -> None:
        self._stored = stored
        self._loader = authoring.ScenarioLoader(sources, detector, judge)
        self._fixed = []
        for name, each in scenarios.load(*sources, detector=detector, judge=judge).items():
            text = loader.read(Path(each.scenario.path)).text
            id = f"file-{name}" if _is_custom_id(name) else name
            self._fixed.append(Entry(id, *each, text, builtin=name in scenarios.built_in()))

    def all(self) -> list[Entry]:
        return [*self._fixed, *map(self._entry, self._stored.all())]

    def get(self, key: str) -> Entry:
        return self.choose([key])[0]

    def choose(self, keys: Iterable[str]) -> list[Entry]:
        """By id, name or title, each once."""
        entries, chosen = self.all(), {}
        known = {each.scenario.title: each for each in reversed(entries)}
        known |= {each.scenario.name: each for each in entries}
        known = {key: each for key, each in known.items() if not _is_custom_id(key)}
        known |= {each.id: each for each in entries}
        for key in keys:
            if key not in known:
                hint = nearest(key[:200], known)
                raise MissingError(f"there is no scenario `{key}`" + (f"; {hint}" if hint else ""))
            chosen[known[key].id] = known[key]
        return list(chosen.values())

    def read(self, text: str) -> Playable:
        return self._loader.playable(text)

    def labels(self, key: str, *, without: str | None = None) -> list[str]:
        """The categories or difficulties in use, each in the first spelling that it was given."""
        texts = [getattr(each.scenario, key) for each in self.all() if each.id != without]
        return sorted({text.casefold(): text for text in reversed(texts) if text}.values())

    def lint(self, text: str, id: str | None) -> Sequence[Diagnostic]:
        """The warnings for a text that would be saved under this id. Errors are raised."""
        if fault := self._name_fault(self.read(text).scenario.name, id):
            raise authoring.invalid(text, 0, fault, "choose another name")
        keys = ("category", "difficulty")
        labels = [(key, label) for key in keys for label in self.labels(key, without=id)]
        return self._loader.warnings(text, labels)

    def add(self, text: str) -> Entry:
        return self._entry(self._stored.add(self._name_in(text, None), text))

    def update(self, entry: Entry, text: str, replaces: str | None) -> Entry:
        id = self.editable(entry).id
        return self._entry(self._stored.update(id, self._name_in(text, entry.id), text, replaces))

    def delete(self, entry: Entry) -> None:
        self._stored.delete(self.editable(entry).id)

    def editable(self, entry: Entry) -> StoredScenario:
        if entry.stored is None:
            where = "built in" if entry.builtin else "in one of the server's rule files"
            raise ForbiddenError(f"`{entry.id}` is {where}; only custom scenarios can be changed")
        return entry.stored

    def _name_in(self, text: str, id: str | None) -> str:
        name = self.read(text).scenario.name
        if fault := self._name_fault(name, id):
            raise ConflictError(fault)
        return name

    def _name_fault(self, name: str, id: str | None) -> str | None:
        if _is_custom_id(name) and name != id:
            return f"`{name}` has the form of a custom scenario's id"
        if any(each.scenario.name == name and each.id != id for each in self.all()):
            return f"there is already a scenario named `{name}`"
        return None

    def _entry(self, stored: StoredScenario) -> Entry:
        id = f"custom-{stored.id}"
        try:
            return Entry(id, *self.read(stored.ruleset), stored.ruleset, stored=stored)
        except RulesetError:
            why = "Its ruleset no longer loads."
            shell = api.Scenario(stored.name, stored.name, why, "", "", (), (), authoring.PATH)
            return Entry(id, shell, None, stored.ruleset, stored=stored)


def _is_custom_id(key: str) -> bool:
    """Such a key never finds a scenario by its name or title, so no id is ever taken over."""
    return key.startswith("custom-") and key.removeprefix("custom-").isdecimal()
