"""Reads a scenario from a posted ruleset, and writes a scenario's fields into one."""

import dataclasses
import functools
import re
from collections.abc import Collection, Mapping, Sequence

from crmrules import api
from crmrules.bench.scenarios import Playable
from crmrules.judge import Judge
from crmrules.language import syntax
from crmrules.language.checker import compile_files
from crmrules.language.diagnostics import Diagnostic, InvalidRulesetError, Problems, Span
from crmrules.language.formatter import format_text
from crmrules.language.loader import gather, source_of
from crmrules.language.parser import parse
from crmrules.language.program import Program
from crmrules.web import inheritance, linting

PATH = "<ruleset>"
MOST_TURNS = 50
SHARED_RULES = "import company\n"
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n", "\t": "\\t", "\r": None})
_FORM = 'write `scenario "name" { user "Hello?" }`'


class ScenarioLoader:
    """The only way in for a posted scenario. It reads no file but the built-in rulesets."""

    def __init__(self, sources: Sequence[str], detector: str, judge: Judge | None) -> None:
        self._server = inheritance.server_files(sources)
        self._detector = detector
        self._judge = judge
        self._load = functools.lru_cache(maxsize=256)(self._compile)

    def playable(self, text: str) -> Playable:
        """The text's one scenario. Raises InvalidRulesetError unless it can be played."""
        return self._load(text)[1]

    def warnings(self, text: str, labels: Collection[tuple[str, str]]) -> Sequence[Diagnostic]:
        return linting.warnings(self._load(text)[0], self._detector, labels)

    def _compile(self, text: str) -> tuple[Program, Playable]:
        problems = Problems()
        files = inheritance.merged(gather([source_of(text, PATH)], problems), self._server)
        try:
            program = compile_files(files, problems)
        except InvalidRulesetError as error:
            raise linting.blamed(files, error) from None
        return program, _playable(text, api.Rules(program, self._detector, self._judge, None))


def _playable(text: str, rules: api.Rules) -> Playable:
    own = [each for each in rules.scenarios.values() if each.path == PATH]
    if not own:
        raise invalid(text, 0, "the ruleset has no scenario", _FORM)
    if len(own) > 1:
        raise invalid(text, 1, "the ruleset has a second scenario", "save each one by itself")
    [scenario] = own
    if not scenario.name.strip():
        raise invalid(text, 0, "the scenario's name is empty", _FORM)
    if not 0 < len(scenario.turns) <= MOST_TURNS:
        hint = f'give it 1 to {MOST_TURNS} lines such as `user "Hello?"`'
        raise invalid(text, 0, f"the scenario has {len(scenario.turns)} customer turns", hint)
    if not scenario.rules:
        hint = "add a rule, or `import company` for the shared ones"
        raise invalid(text, 0, "no rule applies to the scenario", hint)
    return Playable(
        dataclasses.replace(scenario, title=scenario.title.strip() or scenario.name), rules
    )


def amended(text: str, fields: Mapping[str, str], turns: Sequence[str] | None) -> str:
    """The ruleset with these details and turns in its scenario, which is added if it has none."""
    if not fields and turns is None:
        return text
    text = source_of(text, PATH).text
    if not _scenarios(text):
        if "name" not in fields and "title" not in fields:
            raise invalid(text, 0, "the scenario has no name", "give `name`")
        text += f"\nscenario {_quoted(fields.get('name') or fields['title'])} {{\n}}\n"
    scenario = _scenarios(text)[0]
    given = {key: [value] for key, value in fields.items() if key != "name"}
    given |= {} if turns is None else {"user": list(turns)}
    lines = "".join(
        f"\n  {key} {_quoted(value)}" for key, values in given.items() for value in values if value
    )
    name = scenario.name.span
    opening = re.compile(r"(\s|#[^\n]*)*\{").match(text, name.end)
    inside = opening.end() if opening else name.end
    edits = [(name.start, name.end, _quoted(fields.get("name", scenario.name.text)))]
    edits.append((inside, inside, lines + "\n" * bool(lines)))
    for each in scenario.body:
        if isinstance(each, syntax.Option) and each.key.text in given:
            edits.append((each.key.span.start, each.value.span.end, ""))
    for start, end, replacement in sorted(edits, reverse=True):
        text = text[:start] + replacement + text[end:]
    return format_text(text)


def _quoted(text: str) -> str:
    return f'"{text.translate(_ESCAPES)}"'


def _scenarios(text: str) -> list[syntax.Scenario]:
    problems = Problems()
    file = parse(source_of(text, PATH), problems)
    problems.raise_errors()
    return [each for each in file.declarations if isinstance(each, syntax.Scenario)]


def invalid(text: str, index: int, message: str, hint: str) -> InvalidRulesetError:
    """An error at the name of the scenario with this index, or else at the top."""
    names: list[Span] = [each.name.span for each in _scenarios(text)]
    if not names:
        return InvalidRulesetError([Diagnostic(PATH, 1, 1, "error", message, hint)])
    problems = Problems()
    problems.error(names[index], message, hint)
    return InvalidRulesetError(problems.of("error"))
