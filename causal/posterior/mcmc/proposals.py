"""What the block move draws from: each node's candidate parents, the scores of their subsets, and which nodes
go together. All of it is learned from where the chains have been. It steers them, and never changes their
target."""

import math
from typing import NamedTuple

import numpy as np

from causal.base.arrays import Array
from causal.kernels.jit import kernel
from causal.scores.subsets import maximise_over_subsets
from causal.search.by_score.problem import ScoredProblem

# How often a block has so many members, with at most so many sets each. The shapes take like shares of time.
SHAPES = {(2, 256): 2, (3, 256): 4, (4, 512): 2, (6, 1024): 0.7, (8, 4096): 0.1, (4, 32768): 0.05}
LONGEST = max(length for _, length in SHAPES)
# A set is skipped if it scores this far below one of its subsets, or below itself with a free parent added.
HOPELESS = 14.0


class Listed(NamedTuple):
    sets: Array
    scores: Array
    wants: Array


class Proposals(NamedTuple):
    candidates: Array  # by node, the likeliest first
    sets: Array  # all nodes' lists, each ascending, so that the subsets of the first candidates come first
    scores: Array
    wants: Array  # the candidates without which a set is hopeless
    first: Array  # by node
    ends: Array  # [node, number of candidates]
    toll: Array
    # Cumulative weights: of a block's first node, of a member's candidates for the next, and of its shape.
    focus: Array
    affinity: Array
    shape_weights: Array
    shapes: Array
    blocks: int  # in a sweep


class Proposer:
    def __init__(self, problem: ScoredProblem) -> None:
        self.problem = problem
        self.scored = np.empty(0)  # the candidates that the lists are of, in ascending order
        self.lists: list[Listed] = []

    def propose(self, visited: Array, errors: Array, sweeps: int, blocks: int) -> Proposals:
        """Blocks follow the edges that were visited, and gather where the Monte Carlo errors are large."""
        size, count = self.problem.size, self.candidate_count(sweeps)
        candidates = rank_candidates(self.problem, visited, count)
        if not np.array_equal(self.scored, ascending := np.sort(candidates)):
            tables, stop = self.problem.subsets.scores(ascending), self.problem.crew.stop
            self.scored, self.lists = (
                ascending,
                self.problem.crew.map(lambda table: prune(table, stop), tables),
            )
        doubt = errors**2 + errors.T**2
        doubt /= doubt.max() or 1
        by_node, closeness = doubt.max(axis=1), visited + visited.T + 1.5 * doubt + 0.02
        return Proposals(
            candidates=candidates,
            **in_order_of(candidates, self.lists),
            toll=tolls(candidates),
            focus=np.cumsum(0.3 / size + 0.7 * by_node / (by_node.sum() or 1)),
            affinity=np.take_along_axis(closeness, candidates, axis=1).cumsum(axis=1),
            shape_weights=np.cumsum(list(SHAPES.values())),
            shapes=np.minimum(list(SHAPES), [size, LONGEST]),
            blocks=blocks if count else 0,
        )

    def candidate_count(self, sweeps: int) -> int:
        """All other variables if that is quick, for only so is a parent set found of which no part shows an
        effect. Otherwise as many as take a small share of the time that the sweeps so far have."""
        size, seconds, limit = self.problem.size, self.problem.subsets.seconds, self.problem.crew.seconds
        if sweeps >= 64 and size <= 21 and seconds(size - 1) < min(4, (limit or math.inf) / 4):
            return size - 1
        affordable = [count for count in range(17) if seconds(count) < max(sweeps, 256) * size * 6e-6]
        return min(size - 1, max([6, *affordable]))


def rank_candidates(problem: ScoredProblem, visited: Array, count: int) -> Array:
    """From the frequencies visited[child, parent]. Turning an edge makes parents of children, and may need
    edges from their other parents and from grandparents."""
    relevance = visited + 0.5 * visited.T + 0.05 * np.minimum(visited.T @ visited + visited @ visited, 1)
    relevance = np.where(problem.allowed.T, relevance + 2 * problem.required.T, -1)
    np.fill_diagonal(relevance, -2)
    return np.argsort(-relevance.round(9), axis=1, kind="stable")[:, :count].copy()


def prune(table: Array, stop: Array) -> Listed:
    maximise_over_subsets(best := table.copy(), stop)
    sets = np.flatnonzero(table > best - HOPELESS)
    find_wants(table, sets, len(table).bit_length() - 1, wants := np.zeros(len(sets), np.int64))
    return Listed(sets, table[sets], wants)


def in_order_of(candidates: Array, lists: list[Listed]) -> dict[str, Array]:
    """Renumber the bits by the candidates' ranks, and join the lists."""
    kept, lengths = [], []
    for ranks, own in zip(np.argsort(candidates), lists, strict=True):
        renumber(own.sets, ranks, sets := np.empty(len(own.sets), np.int32))
        order = np.argsort(sets)
        lengths.append(np.searchsorted(sets[order], 2 ** np.arange(len(ranks) + 1)))
        order = order[:LONGEST]
        renumber(own.wants[order], ranks, wants := np.empty(len(order), np.int32))
        kept.append((sets[order], own.scores[order], wants))
    first = np.cumsum([0, *(len(sets) for sets, _, _ in kept)])[:-1]
    joined = dict(zip(Listed._fields, map(np.concatenate, zip(*kept, strict=True)), strict=True))
    return joined | {"first": first, "ends": first[:, None] + lengths}


@kernel
def renumber(sets: Array, places: Array, out: Array) -> None:
    for i, subset in enumerate(sets):
        out[i] = 0
        for bit, place in enumerate(places):
            out[i] |= (subset >> bit & 1) << place


@kernel
def find_wants(table: Array, sets: Array, count: int, wants: Array) -> None:
    for i, subset in enumerate(sets):
        for c in range(count):
            wants[i] |= (table[subset | 1 << c] > table[subset] + HOPELESS) << c


def tolls(candidates: Array) -> Array:
    """Nothing for a pair of which one is the other's candidate."""
    size = len(candidates)
    toll = np.full((size, size), math.log(size) + 2)
    toll[np.arange(size)[:, None], candidates] = 0
    return np.minimum(toll, toll.T)
