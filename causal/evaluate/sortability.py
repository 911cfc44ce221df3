"""How much of the causal order a table gives away by its scales (Reisach et al. 2021 and 2023)."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from causal.base.checks import require_known
from causal.base.errors import DataError
from causal.data.table import Data, as_data
from causal.graph.findings import as_graph
from causal.graph.graphs import Graph
from causal.graph.projection import project


def sorting_key(data: Data, by: str) -> NDArray[np.float64]:
    """For each of `data.variables`, its log variance or its R² on all the others."""
    require_known("value of by", [by], ("variance", "r2"))
    data.require_type("continuous", "Sorting by variance or R²")
    values = np.array(data.values(data.variables))
    if by == "variance":
        key = np.log(values.var(axis=1))
    elif data.rows > len(values):
        # One inverse holds every variable's regression on all the others.
        key = 1 - 1 / np.linalg.inv(np.atleast_2d(np.corrcoef(values))).diagonal()
    else:
        raise DataError("R² needs more rows than columns.")
    return key.round(9)  # standardised columns must tie, whatever their rounding errors


def sortability(data: Any, dag: Any, by: str = "variance") -> float:
    """The share of directed paths along which "variance" or "r2" rises. One half gives nothing away.

    Paths with the same ends and length count once, and a tie counts half.
    """
    data = as_data(data).dropping_if_safe()
    key = dict(zip(data.variables, sorting_key(data, by).tolist(), strict=True))
    graph = project(as_graph(dag, "sortability", (Graph,)), data.variables)
    children = {node: graph.children(node) for node in graph.nodes}
    signs: list[int] = []
    for start, ends in children.items():
        while ends:
            signs += [(key[end] > key[start]) - (key[end] < key[start]) for end in ends]
            ends = set().union(*(children[end] for end in ends))
    return (1 + sum(signs) / len(signs)) / 2 if signs else math.nan
