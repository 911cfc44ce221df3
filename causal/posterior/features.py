"""How often the draws have an edge, a path and so on, with Monte Carlo errors by batch means."""

from typing import NamedTuple

import numpy as np

from causal.base.arrays import Array
from causal.graph.compiled.essential import EquivalenceClass, equivalence_class, relabel, schedule
from causal.graph.compiled.working import OUT, join, separate
from causal.kernels.bits import clear, contains, include, list_bits, spread
from causal.kernels.jit import inline, kernel
from causal.kernels.threads import Crew
from causal.posterior.draws import PackedDAGs

FEATURES = ("edge", "adjacency", "ancestor", "markov_blanket", "compelled")
STRETCHES = 4  # batches in each chain
LEAST_TASK = 100  # draws, which are worth handing to a thread


class Averages(NamedTuple):
    mean: Array
    error: Array
    by_chain: Array


class BatchMeans:
    """Stretches of each chain. Draw i belongs to chain i % chains."""

    def __init__(self, count: int, chains: int) -> None:
        self.chains = chains = min(chains, count)
        self.stretches = STRETCHES if count >= STRETCHES * chains else 1
        place = np.arange(count)
        self.of_draw = place * self.stretches // count * chains + place % chains
        self.sizes = np.bincount(self.of_draw)

    def averages(self, totals: Array) -> Averages:
        """From a total for each batch. The error is the larger of the batches' estimate and the whole
        chains', which alone is right when chains keep to themselves."""
        sizes = self.sizes.reshape(self.stretches, self.chains, *[1] * (totals.ndim - 1))
        totals = totals.reshape(self.stretches, self.chains, *totals.shape[1:])
        mean, by_chain = totals.sum((0, 1)) / sizes.sum(), totals.sum(0) / sizes.sum(0)
        squares = sum(((own / size - mean) ** 2).sum(0) for own, size in zip(totals, sizes, strict=True))
        among_batches = squares / max(len(self.sizes) * (len(self.sizes) - 1), 1)
        among_chains = ((by_chain - mean) ** 2).sum(0) / max(self.chains * (self.chains - 1), 1)
        return Averages(mean, np.sqrt(np.maximum(among_batches, among_chains)), by_chain)

    def of_values(self, values: Array) -> Averages:
        return self.averages(np.bincount(self.of_draw, values))

    def of_pairs(self, totals: Array) -> Averages:
        """From a matrix of totals for each batch. In a wide table most pairs never count, and are skipped."""
        rows, columns = np.nonzero(totals.any(axis=0))

        def among_all_pairs(values: Array) -> Array:
            matrix = np.zeros((*values.shape[:-1], *totals.shape[1:]))
            matrix[..., rows, columns] = values
            return matrix

        return Averages(*map(among_all_pairs, self.averages(np.ascontiguousarray(totals[:, rows, columns]))))


class Relatives(NamedTuple):
    """Scratch, with sets of nodes as bits."""

    families: Array  # each node with its parents
    found: Array
    listed: Array


def feature_averages(
    draws: PackedDAGs, chains: int, feature: str = "edge", pinned: Array | None = None
) -> Averages:
    """By [parent, child], or [ancestor, descendant]. Compelled edges need `pinned`."""
    batches, size, crew = BatchMeans(len(draws.scores), chains), draws.size, Crew()
    totals = np.zeros((len(batches.sizes), size, size), np.int32)  # by [child, parent]
    counted = np.empty(0, np.bool_)  # which stands for all edges
    if feature == "compelled":
        assert pinned is not None
        counted = compelled_flags(draws, pinned)

    def count(batch: int) -> None:
        own = np.flatnonzero(batches.of_draw == batch)
        if feature in ("ancestor", "markov_blanket"):
            words = -(-size // 64)
            work = Relatives(
                families=np.empty((size, words), np.int64),
                found=np.empty(words, np.int64),
                listed=np.empty(size, np.int64),
            )
            count_relatives(draws, own, feature == "ancestor", work, totals[batch], crew.stop)
        else:
            count_edges(draws, own, counted, totals[batch].ravel())

    crew.map(count, range(len(totals)))
    turned = totals.transpose(0, 2, 1)
    return batches.of_pairs(turned + totals if feature == "adjacency" else turned)


def compelled_flags(draws: PackedDAGs, pinned: Array) -> Array:
    """For each edge of each draw, whether all DAGs of its class direct it so."""
    flags, crew = np.empty(len(draws.edges), np.bool_), Crew()

    def label(part: slice) -> None:
        state = equivalence_class(np.empty((0, 2), np.int64), pinned)
        label_draws(draws, np.arange(len(draws.scores))[part], state, flags, crew.stop)

    crew.map(label, crew.shares(len(draws.scores), LEAST_TASK))
    return flags


@kernel
def count_edges(draws: PackedDAGs, chosen: Array, counted: Array, totals: Array) -> None:
    for draw in chosen:
        for i in range(draws.starts[draw], draws.starts[draw + 1]):
            totals[draws.edges[i]] += counted[i] if len(counted) else 1


@inline
def unite_families(families: Array, node: int, found: Array) -> None:
    """Add the families that the node is in. With the node itself, they are its Markov blanket."""
    for child in range(len(families)):
        if contains(families[child], node):
            for i in range(len(found)):
                found[i] |= families[child, i]


@kernel
def count_relatives(
    draws: PackedDAGs, chosen: Array, ancestors: bool, work: Relatives, totals: Array, stop: Array
) -> None:
    """Count each node's ancestors, or else its Markov blanket."""
    size, families, found, listed = draws.size, work.families, work.found, work.listed
    for draw in chosen:
        if stop[0]:
            return
        for node in range(size):
            clear(families[node])
            include(families[node], node)
        for edge in draws.edges[draws.starts[draw] : draws.starts[draw + 1]]:
            include(families[edge // size], edge % size)
        for node in range(size):
            clear(found)
            if ancestors:
                spread(families, node, found, listed)
            else:
                unite_families(families, node, found)
            for other in listed[: list_bits(found, listed)]:
                totals[node, other] += other != node


@kernel
def label_draws(draws: PackedDAGs, chosen: Array, state: EquivalenceClass, flags: Array, stop: Array) -> None:
    size = draws.size
    for draw in chosen:
        if stop[0]:
            return
        start, edges = draws.starts[draw], draws.edges[draws.starts[draw] : draws.starts[draw + 1]]
        for edge in edges:
            join(state.graph, edge % size, edge // size, OUT)
            state.member[edge % size, edge // size] = True
            schedule(state, edge // size)
        relabel(state)
        for i, edge in enumerate(edges):
            flags[start + i] = state.graph.edge[edge % size, edge // size] == OUT
        for edge in edges:
            separate(state.graph, edge % size, edge // size)
            state.member[edge % size, edge // size] = False
