"""Runs Hypothesis so that a seed decides everything, and nothing stays on the disk."""

import contextlib
import math
import random
import tempfile
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import TypeVar

import hypothesis
from hypothesis import HealthCheck, Phase, Verbosity
from hypothesis import strategies as st
from hypothesis.configuration import set_hypothesis_home_dir
from hypothesis.errors import Unsatisfiable

_Item = TypeVar("_Item")
_Case = TypeVar("_Case", bound=Hashable)

# Hypothesis mixes integers of 100 or more from whatever source is imported into its draws, so a
# wider choice would differ between two installations.
_WIDEST = 64


class _FoundError(Exception):
    pass


def choices(items: Sequence[_Item]) -> st.SearchStrategy[_Item]:
    """One of the items, shrinking towards the first."""
    if len(items) <= _WIDEST:
        return st.sampled_from(items)
    size = -(-len(items) // _WIDEST)
    parts = [items[start : start + size] for start in range(0, len(items), size)]
    return st.sampled_from(parts).flatmap(choices)


@contextlib.contextmanager
def leaving_no_files() -> Iterator[None]:
    with tempfile.TemporaryDirectory(prefix="crmrules-") as folder:
        set_hypothesis_home_dir(folder)
        try:
            yield
        finally:
            set_hypothesis_home_dir(None)


def sample(
    strategy: st.SearchStrategy[_Case], count: int, seed: str, sort: Callable[[_Case], Hashable]
) -> list[_Case]:
    """Up to `count` different cases, spread evenly over the sorts that were drawn.

    Hypothesis starts with the simplest case and often varies its last, so more are drawn.
    """
    drawn: dict[_Case, None] = {}
    _run(strategy, count, seed, drawn.setdefault, Phase.generate)
    seen, turns = Counter[Hashable](), {}
    for case in random.Random(seed).sample(list(drawn), len(drawn)):
        turns[case] = seen[sort(case)]
        seen[sort(case)] += 1
    return sorted(turns, key=turns.__getitem__)[:count]


def shrink(
    strategy: st.SearchStrategy[_Case],
    count: int,
    seed: str,
    failing: Sequence[_Case],
    fails: Callable[[_Case], bool],
    tries: int,
) -> list[_Case]:
    """`failing`, which `sample` drew, and the simpler failures that Hypothesis finds.

    It draws the same cases again until one fails, and then tests at most `tries` new ones.
    """
    known = dict.fromkeys(failing, True)
    limit = math.inf

    def visit(case: _Case) -> None:
        nonlocal limit
        if case not in known:
            known[case] = len(known) < limit and fails(case)
        if known[case]:
            limit = min(limit, len(known) + tries)
            raise _FoundError

    with contextlib.suppress(_FoundError):
        _run(strategy, count, seed, visit, Phase.generate, Phase.shrink)
    return [case for case, failed in known.items() if failed]


def _run(
    strategy: st.SearchStrategy[_Case],
    count: int,
    seed: str,
    visit: Callable[[_Case], object],
    *phases: Phase,
) -> None:
    @hypothesis.seed(seed)
    @hypothesis.settings(
        max_examples=2 * count + 8,
        phases=phases,
        database=None,
        deadline=None,
        derandomize=False,
        print_blob=False,
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
        verbosity=Verbosity.quiet,
    )
    @hypothesis.given(strategy)
    def test(case: _Case) -> None:
        visit(case)

    with contextlib.suppress(Unsatisfiable):
        test()
