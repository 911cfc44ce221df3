"""Gaussian BIC and BGe. Both depend on a family through its residual scatter and its parents' determinant."""

import math
from typing import NamedTuple

import numpy as np

from causal.data.table import Data
from causal.kernels.jit import Array, implements, inline, inner
from causal.kernels.special import LOG_2PI, log
from causal.scores.regression import (
    Scatter,
    load_row,
    most_regressors,
    remove_projections,
    scatter_by_group,
    whiten,
)
from causal.scores.seam import MOST_PARENTS, Scorer, add_gains

# BGe's usual prior, with weight 1 on the mean and p + 2 on the precision, has the scale matrix I / 2.
PRIOR_SCALE = 0.5


class GaussianScore(NamedTuple):
    scatter: Scatter
    group_of: Array
    first_group: Array
    bayesian: bool
    cost: float  # BIC's penalty per parameter
    log_scales: Array  # BIC is of the columns in their own units
    whitened: Array  # scratch
    work: Array


def gaussian_scorer(data: Data, *, cost: float | None = None, standardize: bool = True) -> Scorer:
    """BIC with this cost per parameter or, with none, BGe."""
    moments = data.moments
    if not standardize:
        scales = moments.scales
        moments = moments._replace(
            within=moments.within * np.outer(scales, scales),
            means=moments.means * scales,
            factors=moments.factors * scales,
        )
    size, bayesian = len(data.variables), cost is None
    grouped = scatter_by_group(moments, data.groups, ridge=PRIOR_SCALE if bayesian else 0)
    capacity = np.full(size, MOST_PARENTS) if bayesian else most_regressors(data.sizes, data.groups)
    shared = (*grouped, bayesian, float(cost or 0), np.log(moments.scales))
    return Scorer(
        lambda: GaussianScore(*shared, np.empty((min(size, MOST_PARENTS), size)), np.empty((3, size))),
        capacity,
    )


@inline
def coefficients(score: GaussianScore, node: int, rows: float, parents: int) -> tuple[float, float]:
    """(a, b) with local score a - b log(residual scatter), less half the parents' log determinant in BGe."""
    if not score.bayesian:
        fit = LOG_2PI + 1 - math.log(rows) + 2 * score.log_scales[node]
        return -rows / 2 * fit - score.cost * (parents + 2), rows / 2
    # Kuipers, Moffa and Heckerman (2014), with the group's mean as the prior mean.
    dof = parents + 3
    constant = math.lgamma((dof + rows) / 2) - math.lgamma(dof / 2) - math.log(1 + rows) / 2
    return constant - rows / 2 * math.log(math.pi) + (dof + parents) / 2 * math.log(PRIOR_SCALE), (
        dof + rows
    ) / 2


@inline
def influence(whitened: Array, parents: Array, j: int, node: int, column: Array) -> tuple[float, float]:
    """Parent j's diagonal entry in the inverse of the parents' scatter, and what dropping it adds to the
    residual scatter. Both come from column j of L⁻¹, found by forward substitution."""
    inverse = slope = 0.0
    for i in range(j, len(parents)):
        entry = 1.0 if i == j else 0.0
        for m in range(j, i):
            entry -= whitened[m, parents[i]] * column[m]
        pivot = whitened[i, parents[i]]
        column[i] = entry / pivot if pivot > 0 else 0.0
        inverse += column[i] ** 2
        slope += column[i] * whitened[i, node]
    return (inverse, slope**2 / inverse) if inverse > 0 else (1.0, 0.0)


@inner
def add_group(score: GaussianScore, group: int, node: int, parents: Array, gains: Array) -> float:
    scatter, whitened, k = score.scatter, score.whitened, len(parents)
    covariance, variance, change = score.work[0], score.work[1], score.work[2]
    whiten(scatter, group, parents, whitened)
    load_row(scatter, group, node, covariance)
    remove_projections(covariance, node, whitened, k)
    diagonal, negligible, rows = scatter.band[group, 0], scatter.negligible, scatter.rows[group]
    for w in range(len(variance)):
        variance[w] = diagonal[w]
    log_det = 0.0
    for i in range(k):
        row = whitened[i]
        for w in range(len(variance)):
            variance[w] -= row[w] * row[w]
        if score.bayesian:
            log_det += 2 * log(max(row[parents[i]], 1e-150))
    floor = negligible[node]
    residual = max(covariance[node], floor)
    constant, power = coefficients(score, node, rows, k)
    current = constant - power * log(residual)

    constant, power = coefficients(score, node, rows, k + 1)
    for w in range(len(change)):
        explained = covariance[w] ** 2 / variance[w] if variance[w] > negligible[w] else 0.0
        change[w] = constant - power * log(max(residual - explained, floor)) - current
    if score.bayesian:
        for w in range(len(change)):
            change[w] -= log(max(variance[w], negligible[w])) / 2

    constant, power = coefficients(score, node, rows, k - 1)
    for j in range(k):
        inverse, lost = influence(whitened, parents, j, node, variance)
        dropped = constant - power * log(max(covariance[node] + lost, floor))
        change[parents[j]] = dropped - current - (log(inverse) / 2 if score.bayesian else 0.0)
    for w in range(len(change)):
        gains[w] += change[w]
    return current - log_det / 2


@implements(add_gains, GaussianScore)
def gaussian_gains(score: GaussianScore, node: int, parents: Array, gains: Array) -> float:
    total = 0.0
    for group in score.group_of[score.first_group[node] : score.first_group[node + 1]]:
        total += add_group(score, group, node, parents, gains)
    return total
