"""From a method in a config to a call."""

import contextlib
import copy
import functools
import inspect
from collections.abc import Callable, Mapping
from typing import Any

import causal
from causal.base.checks import require_known
from causal.design.active import as_learner, as_strategy
from causal.evaluate.baselines import BASELINES
from causal.evaluate.learners import as_function, wanted
from causal.graph.io.knowledge_files import read_knowledge
from causal.graph.io.matrices import CONVENTIONS, CYCLES
from causal.graph.knowledge import as_knowledge
from causal.posterior import SAMPLERS
from causal.runner.config.reading import at
from causal.runner.config.schema import ACTIVE, Method
from causal.runner.jobs import external, plugins
from causal.search import METHODS

BUILT_IN = (*METHODS, *SAMPLERS, "bootstrap", ACTIVE, *BASELINES)
SEAMS = ("score", "test", "prior", "strategy", "learner", "method")  # options that may name a user's function


def function_of(use: str) -> Callable[..., Any]:
    if plugins.is_plugin(use):
        return plugins.load(use)
    require_known("method", [use], BUILT_IN)
    return METHODS.get(use) or BASELINES.get(use) or getattr(causal, use)


def resolved(options: Mapping[str, Any]) -> dict[str, Any]:
    """A copy of the options, with what they name in other files loaded."""
    loaded = copy.deepcopy(dict(options))
    for key, value in options.items():
        if key in SEAMS and plugins.is_plugin(value):
            loaded[key] = plugins.load(value)
        elif key == "knowledge" and value is not None:
            loaded[key] = read_knowledge(value) if isinstance(value, str) else as_knowledge(value)
    return loaded


def check_values(options: Mapping[str, Any], path: str, use: str) -> None:
    from causal.independence.catalogue import as_test
    from causal.scores.catalogue import as_score
    from causal.scores.priors import as_prior

    checks: dict[str, Callable[[Any], Any]] = {"score": as_score, "test": as_test, "prior": as_prior}
    checks |= {"strategy": as_strategy, "learner": as_learner}
    if use == "bootstrap":
        checks["method"] = lambda choice: as_function(choice, METHODS)
    for key, value in options.items():
        with at(f"{path}.{key}"):
            value = resolved({key: value})[key]
            if not plugins.is_plugin(use) and key in checks and value is not None:
                checks[key](value)


def check_method(method: Method, path: str, has_data: bool) -> None:
    if method.matrix is not None:
        with at(f"{path}.matrix"):
            require_known("matrix convention", [method.matrix], CONVENTIONS)
    with at(f"{path}.cycles"):
        require_known("value", [method.cycles], CYCLES)
    if method.command:
        external.check_command(method, path)
        return
    with at(path):
        function = function_of(method.use)
    data_parameter = list(inspect.signature(function).parameters)[:has_data]
    plugins.require_options(function, method.options, path, [*data_parameter, "seed"])
    check_values(method.options, path, method.use)


def prepared(method: Method, data: Any, seed: int) -> contextlib.AbstractContextManager[Callable[[], Any]]:
    """The call to time, on a copy of the data that it is free to spoil."""
    data = data if method.use == ACTIVE else copy.deepcopy(data)
    if method.command:
        return external.prepared(method, data, seed)
    function = function_of(method.use)
    quiet = {"progress": False} if method.use in BUILT_IN else {}  # the runner has a bar of its own
    options = wanted(function, seed=seed, **quiet) | resolved(method.options)
    return contextlib.nullcontext(functools.partial(function, *([] if data is None else [data]), **options))
