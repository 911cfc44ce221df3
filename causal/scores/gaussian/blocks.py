"""BIC for mixed tables and nonlinear effects: a Gaussian score in which a variable is a block of columns.

A categorical variable becomes indicators of its states (Andrews, Ramsey and Cooper 2019). As a parent, a
continuous one may gain polynomials of its ranks, which makes the model additive rather than linear.
"""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from causal.base.arrays import Array
from causal.base.memory import require_memory
from causal.data.moments import moments
from causal.data.table import Data
from causal.kernels.jit import implements, inline, inner
from causal.kernels.special import LOG_2PI
from causal.kernels.threads import blas_for
from causal.scores.gaussian.scatter import Scatter, most_regressors, residual_row, scatter_by_group, whiten
from causal.scores.seam import Scorer, add_gains

# Added to each indicator's variance, as a share of it, so that a determined category has a finite score.
JITTER = 1e-3


class BlockScore(NamedTuple):
    scatter: Scatter
    group_of: Array
    first_group: Array
    first: Array  # variable v has the columns from first[v] to first[v + 1]
    modelled: Array  # how many of them its own family explains
    room: Array  # the most regressors that its rows can bear
    cost: float
    log_scales: Array
    regressors: Array  # scratch
    whitened: Array
    residuals: Array
    block: Array


def expand(values: Array, categorical: bool, degree: int) -> list[Array]:
    if categorical:
        return [(values == state).astype(np.float64) for state in np.flatnonzero(np.bincount(values))[1:]]
    if degree == 1:
        return [values]
    ranks = pd.Series(values).rank().to_numpy() * 2 / (len(values) + 1) - 1
    curves = np.polynomial.legendre.legvander(ranks, min(degree, len(np.unique(values)) - 1))
    return [values, *curves.T[2:]]


def block_scorer(data: Data, cost: float, degree: int) -> Scorer:
    categorical = [data.types[name] == "categorical" for name in data.variables]
    columns = data.values(data.variables)
    most = sum(int(c.max()) if coded else degree for c, coded in zip(columns, categorical, strict=True))
    require_memory(
        16 * most * data.rows, f"Expanding the table to {most:,} columns", "Merge rare categories."
    )
    blocks = [expand(values, coded, degree) for values, coded in zip(columns, categorical, strict=True)]
    widths = np.array([len(block) for block in blocks])
    first, size = np.cumsum([0, *widths]), widths.sum()
    with blas_for(data.rows * size**2):
        expanded = moments([column for block in blocks for column in block], data.conditions)
    ridge = np.repeat(categorical, widths) * JITTER * data.rows
    grouped = scatter_by_group(expanded, data.groups, widths.max(), ridge)
    modelled, room = np.where(categorical, widths, 1), most_regressors(data.sizes, data.groups)
    shared = (*grouped, first, modelled, room, float(cost), np.log(expanded.scales))
    shapes = ((size, size), (modelled.max(), size), (2 * widths.max(),) * 2)
    return Scorer(
        lambda: BlockScore(*shared, np.empty(size, np.int64), *map(np.empty, shapes)), room, cost=2e-6 * size
    )


@inner
def log_residual(score: BlockScore, group: int, node: int, used: int, other: int, is_parent: bool) -> float:
    """The log determinant of the node's residual scatter, with another variable added or dropped.

    A parent's columns of `whitened` hold L⁻¹, so the same elimination, with negative pivots, drops it.
    Toggling the node itself stands for no change.
    """
    block, whitened, negligible = score.block, score.whitened, score.scatter.negligible
    start, own, count = score.first[other], score.first[node], score.modelled[node]
    width = 0 if other == node else score.first[other + 1] - start
    for i in range(width):
        for j in range(i + 1):
            entry = 0.0 if is_parent else score.scatter.band[group, i - j, start + j]
            for m in range(used):
                entry -= whitened[m, start + i] * whitened[m, start + j]
            block[i, j] = entry
    for i in range(count):
        for j in range(width + i + 1):
            block[width + i, j] = score.residuals[i, start + j if j < width else own + j - width]
    log_det = 0.0
    for k in range(width + count):
        pivot, floor = block[k, k], negligible[start + k if k < width else own + k - width]
        if k >= width:
            log_det += math.log(max(pivot, floor))
        if pivot < 0 if is_parent and k < width else pivot > floor:
            for i in range(k + 1, width + count):
                slope = block[i, k] / pivot
                for j in range(k + 1, i + 1):
                    block[i, j] -= slope * block[j, k]
    return log_det


@inline
def list_regressors(score: BlockScore, parents: Array) -> int:
    used = 0
    for parent in parents:
        for column in range(score.first[parent], score.first[parent + 1]):
            score.regressors[used] = column
            used += 1
    return used


@implements(add_gains, BlockScore)
def block_gains(score: BlockScore, node: int, parents: Array, gains: Array) -> float:
    used, own, count, total = list_regressors(score, parents), score.first[node], score.modelled[node], 0.0
    regressors = score.regressors[:used]
    for group in score.group_of[score.first_group[node] : score.first_group[node + 1]]:
        rows = score.scatter.rows[group]
        whiten(score.scatter, group, regressors, score.whitened)
        for i in range(count):
            residual_row(score.scatter, group, own + i, regressors, score.whitened, score.residuals[i])
            total -= rows / 2 * (LOG_2PI + 1 - math.log(rows) + 2 * score.log_scales[own + i])
        current = log_residual(score, group, node, used, node, False)
        total -= rows / 2 * current + score.cost * count * (used + 1 + (count + 1) / 2)
        passed = 0
        for w in range(len(gains)):
            is_parent = passed < len(parents) and parents[passed] == w
            passed += is_parent
            added = (score.first[w + 1] - score.first[w]) * (-1 if is_parent else 1)
            if added > 0 and used + added > score.room[node]:
                gains[w] = -math.inf
            if gains[w] > -math.inf:
                changed = log_residual(score, group, node, used, w, is_parent)
                gains[w] += rows / 2 * (current - changed) - score.cost * count * added
    return total
