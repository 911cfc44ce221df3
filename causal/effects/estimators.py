"""The estimate of an effect from rows, once the graph has said what to adjust for."""

import math
import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from causal.base.arrays import Array
from causal.base.checks import require_number
from causal.base.errors import DataError, OptionError, listing
from causal.base.memory import require_memory
from causal.data.columns import CategoricalColumn, Column
from causal.data.regression import number_strata
from causal.data.table import Data
from causal.network.distributions.states import position

RESAMPLES = 400  # for the standard error of a front-door estimate


class NoEvidence(DataError):
    """The rows that bear on an effect are too few, or the cause doesn't vary in them."""


class Estimate(NamedTuple):
    value: float
    error: float = 0
    dof: float = math.inf
    rows: int = 0
    means: tuple[float, float] | None = None  # of the outcome under treatment and control
    guessed: float = 0  # the share of the population whose stratum lacks treated or control rows

    def interval(self, level: float) -> tuple[float, float]:
        margin = float(stdtrit(self.dof, (1 + level) / 2)) * self.error
        return self.value - margin, self.value + margin


class Query:
    """A cause with its contrast, and an outcome with its state.

    Attributes:
        x: The cause's column.
        y: The outcome's numbers, or the indicator of its state.
        contrast: The treated and control values, or positions among the states. None means per unit.
    """

    def __init__(self, data: Data, cause: str, outcome: str, contrast: Any = None, state: Any = None) -> None:
        self.data, self.cause, self.outcome = data, cause, outcome
        self.x, own = data.cells([cause, outcome])
        if contrast is not None and (isinstance(contrast, str) or np.shape(contrast) != (2,)):
            raise OptionError(f"contrast must be a pair (treated, control), not {contrast!r}.")
        self.contrast: Sequence[Any] | None = contrast
        if isinstance(self.x, CategoricalColumn):
            self.contrast = positions(self.x, cause, contrast, "contrast, the treated one first")
        else:
            for value in () if contrast is None else contrast:
                require_number(f"A value of {cause}", value, -math.inf)
        if self.contrast is not None and self.contrast[0] == self.contrast[1]:
            raise OptionError(f"contrast needs two different values, not {contrast!r}.")
        if not isinstance(own, CategoricalColumn) and state is not None:
            raise OptionError(f"{outcome!r} is continuous, so it takes no state.")
        self.y, self.is_chance, self.state = own.values, isinstance(own, CategoricalColumn), None
        if isinstance(own, CategoricalColumn):
            chosen = positions(own, outcome, None if state is None else [state], "state")[0]
            self.y, self.state = (own.values == chosen).astype(np.float64), own.states[chosen]

    @property
    def levels(self) -> tuple[Any, ...]:
        """The contrast in the user's terms."""
        if self.contrast is None:
            return None, None
        return tuple(
            value if not isinstance(self.x, CategoricalColumn) else self.x.states[value]
            for value in self.contrast
        )

    def __str__(self) -> str:
        outcome = f"P({self.outcome} = {self.state})" if self.is_chance else self.outcome
        how = "per unit" if self.contrast is None else "{} against {}".format(*self.levels)
        return f"{self.cause} ({how}) on {outcome}"


def positions(column: CategoricalColumn, name: str, states: Any, option: str) -> list[int]:
    """Of two states, the second is the default and the first the control."""
    labels = tuple(column.states.tolist())
    if states is None and len(labels) > 2:
        raise OptionError(f"{name!r} has the states {listing(labels)}. Choose with the option {option}.")
    return [1, 0] if states is None else [position(name, state, labels) for state in states]


def strata_of(columns: Sequence[Column], rows: int) -> Array:
    return number_strata((column.values for column in columns), rows)


def features(columns: Sequence[Column], rows: int) -> Array:
    """As [row, regressor]."""
    widths = [len(column.states) if isinstance(column, CategoricalColumn) else 1 for column in columns]
    require_memory(80 * rows * sum(widths), "This regression", "Adjust for fewer states.")
    return np.vstack([np.empty((0, rows)), *(column.regressors() for column in columns)]).T


def adjusted(query: Query, given: Sequence[str], fitted: Array, population: Array) -> Estimate:
    """Fit the outcome to the cause and these variables on some rows, and average over a population."""
    columns, x = query.data.cells(given), query.x.values[fitted]
    if isinstance(query.x, CategoricalColumn) and query.contrast is not None:
        if not all((x == state).any() for state in query.contrast):
            raise NoEvidence(f"The rows that bear on the effect of {query} lack one of the two states.")
        fitted = fitted & np.isin(query.x.values, query.contrast)
    elif len(x) < 3 or x.min() == x.max():
        raise NoEvidence(f"{query.cause!r} doesn't vary in the rows that bear on the effect of {query}.")
    if all(isinstance(column, CategoricalColumn) for column in (query.x, *columns)):
        return stratified(query, strata_of(columns, len(fitted)), fitted, population)
    return regressed(query, features(columns, len(fitted)), fitted, population)


def stratified(query: Query, strata: Array, fitted: Array, population: Array) -> Estimate:
    """The adjustment formula itself. A stratum that lacks one arm gets the others' mean difference."""
    assert query.contrast is not None
    size, y = strata.max() + 1, query.y[fitted]
    cells = strata[fitted] + size * (query.x.values[fitted] != query.contrast[0])
    counts, sums = (np.bincount(cells, weights, 2 * size).reshape(2, -1) for weights in (None, y))
    shares, whole = np.bincount(strata[population], minlength=size) / population.sum(), counts.all(axis=0)
    if not shares[whole].any():
        raise NoEvidence(f"No stratum has both treated and control rows for the effect of {query}.")
    means = sums / np.maximum(counts, 1)
    weights = shares * whole / shares[whole].sum()
    value = weights @ (gaps := means[0] - means[1])
    dof = float(max(len(y) - int(np.count_nonzero(counts)), 1))
    if query.is_chance:  # with half a row of each kind, so that a pure cell still has a variance
        variances, dof = (sums + 0.5) * (counts - sums + 0.5) / (counts + 1) ** 2, math.inf
    else:  # likewise, with one row at the pooled variance
        squares = np.bincount(cells, (y - means.ravel()[cells]) ** 2, 2 * size).reshape(2, -1)
        variances = (squares + squares.sum() / dof) / np.maximum(counts, 1)
    within = weights**2 @ (variances / np.maximum(counts, 1)).sum(axis=0)
    between = weights @ (gaps - value) ** 2 / population.sum()
    both = arm_means(means, counts > 0, float(value), shares)
    return Estimate(float(value), math.sqrt(within + between), dof, len(y), both, float(shares[~whole].sum()))


def regressed(query: Query, covariates: Array, fitted: Array, population: Array) -> Estimate:
    """A linear or logistic model. With a categorical cause, each arm has its own coefficients.

    A row whose design under some arm lies outside the span of the fitted rows has no prediction there, as
    when its category is never treated. It gets the others' mean effect.
    """
    from statsmodels.genmod.families import Binomial
    from statsmodels.genmod.generalized_linear_model import GLM
    from statsmodels.regression.linear_model import OLS

    x, base = query.x.values, np.column_stack([np.ones(len(covariates)), covariates])
    centre, unit = x.mean(), x.std()

    def design(cause: Any, rows: Array) -> Array:
        values = np.broadcast_to(cause, x.shape)[rows, None]
        if not isinstance(query.x, CategoricalColumn) or query.contrast is None:
            return np.hstack([base[rows], (values - centre) / unit])
        return np.hstack([base[rows] * (values == state) for state in query.contrast])

    observed, y = design(x, fitted), query.y[fitted]
    if len(y) <= observed.shape[1]:
        raise NoEvidence(f"{len(y):,} rows are too few to fit the effect of {query}.")
    squares, axes = np.linalg.eigh(observed.T @ observed)
    spanned = squares > 1e-13 * squares[-1]
    step = 1e-4 * unit  # an effect per unit is the mean slope
    levels, span = ((x + step, x - step), 2 * step) if query.contrast is None else (query.contrast, 1)
    designs = [design(level, population) for level in levels]
    known = np.array([(np.abs(own @ axes[:, ~spanned]) < 1e-6).all(axis=1) for own in designs])
    if not (whole := known.all(axis=0)).any():
        raise NoEvidence(f"What must be adjusted for leaves no variation to show the effect of {query}.")
    if not spanned.all():
        observed, *designs = (own @ axes[:, spanned] for own in (observed, *designs))
    for state in levels if query.is_chance and isinstance(query.x, CategoricalColumn) else ():
        if np.ptp(y[arm := x[fitted] == state]) == 0:  # half a row of each kind, or it would have no variance
            y[arm] = (y[arm].sum() + 0.5) / (arm.sum() + 1)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # a variable that predicts the outcome perfectly
        fit = GLM(y, observed, Binomial()).fit() if query.is_chance else OLS(y, observed).fit()
        covariance = fit.cov_params() if query.is_chance else robust_covariance(fit)
        outcomes = np.array([fit.predict(own) for own in designs])
    slopes = (outcomes * (1 - outcomes) if query.is_chance else np.ones_like(outcomes)) * whole
    gradient = (slopes[0] @ designs[0] - slopes[1] @ designs[1]) / whole.sum() / span
    value = float((gaps := (outcomes[0] - outcomes[1])[whole] / span).mean())
    error = math.sqrt(max(gradient @ covariance @ gradient, 0) + gaps.var() / len(gaps))
    means = None if query.contrast is None else arm_means(outcomes, known, value, 1)
    dof = math.inf if query.is_chance else fit.df_resid
    return Estimate(value, error, dof, len(y), means, float(1 - whole.mean()))


def arm_means(outcomes: Array, known: Array, effect: float, weights: Any) -> tuple[float, float]:
    """Under treatment and control. Where just one arm is known, the other differs from it by the effect."""
    controls = np.where(known[1], outcomes[1], outcomes[0] - effect)
    control = float(np.average(controls, weights=weights * known.any(axis=0)))
    return control + effect, control


def robust_covariance(fit: Any) -> Array:
    """HC3, or HC1 where a row that alone has some state makes that undefined."""
    leverage = np.einsum("ij,ji->i", fit.model.wexog, fit.model.pinv_wexog)
    return fit.cov_HC3 if leverage.max() < 0.999 else fit.cov_HC1


def through_front_door(
    query: Query, mediators: Sequence[str], rows: Array, rng: np.random.Generator
) -> Estimate:
    """The cause's effect on the mediators, times theirs on the outcome given the cause."""
    columns = query.data.cells(mediators)
    if all(isinstance(column, CategoricalColumn) for column in columns):
        strata = strata_of(columns, len(rows))
        columns = [CategoricalColumn(strata, pd.RangeIndex(strata.max() + 1))]
    table = np.column_stack([query.x.values, query.y, features(columns, len(rows))])[rows]

    def slopes(inputs: Array, outputs: Array) -> Array:
        return np.linalg.lstsq(inputs - inputs.mean(axis=0), outputs - outputs.mean(axis=0))[0]

    def formula(sample: Array) -> float:
        x, y, m = sample[:, 0], sample[:, 1], sample[:, 2:]
        if not isinstance(query.x, CategoricalColumn) or query.contrast is None:
            change = 1 if query.contrast is None else query.contrast[0] - query.contrast[1]
            return float(change * slopes(x[:, None], m)[0] @ slopes(np.column_stack([m, x]), y)[:-1])
        treated, control = (m[x == state].mean(axis=0) for state in query.contrast)
        return float(
            (treated - control) @ sum(np.mean(x == s) * slopes(m[x == s], y[x == s]) for s in np.unique(x))
        )

    x = table[:, 0]
    if len(np.unique(x)) < 2 or (
        isinstance(query.x, CategoricalColumn) and not np.isin(query.contrast or (), x).all()
    ):
        raise NoEvidence(f"The cause doesn't vary as asked in the rows that bear on the effect of {query}.")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # a resample may miss a rare state
        again = [formula(table[rng.integers(len(table), size=len(table))]) for _ in range(RESAMPLES)]
    return Estimate(formula(table), float(np.nanstd(again)), rows=len(table))
