"""The estimate of an effect from rows, once the graph has said what to adjust for."""

import math
import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit, logit, stdtrit

from causal.base.arrays import Array
from causal.base.errors import DataError
from causal.base.memory import require_memory
from causal.data.columns import CategoricalColumn, Column
from causal.data.regression import (
    NEGLIGIBLE_EIGENVALUE,
    fit_logistic,
    least_squares,
    number_strata,
    solve_normal_equations,
)
from causal.effects.query import Query

RESAMPLES = 400  # for the standard error of a front-door estimate
NOTICEABLE = 0.01  # a share of the population or of the draws
FLAT_PRIOR = 1e-8  # a precision that only keeps a logistic fit finite where it predicts perfectly
SLOPE_STEP = 1e-4  # in standard deviations of the cause, to either side
OUTSIDE_SPAN = 1e-6  # a row's component along an axis that no fitted row has
FULL_LEVERAGE = 0.999


class NoEvidence(DataError):
    """The rows that bear on an effect are too few, or the cause doesn't vary in them."""


class EffectEstimate(NamedTuple):
    value: float
    error: float = 0
    dof: float = math.inf
    rows: int = 0
    means: tuple[float, float] | None = None  # of the outcome under treatment and control
    guessed: float = 0  # the share of the population whose stratum lacks treated or control rows
    incomplete: int = 0  # the rows that would bear on it, but for a missing value

    def interval(self, level: float) -> tuple[float, float]:
        margin = float(stdtrit(self.dof, (1 + level) / 2)) * self.error
        return self.value - margin, self.value + margin


def caveats(guessed: float, incomplete: int) -> list[str]:
    """The notes for these fields of an estimate, or for the worst of several."""
    notes = []
    if guessed > NOTICEABLE:
        notes.append(
            f"{guessed:.0%} of the rows are in strata without both treated and control rows. The estimate "
            "and its interval assume that the effect there is the same as elsewhere."
        )
    if incomplete:
        notes.append(
            f"Left out up to {incomplete:,} rows with a missing value in a column that the estimate uses. "
            "That can bias it, unless the values are missing completely at random."
        )
    return notes


class Rows(NamedTuple):
    """The rows that have every column of one estimate."""

    x: Array
    y: Array
    given: list[Column]
    fitted: Array  # flags those that the outcome is fitted on
    population: Array  # flags those that the effect is averaged over


def strata_of(columns: Sequence[Column], rows: int) -> Array:
    return number_strata((column.values for column in columns), rows)


def features(columns: Sequence[Column], rows: int) -> Array:
    """As [row, regressor]."""
    widths = [len(column.states) if isinstance(column, CategoricalColumn) else 1 for column in columns]
    require_memory(80 * rows * sum(widths), "This regression", "Adjust for fewer states.")
    return np.vstack([np.empty((0, rows)), *(column.regressors() for column in columns)]).T


def require_variation(query: Query, x: Array) -> None:
    if not all((x == arm).any() for arm in query.arms):
        raise NoEvidence(f"The rows that bear on the effect of {query} lack one of the two states.")
    if not query.arms and (len(x) < 3 or x.min() == x.max()):
        raise NoEvidence(f"{query.cause!r} doesn't vary in the rows that bear on the effect of {query}.")


def adjusted(query: Query, given: Sequence[str], fitted: Array, population: Array) -> EffectEstimate:
    """Fit the outcome to the cause and these variables on some rows, and average over a population."""
    complete = query.rows_with(given)
    if query.arms:
        treated, control = (query.x.values == arm for arm in query.arms)
        fitted = fitted & (treated | control | query.x.missing)
    incomplete = int(np.count_nonzero((fitted | population) & ~complete))
    kept = slice(None) if complete.all() else complete  # a slice copies nothing
    rows = Rows(
        x=query.x.values[kept],
        y=query.y[kept],
        given=[column.at(kept) for column in query.data.cells(given)],
        fitted=fitted[kept],
        population=population[kept],
    )
    require_variation(query, rows.x[rows.fitted])
    if not rows.population.any():
        raise NoEvidence(f"No row that the effect of {query} must be averaged over has all its columns.")
    is_tabular = query.arms and all(isinstance(column, CategoricalColumn) for column in rows.given)
    estimate = stratified(query, rows) if is_tabular else regressed(query, rows)
    return estimate._replace(incomplete=incomplete)


def stratified(query: Query, rows: Rows) -> EffectEstimate:
    """The adjustment formula itself. A stratum that lacks one arm gets the others' mean difference."""
    strata = strata_of(rows.given, len(rows.x))
    size, y = strata.max() + 1, rows.y[rows.fitted]
    is_control = rows.x[rows.fitted] != query.arms[0]
    cells = strata[rows.fitted] + size * is_control

    def totals(weights: Array | None) -> Array:
        """As [arm, stratum]."""
        return np.bincount(cells, weights, 2 * size).reshape(2, size)

    counts, sums = totals(None), totals(y)
    shares = np.bincount(strata[rows.population], minlength=size) / rows.population.sum()
    overlaps = counts.all(axis=0)
    if not shares[overlaps].any():
        raise NoEvidence(f"No stratum has both treated and control rows for the effect of {query}.")
    means = sums / np.maximum(counts, 1)
    gaps = means[0] - means[1]
    weights = shares * overlaps / shares[overlaps].sum()
    value = float(weights @ gaps)
    if query.is_probability:  # with half a row of each kind, so that a pure cell still has a variance
        dof = math.inf
        variances = (sums + 0.5) * (counts - sums + 0.5) / (counts + 1) ** 2
    else:  # likewise, with one row at the pooled variance
        dof = float(max(len(y) - int(np.count_nonzero(counts)), 1))
        squares = totals((y - means.ravel()[cells]) ** 2)
        variances = (squares + squares.sum() / dof) / np.maximum(counts, 1)
    within = weights**2 @ (variances / np.maximum(counts, 1)).sum(axis=0)
    between = weights @ (gaps - value) ** 2 / rows.population.sum()
    return EffectEstimate(
        value,
        error=math.sqrt(within + between),
        dof=dof,
        rows=len(y),
        means=arm_means(means, counts > 0, value, shares),
        guessed=float(shares[~overlaps].sum()),
    )


def regressed(query: Query, rows: Rows) -> EffectEstimate:
    """A linear or logistic model. With a categorical cause, each arm has its own coefficients.

    A row whose design under some arm lies outside the span of the fitted rows has no prediction there, as
    when its category is never treated. It gets the others' mean effect.
    """
    x, y = rows.x, rows.y[rows.fitted]
    base = np.column_stack([np.ones(len(x)), features(rows.given, len(x))])
    centre, unit = x.mean(), x.std()

    def design(cause: Any, chosen: Array) -> Array:
        values = np.broadcast_to(cause, x.shape)[chosen, None]
        if query.arms:
            return np.hstack([base[chosen] * (values == arm) for arm in query.arms])
        return np.hstack([base[chosen], (values - centre) / unit])

    observed = design(x, rows.fitted)
    if len(y) <= observed.shape[1]:
        raise NoEvidence(f"{len(y):,} rows are too few to fit the effect of {query}.")
    if query.contrast is None:  # an effect per unit is the mean slope
        step = SLOPE_STEP * unit
        levels, span = [x + step, x - step], 2 * step
    else:
        levels, span = list(query.contrast), 1
    designs = [design(level, rows.population) for level in levels]

    squares, axes = np.linalg.eigh(observed.T @ observed)
    spanned = squares > NEGLIGIBLE_EIGENVALUE * squares[-1]
    known = np.array([(np.abs(own @ axes[:, ~spanned]) < OUTSIDE_SPAN).all(axis=1) for own in designs])
    overlaps = known.all(axis=0)
    if not overlaps.any():
        raise NoEvidence(f"What must be adjusted for leaves no variation to show the effect of {query}.")
    if not spanned.all():
        observed, *designs = (own @ axes[:, spanned] for own in (observed, *designs))

    if query.is_probability:
        model = logistic_model(observed, y, [x[rows.fitted] == arm for arm in query.arms])
        outcomes = expit([own @ model.coefficients for own in designs])
        slopes = outcomes * (1 - outcomes) * overlaps
    else:
        model = linear_model(observed, y)
        outcomes = np.array([own @ model.coefficients for own in designs])
        slopes = np.ones_like(outcomes) * overlaps
    gaps = (outcomes[0] - outcomes[1])[overlaps] / span
    value = float(gaps.mean())
    # The delta method for the coefficients, and the sampling of the population.
    gradient = (slopes[0] @ designs[0] - slopes[1] @ designs[1]) / len(gaps) / span
    variance = max(gradient @ model.covariance @ gradient, 0) + gaps.var() / len(gaps)
    return EffectEstimate(
        value,
        error=math.sqrt(variance),
        dof=model.dof,
        rows=len(y),
        means=None if query.contrast is None else arm_means(outcomes, known, value, 1),
        guessed=float(1 - overlaps.mean()),
    )


class OutcomeModel(NamedTuple):
    coefficients: Array
    covariance: Array
    dof: float


def linear_model(design: Array, y: Array) -> OutcomeModel:
    """With HC3 errors, or HC1 where a row that alone has some state makes those undefined."""
    level = y.mean()  # the design spans the constant, so taking it out first loses no digits to it
    fit = solve_normal_equations(design.T @ design, design.T @ (y - level))
    influence = design @ fit.inverse_gram
    residuals = y - level - design @ fit.coefficients
    leverage = (influence * design).sum(axis=1)
    dof = len(y) - design.shape[1]
    if leverage.max() < FULL_LEVERAGE:
        inflated = residuals / (1 - leverage)
    else:
        inflated = residuals * math.sqrt(len(y) / dof)
    errors = influence * inflated[:, None]
    return OutcomeModel(fit.coefficients + level * influence.sum(axis=0), errors.T @ errors, dof)


def logistic_model(design: Array, y: Array, arms: Sequence[Array]) -> OutcomeModel:
    """An arm whose outcome never varies would have no variance, so it gets half a row of each kind.

    Its log-odds are then one known number. No other arm shares its coefficients, so the two fits add up.
    """
    known_log_odds, to_fit = np.zeros(len(y)), np.ones(len(y), np.bool_)
    for arm in arms:
        if np.ptp(y[arm]) == 0:
            known_log_odds[arm] = logit((y[arm].sum() + 0.5) / (arm.sum() + 1))
            to_fit[arm] = False
    coefficients = fit_logistic(design[to_fit], y[to_fit].astype(np.int64), 2, FLAT_PRIOR).coefficients[:, 0]
    if not to_fit.all():
        coefficients += solve_normal_equations(design.T @ design, design.T @ known_log_odds).coefficients
    probabilities = expit(design @ coefficients)
    information = (design.T * (probabilities * (1 - probabilities))) @ design
    return OutcomeModel(coefficients, np.linalg.pinv(information, hermitian=True), math.inf)


def arm_means(outcomes: Array, known: Array, effect: float, weights: Any) -> tuple[float, float]:
    """Under treatment and control. Where just one arm is known, the other differs from it by the effect."""
    controls = np.where(known[1], outcomes[1], outcomes[0] - effect)
    control = float(np.average(controls, weights=weights * known.any(axis=0)))
    return control + effect, control


def through_front_door(
    query: Query, mediators: Sequence[str], rows: Array, rng: np.random.Generator
) -> EffectEstimate:
    """The cause's effect on the mediators, times theirs on the outcome given the cause."""
    kept = rows & query.rows_with(mediators)
    require_variation(query, query.x.values[kept])
    size = int(kept.sum())
    columns = [column.at(kept) for column in query.data.cells(mediators)]
    if all(isinstance(column, CategoricalColumn) for column in columns):
        strata = strata_of(columns, size)
        columns = [CategoricalColumn(strata, pd.RangeIndex(strata.max() + 1))]
    causes, outcomes, between = query.x.values[kept], query.y[kept], features(columns, size)

    def formula(chosen: Array) -> float:
        x, y, m = causes[chosen], outcomes[chosen], between[chosen]
        if query.arms:
            treated, control = (m[x == arm].mean(axis=0) for arm in query.arms)
            on_mediators = treated - control
            states = [x == state for state in np.unique(x)]
            on_outcome = sum(own.mean() * least_squares(m[own], y[own]) for own in states)
        else:
            on_mediators = query.change * least_squares(x[:, None], m)[0]
            on_outcome = least_squares(np.column_stack([m, x]), y)[:-1]
        return float(on_mediators @ on_outcome)

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # a resample may miss a rare state
        again = [formula(rng.integers(size, size=size)) for _ in range(RESAMPLES)]
    error = float(np.nanstd(again))
    return EffectEstimate(formula(np.arange(size)), error, rows=size, incomplete=int(rows.sum()) - size)
