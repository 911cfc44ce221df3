"""How far a table is from the linear model with constant noise that a graph was learned under."""

import math
from typing import NamedTuple

import numpy as np

from causal.data.table import Data
from causal.graph.edges import LINE
from causal.graph.graphs import PDAG
from causal.kernels.jit import Array
from causal.kernels.threads import blas_for
from causal.scores.blocks import expand


class Misfit(NamedTuple):
    """The log-likelihood that the model leaves unclaimed, per edge looked at."""

    curvature: float  # by a curve in the residuals' mean along the fitted values, as in Ramsey's RESET
    spread: float  # by a trend in their size, as in Glejser's test


def misfit(data: Data, graph: PDAG) -> Misfit:
    """Measured at the continuous nodes whose parents the graph settles, on the rows that don't target them.

    Noise that is merely not Gaussian shows in neither figure, unless a regression runs against the arrow.
    """
    unsettled = {end for a, mark, b in graph.edges if mark == LINE for end in (a, b)}
    curvature = spread = edges = 0.0
    for node, groups in zip(data.variables, data.groups, strict=True):
        parents = sorted(graph.parents(node))
        if data.types[node] != "continuous" or node in unsettled or not parents:
            continue
        rows = np.isin(data.conditions.of_row, groups[0]) if len(data.sizes) > 1 else slice(None)
        y, *others = (values[rows] for values in data.values([node, *parents]))
        coded = (data.types[parent] == "categorical" for parent in parents)
        columns = [column for pair in zip(others, coded, strict=True) for column in expand(*pair, degree=1)]
        with blas_for(len(y) * (len(columns) + 3) ** 2):
            if columns and (fitted := regress(y, columns)).any():
                residual, level = y - fitted, np.tanh(fitted / fitted.std() / 2)  # bounded, against outliers
                curvature += evidence(residual, [fitted, level, level**2])
                spread += evidence(np.abs(residual - residual.mean()), [level, level**2])
        edges += len(parents)
    return Misfit(curvature / max(edges, 1), spread / max(edges, 1))


def regress(y: Array, columns: list[Array]) -> Array:
    """The centred fitted values of y on the columns."""
    design = np.stack(columns)
    design -= design.mean(axis=1, keepdims=True)
    design /= np.maximum(np.abs(design).max(axis=1, keepdims=True), 1e-300)
    return np.linalg.lstsq(design @ design.T, design @ (y - y.mean()))[0] @ design


def evidence(y: Array, columns: list[Array]) -> float:
    """The log-likelihood that the columns add to y, less twice their BIC penalty, or zero."""
    explained = regress(y, columns).var() / y.var() if y.var() > 0 else 0
    return max(-len(y) / 2 * math.log1p(-min(explained, 0.999)) - len(columns) * math.log(len(y)), 0)
