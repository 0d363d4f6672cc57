"""What a writer of training cases is told about a set that was read."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import Protocol


class Labelled(Protocol):
    @property
    def violations(self) -> Collection[str]: ...

    @property
    def wording(self) -> str: ...


def summarize(read: Sequence[Labelled | ValueError]) -> int:
    """Prints each error and then the counts, and gives the exit status."""
    good = [item for item in read if not isinstance(item, ValueError)]
    for item in read:
        if isinstance(item, ValueError):
            print(item)
    print(f"{len(good)} good, {len(read) - len(good)} bad;", end=" ")
    print(f"{sum(bool(each.violations) for each in good)} break a rule")
    print(dict(Counter(each.wording for each in good)))
    return int(len(good) != len(read))
