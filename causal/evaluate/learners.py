"""A method given as an option: by name, as a mapping with its own options, or as a function."""

import functools
import inspect
from collections.abc import Callable, Mapping
from typing import Any

from causal.base.checks import require_known
from causal.base.errors import OptionError
from causal.graph.graphs import Graph

Choice = str | Mapping[str, Any] | Callable[..., Any]


def as_function(choice: Choice, methods: Mapping[str, Callable[..., Any]]) -> Callable[..., Any]:
    if callable(choice):
        return choice
    options = dict(choice) if isinstance(choice, Mapping) else {"name": choice}
    name: Any = options.pop("name", None)
    require_known("method", [name], methods)
    require_known(f"option of {name}", options, list(inspect.signature(methods[name]).parameters)[1:])
    return functools.partial(methods[name], **options)


def wanted(function: Callable[..., Any], **offered: Any) -> dict[str, Any]:
    """Those of the offered arguments that the function's signature names."""
    parameters = inspect.signature(function).parameters
    return {name: value for name, value in offered.items() if name in parameters}


def graph_of(learned: Any) -> Graph:
    """A graph, or that of a result."""
    if not isinstance(graph := getattr(learned, "graph", learned), Graph):
        raise OptionError(f"Expected a graph or a Result, not a {type(learned).__name__}.")
    return graph
