"""Methods that any serious one should beat."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from causal.base.checks import require_number
from causal.base.errors import DataError
from causal.base.seeds import generator
from causal.data.table import Data, as_data
from causal.evaluate.sortability import sorting_key
from causal.graph.graphs import DAG, named_edges
from causal.simulate.graphs import erdos_renyi


def empty(data: Data) -> DAG:
    """No edges."""
    return DAG([], data.columns)


def random(data: Data, *, degree: float = 2, seed: int | None = None) -> DAG:
    """An Erdős-Rényi DAG of this mean degree, or a complete one if there are too few variables for it."""
    require_number("degree", degree)
    rng, size = generator(seed), len(data.variables)
    order = rng.permutation(data.variables).tolist()
    return DAG(named_edges(order, erdos_renyi(size, min(degree, size - 1), rng)), data.columns)


def sort_and_regress(data: Data, *, by: str = "variance") -> DAG:
    """Order the variables by "variance" or "r2", and regress each on those before it (Reisach et al. 2021).

    Parents are chosen by backward elimination under BIC, on the rows where the variable is no target.
    """
    data = as_data(data).dropping_if_safe()
    order = np.argsort(sorting_key(data, by), kind="stable")
    values = np.array(data.values(data.variables))
    untouched = ~data.targeted[:, data.conditions.of_row]
    pooled = np.corrcoef(values)
    edges = []
    for place, child in enumerate(order[1:], 1):
        family, rows = order[: place + 1], untouched[child]
        if rows.sum() <= len(family):
            raise DataError(
                "sort_and_regress needs more rows than columns, besides a variable's own experiments."
            )
        correlation = pooled[np.ix_(family, family)] if rows.all() else np.corrcoef(values[family][:, rows])
        edges += [(family[i], child) for i in eliminate(np.linalg.inv(correlation), rows.sum())]
    return DAG(named_edges(data.variables, edges), data.columns)


def eliminate(precision: NDArray[Any], rows: int) -> list[int]:
    """The predictors of the last variable that are left once no removal improves BIC.

    No regression is fitted: the precision matrix has each partial correlation, and a removal updates it.
    """
    kept = list(range(len(precision) - 1))
    while kept:
        squared_partials = precision[-1, kept] ** 2 / (precision[-1, -1] * precision[kept, kept])
        if -rows * math.log1p(-squared_partials.min()) > math.log(rows):
            break
        weakest = kept.pop(squared_partials.argmin())
        precision = precision - np.outer(precision[weakest], precision[weakest]) / precision[weakest, weakest]
    return kept


BASELINES = {baseline.__name__: baseline for baseline in (empty, random, sort_and_regress)}
