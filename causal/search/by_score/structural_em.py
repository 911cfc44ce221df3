"""Structural EM (Friedman 1997), for incomplete rows under a score that has no model of them."""

import dataclasses
import math
from collections.abc import Callable
from typing import Any, NamedTuple

from causal.base.clock import clock
from causal.base.seeds import generator
from causal.graph.graphs import DAG
from causal.kernels.threads import Crew
from causal.model.defaults import Scoring
from causal.scores.named import BIC
from causal.scores.priors import Sparse
from causal.search.result import Result

LENIENT_ROUNDS = 4
LENIENT_SCORE = BIC(penalty=0.3)
LENIENT_SHARE = 0.4  # of a time limit
MOST_ROUNDS = {"categorical": 6, "continuous": 15}
EM_STEPS = 4  # on the parameters, between two searches
SMOOTHING = {"categorical": {"concentration": 1.25}, "continuous": {"ess": 0.01}}


class Round(NamedTuple):
    merit: float
    result: Result
    scoring: Scoring  # with the table as this round completed it


def structural_em(
    search: Callable[[Scoring], Result], scoring: Scoring, seed: int | None, crew: Crew
) -> Round:
    """Complete the table under a network, search that, and fit the new graph to the observed cells.

    Drawn cells carry no dependence that their network lacks, so an edge that is left out tends to stay out.
    On categorical data the first rounds are therefore lenient. Draws also make the rounds wander, so the
    best is chosen by the score of the observed cells, as Cheeseman and Stutz (1996) approximate it.
    """
    from causal.network.fitting.completion import completed
    from causal.network.fitting.fit import fit

    data, rng = scoring.data, generator(seed)
    settings: dict[str, Any] = {"method": "map", "n_jobs": crew.size, "progress": False}
    settings |= SMOOTHING[data.kind]
    network = fit(DAG([], data.variables), data, **settings)
    is_drawn, rounds, evaluations = data.kind == "categorical", 0, 0

    def advance(scoring: Scoring) -> Round:
        nonlocal network, rounds, evaluations
        table, with_rows = completed(network, data, rng, Crew(crew.size))
        result = search(scoring := scoring._replace(data=table))
        assert result.dag is not None and result.score is not None
        rounds, evaluations = rounds + 1, evaluations + result.evaluations
        if crew.out_of_time:  # a finished search beats half of one
            return Round(-math.inf, result, scoring)
        start = fit(DAG(result.dag.edges, data.variables), with_rows, **settings)
        network = fit(start, data, iterations=EM_STEPS, **settings)
        if not is_drawn:
            return Round(rounds, result, scoring)
        return Round(
            result.score - start.log_likelihood(with_rows) + network.log_likelihood(data), result, scoring
        )

    lenient_until = crew.deadline - (1 - LENIENT_SHARE) * (crew.seconds or 0)
    while is_drawn and rounds < LENIENT_ROUNDS and clock.now() < lenient_until:
        advance(scoring._replace(score=LENIENT_SCORE, prior=Sparse()))
    found = [advance(scoring)]
    while len(found) < MOST_ROUNDS[data.kind] and clock.now() < crew.deadline:
        found.append(advance(scoring))
        if any(found[-1].result.graph == earlier.result.graph for earlier in found[:-1]):
            break
    best, finished = max(found, key=lambda one: one.merit), clock.now() < crew.deadline
    ending = "" if finished else ", and then time ran out"
    note = (
        f"Structural EM made {rounds} searches{ending}. It takes the cells to be missing at random, and the "
        "score is that of a completed table."
    )
    result = dataclasses.replace(
        best.result,
        options=best.result.options | {"missing": "em"},
        notes=(*best.result.notes, note),
        evaluations=evaluations,
        finished=finished and best.result.finished,
    )
    return best._replace(result=result)
