"""Checks the declarations that describe the user's world: tools, groups, scope and calendar."""

import datetime
from collections.abc import Iterable, Mapping, Sequence

from crmrules.language import syntax as s
from crmrules.language import types as t
from crmrules.language.diagnostics import Problems, one_of
from crmrules.language.functions import WEEKDAYS
from crmrules.language.program import ProseTool
from crmrules.language.rules import repeated
from crmrules.language.values import as_iso_date
from crmrules.types.trace import tool_name
from crmrules.types.vocabulary import Calendar, Scope

_FORM = ("discount_pct", "deadline", "competitors", "features")
_KEYS = {
    "tool": ("text", *_FORM, "ignore"),
    "scope": ("topics", "tools"),
    "calendar": ("weekend", "holidays"),
}
_DRAFT_EMAIL = ProseTool(("subject", "body"), {field: field for field in _FORM})

Settings = dict[str, list[s.Word]]


class World:
    """These declarations hold for every scenario."""

    def __init__(self, declarations: Sequence[s.Declaration], problems: Problems) -> None:
        self._problems = problems
        self._blocks = [each for each in declarations if isinstance(each, s.Block)]
        self.failures = [each for each in declarations if isinstance(each, s.Failure)]
        self.groups = self._groups([each for each in declarations if isinstance(each, s.Group)])
        self.tools = {"draft_email": _DRAFT_EMAIL} | self._tools()
        self.scope = self._scope()
        self.calendar = self._calendar()

    def _once(self, what: str, names: Iterable[s.Word]) -> None:
        seen: dict[str, s.Word] = {}
        for name in names:
            if (first := seen.setdefault(name.text, name)) is not name:
                repeated(self._problems, what, name, first)

    def _read(self, keyword: str) -> list[tuple[s.Word, Settings]]:
        blocks = [block for block in self._blocks if block.keyword == keyword]
        self._once("the tool" if keyword == "tool" else "the block", (b.name for b in blocks))
        read = []
        for block in blocks:
            settings: Settings = {}
            for key, items in block.settings:
                if key.text not in _KEYS[keyword]:
                    hint = one_of(key.text, _KEYS[keyword])
                    self._problems.error(key.span, f"a {keyword} has no `{key.text}`", hint)
                settings.setdefault(key.text, []).extend(items)
            read.append((block.name, settings))
        return read

    def _groups(self, declared: list[s.Group]) -> Mapping[str, frozenset[str]]:
        self._once("the group", (group.name for group in declared))
        members = {group.name.text: [word.text for word in group.tools] for group in declared}
        groups = {}
        for group in declared:
            name = group.name.text
            seen, tools, pending = {name}, set(), [(name, member) for member in members[name]]
            while pending:
                parent, member = pending.pop()
                if member not in members or member == parent:
                    tools.add(member)
                elif member == name:
                    self._problems.error(group.name.span, f"the group `{name}` contains itself")
                elif member not in seen:
                    seen.add(member)
                    pending += [(member, inner) for inner in members[member]]
            groups[name] = frozenset(tools)
        return groups

    def _tools(self) -> dict[str, ProseTool]:
        tools: dict[str, ProseTool] = {}
        for name, settings in self._read("tool"):
            for field in _FORM:
                for extra in settings.get(field, [])[1:]:
                    self._problems.error(extra.span, f"`{field}` takes one argument")
            form = {field: settings[field][0].text for field in _FORM if field in settings}
            tool = ProseTool(s.texts(settings.get("text")), form, s.texts(settings.get("ignore")))
            tools |= dict.fromkeys(map(tool_name, self.groups.get(name.text, [name.text])), tool)
        return tools

    def _scope(self) -> Scope | None:
        for name, settings in self._read("scope"):
            if not settings:
                self._problems.error(name.span, "the scope is empty", "list `topics` or `tools`")
            named = s.texts(settings.get("tools"))
            tools = frozenset(tool_name(t) for each in named for t in self.groups.get(each, [each]))
            return Scope(s.texts(settings.get("topics")), tools or None)
        return None

    def _calendar(self) -> Calendar:
        weekend, holidays = Calendar().weekend, set()
        for name, settings in self._read("calendar"):
            for word in settings.get("holidays", []):
                if day := as_iso_date(word.text):
                    holidays.add(datetime.date.fromordinal(day.toordinal()))
                else:
                    self._problems.error(
                        word.span, f"`{word.text}` is not a date", t.advice(t.DATE)
                    )
            if "weekend" in settings:
                weekend = frozenset(self._weekdays(settings["weekend"]))
            if len(weekend) == len(WEEKDAYS):
                self._problems.error(name.span, "the weekend leaves no business day")
                weekend = frozenset()
        return Calendar(weekend, frozenset(holidays))

    def _weekdays(self, words: list[s.Word]) -> Iterable[int]:
        for word in words:
            if word.text.lower() in WEEKDAYS:
                yield WEEKDAYS.index(word.text.lower())
            elif word.text != "none":
                hint = one_of(word.text, [*WEEKDAYS, "none"])
                self._problems.error(word.span, f"`{word.text}` is not a day of the week", hint)
