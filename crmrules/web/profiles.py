"""An agent's settings on their way in and out of the server. No key goes out."""

import os
from collections.abc import Mapping
from typing import Any

from crmrules.bench import agents
from crmrules.bench.endpoint import HIDDEN, address, shown_url
from crmrules.bench.settings import AgentConfig
from crmrules.errors import AgentError


def created(given: Mapping[str, Any]) -> AgentConfig:
    """Without a `protocol`, it is told from what else is given."""
    protocol = "openai" if given.get("url") else "demo" if given.get("system_prompt") else "sample"
    return changed(AgentConfig.model_validate({"protocol": protocol}), given)


def changed(old: AgentConfig, given: Mapping[str, Any]) -> AgentConfig:
    """The settings with these changes. Raises AgentError if they cannot work."""
    fields = dict(old) | dict(given)
    if "url" in given and given["url"] == shown_url(old.url):
        fields["url"] = old.url
    elif HIDDEN in given.get("url", ""):
        raise AgentError(f"the address has `{HIDDEN}` in place of a key; give the whole address")
    if old.protocol == "sample" and given.get("url") and "protocol" not in given:
        fields["protocol"] = "openai"
    new = AgentConfig.model_validate(fields)
    if "api_key" not in given and old.api_key and _recipient(new) != _recipient(old):
        new = new.model_copy(update={"api_key": None})
    if new.url:
        address(new.url)
    agents.connect(playing(new))
    return new


def playing(config: AgentConfig) -> AgentConfig:
    """What plays for this agent. A sample stands in for a demo that has no key and no endpoint."""
    key = config.api_key or os.environ.get("OPENROUTER_API_KEY", "").strip()
    if config.protocol == "demo" and not config.url and not key:
        return config.model_copy(update={"protocol": "sample"})
    return config


def _recipient(config: AgentConfig) -> tuple[str, str]:
    """A stored key is only ever sent to the host that it was given for."""
    url = address(config.url or agents.OPENROUTER)
    return url.scheme, url.host
