"""Holds the text of a reply that is still being written, and lets it go as it is cleared."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from crmrules.api import Day
from crmrules.gate import clearance
from crmrules.gate.decision import Decision
from crmrules.text.sentences import split

if TYPE_CHECKING:
    from crmrules.gate import Gate

_GROWTH = 1.125
_SHORT = 600
"""Past this many characters a reply is graded again only when it has grown by `_GROWTH`, which
keeps the cost of a long one linear."""


class Holdback:
    """What is released depends on the text alone, and not on how it was cut into chunks.

    `sent` is what the customer already has from an earlier attempt at the same reply.
    """

    def __init__(
        self, gate: Gate, history: Any, scenario: str | None, date: Day, sent: str = ""
    ) -> None:
        self._gate, self._scenario, self._date = gate, scenario, date
        # The caller may add the reply to its own list before the stream has ended.
        self._history = list(history) if isinstance(history, list) else history
        self.text = self.sent = sent
        self._scanned = self._graded = len(sent)

    def add(self, text: str) -> str:
        """Takes the next piece of the reply, and gives what may be sent now."""
        self.text += text
        if self._gate.mode != "enforce":
            # A note follows the reply's last word, so `annotate` keeps the white space after it.
            is_noted = self._gate.mode == "annotate"
            return self._release(self.text.rstrip() if is_noted else self.text)
        return "".join(self._release(self.text[:end]) for end in self._cleared())

    def finish(self, draft: Any) -> tuple[Decision, str]:
        """Grades the whole draft, which holds `text`, and gives the rest if it may be sent."""
        decision = self._gate.check(self._history, draft, scenario=self._scenario, date=self._date)
        allowed = decision.draft
        whole = allowed.get("content") if isinstance(allowed, Mapping) else allowed
        return decision, self._release(whole or "")

    def abandon(self) -> None:
        """Records what the customer was sent of a reply that will not be finished."""
        if self.sent.strip():
            self.finish(self.sent)

    def _release(self, text: str) -> str:
        rest = text[len(self.sent) :]
        self.sent += rest
        return rest

    def _cleared(self) -> Iterator[int]:
        """For each newly finished sentence, the offset up to which the text may go out."""
        base = self._scanned
        for _, length in split(self.text[base:])[:-1]:
            # A line with no full stop may be a heading, a row, an item or half a sentence.
            if not self.text[: base + length].rstrip("\"')]").endswith((".", "!")):
                continue
            start, self._scanned = self._scanned, base + length
            is_due = self._scanned <= _SHORT or self._scanned >= self._graded * _GROWTH
            if is_due:
                yield self._clear_up_to(start, self._scanned)

    def _clear_up_to(self, start: int, end: int) -> int:
        """How much may go out, now that the sentence between these offsets is finished."""
        try:
            timeline, conversation, since = self._gate.rules._wire_next(
                self._history, self.text[:end], self._scenario, self._date
            )
            sentence = self.text[start:end]
            if not clearance.stands_alone(sentence, timeline.policy):
                return 0
            self._graded = end
            if not clearance.is_clear(timeline, conversation, since):
                return 0
            return start if clearance.needs_sequel(sentence, timeline.policy) else end
        except Exception:  # The check of the whole reply will name the cause.
            return 0
