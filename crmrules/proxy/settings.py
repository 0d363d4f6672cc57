"""What the proxy is started with, and the errors that it answers with."""

import datetime
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from crmrules.gate import Gate

FALLBACK = "I'm sorry, I can't help with that here."
RETRIES = 2
LARGEST_REQUEST = 10 << 20
TIMEOUT = 600.0


@dataclass(frozen=True)
class ProxySettings:
    upstream: str
    """A base URL, such as http://localhost:8000/v1."""
    gate: "Gate"
    fallback: str = FALLBACK
    retries: int = RETRIES
    largest_request: int = LARGEST_REQUEST
    timeout: float = TIMEOUT
    """The seconds for which the upstream may be silent."""
    scenario: str | None = None
    date: datetime.date | None = None
    """The day that relative dates count from. By default, the day of each request."""


class ProxyError(Exception):
    """Ends a request. `body` has the shape of OpenAI's errors, unless it is the upstream's own."""

    def __init__(self, status: int, code: str, message: str, body: Any = None) -> None:
        super().__init__(message)
        error = {"message": f"crmrules: {message}", "type": "crmrules_error", "code": code}
        self.status, self.body = status, body or {"error": {**error, "param": None}}
