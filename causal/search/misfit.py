"""How far a table is from the linear model with constant noise that a graph was learned under."""

import math
from typing import NamedTuple

import numpy as np

from causal.base.arrays import Array
from causal.data.table import Data
from causal.graph.edges import LINE
from causal.graph.graphs import PDAG
from causal.kernels.threads import blas_for
from causal.scores.gaussian.blocks import expand


class Misfit(NamedTuple):
    """The log-likelihood that the model leaves unclaimed, per edge looked at."""

    curvature: float  # by a curve in the residuals' mean along the fitted values, as in Ramsey's RESET
    other: float  # by a trend in their size, as in Glejser's test, or by taking categories for numbers


def misfit(data: Data, graph: PDAG) -> Misfit:
    """Measured at the nodes whose parents the graph settles, on the rows that don't target them.

    Noise that is merely not Gaussian shows in neither figure, unless a regression runs against the arrow.
    """
    unsettled = {end for a, mark, b in graph.edges if mark == LINE for end in (a, b)}
    curvature = other = edges = 0.0
    for node, groups in zip(data.variables, data.groups, strict=True):
        parents = sorted(graph.parents(node))
        if node in unsettled or not parents:
            continue
        rows = np.isin(data.conditions.of_row, groups[0]) if len(data.sizes) > 1 else slice(None)
        own, *others = (
            expand(values[rows], data.types[name] == "categorical", degree=1)
            for name, values in zip([node, *parents], data.values([node, *parents]), strict=True)
        )
        columns = [column for block in others for column in block]
        with blas_for(data.rows * (len(columns) + 3) ** 2):
            for y in own if columns else ():
                if not (fitted := regress(y, columns)).any():
                    continue
                residual, level = y - fitted, np.tanh(fitted / fitted.std() / 2)  # bounded, against outliers
                bend = evidence(residual, [fitted, level, level**2])
                if data.types[node] == "categorical":  # an indicator is never linear, and no curve mends that
                    other += bend
                else:
                    curvature += bend
                    other += evidence(np.abs(residual - residual.mean()), [level, level**2])
        edges += len(parents)
    return Misfit(curvature / max(edges, 1), other / max(edges, 1))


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
