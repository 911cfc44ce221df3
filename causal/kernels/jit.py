"""The decorators that declare compiled code.

Compiled code never allocates. Python owns every array, and hands workspaces over as named tuples. That
lets reference counting be switched off, which otherwise costs two atomic operations per array per call.
"""

import functools
import sys
from collections.abc import Callable
from typing import Any, TypeVar

import numba
from numba.core import event
from numba.extending import overload, register_jitable

from causal.base.clock import clock
from causal.kernels.cache import KernelCache

F = TypeVar("F", bound=Callable[..., Any])

# Fused multiply-add is allowed; the flags that assume away NaN and infinity are not.
OPTIONS = {"_nrt": False, "error_model": "numpy", "fastmath": {"contract"}, "no_cfunc_wrapper": True}


def kernel(function: F) -> F:
    """Compile a function that Python calls. It is cached on disk, and runs without the GIL."""
    dispatcher = numba.njit(nogil=True, **OPTIONS)(function)
    dispatcher._cache = KernelCache(function)
    return dispatcher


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

    The choice is made at compile time, so one search serves every score or test at no cost. The
    implementation belongs in the module that defines the class, which is where the cache looks for changes.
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
    """Stops the clock of time limits while kernels are compiled or loaded."""

    def on_start(self, started: event.Event) -> None:
        clock.pause()

    def on_end(self, ended: event.Event) -> None:
        clock.resume()


class Announcement(event.Listener):
    """Says once why a first run is slow."""

    made = False

    def on_start(self, started: event.Event) -> None:
        if not self.made and str(started.data["dispatcher"].py_func.__module__).startswith("causal."):
            self.made = True
            print("causal: compiling for this machine; later runs skip this step.", file=sys.stderr)

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compiler_lock", Compilation())
event.register("numba:compile", announcement := Announcement())
