"""How to reach an agent."""

from typing import Any, Literal

from pydantic import ConfigDict, Field, SecretStr

from crmrules.types.base import Model

Protocol = Literal["openai", "simple", "demo", "sample"]
SAMPLES = ("careful", "reckless")


class AgentConfig(Model):
    """An agent's address and limits. Its key is left out of every dump and repr."""

    model_config = ConfigDict(extra="forbid", hide_input_in_errors=True)

    protocol: Protocol = "openai"
    name: str = ""
    url: str = ""
    """The endpoint. For `demo`, a compatible API's base or endpoint; OpenRouter's if empty."""
    model: str = ""
    system_prompt: str = ""
    """Sent first by `openai` and `demo`."""
    sample: Literal["careful", "reckless"] = "careful"
    api_key: SecretStr | None = Field(default=None, exclude=True, repr=False)
    key_header: str = "Authorization"
    """The header that carries the key. `Authorization` gets `Bearer ` before it."""
    draft_email: bool = False
    """Whether to offer the `draft_email` tool."""
    tool_results: dict[str, Any] = Field(default_factory=dict)
    """What a tool answers, by its name. Any other tool reports success."""
    timeout: float = Field(default=60, gt=0, le=3600)
    """Seconds for one request, from connecting to its last byte."""
    retries: int = Field(default=2, ge=0, le=10)
    max_bytes: int = Field(default=1_000_000, gt=0)
