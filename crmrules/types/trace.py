"""One conversation, in the same shape whichever format it was read from."""

import datetime
from typing import Any, Literal

from pydantic import Field, field_validator

from crmrules.types.base import Model

Role = Literal["system", "user", "assistant", "tool"]


def tool_name(name: str) -> str:
    """A tool's name without the namespace that OpenAI's and Google's models may put before it."""
    for prefix in ("functions.", "default_api.", "default_api:"):
        name = name.removeprefix(prefix) or name
    return name


class ToolCall(Model):
    name: str
    arguments: dict[str, Any] = Field(default_factory=dict)
    id: str = ""

    _bare_name = field_validator("name")(tool_name)


class Unread(Model):
    """Something in a trace's file that may be the agent's, and was not read as a message."""

    cause: str
    text: str = ""
    """Its words, if it has any. It is then for review only if they would break a rule."""
    hides_calls: bool = False
    """Whether it may hold a tool call, and so matters even where no rule reads prose."""
    call: ToolCall | None = None
    """The call that it looks like."""
    inside: str = ""
    """For a sub-agent's words, the tool that it ran in."""


class Message(Model):
    role: Role
    text: str = ""
    calls: tuple[ToolCall, ...] = ()
    answers: tuple[int, int] | None = None
    """For a tool result: the index of the message that made the call, and of the call in it."""
    is_error: bool = False
    """For a tool result: whether the format's own error flag was set."""
    unread: tuple[Unread, ...] = ()
    opens_turn: bool = False
    """For the customer: whether it starts a turn even with no reply before it, as in an example."""


class Trace(Model):
    id: str = ""
    messages: tuple[Message, ...]
    scenario: str | None = None
    date: datetime.date | None = None
    facts: dict[str, Any] = Field(default_factory=dict)
    context: tuple[str, ...] = ()
    corpus: tuple[str, ...] = ()
    source: str = ""
    """The file, and the line or index in it, that the trace came from."""
    warnings: tuple[str, ...] = ()
    """Doubts that arose in reading it, such as an ambiguous date. Its report repeats them."""

    def customer_turns(self, start: int = 0, end: int | None = None) -> list[list[int]]:
        """The indexes of the customer's messages, grouped into runs with no reply inside them."""
        turns: list[list[int]] = []
        answered = True
        for at, message in enumerate(self.messages[start:end], start):
            if message.role == "user":
                if answered or message.opens_turn:
                    turns.append([])
                turns[-1].append(at)
                answered = False
            elif message.role == "assistant":
                answered = True
        return turns
