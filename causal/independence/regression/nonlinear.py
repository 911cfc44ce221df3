"""A test for dependence of any smooth kind, at a cost that is linear in the rows.

Like the randomised conditional correlation test (Strobl, Zhang and Visweswaran 2019), it regresses features
of x and of y on features of the conditioning set, and asks whether what is left is correlated. Its features
are fixed, and in each product one is of a residual: under additive noise that hardly depends on the set, so a
rough fit does little harm.
"""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from causal.base.arrays import Array
from causal.data.columns import CategoricalColumn, Column, ContinuousColumn
from causal.data.regression import indicators, quantiles, standardised
from causal.independence.function import ArrayTest, CallbackOutcome
from causal.kernels.special import log_chi2_tail
from causal.kernels.threads import blas_for

# The weights of each variable's features, the smoothest first.
NOISE, SHAPE = np.array([1, 0.7, 0.35, 0.2]), np.linspace(0.6, 0.3, 8)
MOST_INDICATORS = 12
MOST_REGRESSORS, ROWS_PER_REGRESSOR = 150, 4


@dataclass(frozen=True)
class NonlinearTest(ArrayTest):
    """Finds curved, product and variance dependence, among continuous or mixed columns."""

    def run(self, x: Column, y: Column, given: Sequence[Column]) -> CallbackOutcome:
        rows = len(x.values)
        design = regressors(given, rows)
        if rows <= len(design) + 3:
            return CallbackOutcome(0, 0, 0)
        with blas_for(rows * (len(design) + 32) ** 2):
            factor = np.linalg.cholesky(design @ design.T + 1e-9 * rows * np.eye(len(design)))
            basis = np.linalg.inv(factor) @ design
            of_x, of_y = (features(v, basis) for v in (x, y))
            blocks = (of_x.noise, of_y.noise), (of_x.shape, of_y.mean), (of_x.mean, of_y.shape)
            products = np.vstack([a.times(b) for a, b in blocks])
            statistic = float((products.sum(axis=1) ** 2).sum() / rows)
            covariance = products @ products.T / (rows - len(design))
        # The null is a weighted sum of chi-squares. Match three of its moments (Buckley and Eagleson 1988).
        first, second, third = (np.trace(np.linalg.matrix_power(covariance, k)) for k in (1, 2, 3))
        if first < 1e-9:
            return CallbackOutcome(0, 0, 0)
        dof = float(second**3 / third**2)
        return CallbackOutcome(
            log_chi2_tail(dof + (statistic - first) * math.sqrt(dof / second), dof), statistic, dof
        )


class FeatureBlock(NamedTuple):
    curves: Array  # one row of unit variance per feature, with the conditioning set regressed out
    weights: Array

    def times(self, other: "FeatureBlock") -> Array:
        products = (self.curves[:, None] * other.curves).reshape(-1, self.curves.shape[1])
        # Products that vary more than those of independent features would drown the others.
        spread = np.maximum(mean_squares(products), 1)
        return products * np.sqrt(np.outer(self.weights, other.weights).ravel() / spread)[:, None]


class VariableFeatures(NamedTuple):
    noise: FeatureBlock  # of the residual
    mean: FeatureBlock  # the residual itself
    shape: FeatureBlock  # of the variable, through which it may move the other's mean


def features(column: Column, basis: Array) -> VariableFeatures:
    """The basis is orthonormal, and spans the regressors."""

    def residuals(curves: Array) -> Array:
        return curves - (curves @ basis.T) @ basis

    def block(curves: Array, weights: Array | None = None) -> FeatureBlock:
        spread = np.sqrt(mean_squares(left := residuals(curves)))
        return FeatureBlock(
            left / np.where(spread > 1e-6, spread, np.inf)[:, None], spread**2 if weights is None else weights
        )

    if isinstance(column, CategoricalColumn):
        states = block(common_indicators(column.values))
        return VariableFeatures(states, states, FeatureBlock(states.curves[:0], np.empty(0)))
    left = residuals(standardised(column.values)).round(9)  # so that ties stay ties
    varies = left.std() > 1e-6
    scores, waves = scores_and_waves(left, len(NOISE))
    noise = block(np.vstack([scores, waves[1:]]) * varies, NOISE)
    shape = block(scores_and_waves(column.values, len(SHAPE))[1] * varies, SHAPE)
    return VariableFeatures(noise, FeatureBlock(noise.curves[:1], NOISE[:1]), shape)


def regressors(given: Sequence[Column], rows: int) -> Array:
    """A constant, a curve in each variable, and products of the smoothest parts of each two."""
    room = min(rows // ROWS_PER_REGRESSOR, MOST_REGRESSORS)
    count = max(min(round(1.4 * rows ** (1 / 3)), room // max(len(given), 1) - 2), 1)
    curves = []
    for column in given:
        values = column.values
        if isinstance(column, ContinuousColumn):
            scores, waves = scores_and_waves(values, count)
            curves.append(np.vstack([standardised(values), scores**2, waves]))
        else:
            curves.append(common_indicators(values, most=rows))
    pairs = list(itertools.combinations(curves, 2))
    degree = min(math.isqrt(max(room - sum(map(len, curves)), 0) // max(len(pairs), 1)), 5)
    products = [(a[:degree, None] * b[:degree]).reshape(-1, rows) for a, b in pairs]
    return np.vstack([np.ones(rows), *curves, *products])


def scores_and_waves(values: Array, count: int) -> tuple[Array, Array]:
    """The normal scores, and cosines of the ranks, stretched so that the tails get more room."""
    scores = ndtri(ranks := quantiles(values))
    places = (ranks + scores / (2 * np.abs(scores).max() or 1) + 0.5) / 2
    waves = np.full((count + 1, len(values)), math.sqrt(2))
    twice = 2 * np.cos(np.pi * places)
    waves[1] = twice / math.sqrt(2)
    for k in range(1, count):  # Chebyshev's recurrence
        np.subtract(twice * waves[k], waves[k - 1], out=waves[k + 1])
    return scores, waves[1:]


def common_indicators(codes: Array, most: int = MOST_INDICATORS) -> Array:
    """Of the commonest states."""
    counts = np.bincount(codes)
    states = np.argsort(-counts, kind="stable")[: min(np.count_nonzero(counts), most)]
    return indicators(codes, states) * math.sqrt(len(states))


def mean_squares(curves: Array) -> Array:
    return np.vecdot(curves, curves) / curves.shape[1]
