"""Fitting tables and noisy-ORs, from counts that are observed, expected or drawn.

All their free cells are one vector, and each cell of the engine's factors is fixed or equals one of those.
So tied nodes share theirs. A noisy-OR's links are hidden variables, so it needs no method of its own.
"""

import copy
import math
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from causal.base.arrays import Array
from causal.base.errors import DataError, OptionError, listing
from causal.base.memory import require_memory
from causal.data.completion import as_keys
from causal.network.cells import NetworkCells, values_of
from causal.network.distributions.cpds import Table, configurations, log
from causal.network.distributions.structured import Deterministic, NoisyOr
from causal.network.fitting.em import Learning
from causal.network.fitting.parameters import Dirichlet, TableDraws
from causal.network.inference.buckets import DRAW, SUM
from causal.network.inference.engine import Engine
from causal.network.inference.factors import parameter_rows
from causal.network.network import Network

LEAST_START = 1e-6  # the probability from which EM starts where the network has a zero


class DistinctRows(NamedTuple):
    """The distinct rows of one condition."""

    rows: Array
    copies: Array
    ignored: set[str]
    changes: list[tuple[Array, Array]]  # the engine's cells of a target, and the free ones that they are here


class FreeCells:
    """The free cells of a network's tables, their Dirichlet prior, and their counts in a table of data."""

    def __init__(self, network: Network, cells: NetworkCells, learning: Learning) -> None:
        self.learning, self.cpds = learning, {node: network.cpds[node] for node in network.order}
        nodes = {node: cpd for node, cpd in self.cpds.items() if isinstance(cpd, Table | NoisyOr)}
        self.engine = engine = Engine(self.cpds, flat=self.cpds.keys() - nodes)
        self.groups = network.tied_groups(n for n in nodes if not isinstance(nodes[n], Deterministic))
        self.source = np.full(len(engine.logs), -1)  # the free cell that each of the engine's is
        # The free cells come in blocks: one for each group, and later for targets. `add` extends these lists.
        self.ends = [0]
        self.shapes: list[tuple[int, ...]] = []
        self.shares: list[float] = []  # the prior of each cell
        for group in self.groups:
            free = self.add(group[0], self.places(group[0]).shape)
            for node in group:
                self.source[self.places(node)] = free

        # A family without missing values is counted once, and inference passes over it.
        whole = {node for node, column in cells.columns.items() if column.is_complete}
        self.open = {n for n, c in nodes.items() if isinstance(c, NoisyOr) or not whole >= {n, *c.parents}}
        self.counted = np.zeros(len(engine.logs))
        for node, cpd in nodes.items():
            if isinstance(cpd, Table) and node not in self.open:
                family = [cells.columns[name].values[cells.unset(node)] for name in (*cpd.parents, node)]
                numbers = configurations(family, cpd.probabilities.shape, len(family[0]))
                self.counted[engine.blocks[node]] = np.bincount(numbers, minlength=cpd.probabilities.size)
        self.batches = [self.batch(cells, *regime) for regime in cells.regimes()] if self.open else []

        # A row of free cells is one distribution.
        heights, widths = np.array(self.shapes, np.int64).reshape(-1, 2).T
        self.size = self.ends[-1]
        self.prior = np.repeat(self.shares, heights * widths)
        self.widths = widths.repeat(heights)
        self.starts = np.cumsum(self.widths) - self.widths

    def places(self, node: str) -> Array:
        """The engine's cells that hold a node's parameters, with a row for each distribution."""
        block, cpd = self.engine.blocks[node], self.cpds[node]
        own = np.arange(block.start, block.stop).reshape(-1, len(cpd.states))
        return own[parameter_rows(cpd)] if isinstance(cpd, NoisyOr) else own

    def add(self, node: str, shape: tuple[int, ...]) -> Array:
        """New free cells."""
        size, learning = math.prod(shape), self.learning
        share = learning.ess / (2 if isinstance(self.cpds[node], NoisyOr) else size)
        self.shares.append(learning.concentration or share)
        self.shapes.append(shape)
        self.ends.append(self.ends[-1] + size)
        return np.arange(*self.ends[-2:]).reshape(shape)

    def batch(self, cells: NetworkCells, targets: list[str], rows: Array) -> DistinctRows:
        ignored, changes = self.cpds.keys() - self.open, []
        for node in sorted(self.open.intersection(targets)):
            if (parents := cells.parents_when_set(node, self.cpds[node].parents, rows)) is None:
                ignored.add(node)
            else:
                own, is_one_row = self.places(node), not parents and isinstance(self.cpds[node], Table)
                changes.append((own, self.add(node, own[:1].shape if is_one_row else own.shape)))
        evidence = self.engine.rows(values_of(cells.columns, rows), len(rows))
        # Sorted by their missing values, rows share plans, and their order in the table decides nothing.
        keys = as_keys(np.hstack([np.packbits(evidence < 0, axis=1), evidence.astype(">u2").view(np.uint8)]))
        _, first, copies = np.unique(keys, return_index=True, return_counts=True)
        return DistinctRows(evidence[first], copies, ignored, changes)

    def gathered(self, source: Array, counts: Array) -> Array:
        """The counts of the engine's cells, summed onto the free ones."""
        return np.bincount(source + 1, counts, self.size + 1)[1:]

    def totals(self, cells: Array, function: np.ufunc = np.add) -> Array:
        """For each free cell, the total of its row."""
        return function.reduceat(cells, self.starts).repeat(self.widths)

    def normalised(self, cells: Array) -> Array:
        """A row of zeros becomes uniform."""
        cells = cells + (self.totals(cells) == 0)
        return cells / self.totals(cells)

    def counts(self, logs: Array, task: int = SUM) -> tuple[float, Array]:
        """The log-likelihood under these free cells, and their counts: expected, or from one draw."""
        table = np.where(self.source < 0, self.engine.logs, logs[self.source])
        seen, counts = self.counted > 0, self.gathered(self.source, self.counted)
        total = (self.counted[seen] * table[seen]).sum()
        for rows, copies, ignored, changes in self.batches:
            source, engine = self.source.copy(), self.engine.with_logs(table.copy())
            for places, free in changes:
                source[places], engine.logs[places] = free, logs[free]
            seed, weights = 0, copies.astype(np.float64)
            if task == DRAW:
                seed = int(self.learning.rng.integers(2**62))
                rows, weights = rows.repeat(copies, axis=0), np.ones(copies.sum())
            answer = engine.infer(
                rows, ignored=ignored, task=task, weights=weights, seed=seed, crew=self.learning.crew
            )
            total += (weights * answer.log_evidence).sum()
            counts += self.gathered(source, answer.counts)
        if total == -np.inf:
            raise DataError("Some rows contradict the network's deterministic nodes.")
        return float(total), counts

    def start(self) -> Array:
        """The network's own tables, with no cell quite zero, since EM would keep it so."""
        own = self.normalised(self.gathered(self.source, np.exp(self.engine.logs)))
        return self.normalised(own + LEAST_START)

    def random(self) -> Array:
        return self.normalised(self.learning.rng.exponential(size=self.size))

    def mode(self, extra: Array) -> Array:
        """By EM, the cells that maximise the likelihood times their product to the powers `extra`."""

        def step(cells: Array) -> tuple[float, Array]:
            total, counts = self.counts(log(cells))
            return total + special.xlogy(extra, cells).sum(), self.normalised(counts + extra)

        if not self.open:
            return self.normalised(self.counts(np.zeros(self.size))[1] + extra)
        return self.learning.ascend(step, self.start(), self.random)

    def variational(self) -> Array:
        """The Dirichlet parameters of the mean-field posterior (Beal 2003), exact on complete data."""

        def log_beta(parameters: Array) -> float:
            return float(
                special.gammaln(parameters).sum()
                - special.gammaln(np.add.reduceat(parameters, self.starts)).sum()
            )

        def step(parameters: Array) -> tuple[float, Array]:
            logs = special.digamma(parameters) - special.digamma(self.totals(parameters))
            total, counts = self.counts(logs)
            divergence = (
                log_beta(self.prior) - log_beta(parameters) + ((parameters - self.prior) * logs).sum()
            )
            return total - divergence, self.prior + counts

        def update(cells: Array) -> Array:
            return self.prior + self.counts(log(cells))[1]

        if not self.open:
            return update(self.start())
        return self.learning.ascend(step, update(self.start()), lambda: update(self.random()))

    def gibbs(self) -> Array:
        """From EM's end, draw all missing values given the tables, then the tables given the counts."""
        rng, count = self.learning.rng, self.learning.draws
        require_memory(16 * count * self.size, f"Keeping {count:,} draws of the tables", "Draw fewer.")
        logs, draws = log(self.mode(self.prior)), np.empty((count, self.size))
        warm_up = count // 5
        trace = self.learning.trace = []
        with self.learning.crew.track("Gibbs sampling", warm_up + count, trace.__len__):
            for i in range(-warm_up, count):
                total, counts = self.counts(logs, DRAW)
                # Gamma(a) is Gamma(a + 1) U^(1 / a), whose logarithm can't underflow.
                shape = self.prior + counts
                logs = np.log(rng.gamma(shape + 1)) - rng.exponential(size=len(shape)) / shape
                logs -= self.totals(logs, np.logaddexp)
                draws[max(i, 0)] = np.exp(logs)
                trace.append(total)
        del trace[:-count]
        return draws


def fit_tables(network: Network, cells: NetworkCells, learning: Learning) -> None:
    tables = FreeCells(network, cells, learning)
    if not tables.groups:
        return
    method, kind = learning.method, Dirichlet if learning.method != "gibbs" else TableDraws
    if method == "map" and tables.prior.min() < 1:
        raise OptionError(
            "A Dirichlet prior below 1 leaves the posterior no mode. Raise it, or use method='bayes'."
        )
    if method in ("ml", "map"):
        found = tables.mode(tables.prior - 1 if method == "map" else np.zeros(tables.size))
    else:
        found = tables.gibbs() if method == "gibbs" else tables.variational()
    if method == "bayes" and tables.open:
        learning.notes.append(
            "With unobserved values, the posterior is variational. method='gibbs' samples it."
        )
    for group, start, end in zip(tables.groups, tables.ends, tables.ends[1:], strict=False):
        cpd = network.cpds[group[0]]
        shape = (-1, 2) if isinstance(cpd, NoisyOr) else cpd.probabilities.shape
        own = found[..., start:end].reshape(*found.shape[:-1], *shape)
        if method not in ("ml", "map"):
            learning.posterior.update(dict.fromkeys(group, posterior := kind(own)))
            own = posterior.mean
        fitted = with_rows(cpd, own)
        learning.cpds.update({node: fitted.with_parents(network.parents[node]) for node in group})
    if method == "ml" and not tables.open:
        unseen = tables.totals(tables.gathered(tables.source, tables.counted)) == 0
        spans = zip(tables.groups, tables.ends, tables.ends[1:], strict=False)
        if lacking := [group[0] for group, start, end in spans if unseen[start:end].any()]:
            learning.notes.append(
                f"Rows for states of the parents that never occur are uniform, in {listing(lacking)}."
            )


def with_rows(cpd: Any, rows: Array) -> Any:
    if not isinstance(cpd, NoisyOr):
        return Table(cpd.states, rows, cpd.parents)
    fitted = copy.copy(cpd)
    fitted.leak, fitted.q = float(rows[0, 1]), rows[1:, 0]
    return fitted
