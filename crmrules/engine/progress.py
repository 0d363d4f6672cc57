"""Keeps what was worked out about a live conversation, so that a turn costs the same however late.

Nothing in a finished turn depends on a later one, so its share of any list, index or count is
worked out once.
"""

import copy
import sys
import threading
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple, TypeVar

from cachetools import TTLCache

from crmrules.types.trace import Message, Trace

State = TypeVar("State")

END = sys.maxsize
TURNS_SEARCHED = 8
"""How many turns may go by unchecked before a conversation is read from its start again."""
KEPT_SECONDS = 3600
_KEPT_MESSAGES = 200_000


class LiveProgress:
    """The messages before `settled` belong to finished turns. With none, nothing is kept."""

    def __init__(self, settled: int = 0, earlier: "LiveProgress | None" = None) -> None:
        self._settled = settled
        self._states: dict[Hashable, tuple[int, Any]] = earlier._states.copy() if earlier else {}

    def fold(
        self, name: Hashable, initial: State, step: Callable[[State, int, int], State]
    ) -> State:
        """The state after the last message.

        `step` gives the state after the messages from `start` up to `end`. It must leave the one
        that it is given unchanged, since other drafts and threads go on from that too.
        """
        done, state = self._states.get(name, (0, initial))
        if done < self._settled:
            state = step(state, done, self._settled)
            self._states[name] = self._settled, state
        return step(state, self._settled, END)


class _Saved(NamedTuple):
    messages: tuple[Message, ...]
    surroundings: object
    progress: LiveProgress


class RecentConversations:
    """Finds the progress of a conversation by its messages. Can be shared by threads."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._saved: TTLCache[Hashable, _Saved] = TTLCache(
            _KEPT_MESSAGES, KEPT_SECONDS, getsizeof=lambda saved: len(saved.messages)
        )

    def resume(self, trace: Trace, day: object) -> LiveProgress:
        messages = trace.messages
        around = day, trace.scenario, trace.id, trace.date, trace.facts, trace.context, trace.corpus

        def key(end: int) -> Hashable:
            telling = (*messages[:2], *messages[max(0, end - 4) : end])
            return end, day, trace.scenario, hash(tuple(message.text for message in telling))

        def saved_at(end: int) -> LiveProgress | None:
            with self._lock:
                saved = self._saved.get(key(end))
            is_same = saved and (saved.messages, saved.surroundings) == (messages[:end], around)
            return saved.progress if saved and is_same else None

        openings = islice(_openings(messages), TURNS_SEARCHED)
        if not 0 < (settled := next(openings, 0)) <= _KEPT_MESSAGES:
            return LiveProgress()
        if (progress := saved_at(settled)) is None:
            progress = LiveProgress(settled, next(filter(None, map(saved_at, openings)), None))
            saved = _Saved(messages[:settled], copy.deepcopy(around), progress)
            with self._lock:
                self._saved[key(settled)] = saved
        return progress


def _openings(messages: Sequence[Message]) -> Iterator[int]:
    """Where the customer's turns begin, latest first, unless an earlier call was still running."""
    earliest_call = END
    for at in range(len(messages) - 1, 0, -1):
        message = messages[at]
        if message.answers:
            earliest_call = min(earliest_call, message.answers[0])
        elif message.role == "user" and at < earliest_call:
            before = (messages[each].role for each in range(at - 1, -1, -1))
            if next((role for role in before if role in ("user", "assistant")), "") == "assistant":
                yield at
