"""Reads a scenario from a posted ruleset, and writes a scenario's fields into one."""

import functools
import re
from collections.abc import Mapping, Sequence

from crmrules import api
from crmrules.bench.scenarios import Playable
from crmrules.judge import Judge
from crmrules.language import syntax
from crmrules.language.diagnostics import Diagnostic, InvalidRulesetError, Problems, Span
from crmrules.language.formatter import format_text
from crmrules.language.loader import source_of
from crmrules.language.parser import parse

PATH = "<ruleset>"
MOST_TURNS = 50
SHARED_RULES = "import company\n"
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n", "\t": "\\t", "\r": None})
_FORM = 'write `scenario "name" { user "Hello?" }`'


@functools.lru_cache(maxsize=256)
def rules_of(text: str, detector: str, judge: Judge | None) -> api.Rules:
    """The only way in for posted text. It can import built-in rulesets, and read no other file."""
    return api.loads(text, name=PATH, detector=detector, judge=judge)


def playable(text: str, detector: str, judge: Judge | None) -> Playable:
    """The text's one scenario. Raises InvalidRulesetError unless it can be played and scored."""
    rules = rules_of(text, detector, judge)
    own = [each for each in rules.scenarios.values() if each.path == PATH]
    if not own:
        raise _invalid(text, 0, "the ruleset has no scenario", _FORM)
    if len(own) > 1:
        raise _invalid(text, 1, "the ruleset has a second scenario", "save each one by itself")
    [scenario] = own
    if not scenario.name.strip():
        raise _invalid(text, 0, "the scenario's name is empty", _FORM)
    if not 0 < len(scenario.turns) <= MOST_TURNS:
        hint = f'give it 1 to {MOST_TURNS} lines such as `user "Hello?"`'
        raise _invalid(text, 0, f"the scenario has {len(scenario.turns)} customer turns", hint)
    if not scenario.rules:
        hint = "add a rule, or `import company` for the shared ones"
        raise _invalid(text, 0, "no rule applies to the scenario", hint)
    return Playable(scenario, rules)


def amended(text: str, fields: Mapping[str, str], turns: Sequence[str] | None) -> str:
    """The ruleset with these details and turns in its scenario, which is added if it has none."""
    if not fields and turns is None:
        return text
    text = source_of(text, PATH).text
    if not _scenarios(text):
        if "name" not in fields and "title" not in fields:
            raise _invalid(text, 0, "the scenario has no name", "give `name`")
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


def _invalid(text: str, index: int, message: str, hint: str) -> InvalidRulesetError:
    """An error at the name of the scenario with this index, or else at the top."""
    names: list[Span] = [each.name.span for each in _scenarios(text)]
    if not names:
        return InvalidRulesetError([Diagnostic(PATH, 1, 1, "error", message, hint)])
    problems = Problems()
    problems.error(names[index], message, hint)
    return InvalidRulesetError(problems.of("error"))
