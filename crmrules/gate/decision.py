"""What the gate decides about one draft, and the log of its decisions."""

import datetime
import json
import logging
import os
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TextIO

from crmrules.errors import CrmrulesError
from crmrules.types.report import Report


@dataclass(frozen=True)
class Decision:
    action: Literal["send", "annotate", "withhold"]
    draft: Any
    """What to send, in the form in which it was given. None if it is withheld."""
    report: Report
    note: str | None = None
    """For the customer: what was not found in the sources. Only in mode `annotate`."""
    feedback: str | None = None
    """For the agent: why the draft is withheld, and what to do about it."""

    @property
    def allowed(self) -> bool:
        return self.action != "withhold"


class DecisionLog:
    """A line of JSON for each decision, appended to a file or written to an open stream."""

    def __init__(self, target: str | os.PathLike[str] | TextIO) -> None:
        self._target = Path(target).absolute() if isinstance(target, str | os.PathLike) else target
        self._lock = threading.Lock()
        if isinstance(self._target, Path):
            try:
                self._write("")
            except OSError as error:
                raise CrmrulesError(f"cannot write the log {target}: {error.strerror}") from None

    def record(self, mode: str, decision: Decision) -> None:
        now = datetime.datetime.now(datetime.UTC).isoformat(timespec="milliseconds")
        head = {"time": now, "mode": mode, "action": decision.action}
        try:
            self._write(json.dumps(head | decision.report.to_dict()) + "\n")
        except (OSError, ValueError) as error:  # A full disk must not cost a customer the reply.
            logging.getLogger("crmrules").error("the gate cannot write its log: %s", error)

    def _write(self, text: str) -> None:
        with self._lock:
            if isinstance(self._target, Path):
                # One unbuffered write, so that processes which share the file keep whole lines.
                with self._target.open("ab", buffering=0) as file:
                    file.write(text.encode())
            else:
                self._target.write(text)
                self._target.flush()
