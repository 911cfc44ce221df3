"""Questions about every row of a table at once: likelihood, prediction and imputation."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from causal.base.arrays import Array
from causal.base.memory import require_memory
from causal.base.seeds import generator
from causal.data.columns import Column
from causal.kernels.threads import Crew
from causal.network.cells import Cells, as_table, read_cells, values_of
from causal.network.distributions.cpds import LinearGaussian, Table
from causal.network.inference.approximate import estimate
from causal.network.inference.engine import IntractableError
from causal.network.inference.exact import MOMENTS
from causal.network.inference.gaussian import as_system, complete
from causal.network.network import Network

DRAWS = 5000
LOG_OF_ZERO = -1e4  # stands in for it in rows that the network rules out
SPAN = np.linspace(-6, 6, 61)  # the nodes of the quadrature are the sinh of these, in standard deviations

Columns = Mapping[str, Column]


def regimes(network: Network, cells: Cells) -> Iterator[tuple[Network, list[str], Array, Columns]]:
    """For each condition: the network with its targets cut loose, those targets, its rows and their cells."""
    for targets, rows in cells.regimes():
        columns = {node: column.at(rows) for node, column in cells.columns.items()}
        loose = {node: placeholder(network, node, columns[node]) for node in targets}
        yield Network({**network.cpds, **loose}) if loose else network, targets, rows, columns


def placeholder(network: Network, node: str, column: Column) -> Any:
    """How a target was set is not known. This only matters where its own cell is missing."""
    if node in network.states:
        return Table(network.states[node])
    seen = column.values[~column.missing]
    return LinearGaussian({}, seen.mean(), seen.var() or 1) if len(seen) else LinearGaussian({})


def is_gaussian(network: Network) -> bool:
    return all(isinstance(cpd, LinearGaussian) and cpd.variance > 0 for cpd in network.cpds.values())


def evidence_in(columns: Columns, row: Any) -> dict[str, Any]:
    cells = {node: column.at([row]).observed for node, column in columns.items()}
    return {node: cell.item() for node, cell in cells.items() if len(cell)}


def log_likelihood(network: Network, data: Any) -> float:
    total = 0.0
    for regime, targets, rows, columns in regimes(network, read_cells(data, network.cpds, network.states)):
        holes = np.logical_or.reduce([column.missing for column in columns.values()])
        whole = values_of(columns, ~holes)
        for node, cpd in regime.cpds.items():
            total += cpd.log_density(whole[node], [whole[parent] for parent in cpd.parents]).sum()
        for node in targets:
            total -= regime.cpds[node].log_density(columns[node].values[~columns[node].missing], []).sum()
        if not holes.any():
            continue
        if regime._exact.is_tabular:
            engine = regime._exact.engine_over(n for n, column in columns.items() if not column.missing.all())
            total += engine.infer(
                engine.rows(values_of(columns), len(rows))[holes], crew=Crew()
            ).log_evidence.sum()
        elif is_gaussian(regime):
            table = np.column_stack(list(values_of(columns, holes).values()))
            total += complete(table, *as_system(regime.cpds)).log_density.sum()
        else:
            total += sum(
                regime._exact.log_probability(evidence_in(columns, row)) for row in np.flatnonzero(holes)
            )
    return float(total)


def posteriors(network: Network, columns: Columns, nodes: Sequence[str], rows: Array) -> list[Array]:
    """For each node, its marginal in each of these rows, as probabilities or as mean and variance."""
    widths = [len(network.states.get(node, MOMENTS)) for node in nodes]
    require_memory(
        16 * len(rows) * sum(widths), f"The marginals of {len(rows):,} rows", "Pass fewer at a time."
    )
    if network._exact.is_tabular:
        engine = network._exact.engine_over([*nodes, *(n for n in columns if not columns[n].missing.all())])
        evidence = engine.rows(values_of(columns, rows), len(rows))
        logs, table, _ = engine.infer(evidence, nodes, crew=Crew())
        if (ruled_out := logs == -np.inf).any():
            warn_of_zeros(ruled_out.sum())
            smoothed = engine.with_logs(np.maximum(engine.logs, LOG_OF_ZERO))
            table[ruled_out] = smoothed.infer(evidence[ruled_out], nodes, crew=Crew()).marginals
        return np.split(table, np.cumsum(widths)[:-1], axis=1)
    if is_gaussian(network):
        _, means, variances, _ = complete(
            np.column_stack(list(values_of(columns, rows).values())), *as_system(network.cpds)
        )
        return [np.column_stack([means[:, i], variances[:, i]]) for i in map(list(columns).index, nodes)]
    results, sampled = [np.empty((len(rows), width)) for width in widths], 0
    for i, row in enumerate(rows):
        given = evidence_in(columns, row)
        unseen = [node for node in nodes if node not in given]
        try:
            found = {node: network._exact.marginal(node, given) for node in unseen}
        except IntractableError:
            tables = estimate(network, unseen, given, "likelihood_weighting", DRAWS, generator(0))
            found, sampled = {node: tables[node]["estimate"] for node in unseen}, sampled + 1
        for node, result in zip(nodes, results, strict=True):
            if node in found:
                result[i] = found[node]
            else:
                result[i] = (
                    np.arange(len(result[i])) == given[node] if node in network.states else (given[node], 0)
                )
    if sampled:
        warnings.warn(
            f"{sampled:,} rows have no closed form, so each got {DRAWS:,} weighted draws.", stacklevel=4
        )
    return results


def warn_of_zeros(count: int) -> None:
    warnings.warn(
        f"{count:,} rows have probability zero, so their results are the limit of a vanishing smoothing. A "
        "network fitted with method='bayes' has no such zeros.",
        stacklevel=5,
    )


def predict(network: Network, data: Any, node: str) -> pd.DataFrame:
    cells = read_cells(data, network.cpds, network.states, [node])
    labels = network._exact.labels.get(node, MOMENTS)
    result = np.empty((cells.rows, len(labels)))
    for regime, targets, rows, columns in regimes(network, cells):
        families = [node, *(child for child, parents in regime.parents.items() if node in parents)]
        blanket = {name: columns[name] for child in families for name in (child, *regime.parents[child])}
        posterior = {
            name: own for name, own in getattr(network, "posterior", {}).items() if name not in targets
        }
        models = {
            name: posterior[name] if hasattr(posterior.get(name), "log_density") else regime.cpds[name]
            for name in families
        }
        is_smooth = not any(regime.cpds[name].has_zeros for name in families)
        local = np.full(len(rows), node in network.states or is_smooth)
        for name in blanket.keys() - {node}:
            local &= ~blanket[name].missing
        if local.any():
            result[rows[local]] = from_blanket(regime, models, values_of(blanket, local), node)
        if not local.all():
            result[rows[~local]] = posteriors(regime, columns, [node], np.flatnonzero(~local))[0]
    return pd.DataFrame(result, cells.index, labels.view())


def from_blanket(network: Network, models: Mapping[str, Any], values: dict[str, Array], node: str) -> Array:
    """Where the Markov blanket is observed, the node's own family and its children's are all that count."""
    rows = len(values[node])

    def log_joint(value: Array, models: Mapping[str, Any] = models) -> Array:
        cells = {**values, node: value}
        logs = (m.log_density(cells[n], [cells[p] for p in network.parents[n]]) for n, m in models.items())
        return np.sum([np.where(part == -np.inf, LOG_OF_ZERO, part) for part in logs], axis=0)

    if node in network.states:
        logs = np.column_stack([log_joint(np.full(rows, i)) for i in range(len(network.states[node]))])
        if any(network.cpds[name].has_zeros for name in models) and (
            count := (logs.max(axis=1) <= LOG_OF_ZERO).sum()
        ):
            warn_of_zeros(count)
        return np.exp(logs - np.logaddexp.reduce(logs, axis=1, keepdims=True))
    # The plug-in density is log-concave. Newton's method finds its mode, in one step if it is Gaussian.
    plug_in = {name: network.cpds[name] for name in models}
    centre, variance = plug_in[node].moments([values[parent] for parent in network.parents[node]])
    centre, scale = np.broadcast_to(centre, rows), np.sqrt(variance)
    if all(models[name] is plug_in[name] for name in models) and len(models) == 1:
        return np.column_stack([centre, np.broadcast_to(variance, rows)])
    for _ in range(20):
        low, middle, high = (log_joint(centre + side * scale, plug_in) for side in (-1, 0, 1))
        curvature = np.maximum(2 * middle - low - high, 1e-3)
        step = (high - low) / 2 / curvature
        centre, scale = centre + step * scale, scale / np.sqrt(curvature)
        if np.abs(step).max() < 0.01:
            break
    top, sums = log_joint(centre), np.zeros((3, rows))
    for u in SPAN:
        weight = np.cosh(u) * np.exp(np.minimum(log_joint(centre + np.sinh(u) * scale) - top, 600))
        sums += np.outer(np.sinh(u) ** np.arange(3), weight)
    first, second = sums[1:] / sums[0]
    return np.column_stack([centre + first * scale, (second - first**2) * scale**2])


def impute(network: Network, data: Any) -> pd.DataFrame:
    cells = read_cells(data, network.cpds, network.states)
    filled = {node: column.values.copy() for node, column in cells.columns.items()}
    for regime, _, rows, columns in regimes(network, cells):
        if nodes := [node for node, column in columns.items() if not column.is_complete]:
            holes = np.flatnonzero(np.logical_or.reduce([columns[node].missing for node in nodes]))
            for node, table in zip(nodes, posteriors(regime, columns, nodes, holes), strict=True):
                filled[node][rows[holes]] = table.argmax(axis=1) if node in network.states else table[:, 0]
    frame = as_table(data)[0]
    completed = network.to_frame(filled).set_axis(frame.index)
    others = frame.drop(columns=[name for name in frame if name in filled])
    return pd.concat([others, completed], axis=1)[list(dict.fromkeys([*frame, *filled]))]
