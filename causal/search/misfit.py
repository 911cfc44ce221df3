"""How far a table is from the linear model with constant noise that a graph was learned under."""

import math

import numpy as np

from causal.data.table import Data
from causal.kernels.jit import Array
from causal.kernels.threads import blas_for
from causal.scores.blocks import expand


def regress(y: Array, columns: list[Array]) -> Array:
    """The centred fitted values of y on the columns."""
    design = np.stack(columns)
    design -= design.mean(axis=1, keepdims=True)
    design /= np.maximum(np.abs(design).max(axis=1, keepdims=True), 1e-300)
    return np.linalg.lstsq(design @ design.T, design @ (y - y.mean()))[0] @ design


def evidence(y: Array, columns: list[Array]) -> float:
    """The log-likelihood that the columns add to y, less their BIC penalty, or zero."""
    explained = regress(y, columns).var() / y.var() if y.var() > 0 else 0
    return max(-len(y) / 2 * math.log1p(-min(explained, 0.999)) - len(columns) * math.log(len(y)), 0)


def misfit(data: Data, arrows: Array) -> float:
    """The log-likelihood that the model leaves unclaimed, over the continuous nodes with parents.

    It looks in each node's residuals for a curve in their mean (Ramsey's RESET) and a trend in their size
    (Glejser's test) along the fitted values, and for offsets between conditions that don't target it.
    Noise that is merely not Gaussian shows in none of these.
    """
    total, columns = 0.0, data.values(data.variables)
    categorical = [data.types[name] == "categorical" for name in data.variables]
    for node in np.unique(arrows[:, 1]):
        if categorical[node]:
            continue
        rows = np.flatnonzero(np.isin(data.conditions.of_row, data.groups[node][0]))
        parents = [
            c for u in arrows[arrows[:, 1] == node, 0] for c in expand(columns[u][rows], categorical[u], 1)
        ]
        y = columns[node][rows]
        if not parents:
            continue
        with blas_for(len(rows) * len(parents) ** 2):
            fitted = regress(y, parents)
            if fitted.std() == 0:
                continue
            residual, level = y - y.mean() - fitted, np.tanh(fitted / fitted.std() / 2)
            a = evidence(residual, [fitted, level, level**2])
            b = evidence(np.abs(residual), [level, level**2])
            total = total + np.array([a, b])
    return total
