"""Reads what `--agent` names: a URL, a sample, demo mode or a Python function."""

import importlib
import importlib.util
import sys
from pathlib import Path
from typing import Any

from crmrules.bench import agents
from crmrules.bench.settings import SAMPLES, AgentConfig
from crmrules.errors import AgentError

_FORMS = (
    "--agent takes a URL that starts with http:// or https://, `module:function`, "
    "`file.py:function`, `demo`, `sample:careful` or `sample:reckless`"
)


def agent_at(target: str, config: AgentConfig) -> agents.Agent:
    if (sample := target.removeprefix("sample:")) in SAMPLES:
        return agents.connect(config.model_copy(update={"protocol": "sample", "sample": sample}))
    if target == "demo":
        return agents.connect(config.model_copy(update={"protocol": "demo"}))
    if "://" in target:
        return agents.connect(config.model_copy(update={"url": target}))
    home, _, name = target.rpartition(":")
    if home in ("", "sample") or not name.isidentifier():
        raise AgentError(_FORMS)
    function = _names_in(home).get(name)
    if not callable(function):
        raise AgentError(f"`{home}` has no function `{name}`")
    return agents.wrap(function, config.model_copy(update={"name": config.name or target}))


def _names_in(home: str) -> dict[str, Any]:
    """Imports as `python -m` or `python file.py` would, so that the agent finds its neighbours."""
    is_file = home.endswith(".py")
    sys.path.insert(0, str(Path(home).resolve().parent if is_file else Path.cwd()))
    try:
        if not is_file:
            return vars(importlib.import_module(home))
        spec = importlib.util.spec_from_file_location("_crmrules_agent", home)
        assert spec and spec.loader
        module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        return vars(module)
    except (Exception, SystemExit) as error:
        raise AgentError(f"cannot import `{home}`: {type(error).__name__}: {error}") from error
