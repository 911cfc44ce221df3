"""Errors for a user's mistakes, and the checks at the boundary that raise them."""

import contextlib
import difflib
import functools
import inspect
import math
import numbers
from collections.abc import Callable, Collection, Iterable, Mapping
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")


class InputError(ValueError):
    """A mistake in what the user gave. The message names the cause."""


class DataError(InputError):
    """A table that can't be read or used as it stands."""


class OptionError(InputError, TypeError):
    """An unknown option, or a value that an option can't take."""


def listing(items: Iterable[object], most: int = 12) -> str:
    """Join items for a message, cutting a long list short."""
    texts = [str(item) for item in items]
    rest = f" and {len(texts) - most} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest


def unknown(kind: str, name: object, valid: Iterable[str]) -> str:
    """The message for an unknown name, with the nearest valid one."""
    by_folded = {choice.casefold(): choice for choice in valid}
    nearest = difflib.get_close_matches(str(name).casefold(), by_folded, n=1)
    hint = f" Did you mean {by_folded[nearest[0]]!r}?" if nearest else ""
    return f"Unknown {kind} {name!r}.{hint} The choices are: {listing(by_folded.values()) or 'none'}."


def require_known(
    kind: str, names: Iterable[object], valid: Collection[str], error: type[InputError] = OptionError
) -> None:
    known = valid if isinstance(valid, Mapping) else set(valid)
    for name in names:
        if not isinstance(name, str) or name not in known:
            raise error(unknown(kind, name, valid))


def require_number(
    name: str, value: object, low: float = 0, high: float = math.inf, *, strict: bool = False
) -> None:
    """Require a finite number from low to high; `strict` leaves out the ends."""
    if isinstance(value, numbers.Real) and not isinstance(value, bool):
        number = float(value)
        if math.isfinite(number) and (low < number < high if strict else low <= number <= high):
            return
    if high < math.inf:
        bounds = f"between {low} and {high}"
    elif low > -math.inf:
        bounds = f"above {low}" if strict else f"of at least {low}"
    else:
        bounds = "that is finite"
    raise OptionError(f"{name} must be a number {bounds}, not {value!r}.")


def require_count(name: str, value: object, low: int = 0) -> None:
    if not isinstance(value, numbers.Integral) or isinstance(value, bool) or int(value) < low:
        raise OptionError(f"{name} must be a whole number of at least {low}, not {value!r}.")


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


def as_names(names: object) -> tuple[str, ...]:
    """One name or several, as a tuple of text. A string is one name, never its letters."""
    if isinstance(names, str) or not isinstance(names, Iterable):
        return (str(names),)
    return tuple(str(name) for name in names)


def suggests_options(function: Callable[P, T]) -> Callable[P, T]:
    """Answer a misspelt keyword with the nearest option in the function's signature."""
    options = [option for option in inspect.signature(function).parameters if option != "self"]

    @functools.wraps(function)
    def checked(*args: P.args, **kwargs: P.kwargs) -> T:
        require_known("option", kwargs, options)
        return function(*args, **kwargs)

    return checked


def build_named(kind: str, choice: str | Mapping[str, Any], classes: Mapping[str, Callable[..., T]]) -> T:
    """Build an object from its name, or from a mapping such as {"name": "bic", "penalty": 2}."""
    options = dict(choice) if isinstance(choice, Mapping) else {"name": choice}
    name: Any = options.pop("name", None)
    require_known(kind, [name], classes)
    if options:
        require_known(f"option of {name}", options, inspect.signature(classes[name]).parameters)
    return classes[name](**options)
