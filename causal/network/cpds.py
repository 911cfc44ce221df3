"""Conditional probability distributions: how one variable follows from its parents."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from causal.checks import InputError, as_names, listing, require_number

Values = NDArray[Any]  # a variable's numbers, or the positions of its cells among its states
TOLERANCE = 0.01  # how far from one a row may sum. Published tables are rounded.


class CPD(Protocol):
    @property
    def parents(self) -> tuple[str, ...]: ...

    @property
    def states(self) -> tuple[Any, ...] | None:
        """None for a continuous variable."""

    def draw(self, parents: Sequence[Values], rows: int, rng: np.random.Generator) -> Values:
        """A value for each row of the parents' values."""


class Table:
    """The distribution of a discrete variable with discrete parents.

    Args:
        states: The variable's labels.
        probabilities: An axis for each parent, then one for the states. Rows are rescaled to sum to one.
        parents: Their names, in the order of the axes.
    """

    def __init__(self, states: Iterable[Any], probabilities: ArrayLike, parents: Iterable[str] = ()) -> None:
        self.states, self.parents = tuple(states), as_names(parents)
        table = np.array(probabilities, np.float64)
        if len(set(self.states)) < len(self.states):
            raise InputError(f"A state is listed twice among {listing(self.states)}.")
        if table.shape[len(self.parents) :] != (len(self.states),):
            raise InputError(
                f"The table needs an axis for each of {len(self.parents)} parents and a last one of "
                f"{len(self.states)} states, but its shape is {table.shape}."
            )
        totals = table.sum(axis=-1, keepdims=True)
        if not is_distribution(table.min(), np.abs(totals - 1).max()):
            raise InputError(f"Probabilities can't be negative, and must sum to 1 within {TOLERANCE}.")
        self.probabilities = table / totals
        self.probabilities.flags.writeable = False
        cumulative = table.reshape(-1, len(self.states)).cumsum(axis=1)
        # Dividing by the last sum makes it exactly one, so an impossible last state is never drawn.
        self._thresholds = (cumulative[:, :-1] / cumulative[:, -1:]).T.copy()

    def draw(self, parents: Sequence[Values], rows: int, rng: np.random.Generator) -> Values:
        configuration = np.zeros(rows, np.intp)
        for values, size in zip(parents, self.probabilities.shape, strict=False):
            configuration *= size
            configuration += values
        passed = self._thresholds.take(configuration, axis=1) <= rng.random(rows)
        return passed.sum(axis=0, dtype=np.min_scalar_type(-len(self.states)))


def is_distribution(least: float, excess: float) -> bool:
    """From the least probability and the total's distance from one. Three times 0.33 passes."""
    return bool(least >= 0 and abs(excess) <= TOLERANCE + 1e-12)


class LinearGaussian:
    """A weighted sum of the parents, plus an intercept and Gaussian noise."""

    states = None

    def __init__(self, weights: Mapping[str, float], intercept: float = 0, variance: float = 1) -> None:
        require_number("variance", variance)
        self.weights = {parent: float(weight) for parent, weight in weights.items()}
        self.parents, self.intercept, self.variance = tuple(weights), float(intercept), variance

    def draw(self, parents: Sequence[Values], rows: int, rng: np.random.Generator) -> Values:
        values = rng.normal(self.intercept, self.variance**0.5, rows)
        for weight, parent in zip(self.weights.values(), parents, strict=True):
            values += weight * parent
        return values
