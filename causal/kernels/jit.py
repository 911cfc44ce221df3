"""The decorators that declare compiled code, and its cache on disk.

Compiled code never allocates. Python owns every array, and hands workspaces over as named tuples. That
lets reference counting be switched off, which otherwise costs two atomic operations per array per call.
"""

import functools
import hashlib
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numba
import platformdirs
from numba.core import event
from numba.extending import overload, register_jitable
from numpy.typing import NDArray

F = TypeVar("F", bound=Callable[..., Any])
Array = NDArray[Any]

# Fused multiply-add is allowed; the flags that assume away NaN and infinity are not.
OPTIONS = {"_nrt": False, "error_model": "numpy", "fastmath": {"contract"}, "no_cfunc_wrapper": True}


def source_digest(package: Path) -> str:
    """A digest of every file that holds compiled code, which is every file that names this module."""
    digest = hashlib.sha256(f"{numba.__version__} {numba.config.BOUNDSCHECK}".encode())
    for path in sorted(package.rglob("*.py")):
        if b"causal.kernels.jit" in (source := path.read_bytes()):
            digest.update(source)
    return digest.hexdigest()[:16]


@functools.cache
def cache_folder() -> Path | None:
    """Where compiled kernels are kept, or None if they can't be.

    Numba notices changes only in a kernel's own file, not in those it calls. So each state of the
    source has a folder of its own, and no kernel can be stale.
    """
    root = Path(numba.config.CACHE_DIR or platformdirs.user_cache_dir("causal"))
    folder = root / "kernels" / source_digest(Path(__file__).parents[1])
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return None
    return folder if os.access(folder, os.W_OK) else None


def kernel(function: F) -> F:
    """Compile a function that Python calls. It is cached on disk, and runs without the GIL."""
    folder, users_folder = cache_folder(), numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(folder)  # read once, as the function is decorated
    try:
        return numba.njit(cache=folder is not None, nogil=True, **OPTIONS)(function)
    finally:
        numba.config.CACHE_DIR = users_folder


def inner(function: F) -> F:
    """Compile a function that only compiled code calls."""
    return register_jitable(**OPTIONS)(function)


def inline(function: F) -> F:
    """Like `inner`, for a few instructions in a hot loop."""
    return register_jitable(forceinline=True, **OPTIONS)(function)


def reduction(function: F) -> F:
    """Like `inline`, and free to reorder its sums, so that they vectorise."""
    return register_jitable(forceinline=True, **{**OPTIONS, "fastmath": {"contract", "reassoc"}})(function)


def view(function: F) -> F:
    """Declare a function that returns a slice. Without reference counts, it must be expanded in place."""
    return numba.njit(inline="always")(function)


def implements(seam: Callable[..., Any], state: type, *, inline: bool = False) -> Callable[[F], F]:
    """Implement a seam for the case that its first argument is this class of named tuple.

    The choice is made at compile time, so one search serves every score or test at no cost.
    """

    def register(implementation: F) -> F:
        def choose(*types: Any) -> F | None:
            return implementation if types[0].instance_class is state else None

        overload(seam, jit_options={**OPTIONS, "forceinline": inline}, strict=False)(
            functools.wraps(implementation)(choose)
        )
        return implementation

    return register


class Compilation(event.Listener):
    """Says once why a first run is slow, and keeps a clock that stands still meanwhile."""

    def __init__(self) -> None:
        self.announced = False
        self.depth, self.since, self.spent = 0, 0.0, 0.0

    def on_start(self, started: event.Event) -> None:
        if not self.depth:
            self.since = time.monotonic()
        self.depth += 1
        if not self.announced and str(started.data["dispatcher"].py_func.__module__).startswith("causal."):
            self.announced = True
            print("causal: compiling for this machine; later runs skip this step.", file=sys.stderr)

    def on_end(self, ended: event.Event) -> None:
        if self.depth == 1:
            self.spent += time.monotonic() - self.since
        self.depth = max(self.depth - 1, 0)

    def clock(self) -> float:
        """Seconds, for time limits."""
        return (self.since if self.depth else time.monotonic()) - self.spent


compilation = Compilation()
event.register("numba:compile", compilation)
