"""Fitting Gaussian and logistic nodes. The work is in standard units, so the priors have none."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from causal.base.arrays import Array
from causal.base.errors import DataError, listing
from causal.data.regression import fit_logistic, solve_normal_equations
from causal.network.cells import NetworkCells
from causal.network.distributions.cpds import Gaussian, configurations
from causal.network.distributions.structured import Logistic
from causal.network.fitting.em import Learning
from causal.network.fitting.parameters import Laplace, NormalInverseGamma
from causal.network.network import Network

LOGISTIC_SD = 2.5  # of a coefficient under one imaginary row
FAINT = 1e-6  # the prior precision that keeps a maximum-likelihood fit of separable classes finite

Units = dict[str, tuple[float, float]]


class GaussianFit(NamedTuple):
    coefficients: Array
    variance: Array
    spread: Array
    shape: Array
    rate: Array


def units_of(network: Network, cells: NetworkCells) -> Units:
    """Each variable's mean and standard deviation. The copies of a template's variable have the same."""
    copies: dict[str, list[str]] = {}
    for node in cells.columns:
        copies.setdefault(node.partition("[")[0] if network.ties else node, []).append(node)
    units: Units = {}
    for nodes in copies.values():
        seen = np.concatenate([cells.columns[node].observed for node in nodes])
        units |= dict.fromkeys(nodes, (seen.mean(), seen.std() or 1) if len(seen) else (0, 1))
    return units


def to_own_units(units: Iterable[tuple[float, float]]) -> Array:
    """The matrix that takes an intercept and weights on standardised columns to those on the columns."""
    centres, scales = np.array([(0, 1), *units]).T
    change = np.diag(1 / scales)
    change[0] -= centres / scales
    return change


def regress(moments: Array, method: str, ess: float) -> GaussianFit:
    """From the summed outer products of (1, regressors, node), with leading axes for the switches.

    The prior is worth `ess` rows in which the node has variance 1 and the regressors explain none of it.
    """
    ess, size = 0 if method == "ml" else ess, moments.shape[-1] - 1
    rows, cross = moments[..., 0, 0], moments[..., :-1, -1]
    solution = solve_normal_equations(moments[..., :-1, :-1] + ess * np.eye(size), cross[..., None])
    coefficients, spread = solution.coefficients[..., 0], solution.inverse_gram
    rate = np.maximum(ess + moments[..., -1, -1] - (coefficients * cross).sum(axis=-1), 0) / 2
    shape = 1 + (ess + rows) / 2
    divisor = shape + 1 + size / 2 if method == "map" else shape - 1
    variance = np.divide(rate, divisor, out=np.ones_like(rate), where=divisor > 0)
    return GaussianFit(coefficients, variance, spread=spread, shape=shape, rate=rate)


def record(network: Network, group: list[str], fit: GaussianFit, units: Units, learning: Learning) -> None:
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


def pooled(network: Network, group: list[str], cells: NetworkCells) -> list[Array]:
    """The parents' columns and then the node's own, over the rows of all copies in which it was not set."""
    families = [
        [cells.columns[name].values[cells.unset(node)] for name in (*network.parents[node], node)]
        for node in group
    ]
    return [np.concatenate(columns) for columns in zip(*families, strict=True)]


def fit_regressions(network: Network, cells: NetworkCells, learning: Learning) -> None:
    """From complete data."""
    nodes = [node for node, cpd in network.cpds.items() if isinstance(cpd, Gaussian | Logistic)]
    units, thin = units_of(network, cells) if nodes else {}, []
    for group in network.tied_groups(nodes):
        cpd, columns = network.cpds[group[0]], pooled(network, group, cells)
        if isinstance(cpd, Logistic):
            fit_logistic_nodes(network, group, columns, learning)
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
        fit = regress(moments.reshape(*shape, len(table), len(table)), learning.method, learning.ess)
        record(network, group, fit, units, learning)
    if thin:
        learning.notes.append(
            f"Cases with fewer rows than parameters got the fit of all rows, in {listing(thin)}."
        )


def fit_logistic_nodes(network: Network, group: list[str], columns: list[Array], learning: Learning) -> None:
    cpd, outcome = network.cpds[group[0]], columns[-1]
    design = cpd.design(columns[:-1], len(outcome))
    change = to_own_units((x.mean(), x.std() or 1) if len(x) else (0, 1) for x in design.T[1:])
    precision = FAINT if learning.method == "ml" else learning.ess / LOGISTIC_SD**2
    mode = fit_logistic(design @ change, outcome, len(cpd.states), precision)
    fitted = cpd.with_coefficients(change @ mode.coefficients)
    learning.cpds.update({node: fitted.with_parents(network.parents[node]) for node in group})
    if learning.method not in ("ml", "map"):
        standard_root = np.linalg.inv(np.linalg.cholesky(mode.hessian)).T
        root = np.kron(change, np.eye(len(cpd.states) - 1)) @ standard_root
        learning.posterior.update(dict.fromkeys(group, Laplace(fitted, root)))
