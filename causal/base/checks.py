"""The checks of names and options at the boundary."""

import functools
import inspect
import math
import numbers
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any, ParamSpec, TypeVar

from causal.base.errors import InputError, OptionError, unknown

P = ParamSpec("P")
T = TypeVar("T")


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


def bind_named(
    kind: str, choice: str | Mapping[str, Any], functions: Mapping[str, Callable[..., T]], arguments: int = 0
) -> Callable[..., T]:
    """A function with its options set, from its name or a mapping such as {"name": "bic", "penalty": 2}.

    Its first `arguments` parameters are no options, and are left to the caller.
    """
    options = dict(choice) if isinstance(choice, Mapping) else {"name": choice}
    name: Any = options.pop("name", None)
    require_known(kind, [name], functions)
    if options:
        parameters = list(inspect.signature(functions[name]).parameters)
        require_known(f"option of {name}", options, parameters[arguments:])
    return functools.partial(functions[name], **options)


def build_named(kind: str, choice: str | Mapping[str, Any], classes: Mapping[str, Callable[..., T]]) -> T:
    """An object, from a choice as for `bind_named`."""
    return bind_named(kind, choice, classes)()
