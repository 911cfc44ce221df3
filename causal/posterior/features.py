"""How often the draws have an edge, a path and so on, with Monte Carlo errors by batch means."""

from typing import NamedTuple

import numpy as np

from causal.base.arrays import Array
from causal.graph.compiled.essential import EquivalenceClass, equivalence_class, relabel, schedule
from causal.graph.compiled.working import OUT, join, separate
from causal.kernels.bits import clear, include, list_bits
from causal.kernels.jit import kernel
from causal.kernels.threads import Crew
from causal.posterior.draws import Draws
from causal.posterior.replica import reach

FEATURES = ("edge", "adjacency", "ancestor", "markov_blanket", "compelled")
STRETCHES = 4  # batches in each chain


class Averages(NamedTuple):
    mean: Array
    error: Array
    by_chain: Array


class Batches:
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


def feature_averages(
    draws: Draws, chains: int, feature: str = "edge", pinned: Array | None = None
) -> Averages:
    """By [parent, child], or [ancestor, descendant]. Compelled edges need `pinned`."""
    batches, size, crew = Batches(len(draws.scores), chains), draws.size, Crew()
    totals = np.zeros((len(batches.sizes), size, size), np.int32)  # by [child, parent]
    counted = (
        compelled_flags(draws, pinned)
        if feature == "compelled" and pinned is not None
        else np.empty(0, np.bool_)
    )

    def count(batch: int) -> None:
        own = np.flatnonzero(batches.of_draw == batch)
        if feature in ("ancestor", "markov_blanket"):
            sets = np.empty((size + 1, -(-size // 64)), np.int64)
            count_relatives(
                draws, own, feature == "ancestor", sets, np.empty(size, np.int64), totals[batch], crew.stop
            )
        else:
            count_edges(draws, own, counted, totals[batch].ravel())

    crew.map(count, range(len(totals)))
    totals = totals.transpose(0, 2, 1)
    return batches.averages(totals + totals.transpose(0, 2, 1) if feature == "adjacency" else totals)


def compelled_flags(draws: Draws, pinned: Array) -> Array:
    """For each edge of each draw, whether all DAGs of its class direct it so."""
    flags, crew = np.empty(len(draws.edges), np.bool_), Crew()

    def label(part: slice) -> None:
        state = equivalence_class(np.empty((0, 2), np.int64), pinned)
        label_draws(draws, np.arange(len(draws.scores))[part], state, flags, crew.stop)

    crew.map(label, crew.shares(len(draws.scores), 100))
    return flags


@kernel
def count_edges(draws: Draws, chosen: Array, counted: Array, totals: Array) -> None:
    for draw in chosen:
        for i in range(draws.starts[draw], draws.starts[draw + 1]):
            totals[draws.edges[i]] += counted[i] if len(counted) else 1


@kernel
def count_relatives(
    draws: Draws, chosen: Array, ancestors: bool, sets: Array, listed: Array, totals: Array, stop: Array
) -> None:
    """Count each node's ancestors, or else its Markov blanket: the union of the families that it is in."""
    size, parents, found = draws.size, sets[:-1], sets[-1]
    for draw in chosen:
        if stop[0]:
            return
        for node in range(size):
            clear(parents[node])
            include(parents[node], node)
        for edge in draws.edges[draws.starts[draw] : draws.starts[draw + 1]]:
            include(parents[edge // size], edge % size)
        for node in range(size):
            if ancestors:
                reach(parents, node, found, listed)
            else:
                clear(found)
                for child in range(size):
                    for i in range(len(found) * (parents[child, node >> 6] >> (node & 63) & 1)):
                        found[i] |= parents[child, i]
            for other in listed[: list_bits(found, listed)]:
                totals[node, other] += other != node


@kernel
def label_draws(draws: Draws, chosen: Array, state: EquivalenceClass, flags: Array, stop: Array) -> None:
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
