"""A test for dependence of any smooth kind, at a cost that is linear in the rows.

Like the randomised conditional correlation test (Strobl, Zhang and Visweswaran 2019), it regresses features
of x and of y on features of the conditioning set, and asks whether what is left is correlated. Its features
are fixed, and are taken of x's and y's residuals: under additive noise they then hardly depend on the set, so
a rough fit does little harm.
"""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from causal.data.columns import Column
from causal.independence.function import ArrayTest, Outcome
from causal.independence.gaussian import normal_scores, quantiles
from causal.kernels.jit import Array
from causal.kernels.special import log_chi2_tail
from causal.kernels.threads import blas_for

WEIGHTS = np.array([1, 0.7, 0.35, 0.2])  # of the features of x and of y, the smoothest first
MOST_INDICATORS = 12
MOST_REGRESSORS, ROWS_PER_REGRESSOR = 150, 4


@dataclass(frozen=True)
class Nonlinear(ArrayTest):
    """Finds curved, product and variance dependence, among continuous or mixed columns."""

    def run(self, x: Column, y: Column, given: Sequence[Column]) -> Outcome:
        rows = len(x.values)
        design = regressors(given, rows)
        if rows <= len(design) + 3:
            return Outcome(0, 0, 0)
        with blas_for(rows * len(design) ** 2):
            solver = np.linalg.solve(design @ design.T + 1e-9 * rows * np.eye(len(design)), design)
            (of_x, x_weights), (of_y, y_weights) = (features(v, design, solver) for v in (x, y))
            products = (of_x[:, None] * of_y).reshape(-1, rows)
            # Products that vary more than those of independent features would drown the others.
            spread = np.maximum((products**2).mean(axis=1), 1)
            products *= np.sqrt(np.outer(x_weights, y_weights).ravel() / spread)[:, None]
            statistic = float((products.sum(axis=1) ** 2).sum() / rows)
            covariance = products @ products.T / (rows - len(design))
        # The null is a weighted sum of chi-squares. Match three of its moments (Buckley and Eagleson 1988).
        first, second, third = (np.trace(np.linalg.matrix_power(covariance, k)) for k in (1, 2, 3))
        if first < 1e-9:
            return Outcome(0, 0, 0)
        dof = float(second**3 / third**2)
        return Outcome(
            log_chi2_tail(dof + (statistic - first) * math.sqrt(dof / second), dof), statistic, dof
        )


def features(column: Column, design: Array, solver: Array) -> tuple[Array, Array]:
    """One row of unit variance per feature, with the conditioning set regressed out, and their weights."""

    def residuals(curves: Array) -> Array:
        return curves - (curves @ design.T) @ solver

    if column.states is None:
        left = residuals(standardised(column.values)).round(9)  # so that ties stay ties
        curves = residuals(np.vstack([normal_scores(left), waves(left, len(WEIGHTS))[1:]])) * (
            left.std() > 1e-6
        )
    else:
        curves = residuals(indicators(column.values))
    spread = curves.std(axis=1)
    weights = WEIGHTS if column.states is None else spread**2
    return curves / np.where(spread > 1e-6, spread, np.inf)[:, None], weights


def regressors(given: Sequence[Column], rows: int) -> Array:
    """A constant, a curve in each variable, and products of the smoothest parts of each two."""
    room = min(rows // ROWS_PER_REGRESSOR, MOST_REGRESSORS)
    count = max(min(round(1.4 * rows ** (1 / 3)), room // max(len(given), 1) - 2), 1)
    curves = []
    for values, states in given:
        if states is None:
            curves.append(np.vstack([standardised(values), normal_scores(values) ** 2, waves(values, count)]))
        else:
            curves.append(indicators(values, most=rows))
    pairs = list(itertools.combinations(curves, 2))
    degree = min(math.isqrt(max(room - sum(map(len, curves)), 0) // max(len(pairs), 1)), 5)
    products = [(a[:degree, None] * b[:degree]).reshape(-1, rows) for a, b in pairs]
    return np.vstack([np.ones(rows), *curves, *products])


def waves(values: Array, count: int) -> Array:
    """Cosines of the ranks, stretched so that the tails get more room."""
    scores = normal_scores(values)
    places = (quantiles(values) + scores / (2 * np.abs(scores).max() or 1) + 0.5) / 2
    return math.sqrt(2) * np.cos(np.pi * np.arange(1, count + 1)[:, None] * places)


def indicators(codes: Array, most: int = MOST_INDICATORS) -> Array:
    """Of the commonest states."""
    counts = np.bincount(codes)
    states = np.argsort(-counts, kind="stable")[: min(np.count_nonzero(counts), most)]
    return (codes == states[:, None]) * math.sqrt(len(states))


def standardised(values: Array) -> Array:
    return (values - values.mean()) / (values.std() or 1)
