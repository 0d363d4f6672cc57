"""One span, run or observation that a tracer recorded, in the same form for every tracer."""

from dataclasses import dataclass, field
from typing import Any, Literal

from crmrules.traces.turns import RawCall, RawMessage
from crmrules.types.trace import Unread

StepKind = Literal["model", "tool", "other"]


@dataclass(eq=False)
class Step:
    id: str
    parent: str
    start: int
    end: int
    kind: StepKind = "other"
    is_agent: bool = False
    """Whether the tracer says that the step is a whole agent."""
    inputs: list[RawMessage] = field(default_factory=list)
    outputs: list[RawMessage] = field(default_factory=list)
    call: RawCall | None = None
    result: RawMessage | None = None
    retrieved: list[Any] = field(default_factory=list)
    failed: bool = False
    error: str = ""
    """The tracer's words for why the step failed."""
    unread: list[Unread] = field(default_factory=list)
    """What the step's output holds beside its messages."""
    replies: list[Unread] = field(default_factory=list)
    """Text in the application's own attributes and events, under a name such as `app.reply`."""
