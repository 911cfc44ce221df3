"""Refusing work that would not fit in memory, before it allocates."""

import contextlib
import math
import os
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from causal.base.errors import InputError

MEBIBYTE = 2**20
ALWAYS_FREE = 256 * MEBIBYTE  # for less, the machine isn't asked
MEMBERSHIPS = Path("/proc/self/cgroup")
CGROUPS = Path("/sys/fs/cgroup")


class CgroupLayout(NamedTuple):
    folder: str
    limit: str
    usage: str
    cached: tuple[str, str]  # keys of memory.stat: usage that the kernel gives up on demand


CGROUP_V1 = CgroupLayout(
    folder="memory",
    limit="memory.limit_in_bytes",
    usage="memory.usage_in_bytes",
    cached=("total_inactive_file", "total_active_file"),
)
CGROUP_V2 = CgroupLayout(
    folder="", limit="memory.max", usage="memory.current", cached=("inactive_file", "active_file")
)


def require_memory(size: float, work: str, alternative: str) -> None:
    """Refuse work that needs more bytes than the machine has free."""
    if size > (free := free_memory(size)):
        raise InputError(
            f"{work} needs about {size / 1e9:,.1f} GB of memory, and {free / 1e9:.1f} GB is free. "
            + alternative
        )


def free_memory(wanted: float) -> float:
    """In bytes: the least that the machine, `ulimit`, a container or a SLURM job leaves."""
    if wanted < ALWAYS_FREE:
        return math.inf
    import psutil

    process = psutil.Process()
    used = process.memory_info()
    free = [psutil.virtual_memory().available, slurm_limit() - used.rss, *room_in_cgroups(used.rss)]
    if hasattr(process, "rlimit") and (cap := process.rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY:
        free.append(cap - used.vms)
    return max(min(free), 0)


def slurm_limit() -> float:
    """What the job was granted on this node. Not every cluster enforces that through a cgroup."""

    def number(name: str) -> int:
        text = os.environ.get(name, "")
        return int(text) if text.isdecimal() else 0

    granted = number("SLURM_MEM_PER_NODE") or number("SLURM_MEM_PER_CPU") * number("SLURM_CPUS_ON_NODE")
    return granted * MEBIBYTE or math.inf  # --mem=0 asks for the whole node


def room_in_cgroups(resident: int) -> Iterator[int]:
    """Under the limit of this process's cgroup, and of each one above it.

    SLURM puts its limit on the job, some levels up. A container sees its own cgroup as the root, so there
    the deeper folders are absent.
    """
    try:
        memberships = MEMBERSHIPS.read_text().splitlines()
    except OSError:  # not Linux
        return
    for membership in memberships:
        _, controllers, path = membership.split(":", 2)
        if controllers and "memory" not in controllers.split(","):
            continue
        layout = CGROUP_V1 if controllers else CGROUP_V2
        own = PurePosixPath(path.lstrip("/"))
        for level in (own, *own.parents):
            folder = CGROUPS / layout.folder / level
            with contextlib.suppress(OSError, ValueError):  # it is absent, or its limit is "max"
                yield int((folder / layout.limit).read_text()) - cgroup_usage(folder, layout, resident)


def cgroup_usage(folder: Path, layout: CgroupLayout, resident: int) -> int:
    """Of all its processes. Where a sandbox shows only the limit, this one's is all that we know."""
    try:
        usage = int((folder / layout.usage).read_text())
        figures = dict(line.split() for line in (folder / "memory.stat").read_text().splitlines())
    except OSError:
        return resident
    return usage - sum(int(figures.get(key, 0)) for key in layout.cached)
