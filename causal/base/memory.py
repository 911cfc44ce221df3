"""Refusing work that would not fit in memory, before it allocates."""

import contextlib
import math
from pathlib import Path

from causal.base.errors import InputError


def free_memory(wanted: float) -> float:
    """In bytes. For small amounts, the machine isn't asked."""
    if wanted < 2**28:
        return math.inf
    import psutil

    process, free = psutil.Process(), [psutil.virtual_memory().available]
    if hasattr(process, "rlimit") and (cap := process.rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY:
        free.append(cap - process.memory_info().vms)
    with contextlib.suppress(OSError, ValueError):  # a container's cap, if there is one
        free.append(int(Path("/sys/fs/cgroup/memory.max").read_text()) - process.memory_info().rss)
    return max(min(free), 0)


def require_memory(size: float, work: str, alternative: str) -> None:
    """Refuse work that needs more bytes than the machine has free."""
    if size > (free := free_memory(size)):
        raise InputError(
            f"{work} needs about {size / 1e9:,.1f} GB of memory, and {free / 1e9:.1f} GB is free. "
            + alternative
        )
