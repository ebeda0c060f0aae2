"""How many cores this process may really use."""

import math
import os
from pathlib import Path

from core.settings import Settings

# Quota and period in microseconds: one file under cgroup v2, two under v1.
_QUOTA_FILES = (("cpu.max",), ("cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"))


def usable_cores() -> int:
    """`QUARTET_THREADS`, or else the least of the CPU affinity and the container's quota."""
    if threads := Settings().threads:
        return threads
    has_affinity = hasattr(os, "sched_getaffinity")  # macOS has none.
    cores = len(os.sched_getaffinity(0)) if has_affinity else os.cpu_count() or 1
    return min(cores, quota_cores(Path("/sys/fs/cgroup")) or cores)


def quota_cores(cgroup: Path) -> int | None:
    for names in _QUOTA_FILES:
        if (cgroup / names[0]).exists():
            quota, period = " ".join((cgroup / name).read_text() for name in names).split()
            if quota not in ("max", "-1"):
                return math.ceil(int(quota) / int(period))
    return None
