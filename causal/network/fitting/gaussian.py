"""EM for a linear Gaussian network, in standard units."""

import numpy as np

from causal.base.arrays import Array
from causal.network.cells import NetworkCells, values_of
from causal.network.fitting.em import Learning
from causal.network.fitting.regressions import GaussianFit, record, regress, to_own_units, units_of
from causal.network.inference.gaussian import LOG_2PI, complete
from causal.network.network import Network

LEAST_VARIANCE = 1e-9  # EM needs a density
OF_TARGETS = ("map", 1.0)  # a condition may have few rows, so how it sets its targets has a prior


def fit_gaussian_by_em(
    network: Network, cells: NetworkCells, learning: Learning, *, has_values: bool
) -> None:
    """It starts from the network's own numbers, if it has any."""
    units = units_of(network, cells)
    index = {node: i for i, node in enumerate(cells.columns)}
    size = len(index)
    centres, scales = np.array([units[node] for node in index]).T
    table = (np.column_stack(list(values_of(cells.columns).values())) - centres) / scales
    # There is a regression for each group of tied nodes, and then one for each target that needs its own.
    groups = network.tied_groups(index)
    usual = {node: (i, network.parents[node]) for i, group in enumerate(groups) for node in group}
    regimes, of_targets = [], list[GaussianFit]()
    for targets, rows in cells.regimes():
        models = {node: model for node, model in usual.items() if node not in targets}
        for node in targets:
            if (parents := cells.parents_when_set(node, network.parents[node], rows)) is not None:
                models[node] = len(groups) + len(of_targets), tuple(parents)
                of_targets.append(as_regression(np.zeros(len(parents) + 1), 1))
        families = [(i, [index[name] for name in (*parents, node)]) for node, (i, parents) in models.items()]
        regimes.append((table[rows], families, np.array([node in models for node in index])))
    methods = [(learning.method, learning.ess)] * len(groups) + [OF_TARGETS] * len(of_targets)

    def step(fits: list[GaussianFit]) -> tuple[float, list[GaussianFit]]:
        total = sum(
            log_prior(f, ess) for f, (method, ess) in zip(fits, methods, strict=True) if method == "map"
        )
        sums = [np.zeros((len(fit.coefficients) + 1,) * 2) for fit in fits]
        for rows, families, modelled in regimes:
            intercepts, weights, variances = np.zeros(size), np.zeros((size, size)), np.ones(size)
            for i, (*parents, own) in families:
                intercepts[own], weights[own, parents] = fits[i].coefficients[0], fits[i].coefficients[1:]
                variances[own] = max(float(fits[i].variance), LEAST_VARIANCE)
            logs, means, _, spread = complete(rows, intercepts, weights, variances)
            # A target without a model was standard normal there, and its density is taken out.
            total += logs.sum() + (rows[:, ~modelled] ** 2 + LOG_2PI).sum() / 2
            total -= (~np.isnan(rows)).sum(axis=0) * modelled @ np.log(scales)
            filled = np.column_stack([means, np.ones(len(rows))])
            moments = filled.T @ filled + np.pad(spread, (0, 1))
            for i, family in families:
                sums[i] += moments[np.ix_([size, *family], [size, *family])]
        return total, [regress(own, *method) for own, method in zip(sums, methods, strict=True)]

    def start(node: str, random: bool) -> GaussianFit:
        cpd, (centre, scale) = network.cpds[node], units[node]
        coefficients, variance = np.zeros(len(cpd.coefficients)), 1.0
        if random:
            coefficients[1:] = learning.rng.normal(0, 0.5, len(cpd.parents))
        elif has_values:
            own = (cpd.coefficients - centre * (np.arange(len(coefficients)) == 0)) / scale
            coefficients = np.linalg.solve(to_own_units(units[name] for name in cpd.parents), own)
            variance = max(cpd.variances / scale**2, LEAST_VARIANCE)
        return as_regression(coefficients, variance)

    def starts(random: bool = True) -> list[GaussianFit]:
        return [*(start(group[0], random) for group in groups), *of_targets]

    for group, fit in zip(groups, learning.ascend(step, starts(False), starts), strict=False):
        record(network, group, fit, units, learning)


def as_regression(coefficients: Array, variance: float) -> GaussianFit:
    """For a start, which has no posterior."""
    unused = np.empty(0)
    return GaussianFit(
        coefficients, np.asarray(variance, np.float64), spread=unused, shape=unused, rate=unused
    )


def log_prior(fit: GaussianFit, ess: float) -> float:
    """Up to a constant."""
    power, squares = 2 + (ess + len(fit.coefficients)) / 2, 1 + fit.coefficients @ fit.coefficients
    return float(-power * np.log(fit.variance) - ess * squares / 2 / fit.variance)
