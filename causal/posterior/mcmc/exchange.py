"""Replica exchange, one part of the graph at a time.

Any cycle in a mixture of two DAGs' families lies within one strong component of their union. So each
component can change hands by itself, and the union stays as it is. A hot replica thereby passes down what it
has found in one place, whatever the heat did elsewhere, and the ladder needs no more rungs for more
variables.
"""

import math
from typing import NamedTuple

import numpy as np

from causal.base.arrays import Array
from causal.kernels.bits import clear, contains, include, intersect, list_bits, lowest
from causal.kernels.jit import inline, inner
from causal.kernels.random import uniform
from causal.posterior.mcmc.replica import Replica, reach, toggle


class UnionGraph(NamedTuple):
    """Scratch."""

    parents: Array
    children: Array
    component: Array
    above: Array
    done: Array
    members: Array


def new_union(size: int, words: int) -> UnionGraph:
    return UnionGraph(
        parents=np.empty((size, words), np.int64),
        children=np.empty((size, words), np.int64),
        component=np.empty(words, np.int64),
        above=np.empty(words, np.int64),
        done=np.empty(words, np.int64),
        members=np.empty(size, np.int64),
    )


@inline
def energy(replica: Replica, node: int) -> float:
    """What beta multiplies."""
    total = replica.scores[node]
    for parent in replica.listed[: list_bits(replica.parents[node], replica.listed)]:
        total += replica.toll[node, parent]
    return total


@inline
def swap_family(cold: Replica, hot: Replica, node: int) -> None:
    cold.scores[node], hot.scores[node] = hot.scores[node], cold.scores[node]
    for i in range(cold.parents.shape[1]):
        differing = cold.parents[node, i] ^ hot.parents[node, i]
        while differing:
            toggle(cold, 64 * i + lowest(differing), node)
            toggle(hot, 64 * i + lowest(differing), node)
            differing &= differing - 1


@inner
def exchange(cold: Replica, hot: Replica, union: UnionGraph) -> tuple[int, int]:
    """Offer to swap each component in which the two differ. Returns how many nodes were swapped, and of how
    many."""
    size, words = cold.parents.shape
    for node in range(size):
        for i in range(words):
            union.parents[node, i] = cold.parents[node, i] | hot.parents[node, i]
            union.children[node, i] = cold.children[node, i] | hot.children[node, i]
    clear(union.done)
    swapped = offered = 0
    for node in range(size):
        differs = False
        for i in range(words):
            differs |= cold.parents[node, i] != hot.parents[node, i]
        if not differs or contains(union.done, node):
            continue
        reach(union.children, node, union.component, cold.listed)
        reach(union.parents, node, union.above, cold.listed)
        intersect(union.component, union.above, union.component)
        members, change = union.members[: list_bits(union.component, union.members)], 0.0
        for member in members:
            include(union.done, member)
            change += energy(hot, member) - energy(cold, member)
        offered += len(members)
        if math.log(uniform(cold.stream)) < (cold.beta - hot.beta) * change:
            swapped += len(members)
            for member in members:
                swap_family(cold, hot, member)
    return swapped, offered
