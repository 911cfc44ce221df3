"""Which member of an equivalence class to fit.

Tables fit every member alike, and so do linear Gaussians. Other families don't: a continuous child of a flag
has a variance for each state, which the flag as a logistic child can't express. So the member is chosen by
its score, and among equals by an order of the nodes that the caller takes from the data.

In a graph that is closed under Meek's rules, the components of undirected edges can be directed
independently (Perković 2020).
"""

import heapq
import math
from collections.abc import Callable, Collection, Iterator, Sequence

from causal.graph.graphs import PDAG
from causal.graph.paths import reachable

Parents = dict[str, frozenset[str]]
FamilyScore = Callable[[str, frozenset[str]], float]

LEAST_GAIN = 1e-3  # of log-likelihood. Members that fit alike differ by less, through rounding.


def undirected_components(graph: PDAG, order: Sequence[str]) -> Iterator[list[str]]:
    """Each with its nodes in this order."""
    neighbours = {node: graph.neighbours(node) for node in order}
    rank, seen = {node: i for i, node in enumerate(order)}, set[str]()
    for node in order:
        if neighbours[node] and node not in seen:
            component = reachable(neighbours, [node])
            seen |= component
            yield sorted(component, key=rank.__getitem__)


def directed_by(graph: PDAG, order: Sequence[str]) -> Parents:
    """The parents of a component's nodes, in the member that follows their order as far as it can.

    It peels off the latest node that can be a sink: one with no child left, whose undirected edges make no
    new v-structure (Dor and Tarsi 1992).
    """
    rank = {node: i for i, node in enumerate(order)}
    adjacent = {node: graph.parents(node) | graph.children(node) | graph.neighbours(node) for node in order}
    left = {node: {other for other in adjacent[node] if other in rank} for node in order}

    def can_be_sink(node: str) -> bool:
        if left[node] & graph.children(node):
            return False
        return all(left[node] - left[other] == {other} for other in left[node] & graph.neighbours(node))

    parents: Parents = {}
    waiting = sorted(-i for i in rank.values())
    while waiting:
        node = order[-heapq.heappop(waiting)]
        if node not in parents and can_be_sink(node):
            parents[node] = frozenset(graph.parents(node) | left[node])
            for other in left[node]:
                left[other].remove(node)
                heapq.heappush(waiting, -rank[other])
    return parents


def best_directions(graph: PDAG, order: Sequence[str], roots: Collection[str], score: FamilyScore) -> Parents:
    """Move one of the roots to the front of the order, for as long as that gains.

    The members of a tree differ only in their root, so there this finds the best of those roots.
    """
    parents, has_gained = directed_by(graph, order), True
    while has_gained:
        has_gained = False
        for root in [node for node in order if node in roots]:
            new_order = [root, *(node for node in order if node != root)]
            new = directed_by(graph, new_order)
            changed = [node for node in order if new[node] != parents[node]]
            gain = math.fsum(score(node, new[node]) - score(node, parents[node]) for node in changed)
            if gain > LEAST_GAIN:
                order, parents, has_gained = new_order, new, True
    return parents
