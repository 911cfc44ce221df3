"""Gibbs sampling for conjugate hierarchical models, in two blocks.

Given the precisions, all Gaussian nodes are drawn jointly, so correlated ones don't slow the chain. Given
those, the precisions are independent Gammas.
"""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.linalg import splu

from causal.base.arrays import Array
from causal.base.errors import InputError, listing
from causal.base.memory import require_memory
from causal.kernels.threads import Crew
from causal.network.distributions.conjugate import FAMILY, Gamma, Normal
from causal.network.distributions.cpds import LinearGaussian
from causal.network.network import Network

CHAINS = 4
MOST_R_HAT = 1.05
LEAST_WARM_UP = 100  # sweeps


@dataclass(frozen=True, eq=False, repr=False)
class HierarchyDraws:
    """Draws from the posterior of a hierarchical model.

    Attributes:
        draws: A column for each unobserved node, and rows indexed by chain and draw.
    """

    draws: pd.DataFrame

    def __repr__(self) -> str:
        return f"<{len(self.draws):,} draws in {CHAINS} chains>\n{self.summary()}"

    @cached_property
    def r_hat(self) -> pd.Series:
        """Rank-normalised, on split chains (Vehtari et al. 2021)."""
        from arviz_stats.base import array_stats

        chains = self.draws.to_numpy().T.reshape(self.draws.shape[1], CHAINS, -1)
        return pd.Series(array_stats.rhat(chains), self.draws.columns)

    def summary(self) -> pd.DataFrame:
        """Each node's mean, standard deviation, central 95% interval and R-hat."""
        low, high = (self.draws.quantile(level) for level in (0.025, 0.975))
        columns = {"mean": self.draws.mean(), "sd": self.draws.std(), "2.5%": low, "97.5%": high}
        return pd.DataFrame(columns | {"r_hat": self.r_hat})


class Equations:
    """For each Gaussian node: its noise is design @ unknowns - known, with the precision of its group.

    The last group has the precision 1, and the equations in it are scaled to that.
    """

    def __init__(self, network: Network, evidence: Mapping[str, float]) -> None:
        self.gammas = {n: c for n, c in network.cpds.items() if isinstance(c, Gamma) and n not in evidence}
        nodes = {n: as_normal(n, c, network) for n, c in network.cpds.items() if not isinstance(c, Gamma)}
        uses = dict.fromkeys((node for node in nodes if node not in evidence), 0)
        for parent in (parent for cpd in nodes.values() for parent in cpd.parents if parent in uses):
            uses[parent] += 1
        # Shared nodes go last, which keeps the factor sparse.
        self.unknowns = sorted(uses, key=uses.__getitem__)
        column, group = ({name: i for i, name in enumerate(names)} for names in (self.unknowns, self.gammas))
        self.known, self.groups = np.zeros(len(nodes)), np.full(len(nodes), len(group))
        entries, pairs = [], []
        for row, (node, cpd) in enumerate(nodes.items()):
            scale = 1.0
            if cpd.precision is None and cpd.parents[-1] in group:
                self.groups[row] = group[cpd.parents[-1]]
            else:
                scale = (cpd.precision or evidence[cpd.parents[-1]]) ** 0.5
            # A node's precision may be one more parent, which has no weight.
            in_mean = zip(cpd.parents, cpd.weights, strict=False)
            terms = [(node, scale), *((parent, -scale * weight) for parent, weight in in_mean)]
            given = sum(weight * evidence[name] for name, weight in terms if name in evidence)
            self.known[row] = scale * cpd.intercept - given
            own = [(column[name], weight) for name, weight in terms if name in column]
            entries += [(weight, row, i) for i, weight in own]
            pairs += [(v * w, i * len(column) + j, self.groups[row]) for i, v in own for j, w in own]
        weights, rows, columns = np.reshape(entries, (-1, 3)).T
        self.design = matrix(weights, rows, columns, (len(nodes), len(column)))
        # The unknowns' precision matrix keeps its pattern, with entries linear in the groups' precisions.
        products, places, groups = np.reshape(pairs, (-1, 3)).T
        places, slots = np.unique(places.astype(np.int64), return_inverse=True)
        self.entries = matrix(products, slots, groups, (len(places), len(group) + 1))
        first, second = np.divmod(places, len(column) or 1)
        self.precision = matrix(np.ones(len(places)), first, second, (len(column), len(column))).T
        self.transposed = self.design.T.tocsr()
        shapes, self.rates = np.reshape([(cpd.shape, cpd.rate) for cpd in self.gammas.values()], (-1, 2)).T
        self.shapes = shapes + self.by_group(np.ones(len(nodes))) / 2

    def by_group(self, values: Array) -> Array:
        return np.bincount(self.groups, values, len(self.gammas) + 1)[:-1]

    def sweep(self, precisions: Array, rng: np.random.Generator) -> tuple[Array, Array]:
        """The least-squares solution of equations with fresh noise is a draw (Papandreou and Yuille 2010)."""
        of_groups, unknowns = np.append(precisions, 1), np.empty(0)
        if self.unknowns:
            self.precision.data[:] = self.entries @ of_groups
            weights = of_groups[self.groups]
            noisy = weights * self.known + np.sqrt(weights) * rng.standard_normal(len(weights))
            try:
                unknowns = splu(self.precision, "NATURAL", diag_pivot_thresh=0).solve(self.transposed @ noisy)
            except RuntimeError:
                raise InputError(
                    "The data leave some nodes too free for their vague priors. Tighten those."
                ) from None
        squares = self.by_group((self.design @ unknowns - self.known) ** 2)
        return unknowns, np.maximum(rng.gamma(self.shapes) / (self.rates + squares / 2), 1e-300)


def matrix(values: Array, rows: Array, columns: Array, shape: tuple[int, ...]) -> Any:
    return sparse.csr_array((values, (rows.astype(np.int32), columns.astype(np.int32))), shape)


def as_normal(node: str, cpd: Any, network: Network) -> Normal:
    if isinstance(cpd, LinearGaussian) and cpd.variance > 0:
        cpd = Normal(cpd.weights, 1 / cpd.variance, cpd.intercept)
    if not isinstance(cpd, Normal):
        raise InputError(f"The {type(cpd).__name__} node {node!r} {FAMILY}")
    if wrong := [p for p in cpd.parents[: len(cpd.weights)] if isinstance(network.cpds[p], Gamma)]:
        raise InputError(f"The Gamma node {wrong[0]!r} in the mean of {node!r} {FAMILY}")
    return cpd


def sample_hierarchy(
    network: Network, evidence: Mapping[str, float], draws: int, rng: np.random.Generator, crew: Crew
) -> HierarchyDraws:
    if wrong := [n for n, value in evidence.items() if isinstance(network.cpds[n], Gamma) and value <= 0]:
        raise InputError(f"The precision {wrong[0]!r} must be positive.")
    equations, length = Equations(network, evidence), -(-draws // CHAINS)
    if not (names := [*equations.unknowns, *equations.gammas]):
        raise InputError("Every node is given, so there is nothing to draw.")
    require_memory(32 * draws * len(names), f"Keeping {draws:,} draws of {len(names):,} nodes", "Draw fewer.")
    table = np.empty((CHAINS, length, len(names)))
    warm_up, done = max(length // 4, LEAST_WARM_UP), 0
    spread = np.var(list(evidence.values()) or [0]) or 1
    with crew.track("Gibbs sampling", CHAINS * (length + warm_up), lambda: done):
        for chain in table:
            # The starts are dispersed about the precision of the evidence, so that R-hat can tell.
            precisions = np.exp(rng.normal(1, 2, len(equations.gammas))) / spread
            for i in range(-warm_up, length):
                unknowns, precisions = equations.sweep(precisions, rng)
                chain[max(i, 0)], done = np.concatenate([unknowns, precisions]), done + 1
    index = pd.MultiIndex.from_product([range(CHAINS), range(length)], names=["chain", "draw"])
    frame = pd.DataFrame(table.reshape(-1, len(names)), index, names)
    result = HierarchyDraws(frame[[node for node in network.cpds if node not in evidence]])
    if unsettled := result.r_hat.index[result.r_hat > MOST_R_HAT].tolist():
        warnings.warn(f"The chains disagree on {listing(unsettled, 5)}. Draw more.", stacklevel=4)
    return result
