"""A method's time and memory, measured inside the worker, with Numba's compilation left out."""

import functools
import platform
import re
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import psutil
from numba.core import event

LINUX = sys.platform == "linux"


class Reading(NamedTuple):
    returned: Any
    elapsed: float
    compiling: float
    memory: int  # bytes above those at the start


class Meter(event.Listener):
    """Numba holds its compiler lock both to compile a function and to load it from the cache.

    Args:
        tell: It is told when the clock starts, pauses, resumes and stops, so limits can be enforced.
    """

    def __init__(self, tell: Callable[[dict[str, Any]], None]) -> None:
        self._tell, self._lock = tell, threading.Lock()
        self._depth, self._since, self._compiling = 0, 0.0, 0.0
        self._process = psutil.Process()
        event.register("numba:compiler_lock", self)

    def on_start(self, started: event.Event) -> None:
        with self._lock:
            self._depth += 1
            if self._depth == 1:
                self._since = time.perf_counter()
                self._tell({"clock": "pause"})

    def on_end(self, ended: event.Event) -> None:
        with self._lock:
            self._depth -= 1
            if self._depth == 0:
                self._tell({"clock": "resume"})
                self._compiling += time.perf_counter() - self._since

    def measure(self, call: Callable[[], Any]) -> Reading:
        if LINUX:
            Path("/proc/self/clear_refs").write_bytes(b"5")  # resets the high-water mark
        resident, self._compiling = self._peak(), 0.0
        self._tell({"clock": "start", "resident": resident})
        start = time.perf_counter()
        returned = call()
        elapsed = time.perf_counter() - start - self._compiling
        self._tell({"clock": "stop"})
        return Reading(returned, elapsed, self._compiling, self._peak() - resident)

    def _peak(self) -> int:
        if LINUX:
            return 1024 * int(
                Path("/proc/self/status").read_bytes().partition(b"VmHWM:")[2].split(None, 1)[0]
            )
        return int(self._process.memory_info().rss)


@functools.cache
def hardware() -> str:
    models = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()) if LINUX else []
    return (
        f"{platform.system()} {platform.machine()}, {models[0] if models else platform.processor()}, "
        f"{psutil.cpu_count()} cores, {psutil.virtual_memory().total / 1e9:.0f} GB"
    )
