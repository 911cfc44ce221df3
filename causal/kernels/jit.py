"""The decorators that declare compiled code, and its cache on disk.

Compiled code never allocates. Python owns every array, and hands workspaces over as named tuples. That
lets reference counting be switched off, which otherwise costs two atomic operations per array per call.
"""

import functools
import hashlib
import os
import re
import sys
import threading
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


@functools.cache
def compiled_sources(package: Path) -> dict[str, tuple[bytes, set[str]]]:
    """The modules with compiled code, which all name this one: their source, and the modules they reach.

    A module reaches those that it imports, and those that implement a seam of its own.
    """
    sources = {
        ".".join(path.relative_to(package.parent).with_suffix("").parts): source
        for path in package.rglob("*.py")
        if b"causal.kernels.jit" in (source := path.read_bytes())
    }
    reached = {
        module: {name.decode() for name in re.findall(rb"\nfrom (\S+) import", source)} & sources.keys()
        for module, source in sources.items()
    }
    for module, source in sources.items():
        for seam in re.findall(rb"implements\((\w+),", source):
            for owner in reached[module]:
                if b"\ndef %s(" % seam in sources[owner]:
                    reached[owner].add(module)
    return {module: (source, reached[module]) for module, source in sources.items()}


def source_digest(package: Path, module: str) -> str:
    """A digest of all the source that a module's kernels can call."""
    sources = compiled_sources(package)
    modules = [module] if module in sources else sorted(sources)
    for found in modules:
        modules += sorted(sources[found][1].difference(modules))
    versions = f"{numba.__version__} {numba.config.BOUNDSCHECK}".encode()
    return hashlib.sha256(b"".join([versions, *(sources[name][0] for name in modules)])).hexdigest()[:16]


@functools.cache
def cache_folder(module: str) -> Path | None:
    """Where a module's compiled kernels are kept, or None if they can't be.

    Numba notices changes only in a kernel's own file, not in those it calls. So each state of the
    source has a folder of its own, and no kernel can be stale.
    """
    root = Path(numba.config.CACHE_DIR or platformdirs.user_cache_dir("causal"))
    folder = root / "kernels" / source_digest(Path(__file__).parents[1], module)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return None
    return folder if os.access(folder, os.W_OK) else None


def kernel(function: F) -> F:
    """Compile a function that Python calls. It is cached on disk, and runs without the GIL."""
    folder, users_folder = cache_folder(function.__module__), numba.config.CACHE_DIR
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
    """Keeps a clock that stands still while kernels are compiled or loaded."""

    def __init__(self) -> None:
        self.depth, self.since, self.spent = 0, 0.0, 0.0
        self.lock = threading.Lock()

    def on_start(self, started: event.Event) -> None:
        with self.lock:
            if not self.depth:
                self.since = time.monotonic()
            self.depth += 1

    def on_end(self, ended: event.Event) -> None:
        with self.lock:
            if self.depth == 1:
                self.spent += time.monotonic() - self.since
            self.depth = max(self.depth - 1, 0)

    def clock(self) -> float:
        """Seconds, for time limits."""
        return (self.since if self.depth else time.monotonic()) - self.spent


class Announcement(event.Listener):
    """Says once why a first run is slow."""

    made = False

    def on_start(self, started: event.Event) -> None:
        if not self.made and str(started.data["dispatcher"].py_func.__module__).startswith("causal."):
            self.made = True
            print("causal: compiling for this machine; later runs skip this step.", file=sys.stderr)

    def on_end(self, ended: event.Event) -> None:
        pass


compilation, announcement = Compilation(), Announcement()
event.register("numba:compiler_lock", compilation)
event.register("numba:compile", announcement)
