"""Structural EM (Friedman 1997), which lets every score-based search use incomplete rows."""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any, ParamSpec

from causal.checks import DataError
from causal.data.table import Data, as_data
from causal.graph.graphs import DAG
from causal.kernels.jit import compilation
from causal.kernels.threads import Crew
from causal.search.result import Result

P = ParamSpec("P")

MOST_ROUNDS = 15
EM_STEPS = 4  # on the parameters, between two searches
SMOOTHING = {"categorical": {"concentration": 1.25}, "continuous": {"ess": 0.01}}


def with_structural_em(search: Callable[P, Result]) -> Callable[P, Result]:
    """The search as it is on complete data, and in rounds on data that kept their holes for EM."""

    @functools.wraps(search)
    def wrapped(data: Any, **options: Any) -> Result:
        data = as_data(data)
        run: Callable[..., Result] = search
        return in_rounds(run, data, options) if data.missing == "em" else run(data, **options)

    return wrapped  # type: ignore[return-value]


def in_rounds(search: Callable[..., Result], data: Data, options: dict[str, Any]) -> Result:
    """Fit the last graph to the observed cells, complete the table under it, and search that."""
    from causal.network.completion import completed
    from causal.network.engine import IntractableError
    from causal.network.fitting import fit
    from causal.network.network import generator

    crew, rng = Crew(options.get("n_jobs"), options.get("seconds")), generator(options.get("seed", 0))
    settings: dict[str, Any] = {
        "method": "map",
        "n_jobs": crew.size,
        "progress": False,
        **SMOOTHING[data.kind],
    }
    network = fit(DAG([], data.variables), data, **settings)
    results: list[Result] = []
    while len(results) < MOST_ROUNDS:
        left = crew.deadline - compilation.clock()
        if results and left <= 0:
            break
        budget = {} if crew.seconds is None else {"seconds": max(left, 1e-3)}
        try:
            table, with_rows = completed(network, data, rng, crew)
            result = search(table, **options | budget)
            if results and compilation.clock() > crew.deadline:  # a finished search beats half of one
                break
            results.append(result)
            if any(result.graph == earlier.graph for earlier in results[:-1]):
                break
            assert result.dag is not None
            start = fit(DAG(result.dag.edges, data.variables), with_rows, **settings)
            network = fit(start, data, iterations=EM_STEPS, **settings)
        except IntractableError:
            raise DataError(
                "The graph became too dense to fill in the missing cells. Set max_parents."
            ) from None
    result = results[-1]
    ending = f"{len(results)} rounds" + (", when time ran out" if compilation.clock() > crew.deadline else "")
    return dataclasses.replace(
        result,
        options=result.options | {"seconds": crew.seconds, "missing": "em"},
        notes=(
            *result.notes,
            f"Structural EM ended after {ending}. The score is that of the completed table.",
        ),
        evaluations=sum(own.evaluations for own in results),
    )
