"""Distributions with more structure than a table or one regression."""

import copy
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Self

import numpy as np

from causal.base.checks import as_names, require_known, require_number
from causal.base.errors import InputError, listing
from causal.data.regression import indicators, log_softmax
from causal.network.distributions.cpds import (
    CPD,
    Gaussian,
    LinearGaussian,
    Table,
    Values,
    as_numbers,
    labelled_grid,
    log,
)
from causal.network.distributions.states import States, as_states, by_configuration, on_position, position


class Deterministic(Table):
    """A discrete variable that is a function of discrete parents.

    Args:
        states: The variable's labels.
        function: Takes a state of each parent, and returns a state. A mapping will do too.
        parents: Their names, in the order of the arguments.
    """

    def __init__(
        self, states: Iterable[Any], function: Callable[..., Any] | Mapping[Any, Any], parents: Iterable[str]
    ) -> None:
        super().__init__(states, None, parents)
        self._rows: Any = function

    @classmethod
    def from_positions(cls, states: Iterable[Any], results: Any, parents: Iterable[str]) -> Self:
        """From each result's position among the states, in an array with an axis for each parent."""
        cpd = cls(states, {}, parents)
        cpd._fill(np.array(results)[..., None] == np.arange(len(cpd.states)))
        return cpd

    def _tabulate(self, states: States, shape: tuple[int, ...]) -> Values:
        if callable(self._rows):
            results = [self._rows(*labels) for labels in labelled_grid(self.parents, states)]
        else:
            results = by_configuration(self._rows, self.parents, states)
        chosen = np.reshape([position("The result", result, self.states) for result in results], (*shape, 1))
        return chosen == np.arange(len(self.states))

    @property
    def parameter_count(self) -> int:
        return 0


class NoisyOr(CPD):
    """A variable that is on unless the leak and all its active parents fail to turn it on.

    Args:
        failures: For each two-state parent, the probability that it fails when active.
        leak: The probability of being on with no active parent.
        states: The labels for off and on.
        active: The active state of a parent whose labels don't tell: they are neither this variable's,
            nor a pair such as no and yes.
    """

    def __init__(
        self,
        failures: Mapping[str, float],
        leak: float = 0,
        states: Iterable[Any] = (False, True),
        active: Mapping[str, Any] | None = None,
    ) -> None:
        require_number("leak", leak, 0, 1)
        self.parents, self.states, self.leak = as_names(failures), as_states(states), float(leak)
        self.q = as_numbers("The failure probabilities", list(failures.values()))
        if self.q.ndim > 1 or ((self.q < 0) | (self.q > 1)).any():
            raise InputError("Each failure probability must be a number between 0 and 1.")
        if len(self.states) != 2 or on_position(self.states) == 0:
            raise InputError(f"A noisy-OR has two states, off and then on, not {listing(self.states)}.")
        require_known("parent", active or (), self.parents)
        self._active = [(active or {}).get(parent) for parent in self.parents]

    def _numbers(self) -> dict[str, Any]:
        return {"failures": self.q, "leak": self.leak}

    @property
    def has_zeros(self) -> bool:  # type: ignore[override]
        return not (0 < self.leak < 1 and self.q.all())

    @property
    def failures(self) -> dict[str, float]:
        return dict(zip(self.parents, self.q.tolist(), strict=True))

    def bind(self, states: States) -> Self:
        on = []
        for parent, label in zip(self.parents, self._active, strict=True):
            if len(labels := states.get(parent, ())) != 2:
                raise InputError(f"The parents of a noisy-OR need two states, unlike {parent!r}.")
            if label is None and self.states in (labels, labels[::-1]):
                label = self.states[1]
            on.append(on_position(labels) if label is None else position(parent, label, labels))
            if on[-1] is None:
                raise InputError(f"Say which state of {parent!r} is active: active={{{parent!r}: ...}}.")
        bound = copy.copy(self)
        bound.on = np.array(on, np.int64)
        return bound

    on: Values  # the position of each parent's active state

    @property
    def parameter_count(self) -> int:
        return len(self.parents) + 1

    def _log_off(self, parents: Sequence[Values]) -> Values:
        total = log(1 - self.leak)
        for values, on, log_failure in zip(parents, self.on, log(self.q), strict=True):
            total = total + np.where(values == on, log_failure, 0)
        return total

    def draw(self, parents: Sequence[Values], rows: int, rng: np.random.Generator) -> Values:
        return (rng.random(rows) >= np.exp(self._log_off(parents))).astype(np.int8)

    def log_density(self, values: Values, parents: Sequence[Values]) -> Values:
        off = self._log_off(parents)
        return np.where(values, log(-np.expm1(off)), off)


class Logistic(CPD):
    """A discrete variable whose log-odds, of each later state against the first, are linear in the parents.

    Args:
        states: The variable's labels.
        weights: A weight for each continuous parent. A discrete one maps its states to weights, with 0 for
            those left out. With more than two states, a weight is a list, with an entry for each later state.
        intercept: Likewise.

    Attributes:
        coefficients: A column for each later state. The rows are the intercept, then one for each continuous
            parent and one for each later state of a discrete parent.
    """

    coefficients: Values
    sizes: tuple[int, ...]  # each parent's number of states, or 0

    def __init__(self, states: Iterable[Any], weights: Mapping[str, Any], intercept: Any = 0) -> None:
        self.states, self.parents = as_states(states), as_names(weights)
        self._intercept, self._weights = self._row(intercept), list(weights.values())

    def _numbers(self) -> dict[str, Any]:
        return {"coefficients": getattr(self, "coefficients", None)}

    def _row(self, weight: Any) -> Values:
        row, width = as_numbers("The weights", weight), len(self.states) - 1
        if row.shape != (width,) and (row.ndim or (width > 1 and row)):
            raise InputError(f"A weight needs {width} numbers, one for each state after the first.")
        return np.broadcast_to(row, width)

    def bind(self, states: States) -> Self:
        sizes = tuple(len(states.get(parent, ())) for parent in self.parents)
        if getattr(self, "sizes", None) == sizes:
            return self
        rows = [self._intercept]
        for parent, weight in zip(self.parents, self._weights, strict=True):
            if parent not in states:
                rows.append(self._row(weight))
                continue
            if not isinstance(weight, Mapping):
                if (on := on_position(states[parent])) is None:
                    raise InputError(
                        f"The discrete parent {parent!r} needs a mapping from states to weights."
                    )
                weight = {states[parent][on]: weight}
            by_state = np.zeros((len(states[parent]), len(self.states) - 1))
            for label, entry in weight.items():
                by_state[position(parent, label, states[parent])] = self._row(entry)
            rows[0] = rows[0] + by_state[0]
            rows.extend(by_state[1:] - by_state[0])
        bound = copy.copy(self)
        bound.sizes, bound.coefficients = sizes, np.array(rows)
        return bound

    def with_coefficients(self, coefficients: Values) -> Self:
        twin = copy.copy(self)
        twin.coefficients = coefficients
        return twin

    @property
    def parameter_count(self) -> int:
        return self.coefficients.size

    def design(self, parents: Sequence[Values], rows: int) -> Values:
        columns = [np.ones((rows, 1))]
        for values, size in zip(parents, self.sizes, strict=True):
            columns.append(indicators(values, np.arange(1, size)).T if size else values[:, None])
        return np.hstack(columns)

    def draw(self, parents: Sequence[Values], rows: int, rng: np.random.Generator) -> Values:
        logs = log_softmax(self.design(parents, rows) @ self.coefficients)
        return (logs + rng.gumbel(size=logs.shape)).argmax(axis=1)

    def log_density(self, values: Values, parents: Sequence[Values]) -> Values:
        logs = log_softmax(self.design(parents, len(values)) @ self.coefficients)
        return logs[np.arange(len(values)), values]


class ConditionalGaussian(Gaussian):
    """A linear Gaussian for each configuration of the discrete parents.

    Args:
        cases: A mapping from the discrete parents' states to a `LinearGaussian` of the continuous ones.
        parents: The discrete parents, in the order of the keys.
    """

    def __init__(self, cases: Mapping[Any, LinearGaussian], parents: Iterable[str]) -> None:
        if not all(isinstance(case, LinearGaussian) for case in cases.values()):
            raise InputError("Each case must be a LinearGaussian.")
        self._regressors = tuple(dict.fromkeys(name for case in cases.values() for name in case.parents))
        self._cases, self.parents = dict(cases), (*as_names(parents), *self._regressors)

    def bind(self, states: States) -> Self:
        is_bound = hasattr(self, "variances")
        switches = self.switches if is_bound else self.parents[: len(self.parents) - len(self._regressors)]
        if wrong := [parent for parent in self.parents if (parent in switches) != (parent in states)]:
            raise InputError(
                f"Discrete parents choose the case and others have weights, unlike {wrong[0]!r}."
            )
        shape = tuple(len(states[parent]) for parent in switches)
        if is_bound:
            if self.variances.shape != shape:
                raise InputError(f"It has {self.variances.size} cases, and needs {math.prod(shape)}.")
            return self
        cases = by_configuration(self._cases, switches, states)
        rows = [[case.intercept, *(case.weights.get(name, 0) for name in self._regressors)] for case in cases]
        variances = np.reshape([case.variance for case in cases], shape)
        return self.from_arrays(self.parents, np.reshape(rows, (*shape, -1)), variances)
