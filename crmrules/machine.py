"""How many worker processes this machine, or the container on it, has room for."""

import math
import os
from pathlib import Path

_CGROUP = Path("/sys/fs/cgroup")
_HEADROOM = 1.25


def cores() -> int:
    count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    quota = _limits("cpu.max")
    allowed = math.ceil(quota[0] / quota[1]) if len(quota) == 2 else count
    return max(1, min(count or 1, allowed or 1))


def room_for_workers() -> int:
    """One for each core, as far as the free memory holds that many copies of this process."""
    import psutil

    free = psutil.virtual_memory().available
    if (limit := _limits("memory.max")) and (used := _limits("memory.stat")):
        free = min(free, limit[0] - used[0])  # The first figure, `anon`, leaves out the file cache.
    return max(1, min(cores(), int(free / (_HEADROOM * psutil.Process().memory_info().rss))))


def _limits(name: str) -> list[int]:
    """The numbers in one of a container's control files, which psutil does not read."""
    try:
        return [int(word) for word in (_CGROUP / name).read_text().split() if word.isdecimal()]
    except OSError:
        return []
