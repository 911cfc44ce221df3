"""Trying conditioning sets for many pairs at once. A search by tests asks everything through here."""

import collections
import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from causal.base.arrays import Array
from causal.independence.seam import StateMaker, TestState, log_p_value
from causal.kernels.jit import inline, kernel
from causal.kernels.threads import Crew

NOBODY = -1  # pads a set, and stands for no pool
GONE, REMOVABLE, REQUIRED = range(3)  # the standing of a pair, where edges go at once


class Pools(NamedTuple):
    """Lists of nodes to condition on. List i is listed[starts[i]:starts[i + 1]], the likeliest first."""

    listed: Array
    starts: Array

    @classmethod
    def of_neighbours(cls, edges: Array, log_p: Array, size: int) -> Self:
        """Each node's neighbours, most strongly associated first."""
        ends = edges.take(np.argsort(log_p, kind="stable"), axis=0).ravel()
        by_node = np.argsort(ends.astype(np.min_scalar_type(size)), kind="stable")  # a radix sort
        return cls(ends[by_node ^ 1], np.searchsorted(ends[by_node], np.arange(size + 1)))

    @classmethod
    def of_sets(cls, sets: Array) -> Self:
        return cls(sets[sets != NOBODY], np.append(0, np.cumsum((sets != NOBODY).sum(axis=1))))

    @classmethod
    def of_lists(cls, lists: Sequence[Sequence[int]]) -> Self:
        listed = np.array([node for nodes in lists for node in nodes], np.int64)
        return cls(listed, np.cumsum([0, *map(len, lists)]))

    @property
    def sizes(self) -> Array:
        return self.starts[1:] - self.starts[:-1]


class Questions(NamedTuple):
    """Pairs to test. In a pair (x, y), an x past the last variable is a condition."""

    pairs: Array
    draws: Array  # the two pools that each pair draws its sets from, in turn
    middles: Array = np.empty(0, np.int64)  # for votes: the node that each pair's sets are to be counted for

    @classmethod
    def one_each(cls, pairs: Array) -> Self:
        """Pair i draws from pool i alone."""
        return cls(
            np.ascontiguousarray(pairs), np.stack([np.arange(len(pairs)), np.full(len(pairs), NOBODY)], 1)
        )

    def some(self, which: Array | slice) -> "Questions":
        return Questions(*(column[which] if len(column) else column for column in self))


class Evidence(NamedTuple):
    """For each pair, the largest log p-value that was found, or -inf, and its set."""

    log_p: Array
    sets: Array

    @classmethod
    def none(cls, count: int, size: int = 0) -> Self:
        log_p, sets = np.empty(count), np.empty((count, size), np.int64)
        log_p[:], sets[:] = -np.inf, NOBODY
        return cls(log_p, sets)

    def improved(self, positions: Array, other: "Evidence") -> "Evidence":
        """With the other's findings, for the pairs at these positions, where their p-value is larger."""
        larger = other.log_p > self.log_p[positions]
        merged = Evidence.none(len(self.log_p), max(self.sets.shape[1], other.sets.shape[1]))
        merged.log_p[:], merged.sets[:, : self.sets.shape[1]] = self
        merged.log_p[positions[larger]], merged.sets[positions[larger]] = other.log_p[larger], NOBODY
        merged.sets[positions[larger], : other.sets.shape[1]] = other.sets[larger]
        return merged

    def some(self, which: Array | slice) -> "Evidence":
        return Evidence(self.log_p[which], self.sets[which])


class Tally(NamedTuple):
    """For each pair, of its sets without the middle node and then of those with it."""

    votes: Array  # how many separate the pair
    log_p: Array  # the largest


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
    pools: Pools,
    questions: Questions,
    levels: tuple[float, float],
    standing: Array,
    evidence: Evidence,
    tally: Tally,
    scratch: Scratch,
    stop: Array,
) -> int:
    """For each pair, try sets of one size from its pools, until a log p is enough. Returns their number.

    A set in both pools is tried once, but votes twice, as in pcalg.
    """
    (pairs, draws, middles), (log_alpha, enough), (log_p, sets) = questions, levels, evidence
    pool, positions, given, left_out, visited = scratch
    tests = 0
    for node in range(len(visited)):
        visited[node] = NOBODY
    for pair in range(len(pairs)):
        x, y = pairs[pair, 0], pairs[pair, 1]
        for side in range(2 if len(given) or len(middles) else 1):
            drawn, size = draws[pair, side], 0
            if drawn == NOBODY or stop[0] or (len(standing) and standing[x, y] == GONE):
                break
            for i in range(pools.starts[drawn], pools.starts[drawn + 1] if len(given) else 0):
                node = pools.listed[i]
                if node != x and node != y and not (len(standing) and standing[x, node] == GONE):
                    pool[size] = node
                    size += 1
                    if side == 0:
                        visited[node] = pair
            for i in range(len(positions)):
                positions[i] = i
            more = size >= len(given)
            while more and log_p[pair] <= enough and not stop[0]:
                is_new = side == 0 or len(middles) > 0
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
                    if len(middles):
                        holds = 0
                        for node in given:
                            holds += node == middles[pair]
                        tally.votes[pair, holds] += found > log_alpha
                        tally.log_p[pair, holds] = max(tally.log_p[pair, holds], found)
                more = next_subset(positions, size)
        if len(standing) and log_p[pair] > log_alpha and standing[x, y] == REMOVABLE:
            standing[x, y] = standing[y, x] = GONE
    return tests


NO_TALLY, NO_STANDING = Tally(np.empty((0, 2), np.int64), np.empty((0, 2))), np.empty((0, 0), np.uint8)


class Tester:
    """Runs one test at one level over many pairs, on the crew's threads. `cost` is one test's seconds."""

    def __init__(
        self,
        make_state: StateMaker,
        targeted: Array,
        alpha: float,
        most_given: int,
        crew: Crew,
        cost: float = math.inf,
    ) -> None:
        self.make_state, self.targeted, self.crew = make_state, targeted, crew
        self.log_alpha, self.most_given, self.cost = math.log(alpha), most_given, cost
        self.size = sum(targeted.shape)
        self.tests = collections.Counter[int]()  # by the size of their sets
        self.was_capped = False
        self.current = Evidence.none(0)

    def doing(self) -> str:
        return f"Testing {len(self.current.log_p):,} pairs given sets of {self.current.sets.shape[1]}"

    def share_done(self) -> float:
        return float(np.isfinite(self.current.log_p).sum() / max(len(self.current.log_p), 1))

    def try_size(
        self,
        questions: Questions,
        pools: Pools,
        size: int,
        enough: float = math.inf,
        *,
        tally: Tally = NO_TALLY,
        standing: Array = NO_STANDING,
    ) -> Evidence:
        """Each pair's best set of this size, or the first whose log p exceeds `enough`."""
        count = len(questions.pairs)
        self.current = evidence = Evidence.none(count, size)

        def work(share: slice) -> int:
            lengths = (self.size, size, size, self.targeted.shape[1], self.size)
            scratch = Scratch(*(np.empty(length, np.int64) for length in lengths))
            asked = (pools, questions.some(share), (self.log_alpha, enough), standing)
            answers = (evidence.some(share), Tally(tally.votes[share], tally.log_p[share]))
            return try_subsets(
                self.make_state(size), self.targeted, *asked, *answers, scratch, self.crew.stop
            )

        most_tests = 2 * count * math.comb(int(pools.sizes.max(initial=0)), size)
        if self.crew.is_brief(min(most_tests, 1e18) * self.cost):
            self.tests[size] += work(slice(None))
        else:
            shares = self.crew.shares(count, least=count if len(standing) else 256 >> 2 * size)
            self.tests[size] += sum(self.crew.map(work, shares))
        return evidence

    def can_grow(self, room: Array, size: int) -> Array:
        """Which pairs, with this many nodes in their larger pool, go on to sets of this size."""
        self.was_capped |= size > self.most_given and bool((room >= size).any())
        return (room >= size) & (size <= self.most_given and not self.crew.out_of_time)

    def smallest_sets(self, questions: Questions, pools: Pools, enough: float = math.inf) -> Evidence:
        """Each pair's best set among the smallest that separate it, or its best of all if none does."""
        room, best, size = room_of(questions, pools), Evidence.none(len(questions.pairs)), 0
        while (unsettled := np.flatnonzero(self.can_grow(room, size))).size:
            best = best.improved(unsettled, self.try_size(questions.some(unsettled), pools, size, enough))
            room[best.log_p > self.log_alpha], size = -1, size + 1
        return best

    def given_sets(self, pairs: Array, sets: Array) -> Array:
        """The log p-value of each pair given its own set."""
        pools, questions, log_p = Pools.of_sets(sets), Questions.one_each(pairs), np.empty(len(pairs))
        for size in np.unique(pools.sizes).tolist():
            chosen = pools.sizes == size
            log_p[chosen] = self.try_size(questions.some(chosen), pools, size).log_p
        return log_p

    def votes(self, questions: Questions, pools: Pools) -> Tally:
        """Over all the subsets of each pair's pools."""
        room, size = room_of(questions, pools), 0
        total = Tally(np.zeros((len(room), 2), np.int64), np.full((len(room), 2), -np.inf))
        while (going := np.flatnonzero(self.can_grow(room, size))).size:
            self.try_size(
                questions.some(going), pools, size, tally=(part := Tally(*(t[going] for t in total)))
            )
            total.votes[going], total.log_p[going] = part
            size += 1
        return total


def room_of(questions: Questions, pools: Pools) -> Array:
    return np.append(pools.sizes, 0)[questions.draws].max(axis=1)
