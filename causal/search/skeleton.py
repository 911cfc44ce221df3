"""Looking for separating sets among neighbours, and the stable skeleton that this gives."""

import math
from typing import NamedTuple

import numpy as np

from causal.graph.working import pairs_where
from causal.independence.seam import StateMaker, TestState, log_p_value
from causal.kernels.jit import Array, inline, kernel
from causal.kernels.threads import Crew


class Neighbours(NamedTuple):
    """Node v has the neighbours listed[starts[v]:starts[v + 1]], most strongly associated first."""

    listed: Array
    starts: Array

    @classmethod
    def of(cls, edges: Array, log_p: Array, size: int) -> "Neighbours":
        ends = edges.take(np.argsort(log_p, kind="stable"), axis=0).ravel()
        by_node = np.argsort(ends.astype(np.min_scalar_type(size)), kind="stable")  # a radix sort
        return cls(ends[by_node ^ 1], np.searchsorted(ends[by_node], np.arange(size + 1)))

    @property
    def degree(self) -> Array:
        return np.diff(self.starts)


class Scratch(NamedTuple):
    pool: Array
    positions: Array
    given: Array
    left_out: Array
    visited: Array  # which pair last had this node in its first pool


@inline
def next_subset(positions: Array, size: int) -> bool:
    """Step to the next subset in colexicographic order, which uses up the early items first."""
    for i in range(len(positions)):
        positions[i] += 1
        if positions[i] < (positions[i + 1] if i + 1 < len(positions) else size):
            return True
        positions[i] = i
    return False


@kernel
def try_subsets(
    test: TestState,
    targeted: Array,
    neighbours: Neighbours,
    pairs: Array,
    enough: float,
    log_p: Array,
    sets: Array,
    scratch: Scratch,
    stop: Array,
) -> int:
    """For each pair, try sets of one size among the neighbours of either end, until a log p exceeds `enough`.

    Keeps each pair's largest log p and its set. Returns the number of tests.
    """
    pool, positions, given, left_out, visited = scratch
    tests = 0
    for pair in range(len(pairs)):
        x, y = pairs[pair, 0], pairs[pair, 1]
        for side in range(2 if len(given) else 1):
            end, size = pairs[pair, side], 0
            for node in neighbours.listed[neighbours.starts[end] : neighbours.starts[end + 1]]:
                if node != x and node != y:
                    pool[size] = node
                    size += 1
                    if side == 0:
                        visited[node] = pair
            for i in range(len(positions)):
                positions[i] = i
            more = size >= len(given)
            while more and log_p[pair] <= enough and not stop[0]:
                is_new = side == 0
                for i in range(len(given)):
                    given[i] = pool[positions[i]]
                    is_new |= visited[given[i]] != pair
                if is_new:
                    tests += 1
                    found = log_p_value(test, targeted, x, y, given, left_out)
                    if found > log_p[pair]:
                        log_p[pair] = found
                        for i in range(len(given)):
                            sets[pair, i] = given[i]
                more = next_subset(positions, size)
    return tests


class Tester:
    """Runs one test over many pairs. In a pair (x, y), an x past the last variable is a condition."""

    def __init__(
        self, make_state: StateMaker, targeted: Array, alpha: float, most_given: int, crew: Crew
    ) -> None:
        self.make_state, self.targeted, self.crew = make_state, targeted, crew
        self.log_alpha, self.most_given = math.log(alpha), most_given
        self.size = sum(targeted.shape)
        self.tests = 0
        self.was_capped = False

    def try_size(self, pairs: Array, neighbours: Neighbours, size: int, enough: float) -> tuple[Array, Array]:
        """Each pair's largest log p over sets of this size, and that set."""
        log_p, sets = np.full(len(pairs), -np.inf), np.zeros((len(pairs), size), np.int64)

        def work(share: slice) -> int:
            lengths = (self.size, size, size, self.targeted.shape[1], self.size)
            scratch = Scratch(*(np.full(length, -1) for length in lengths))
            outputs = (log_p[share], sets[share], scratch, self.crew.stop)
            return try_subsets(
                self.make_state(size), self.targeted, neighbours, pairs[share], enough, *outputs
            )

        self.tests += sum(self.crew.map(work, self.crew.shares(len(pairs), least=256 >> 2 * size)))
        return log_p, sets

    def can_grow(self, room: Array, size: int) -> Array:
        """Which pairs, with this many neighbours at their richer end, go on to sets of this size."""
        self.was_capped |= size > self.most_given and bool((room >= size).any())
        return (room >= size) & (size <= self.most_given)

    def best_sets(self, pairs: Array, neighbours: Neighbours) -> list[tuple[Array, Array, Array]]:
        """The set with the largest p-value for each pair, among the smallest that separate it, if any do.

        The answer comes by size, as the positions of the pairs, their log p-values and their sets.
        """
        room, best = neighbours.degree[pairs].max(axis=1), np.full(len(pairs), -np.inf)
        best_size = np.zeros(len(pairs), np.int64)
        levels: list[tuple[Array, Array, Array]] = []
        while (unsettled := np.flatnonzero(self.can_grow(room, len(levels)))).size:
            log_p, sets = self.try_size(pairs[unsettled], neighbours, len(levels), math.inf)
            best_size[unsettled[log_p > best[unsettled]]] = len(levels)
            best[unsettled] = np.maximum(best[unsettled], log_p)
            room[best > self.log_alpha] = -1
            levels.append((unsettled, log_p, sets))
        winners = [best_size[level[0]] == size for size, level in enumerate(levels)]
        return [
            (at[won], log_p[won], sets[won]) for won, (at, log_p, sets) in zip(winners, levels, strict=True)
        ]


def stable_skeleton(tester: Tester, possible: Array, required: Array) -> tuple[Array, Array]:
    """The edges that no set of neighbours separates, and the largest log p-value seen for each.

    Neighbours are fixed for all sets of one size, so the order of the tests decides nothing (Colombo and
    Maathuis 2014). Required edges stay, whatever their tests say.
    """
    edges = pairs_where(np.triu(possible))
    log_p, size = np.full(len(edges), -np.inf), 0
    neighbours, active = Neighbours.of(edges[:0], log_p[:0], tester.size), np.ones(len(edges), np.bool_)
    while active.any():
        found, _ = tester.try_size(edges.compress(active, axis=0), neighbours, size, tester.log_alpha)
        log_p[active] = np.maximum(log_p[active], found)
        stays = (log_p <= tester.log_alpha) | required[edges[:, 0], edges[:, 1]]
        edges, log_p, size = edges.compress(stays, axis=0), log_p[stays], size + 1
        neighbours = Neighbours.of(edges, log_p, tester.size)
        active = tester.can_grow(neighbours.degree[edges].max(axis=1) - 1, size)
    return edges, log_p
