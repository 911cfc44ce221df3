"""Conditional probability distributions: how one variable follows from its parents."""

import copy
import itertools
import math
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from causal.base.checks import as_names, require_number
from causal.base.errors import InputError, listing
from causal.base.memory import require_memory
from causal.network.distributions.inversion import invert
from causal.network.distributions.states import States, as_states, by_configuration

Values = NDArray[Any]  # a variable's numbers, or the positions of its cells among its states
TOLERANCE = 0.01  # how far from one a row may sum. Published tables are rounded.
MOST_SHOWN = 200  # characters of an array in a repr


class Mechanism(Protocol):
    """All that sampling needs."""

    @property
    def parents(self) -> tuple[str, ...]: ...

    @property
    def states(self) -> tuple[Any, ...] | None:
        """None for a continuous variable."""

    def draw(self, parents: Sequence[Values], rows: int, rng: np.random.Generator) -> Values:
        """A value for each row of the parents' values."""


def is_discrete(mechanism: Mechanism) -> bool:
    return mechanism.states is not None


class CPD:
    """A mechanism with a density."""

    parents: tuple[str, ...]
    states: Any = None
    has_zeros = False  # whether it rules out some value, given some values of the parents

    def __repr__(self) -> str:
        head = type(self).__name__ + (f" given {listing(self.parents)}" if self.parents else "")
        states = [f"states {listing(self.states)}"] if is_discrete(self) else []
        numbers = [f"{name} {brief(value)}" for name, value in self._numbers().items() if value is not None]
        return f"<{'; '.join([head, *states, *numbers])}>"

    def _numbers(self) -> dict[str, Any]:
        """The parameters to show, by name. One that waits for the parents' states is None."""
        return {}

    def bind(self, states: States) -> Self:
        """The distribution, checked against its parents' states, with their labels turned to positions."""
        return self

    def with_parents(self, parents: Iterable[str]) -> Self:
        """A copy for other parents, which shares the parameters."""
        twin = copy.copy(self)
        twin.parents = tuple(parents)
        return twin

    @property
    def parameter_count(self) -> int:
        raise NotImplementedError

    def draw(self, parents: Sequence[Values], rows: int, rng: np.random.Generator) -> Values:
        raise NotImplementedError

    def log_density(self, values: Values, parents: Sequence[Values]) -> Values:
        """Of each value, given that row of the parents' values."""
        raise NotImplementedError


class Table(CPD):
    """The distribution of a discrete variable with discrete parents.

    Args:
        states: The variable's labels.
        probabilities: An axis for each parent, then one for the states; or a mapping from the parents'
            states to rows. Rows are rescaled to sum to one. By default they are uniform, ready for `fit`.
        parents: Their names, in the order of the axes.
    """

    def __init__(
        self,
        states: Iterable[Any],
        probabilities: ArrayLike | Mapping[Any, ArrayLike] | None = None,
        parents: Iterable[str] = (),
    ) -> None:
        self.states, self.parents = as_states(states), as_names(parents)
        self._rows = probabilities if isinstance(probabilities, Mapping) else None
        if probabilities is not None and self._rows is None:
            self._fill(probabilities)

    def _numbers(self) -> dict[str, Any]:
        return {"probabilities": getattr(self, "probabilities", None)}

    def _fill(self, probabilities: Any) -> None:
        table = as_numbers("The probabilities", probabilities)
        if table.shape[len(self.parents) :] != (len(self.states),) or not table.size:
            raise InputError(
                f"The table needs an axis for each of {len(self.parents)} parents and a last one of "
                f"{len(self.states)} states, but its shape is {table.shape}."
            )
        totals = table.sum(axis=-1, keepdims=True)
        excess = np.abs(totals - 1)
        if not is_distribution(least := table.min(), excess.max()):
            raise InputError(f"Probabilities can't be negative, and must sum to 1 within {TOLERANCE}.")
        # A row that is off by rounding alone stays as it is, so that files round-trip to the bit.
        self.probabilities = table / np.where(excess < 1e-14, 1, totals)
        self.probabilities.flags.writeable = False
        self.has_zeros = bool(least == 0)

    def _tabulate(self, states: States, shape: tuple[int, ...]) -> Any:
        if self._rows is None:
            return np.full((*shape, len(self.states)), 1 / len(self.states))
        rows: Any = by_configuration(self._rows, self.parents, states)
        if any(np.shape(row) != (len(self.states),) for row in rows):
            raise InputError(f"Each row needs {len(self.states)} probabilities.")
        return np.reshape(rows, (*shape, -1))

    def bind(self, states: States) -> Self:
        if continuous := [parent for parent in self.parents if parent not in states]:
            raise InputError(f"A table can't have the continuous parent {continuous[0]!r}. Use Logistic.")
        shape = tuple(len(states[parent]) for parent in self.parents)
        if not hasattr(self, "probabilities"):
            require_table((*shape, len(self.states)), "Its table")
            bound = copy.copy(self)
            bound._fill(self._tabulate(states, shape))
            bound._rows = None
            return bound
        if self.probabilities.shape[:-1] != shape:
            raise InputError(
                f"Its table has the shape {self.probabilities.shape}, but its parents have "
                f"{listing(shape)} states."
            )
        return self

    @property
    def parameter_count(self) -> int:
        return self.probabilities.size // len(self.states) * (len(self.states) - 1)

    @cached_property
    def _cumulative(self) -> Values:
        cumulative = self.probabilities.reshape(-1, len(self.states)).cumsum(axis=1)
        # Dividing by the last sum makes it exactly one, so an impossible last state is never drawn.
        return np.ascontiguousarray(cumulative / cumulative[:, -1:])

    def draw(self, parents: Sequence[Values], rows: int, rng: np.random.Generator) -> Values:
        numbers = configurations(parents, self.probabilities.shape[:-1], rows)
        if not invert(self._cumulative, rng.random(rows), numbers):
            raise InputError(f"A value of {listing(self.parents)} is no position among its states.")
        return numbers.astype(np.min_scalar_type(-len(self.states)))

    def log_density(self, values: Values, parents: Sequence[Values]) -> Values:
        return log(self.probabilities[(*parents, values)])


class Gaussian(CPD):
    """A linear regression for each configuration of the first few parents, on the others.

    Attributes:
        coefficients: An axis for each such switch, then one for the intercept and the weights.
        variances: An axis for each switch.
    """

    coefficients: Values
    variances: Values

    @classmethod
    def from_arrays(cls, parents: Iterable[str], coefficients: Values, variances: Values) -> Self:
        cpd = cls.__new__(cls)
        cpd.parents, cpd.coefficients, cpd.variances = tuple(parents), coefficients, variances
        cpd.has_zeros = not variances.all()
        return cpd

    def _numbers(self) -> dict[str, Any]:
        return {name: getattr(self, name, None) for name in ("coefficients", "variances")}

    @property
    def switches(self) -> tuple[str, ...]:
        return self.parents[: self.variances.ndim]

    @property
    def regressors(self) -> tuple[str, ...]:
        return self.parents[self.variances.ndim :]

    @property
    def parameter_count(self) -> int:
        return self.coefficients.size + self.variances.size

    def moments(self, parents: Sequence[Values]) -> tuple[Values, Values]:
        """The mean and the variance, given the parents."""
        configuration = tuple(parents[: self.variances.ndim])
        mean, *weights = np.moveaxis(self.coefficients[configuration], -1, 0)
        for weight, parent in zip(weights, parents[self.variances.ndim :], strict=True):
            mean = mean + weight * parent
        return mean, self.variances[configuration]

    def draw(self, parents: Sequence[Values], rows: int, rng: np.random.Generator) -> Values:
        mean, variance = self.moments(parents)
        return mean + np.sqrt(variance) * rng.standard_normal(rows)

    def log_density(self, values: Values, parents: Sequence[Values]) -> Values:
        return log_normal(values, *self.moments(parents))


class LinearGaussian(Gaussian):
    """A weighted sum of the parents, plus an intercept and Gaussian noise."""

    def __init__(self, weights: Mapping[str, float], intercept: float = 0, variance: float = 1) -> None:
        require_number("variance", variance)
        self.parents = as_names(weights)
        self.coefficients = as_numbers("The weights and the intercept", [intercept, *weights.values()])
        if self.coefficients.ndim > 1:
            raise InputError("The weights and the intercept must be single numbers.")
        self.variances, self.has_zeros = np.array(float(variance)), variance == 0

    def _numbers(self) -> dict[str, Any]:
        return {"weights": self.coefficients[1:], "intercept": self.intercept, "variance": self.variance}

    @property
    def weights(self) -> dict[str, float]:
        return dict(zip(self.parents, self.coefficients[1:].tolist(), strict=True))

    @property
    def intercept(self) -> float:
        return float(self.coefficients[0])

    @property
    def variance(self) -> float:
        return float(self.variances)


def brief(numbers: Any) -> str:
    """An array on one line, cut short if it is long."""
    digits: Any = {"float_kind": "{:.4g}".format}
    text = np.array2string(np.asarray(numbers), separator=", ", formatter=digits)
    return textwrap.shorten(text, MOST_SHOWN, placeholder=" ...")


def log(values: ArrayLike) -> Values:
    with np.errstate(divide="ignore"):
        return np.log(values)


def log_normal(values: Values, mean: Values, variance: Values) -> Values:
    """With no variance it is a point mass, whose one value has probability 1."""
    if np.all(variance):
        return -((values - mean) ** 2 / variance + np.log(2 * math.pi * variance)) / 2
    spread = log_normal(values, mean, np.where(variance, variance, 1))
    return np.where(variance, spread, log(np.isclose(values, mean, 1e-9, 1e-12).astype(float)))


def as_numbers(subject: str, numbers: Any) -> Values:
    try:
        array = np.array(numbers, np.float64)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{subject} must be numbers, in rows of one length.") from None
    if not np.isfinite(array).all():
        raise InputError(f"{subject} must be finite numbers.")
    return array


def is_distribution(least: float, excess: float) -> bool:
    """From the least probability and the total's distance from one. Three times 0.33 passes."""
    return bool(least >= 0 and abs(excess) <= TOLERANCE + 1e-12)


def configurations(columns: Sequence[Values], sizes: Sequence[int], rows: int) -> Values:
    """The number of each row's configuration, in which the last column changes fastest.

    Unlike `number_strata`, it counts those that never occur, since it is a place in a table.
    """
    number = columns[0].astype(np.intp) if len(columns) else np.zeros(rows, np.intp)
    for values, size in zip(columns[1:], sizes[1:], strict=True):
        number *= size
        number += values
    return number


def grid(sizes: Sequence[int]) -> Values:
    """All configurations in that order, with a row for each variable."""
    return np.indices(sizes).reshape(len(sizes), math.prod(sizes))


def labelled_grid(parents: Iterable[str], states: States) -> Iterable[tuple[Any, ...]]:
    return itertools.product(*(states[parent] for parent in parents))


def require_table(shape: Sequence[int], subject: str, alternative: str = "Give it fewer parents.") -> None:
    if len(shape) > 60:  # NumPy's arrays have at most 64 axes
        raise InputError(f"{subject} would have {len(shape)} axes. {alternative}")
    cells = math.prod(shape)
    require_memory(48 * cells, f"{subject}, of {cells:,} cells,", alternative)
