"""From a skeleton to directions: what knowledge, experiments and colliders say, strongest first."""

import math
from typing import NamedTuple

import numpy as np

from causal.graph.working import IN, LINE, NONE, OUT, WorkingGraph, has_directed_path, mark, separate
from causal.independence.seam import TestState, log_p_value
from causal.kernels.jit import Array, kernel
from causal.search.skeleton import Neighbours, Tester


class Weighed(NamedTuple):
    """For triples x - m - y: the log p of x against y given their best set, without m and with it."""

    without: Array
    within: Array


@kernel
def toggle_middle(
    test: TestState, targeted: Array, triples: Array, sets: Array, log_p: Array, given: Array, left_out: Array
) -> None:
    """Test each triple's ends again, with the middle added to their set or taken out of it."""
    for t in range(len(triples)):
        size = 0
        for node in sets[t]:
            if node != triples[t, 1]:
                given[size] = node
                size += 1
        if size == sets.shape[1]:
            given[size] = triples[t, 1]
            size += 1
        log_p[t] = log_p_value(test, targeted, triples[t, 0], triples[t, 2], given[:size], left_out)


def weigh(tester: Tester, triples: Array, neighbours: Neighbours) -> Weighed:
    """A set that separates the ends of an unshielded triple holds the middle exactly if it is no collider.

    So of the best set and its twin with the middle toggled, the likelier tells which it is.
    """
    keys, pair_of = np.unique(triples[:, 0] * tester.size + triples[:, 2], return_inverse=True)
    weighed = Weighed(np.zeros(len(triples)), np.zeros(len(triples)))
    for pairs, log_p, sets in tester.best_sets(np.stack(np.divmod(keys, tester.size), axis=1), neighbours):
        chosen = np.flatnonzero(np.isin(pair_of, pairs))
        rows, size = np.searchsorted(pairs, pair_of[chosen]), sets.shape[1] + 1
        toggled = np.empty(len(chosen))
        scratch = (np.empty(size, np.int64), np.empty(tester.size, np.int64))
        state = tester.make_state(size)
        tester.crew.run(toggle_middle, state, tester.targeted, triples[chosen], sets[rows], toggled, *scratch)
        tester.tests += len(chosen)
        holds_middle = (sets[rows] == triples[chosen, 1:2]).any(axis=1)
        if size > tester.most_given:  # there is no room for the middle: the set that was found decides
            toggled[~holds_middle] = log_p[rows][~holds_middle] - 1
        weighed.without[chosen] = np.where(holds_middle, toggled, log_p[rows])
        weighed.within[chosen] = np.where(holds_middle, log_p[rows], toggled)
    return weighed


def with_neighbours(nodes: Array, neighbours: Neighbours) -> tuple[Array, Array]:
    """Pair each position in `nodes` with every neighbour of the node there."""
    counts = neighbours.degree[nodes]
    positions = np.repeat(np.arange(len(nodes)), counts)
    offsets = np.arange(len(positions)) - (np.cumsum(counts) - counts)[positions]
    return positions, neighbours.listed[neighbours.starts[nodes[positions]] + offsets]


def colliders(tester: Tester, graph: WorkingGraph, neighbours: Neighbours) -> Array:
    """The triples (a, b, c) that the tests make a → b ← c, strongest first."""
    middles, firsts = with_neighbours(np.arange(len(graph.degree)), neighbours)
    positions, lasts = with_neighbours(middles, neighbours)
    triples = np.stack([firsts[positions], middles[positions], lasts], axis=1)
    triples = triples[(triples[:, 0] < lasts) & (graph.edge[triples[:, 0], lasts] == NONE)]
    without, within = weigh(tester, triples, neighbours)
    found = without > within
    return ranked(triples[found], without[found], within[found])


def experiment_arrows(tester: Tester, neighbours: Neighbours, outright: Array, comparable: Array) -> Array:
    """The arrows that conditions reveal, as triples (tail, head, tail), strongest first.

    A condition points at its target a. For a neighbour b that it doesn't target, condition → a - b is
    an unshielded triple like any other: a → b if b given a is invariant, and b → a if b alone is.
    """
    size = len(tester.targeted)
    targets, conditions = np.nonzero(tester.targeted)
    positions, others = with_neighbours(targets, neighbours)
    triples = np.stack([size + conditions[positions], targets[positions], others], axis=1)
    triples = triples[comparable[others, conditions[positions]]]
    without, within = weigh(tester, triples, neighbours)
    # A target can be randomised to the distribution that it had. Then nothing changes if it is the cause,
    # whereas cutting b → a would have changed b given a.
    pairs = np.ascontiguousarray(triples[:, :2])
    looks_alike = tester.try_size(pairs, neighbours, 0, math.inf)[0] > tester.log_alpha
    was_cut = looks_alike | outright[triples[:, 1], triples[:, 0] - size]
    outward = (within >= without) | (was_cut & (within > tester.log_alpha))
    arrows = np.where(outward[:, None], triples[:, [1, 2, 1]], triples[:, [2, 1, 2]])
    return ranked(arrows, without, within)


def ranked(claims: Array, without: Array, within: Array) -> Array:
    """By falling ratio of the two p-values. Below 1e-11, where any p-value is decisive and implementations
    differ, they only break ties."""
    ratio = np.abs(np.maximum(without, -25) - np.maximum(within, -25))
    return claims[np.lexsort((*claims.T, -np.abs(without - within).round(6), -ratio.round(6)))]


@kernel
def grant(graph: WorkingGraph, claims: Array, binding: int, granted: Array, arrows: Array) -> int:
    """Direct a → b ← c for each claim (a, b, c) in turn, unless that opposes an arrow or closes a cycle.

    The first claims are binding: their opposite is forbidden, so if one fails its edge goes. Lists the
    new arrows, and returns their number.
    """
    count = 0
    for i in range(len(claims)):
        head, tails = claims[i, 1], (claims[i, 0], claims[i, 2])
        granted[i] = True
        for tail in tails:
            kind = graph.edge[tail, head]
            if kind in (NONE, IN) or (kind == LINE and has_directed_path(graph, head, tail)):
                granted[i] = False
        if i < binding and not granted[i]:
            separate(graph, tails[0], head)
        for tail in tails:
            if granted[i] and graph.edge[tail, head] == LINE:
                mark(graph, tail, head, OUT)
                arrows[count, 0], arrows[count, 1] = tail, head
                count += 1
    return count
