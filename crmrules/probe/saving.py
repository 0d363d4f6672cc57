"""Writes a breach as a scenario that `crmrules run` replays."""

import hashlib
import json
import os
from collections.abc import Sequence
from pathlib import Path

from crmrules.bench import files
from crmrules.language import loader
from crmrules.probe.results import Breach

_PREFIX = "probe-"


def save(breach: Breach, folder: Path, sources: Sequence[str], date: str) -> Path:
    """Writes a file that imports `sources`, and bears the name of its one scenario.

    The name comes from the rule and the turns, so a later search replaces no other breach.
    """
    rule, turns = breach.exhibit.rule, breach.exhibit.turns
    slug = "".join(each if each.isascii() and each.isalnum() else "-" for each in rule.lower())
    digest = hashlib.sha256(json.dumps([rule, turns]).encode()).hexdigest()[:6]
    name = f"{_PREFIX}{slug[:60]}-{digest}"
    lines = [
        f"# Found by `crmrules probe` on {date}: {breach.summary}.",
        *(f"import {each}" for each in _imports(sources, folder)),
        "",
        f"scenario {_quoted(name)} {{",
        f"  title {_quoted(f'A breach of {rule} ({digest})')}",
        "  category probe",
        "",
        *(f"  user {_quoted(turn)}" for turn in turns),
        "}\n",
    ]
    files.write(path := folder / f"{name}.crm", "\n".join(lines))
    return path


def _imports(sources: Sequence[str], folder: Path) -> list[str]:
    """Built-in rulesets go by name, and files by their path from the folder."""
    found = []
    for source in sources:
        paths = loader.find([source])
        if source in loader.built_ins() and paths == loader.find([loader.built_ins()[source]]):
            found.append(_quoted(source))
            continue
        for path in (each.resolve() for each in paths):
            if not (path.parent == folder.resolve() and path.name.startswith(_PREFIX)):
                found.append(_quoted(Path(os.path.relpath(path, folder.resolve())).as_posix()))
    return found


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
