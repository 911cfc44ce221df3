"""Fitting Gaussian and logistic nodes. The work is in standard units, so the priors have none."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from causal.checks import DataError, listing
from causal.kernels.jit import Array
from causal.network.cells import Cells, values_of
from causal.network.cpds import Gaussian, configurations
from causal.network.gaussian import LOG_2PI, complete
from causal.network.learning import Learning
from causal.network.network import Network
from causal.network.posteriors import Laplace, NormalInverseGamma
from causal.network.structured import Logistic, log_softmax

LEAST_VARIANCE = 1e-9  # in EM, which needs a density
LOGISTIC_SD = 2.5  # of a coefficient under one imaginary row
FAINT = 1e-6  # the prior precision that keeps a maximum-likelihood fit of separable classes finite

Units = dict[str, tuple[float, float]]


class Regression(NamedTuple):
    coefficients: Array
    variance: Array
    spread: Array
    shape: Array
    rate: Array


def units_of(network: Network, cells: Cells) -> Units:
    """Each variable's mean and standard deviation. The copies of a template's variable have the same."""
    copies: dict[str, list[str]] = {}
    for node in cells.columns:
        copies.setdefault(node.partition("[")[0] if network.ties else node, []).append(node)
    units: Units = {}
    for nodes in copies.values():
        seen = np.concatenate([cells.columns[node].values[~cells.columns[node].missing] for node in nodes])
        units |= dict.fromkeys(nodes, (seen.mean(), seen.std() or 1) if len(seen) else (0, 1))
    return units


def to_own_units(units: Iterable[tuple[float, float]]) -> Array:
    """The matrix that takes an intercept and weights on standardised columns to those on the columns."""
    centres, scales = np.array([(0, 1), *units]).T
    change = np.diag(1 / scales)
    change[0] -= centres / scales
    return change


def regress(moments: Array, learning: Learning) -> Regression:
    """From the summed outer products of (1, regressors, node), with leading axes for the switches.

    The prior is worth `ess` rows in which the node has variance 1 and the regressors explain none of it.
    """
    ess, size = 0 if learning.method == "ml" else learning.ess, moments.shape[-1] - 1
    rows, cross = moments[..., 0, 0], moments[..., :-1, -1]
    spread = np.linalg.pinv(moments[..., :-1, :-1] + ess * np.eye(size), 1e-13, hermitian=True)
    coefficients = (spread @ cross[..., None])[..., 0]
    rate = np.maximum(ess + moments[..., -1, -1] - (coefficients * cross).sum(axis=-1), 0) / 2
    shape = 1 + (ess + rows) / 2
    divisor = shape + 1 + size / 2 if learning.method == "map" else shape - 1
    variance = np.divide(rate, divisor, out=np.ones_like(rate), where=divisor > 0)
    return Regression(coefficients, variance, spread, shape, rate)


def log_prior(fit: Regression, ess: float) -> float:
    """Up to a constant."""
    power = 2 + (ess + len(fit.coefficients)) / 2
    return float(
        -power * np.log(fit.variance) - ess * (1 + fit.coefficients @ fit.coefficients) / 2 / fit.variance
    )


def record(network: Network, group: list[str], fit: Regression, units: Units, learning: Learning) -> None:
    cpd, (centre, scale) = network.cpds[group[0]], units[group[0]]
    change = to_own_units(units[name] for name in cpd.regressors)
    coefficients = scale * fit.coefficients @ change.T
    coefficients[..., 0] += centre
    variances = np.asarray(scale**2 * fit.variance)
    learning.cpds.update(
        {node: cpd.from_arrays(network.parents[node], coefficients, variances) for node in group}
    )
    if learning.method not in ("ml", "map"):
        spread = change @ fit.spread @ change.T
        shape, rate = np.asarray(fit.shape), np.asarray(scale**2 * fit.rate)
        learning.posterior.update(dict.fromkeys(group, NormalInverseGamma(coefficients, spread, shape, rate)))


def pooled(network: Network, group: list[str], cells: Cells) -> list[Array]:
    """The parents' columns and then the node's own, over the rows of all copies in which it was not set."""
    families = [
        [cells.columns[name].values[cells.unset(node)] for name in (*network.parents[node], node)]
        for node in group
    ]
    return [np.concatenate(columns) for columns in zip(*families, strict=True)]


def fit_regressions(network: Network, cells: Cells, learning: Learning) -> None:
    """From complete data."""
    nodes = [node for node, cpd in network.cpds.items() if isinstance(cpd, Gaussian | Logistic)]
    units, thin = units_of(network, cells) if nodes else {}, []
    for group in network._tied_groups(nodes):
        cpd, columns = network.cpds[group[0]], pooled(network, group, cells)
        if isinstance(cpd, Logistic):
            fit_logistic(network, group, columns, learning)
            continue
        shape, rows = cpd.variances.shape, len(columns[0])
        pairs = zip((*cpd.regressors, group[0]), columns[len(shape) :], strict=True)
        table = np.stack(
            [np.ones(rows), *((values - units[name][0]) / units[name][1] for name, values in pairs)]
        )
        cases = configurations(columns[: len(shape)], shape, rows)
        ends = np.bincount(cases, minlength=math.prod(shape)).cumsum()[:-1]
        parts = np.split(table[:, np.argsort(cases, kind="stable")], ends, axis=1) if shape else [table]
        moments = np.array([part @ part.T for part in parts])
        if learning.method == "ml" and rows and (few := moments[:, 0, 0] < len(table)).any():
            if rows < len(table):
                raise DataError(
                    f"{group[0]!r} has {len(table)} parameters and {rows} rows. Use method='bayes'."
                )
            moments[few] = moments.sum(axis=0)
            thin.append(group[0])
        fit = regress(moments.reshape(*shape, len(table), len(table)), learning)
        record(network, group, fit, units, learning)
    if thin:
        learning.notes.append(
            f"Cases with fewer rows than parameters got the fit of all rows, in {listing(thin)}."
        )


def fit_logistic(network: Network, group: list[str], columns: list[Array], learning: Learning) -> None:
    """By Newton's method, with halved steps where a whole one would lose."""
    cpd, outcome = network.cpds[group[0]], columns[-1]
    design, width = cpd.design(columns[:-1], len(outcome)), len(cpd.states) - 1
    change = to_own_units((x.mean(), x.std() or 1) if len(x) else (0, 1) for x in design.T[1:])
    design, hits = design @ change, outcome[:, None] == np.arange(1, width + 1)
    precision = FAINT if learning.method == "ml" else learning.ess / LOGISTIC_SD**2

    def objective(point: Array) -> float:
        return float(
            log_softmax(design @ point)[np.arange(len(outcome)), outcome].sum()
            - precision * (point**2).sum() / 2
        )

    point = np.zeros((size := len(change), width))
    curvature = np.empty((size, width, size, width))
    for _ in range(100):
        shares = np.exp(log_softmax(design @ point))[:, 1:]
        for a, b in np.ndindex(width, width):
            curvature[:, a, :, b] = (design.T * (shares[:, a] * ((a == b) - shares[:, b]))) @ design
        hessian = curvature.reshape(point.size, point.size) + precision * np.eye(point.size)
        gradient = design.T @ (hits - shares) - precision * point
        step = np.linalg.solve(hessian, gradient.ravel()).reshape(point.shape)
        if (step * gradient).sum() < 1e-10:
            break
        least = objective(point)
        while objective(point + step) < least:
            step /= 2
        point = point + step
    fitted = cpd.with_coefficients(change @ point)
    learning.cpds.update({node: fitted.with_parents(network.parents[node]) for node in group})
    if learning.method not in ("ml", "map"):
        root = np.kron(change, np.eye(width)) @ np.linalg.inv(np.linalg.cholesky(hessian)).T
        learning.posterior.update(dict.fromkeys(group, Laplace(fitted, root)))


def fit_gaussian_by_em(network: Network, cells: Cells, learning: Learning, *, has_values: bool) -> None:
    """For a linear Gaussian network. It starts from the network's own numbers, if it has any."""
    units, index = units_of(network, cells), {node: i for i, node in enumerate(cells.columns)}
    centres, scales = np.array([units[node] for node in index]).T
    table, size = (np.column_stack(list(values_of(cells.columns).values())) - centres) / scales, len(index)
    groups = network._tied_groups(index)
    families = {node: [*(index[parent] for parent in network.parents[node]), index[node]] for node in index}
    regimes = [([index[node] for node in targets], table[rows]) for targets, rows in cells.regimes()]

    def step(fits: list[Regression]) -> tuple[float, list[Regression]]:
        intercepts, weights, variances = np.zeros(size), np.zeros((size, size)), np.zeros(size)
        for group, fit in zip(groups, fits, strict=True):
            for *parents, own in map(families.__getitem__, group):
                intercepts[own], weights[own, parents] = fit.coefficients[0], fit.coefficients[1:]
                variances[own] = max(float(fit.variance), LEAST_VARIANCE)
        total = sum(log_prior(fit, learning.ess) for fit in fits) if learning.method == "map" else 0.0
        sums = [np.zeros((len(fit.coefficients) + 1,) * 2) for fit in fits]
        for targets, rows in regimes:
            # A target is standard normal, and its density is taken out.
            unset = ~np.isin(np.arange(size), targets)
            logs, means, _, spread = complete(
                rows, intercepts * unset, weights * unset[:, None], variances**unset
            )
            total += logs.sum() + np.nansum(rows[:, targets] ** 2 + LOG_2PI) / 2
            total -= (~np.isnan(rows)).sum(axis=0) * unset @ np.log(scales)
            filled = np.column_stack([means, np.ones(len(rows))])
            moments = filled.T @ filled + np.pad(spread, (0, 1))
            for group, own_sum in zip(groups, sums, strict=True):
                for node in (node for node in group if unset[index[node]]):
                    own_sum += moments[np.ix_(*[[size, *families[node]]] * 2)]
        return total, [regress(own_sum, learning) for own_sum in sums]

    def start(node: str, random: bool) -> Regression:
        cpd, (centre, scale) = network.cpds[node], units[node]
        coefficients, variance = np.zeros(len(cpd.coefficients)), np.ones(())
        if random:
            coefficients[1:] = learning.rng.normal(0, 0.5, len(cpd.parents))
        elif has_values:
            own = (cpd.coefficients - centre * (np.arange(len(coefficients)) == 0)) / scale
            coefficients = np.linalg.solve(to_own_units(units[name] for name in cpd.parents), own)
            variance = np.maximum(cpd.variances / scale**2, LEAST_VARIANCE)
        return Regression(coefficients, variance, variance, variance, variance)

    best = learning.ascend(
        step, [start(g[0], False) for g in groups], lambda: [start(g[0], True) for g in groups]
    )
    for group, fit in zip(groups, best, strict=True):
        record(network, group, fit, units, learning)
