"""A method given as an option: by name, as a mapping with its own options, or as a function."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

from causal.base.checks import bind_named

Choice = str | Mapping[str, Any] | Callable[..., Any]


def as_function(choice: Choice, methods: Mapping[str, Callable[..., Any]]) -> Callable[..., Any]:
    """A function of the data."""
    return choice if callable(choice) else bind_named("method", choice, methods, arguments=1)


def wanted(function: Callable[..., Any], **offered: Any) -> dict[str, Any]:
    """Those of the offered arguments that the function's signature names."""
    parameters = inspect.signature(function).parameters
    return {name: value for name, value in offered.items() if name in parameters}
