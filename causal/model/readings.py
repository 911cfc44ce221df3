"""How one column becomes features: as it is, transformed, by its levels, or as indicators."""

import enum
import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from causal.base.arrays import Array
from causal.data.columns import CategoricalColumn, Column
from causal.data.regression import standardised
from causal.kernels.jit import kernel, reduction

# A skewness or kurtosis this many standard errors from the normal's is no accident, among any number of
# columns.
CLEARLY = 5
# Where one value takes this share of the rows, no smooth transformation can make a column normal.
LARGE_ATOM = 0.1
MOST_CURVE_TERMS = 8


class Form(enum.StrEnum):
    NUMBERS = "numbers"
    LOGARITHM = "logarithms"
    SCORES = "normal scores"
    LEVELS = "ordered levels"
    INDICATORS = "indicators"


@dataclass(frozen=True, eq=False)
class Reading:
    """A column in one form. Features are standardised, as [feature, row], with NaN for missing."""

    column: Column
    form: Form

    @property
    def is_smooth(self) -> bool:
        """Whether it has a density, and so residuals that mean something."""
        return self.form not in (Form.LEVELS, Form.INDICATORS)

    @cached_property
    def observed(self) -> Array:
        return ~self.column.missing

    @cached_property
    def numbers(self) -> Array:
        """Of the observed cells."""
        numbers = self.column.numbers
        assert numbers is not None
        return numbers if self.observed.all() else numbers[self.observed]

    @cached_property
    def features(self) -> Array:
        match self.form:
            case Form.NUMBERS:
                rows = [self.numbers]
            case Form.LOGARITHM:
                rows = [np.log(self.numbers)]
            case Form.SCORES | Form.LEVELS:
                _, levels, counts = np.unique(self.numbers, return_inverse=True, return_counts=True)
                rows = [level_scores(counts)[levels]]
            case Form.INDICATORS:
                rows = list(self.column.at(self.observed).regressors())
        return self._in_all_rows(np.array([standardised(row) for row in rows]))

    @cached_property
    def curves(self) -> Array:
        """Features for a curve in this variable, the smoothest first, orthogonal to its straight line."""
        line = self.features[0, self.observed]
        count = min(len(np.unique(line)) - 2, MOST_CURVE_TERMS)
        powers = np.polynomial.legendre.legvander(squashed(line), MOST_CURVE_TERMS).T
        ordered = np.vstack([powers[0], line, powers[2], powers[1], powers[3:]])[: 2 + count]
        basis = np.linalg.qr(ordered.T)[0].T
        return self._in_all_rows(basis[2:] * math.sqrt(len(line)))

    def without(self, cells: Array) -> "Reading":
        """With these cells of a continuous column missing too."""
        return Reading(self.column.with_values(np.where(cells, np.nan, self.column.values)), self.form)

    def _in_all_rows(self, features: Array) -> Array:
        if features.shape[1] == len(self.observed):
            return features
        whole = np.full((len(features), len(self.observed)), np.nan)
        whole[:, self.observed] = features
        return whole


def squashed(standard: Array) -> Array:
    """A standardised variable within (-1, 1), so that no polynomial of it is ruled by a few rows."""
    return standard / np.sqrt(standard * standard + 4)


def cut_points(counts: Array) -> tuple[Array, Array]:
    """Where a standard normal is cut to give levels with these counts, and its density there."""
    from scipy.special import ndtri

    cuts = ndtri(np.cumsum(counts)[:-1] / counts.sum())
    return cuts, np.exp(-(cuts**2) / 2) / math.sqrt(2 * math.pi)


def level_scores(counts: Array) -> Array:
    """The mean of a standard normal within each level. Without ties, these are the usual normal scores."""
    _, density = cut_points(counts)
    return -np.diff(density, prepend=0, append=0) * counts.sum() / counts


def first_reading(column: Column) -> Reading:
    """The form that a column's own values call for. Normal scores are safe until the graph says more."""
    if isinstance(column, CategoricalColumn):
        return Reading(column, Form.INDICATORS)
    plain = Reading(column, Form.NUMBERS)
    skewness, kurtosis, repeats = shape_of(column.values if column.is_complete else plain.numbers)
    is_normal = max(abs(skewness), abs(kurtosis)) < CLEARLY
    # A large atom shows in some two successive rows, which spares most columns a sort.
    if (repeats or not is_normal) and has_large_atom(plain.numbers):
        return Reading(column, Form.LEVELS)
    return plain if is_normal else Reading(column, Form.SCORES)


def has_large_atom(numbers: Array) -> bool:
    largest = np.unique(numbers, return_counts=True)[1].max()
    return bool(largest >= max(LARGE_ATOM * len(numbers), CLEARLY))


@reduction
def power_sums(numbers: Array, centre: float, unit: float) -> tuple[float, float, float, float]:
    first = second = third = fourth = 0.0
    for i in range(len(numbers)):
        deviation = (numbers[i] - centre) * unit
        square = deviation * deviation
        first += deviation
        second += square
        third += square * deviation
        fourth += square * square
    return first, second, third, fourth


@kernel
def shape_of(numbers: Array) -> tuple[float, float, int]:
    """The skewness and excess kurtosis, in standard errors of a normal sample's, and how many rows repeat the
    one before."""
    rows, repeats = len(numbers), 0
    for i in range(1, rows):
        repeats += numbers[i] == numbers[i - 1]
    first, second, _, _ = power_sums(numbers, numbers[0], 1.0)
    _, second, third, fourth = power_sums(numbers, numbers[0] + first / rows, math.sqrt(rows / second))
    variance = second / rows
    skewness, kurtosis = third / rows / variance**1.5, fourth / rows / variance**2 - 3
    return skewness / math.sqrt(6 / rows), kurtosis / math.sqrt(24 / rows), repeats
