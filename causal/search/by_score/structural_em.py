"""Structural EM (Friedman 1997), which lets every score-based search use incomplete rows."""

import dataclasses
import functools
import math
from collections.abc import Callable
from typing import Any, ParamSpec

from causal.base.clock import clock
from causal.base.seeds import generator
from causal.data.table import Data, as_data
from causal.graph.graphs import DAG
from causal.kernels.threads import Crew
from causal.scores.named import BIC
from causal.search.result import Result

P = ParamSpec("P")

LENIENT_ROUNDS = 4
MOST_ROUNDS = {"categorical": 6, "continuous": 15}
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
    """Complete the table under a network, search that, and fit the new graph to the observed cells.

    Drawn cells carry no dependence that their network lacks, so an edge that is left out tends to stay out.
    On categorical data the first rounds are therefore lenient. Draws also make the rounds wander, so the
    best is chosen by the score of the observed cells, as Cheeseman and Stutz (1996) approximate it.
    """
    from causal.network.fitting.completion import completed
    from causal.network.fitting.fit import fit

    crew, rng = Crew(options.get("n_jobs"), options.get("seconds")), generator(options.get("seed", 0))
    settings: dict[str, Any] = {"method": "map", "n_jobs": crew.size, "progress": False}
    settings |= SMOOTHING[data.kind]
    network = fit(DAG([], data.variables), data, **settings)
    is_drawn, rounds, evaluations = data.kind == "categorical", 0, 0

    def advance(changes: dict[str, Any]) -> tuple[float, Result]:
        nonlocal network, rounds, evaluations
        table, with_rows = completed(network, data, rng, Crew(crew.size))
        if crew.seconds is not None:
            changes = changes | {"seconds": max(crew.deadline - clock.now(), 1e-3)}
        result = search(table, **options | changes)
        assert result.dag is not None and result.score is not None
        rounds, evaluations = rounds + 1, evaluations + result.evaluations
        if clock.now() > crew.deadline:  # a finished search beats half of one
            return -math.inf, result
        start = fit(DAG(result.dag.edges, data.variables), with_rows, **settings)
        network = fit(start, data, iterations=EM_STEPS, **settings)
        if not is_drawn:
            return rounds, result
        return result.score - start.log_likelihood(with_rows) + network.log_likelihood(data), result

    for _ in range(LENIENT_ROUNDS if is_drawn else 0):
        if crew.deadline - clock.now() > (crew.seconds or 0) * 0.6:
            advance({"score": BIC(penalty=0.3), "prior": "sparse"})
    found = [advance({})]
    while len(found) < MOST_ROUNDS[data.kind] and clock.now() < crew.deadline:
        found.append(advance({}))
        if any(found[-1][1].graph == earlier.graph for _, earlier in found[:-1]):
            break
    _, result = max(found, key=lambda entry: entry[0])
    ending = ", and then time ran out" if clock.now() > crew.deadline else ""
    note = f"Structural EM made {rounds} searches{ending}. The score is that of a completed table."
    used = result.options | {"seconds": crew.seconds, "missing": "em"}
    return dataclasses.replace(result, options=used, notes=(*result.notes, note), evaluations=evaluations)
