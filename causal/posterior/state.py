"""Where the chains stand, and where they start."""

from typing import NamedTuple

import numpy as np

from causal.base.arrays import Array
from causal.base.seeds import generator
from causal.kernels.bits import pack
from causal.kernels.random import new_streams
from causal.scores.cache import Families
from causal.search.by_score.order_state import build_order, ordering_of
from causal.search.by_score.problem import ScoredProblem
from causal.search.by_score.reinsertion import settle

CHAINS = 8  # if they can't leave either of two equal modes, they all start in one only once in 128 runs
FIRST_BETAS = (1, 0.7, 0.49)


class State(NamedTuple):
    """All that a run needs to go on, beside its draws."""

    parents: Array  # [chain, rung, node], as bits
    betas: Array
    streams: Array
    visited: Array  # each edge's frequency between the last two tunings, by [child, parent]
    sweeps: int
    spacing: int  # the sweeps between draws


def dispersed_start(problem: ScoredProblem, seed: int | None, spacing: int) -> State:
    """Each chain starts where an order search ends, from a random order of its own."""
    size, crew, waiting = problem.size, problem.crew, iter(range(CHAINS))
    for_search, streams = new_streams(generator(seed), 2, CHAINS)
    matrices = np.zeros((CHAINS, size, size), np.bool_)

    def search(families: Families) -> None:
        for chain in waiting:
            state = ordering_of(size, problem.required_arrows, int(problem.capacity.max()), problem.tolerance)
            state.draws[:] = for_search[chain]
            build_order(families, state, np.empty(size), crew.stop)
            settle(families, state, 2 * size, False, crew.stop)
            for node in range(size):
                matrices[chain, node, state.parents[node, : state.counts[node]]] = True

    crew.map(search, [problem.memory(thread) for thread in range(min(crew.size, CHAINS))])
    parents = np.array([[pack(matrix)] * len(FIRST_BETAS) for matrix in matrices])
    return State(parents, np.array(FIRST_BETAS), streams, matrices.mean(axis=0), 0, spacing)
