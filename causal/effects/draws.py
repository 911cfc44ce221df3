"""Draws from the posterior of effects: for each DAG, one draw of its parameters."""

import functools
from collections.abc import Sequence

import numpy as np
from scipy import sparse

from causal.base.arrays import Array
from causal.base.checks import require_known
from causal.base.errors import InputError
from causal.base.memory import require_memory
from causal.data.table import Data
from causal.effects.estimators import NoEvidence, Query, adjusted
from causal.posterior.posterior import Posterior

MOST_CELLS = 10**7  # of draws by nodes by causes, at a time


class EffectDraws:
    """All DAGs at once, as one block-diagonal matrix. Nodes are numbered as in `data.variables`."""

    def __init__(self, data: Data, posterior: Posterior, draws: int | None, rng: np.random.Generator) -> None:
        if set(data.columns) != set(posterior.nodes):
            raise InputError("The posterior was not drawn from this table: their columns differ.")
        self.data, self.rng, self.size = data, rng, len(data.variables)
        self.index = {name: i for i, name in enumerate(data.variables)}
        self.count = min(len(posterior), draws or len(posterior))
        drawn = [posterior.arrows(i) for i in np.sort(rng.choice(len(posterior), self.count, replace=False))]
        require_memory(
            100 * (sum(map(len, drawn)) + self.count * self.size), "So many DAGs", "Ask for fewer draws."
        )
        joined = np.concatenate(drawn)
        require_known(
            "varying column", [posterior.nodes[i] for i in np.unique(joined)], data.variables, InputError
        )
        ends = np.array([self.index.get(node, -1) for node in posterior.nodes])[joined]
        ends += self.size * np.repeat(np.arange(self.count), list(map(len, drawn)))[:, None]
        # A row for each family, which lists its parents.
        self.arrows = sparse.csr_array((np.ones(len(ends)), ends.T[::-1]), (self.count * self.size,) * 2)
        self.arrows.sort_indices()

    @property
    def causes_at_a_time(self) -> int:
        return max(MOST_CELLS // (self.count * self.size), 1)

    def path_sums(self, weights: sparse.csr_array, causes: Sequence[int]) -> Array:
        """[draw, outcome, cause]: over all directed paths, the sum of the products of their weights."""
        front = sparse.csr_array(
            sparse.kron(np.ones((self.count, 1)), sparse.eye_array(self.size, format="csc")[:, causes])
        )
        total = front.toarray()
        while (front := weights @ front).nnz:
            total[np.repeat(np.arange(len(total)), np.diff(front.indptr)), front.indices] += front.data
        return total.reshape(self.count, self.size, -1)

    def parents(self, child: int) -> list[tuple[Array, Array]]:
        """For each number of parents: the draws in which a node has so many, and those arrows' places."""
        starts = self.arrows.indptr[child : -1 : self.size]
        counts = self.arrows.indptr[child + 1 :: self.size] - starts
        groups = ((np.flatnonzero(counts == count), count) for count in np.unique(counts))
        return [(draws, starts[draws, None] + np.arange(count)) for draws, count in groups]

    @functools.cached_property
    def weights(self) -> sparse.csr_array:
        """Each family's coefficients from their posterior under the reference prior, on the rows in which the
        child has its own mechanism. They are NaN where those rows are too few."""
        data, weights = self.data, self.arrows.copy()
        values, scales = np.stack(data.values(data.variables)), data.moments.scales
        whole = data.moments.total()
        for child, targeted in enumerate(data.targeted):
            kept = ~targeted[data.conditions.of_row]
            rows, groups = int(kept.sum()), self.parents(child)
            # Only the columns that are ever in this family are needed.
            used = np.unique(
                np.concatenate([[child], *(weights.indices[g].ravel() % self.size for _, g in groups)])
            )
            scatter = whole[np.ix_(used, used)]
            if 1 < rows < data.rows:
                scatter = np.atleast_2d(np.cov(values[np.ix_(used, kept)] / scales[used, None])) * (rows - 1)
            for _, places in groups:
                parents, count = weights.indices[places] % self.size, places.shape[1]
                if rows <= count + 1:
                    weights.data[places] = np.nan
                elif count:
                    family = np.searchsorted(used, np.column_stack([parents, np.full(len(parents), child)]))
                    drawn = self._coefficients(scatter[family[:, :, None], family[:, None]], rows)
                    weights.data[places] = drawn * scales[child] / scales[parents]
        return weights

    def _coefficients(self, scatters: Array, rows: int) -> Array:
        """The last variable is the child. Its row of the Cholesky factor holds the whitened regression."""
        count = scatters.shape[1] - 1
        factors = np.linalg.cholesky(scatters + 1e-12 * rows * np.eye(count + 1))
        spread = factors[:, -1, -1] / np.sqrt(self.rng.chisquare(rows - 1 - count, len(factors)))
        noisy = factors[:, -1, :-1] + spread[:, None] * self.rng.standard_normal((len(factors), count))
        return np.linalg.solve(factors[:, :-1, :-1].swapaxes(1, 2), noisy[..., None])[..., 0]

    @functools.cached_property
    def disturbed(self) -> Array:
        """[draw, outcome, target]: whether each targeted variable is the outcome or an ancestor of it."""
        return self.path_sums(self.arrows, np.flatnonzero(self.data.targeted.any(axis=1)).tolist()) > 0

    def by_adjustment(self, query: Query, has_path: Array) -> Array:
        """For tables with categories: adjust for the cause's parents in each DAG with a path to the outcome,
        and draw from the estimate's large-sample posterior."""
        data, cause, values = self.data, self.index[query.cause], np.zeros(self.count)
        spoilt = np.zeros((self.count, len(data.sizes)), np.bool_)
        if len(targets := np.flatnonzero(data.targeted.any(axis=1))):
            spoilt = (self.disturbed[:, self.index[query.outcome]] & (targets != cause)) @ data.targeted[
                targets
            ]
        for draws, places in self.parents(cause):
            cases: dict[tuple[int, ...], list[int]] = {}
            described = np.hstack([self.arrows.indices[places] % self.size, spoilt[draws]])[has_path[draws]]
            for draw, case in zip(draws[has_path[draws]].tolist(), described.tolist(), strict=True):
                cases.setdefault(tuple(case), []).append(draw)
            for case, own in cases.items():
                given = [data.variables[parent] for parent in case[: places.shape[1]]]
                rows = ~spoilt[own[0]][data.conditions.of_row]
                try:
                    estimate = adjusted(query, given, rows, rows)
                    values[own] = self.rng.normal(estimate.value, estimate.error, len(own))
                except NoEvidence:
                    values[own] = np.nan
        return values.clip(-1, 1) if query.is_chance and query.contrast is not None else values
