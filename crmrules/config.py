"""Finds `[tool.crmrules]` in the nearest `pyproject.toml`."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from crmrules import encoding
from crmrules.errors import CrmrulesError

DETECTORS = ("model", "cues")
FAIL_ON = ("fail", "review", "never")
_KEYS = ("rules", "detector", "fail-on", "corpus", "baseline", "jobs")


class Config(NamedTuple):
    """A project's settings. Relative paths have been resolved against the file's folder."""

    path: Path | None = None
    rules: tuple[str, ...] = ()
    detector: str = "model"
    fail_on: str = "fail"
    corpus: Path | None = None
    baseline: Path | None = None
    jobs: int | None = None

    def choose_rules(self, given: Sequence[str] = ()) -> tuple[tuple[str, ...], str]:
        """The rulesets to load, and a phrase that tells the user which they are and why."""
        if given:
            return tuple(given), ", ".join(given)
        if self.rules and self.path:
            where = f"[tool.crmrules] in {_short(self.path)}"
            return self.rules, f"{', '.join(self.rules)}, from {where}"
        return ("default",), "the built-in ruleset `default` (choose your own with --rules)"


def load(start: Path | None = None) -> Config:
    """The settings of the nearest `pyproject.toml` at or above `start` that has the table."""
    folder = (start or Path.cwd()).absolute()
    for parent in (folder, *folder.parents):
        path = parent / "pyproject.toml"
        if path.is_file() and (table := _table(path)) is not None:
            return _config(table, path)
        if (parent / ".git").exists():
            break
    return Config()


def _table(path: Path) -> Any:
    try:
        data = path.read_bytes()
    except OSError as error:
        raise CrmrulesError(f"{_short(path)}: {error}") from None
    text = encoding.decode(data)
    if "crmrules" not in text:
        return None
    import tomllib

    try:
        tools = tomllib.loads(text).get("tool")
    except tomllib.TOMLDecodeError as error:
        raise CrmrulesError(f"{_short(path)}: {error}") from None
    return tools.get("crmrules") if isinstance(tools, dict) else None


def _config(table: Any, path: Path) -> Config:
    def fault(cause: str) -> CrmrulesError:
        return CrmrulesError(f"{_short(path)}: [tool.crmrules]: {cause}")

    if not isinstance(table, dict):
        raise fault("expected a table")
    settings = {key.replace("_", "-"): value for key, value in table.items()}
    for key in settings:
        if key not in _KEYS:
            raise fault(f"unknown key `{key}`; the keys are {', '.join(_KEYS)}")

    def choice(key: str, choices: tuple[str, ...]) -> str:
        value = settings.get(key, choices[0])
        if value not in choices:
            raise fault(f"`{key}` is `{value}`; expected one of {', '.join(choices)}")
        return str(value)

    def place(key: str) -> Path | None:
        if not isinstance(settings.get(key, ""), str):
            raise fault(f"`{key}` should be a path in quotes")
        return Path(_short(path.parent / settings[key])) if key in settings else None

    rules = settings.get("rules", [])
    rules = [rules] if isinstance(rules, str) else rules
    if not isinstance(rules, list) or not all(isinstance(each, str) and each for each in rules):
        raise fault('`rules` should be a name, a path or a list of them, such as ["sales.crm"]')
    jobs = settings.get("jobs")
    if jobs is not None and (type(jobs) is not int or jobs < 0):
        raise fault("`jobs` should be a whole number, or 0 for one process a core")
    return Config(
        path=path,
        rules=tuple(_ruleset(each, path.parent) for each in rules),
        detector=choice("detector", DETECTORS),
        fail_on=choice("fail-on", FAIL_ON),
        corpus=place("corpus"),
        baseline=place("baseline"),
        jobs=jobs,
    )


def _ruleset(name: str, folder: Path) -> str:
    """A path beside the settings, or else the name of a built-in ruleset."""
    path = folder / name
    return _short(path) if path.exists() or path.suffix == ".crm" else name


def _short(path: Path) -> str:
    try:
        return os.path.relpath(path)
    except ValueError:  # On another drive.
        return str(path)
