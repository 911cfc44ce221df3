"""What the block move draws from: each node's candidate parents, the scores of their subsets, and which nodes
go together. All of it is learned from where the chains have been. It steers them, and never changes their
target."""

import math
from typing import NamedTuple

import numpy as np

from causal.kernels.jit import Array, kernel
from causal.kernels.threads import Crew
from causal.scores.subsets import maximise_over_subsets
from causal.search.scored import ScoredProblem

# How often a block has so many members, with at most so many sets each. The shapes take like shares of time.
SHAPES = {(2, 256): 4, (3, 256): 4, (4, 512): 3, (6, 1024): 1, (8, 4096): 0.15, (4, 32768): 0.1}
LONGEST = max(length for _, length in SHAPES)
# A set is skipped if it scores this far below one of its subsets, or below itself with a free parent added.
HOPELESS = 14.0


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
        self.scored, self.tables = np.empty(0), np.empty(0)  # the candidates last scored, and their tables

    def propose(self, visited: Array, errors: Array, sweeps: int) -> Proposals:
        """Blocks follow the edges that were visited, and gather where the Monte Carlo errors are large."""
        size, count = self.problem.size, self.candidate_count(sweeps)
        candidates = rank_candidates(self.problem, visited, count)
        if not np.array_equal(self.scored, ascending := np.sort(candidates)):
            self.scored, self.tables = ascending, self.problem.subsets.scores(ascending)
        doubt = errors**2 + errors.T**2
        doubt /= doubt.max() or 1
        by_node, closeness = doubt.max(axis=1), visited + visited.T + 1.5 * doubt + 0.02
        return Proposals(
            candidates=candidates,
            **list_sets(self.tables, candidates, self.problem.crew),
            toll=tolls(candidates),
            focus=np.cumsum(0.3 / size + 0.7 * by_node / (by_node.sum() or 1)),
            affinity=np.take_along_axis(closeness, candidates, axis=1).cumsum(axis=1),
            shape_weights=np.cumsum(list(SHAPES.values())),
            shapes=np.minimum(list(SHAPES), [size, LONGEST]),
            blocks=size // 4 + 4 if count else 0,
        )

    def candidate_count(self, sweeps: int) -> int:
        """All other variables if that is quick, for only so is a parent set found of which no part shows an
        effect. Otherwise as many as take a small share of the time that the sweeps so far have."""
        size, seconds, limit = self.problem.size, self.problem.subsets.seconds, self.problem.crew.seconds
        if sweeps >= 64 and size <= 21 and seconds(size - 1) < min(4, (limit or math.inf) / 4):
            return size - 1
        affordable = [count for count in range(17) if seconds(count) < max(sweeps, 64) * size * 2e-5]
        return min(size - 1, max([6, *affordable]))


def rank_candidates(problem: ScoredProblem, visited: Array, count: int) -> Array:
    """From the frequencies visited[child, parent]. Turning an edge makes parents of children, and may need
    edges from their other parents and from grandparents."""
    relevance = visited + 0.5 * visited.T + 0.05 * np.minimum(visited.T @ visited + visited @ visited, 1)
    relevance = np.where(problem.allowed.T, relevance + 2 * problem.required.T, -1)
    np.fill_diagonal(relevance, -2)
    return np.argsort(-relevance.round(9), axis=1, kind="stable")[:, :count].copy()


def list_sets(tables: Array, candidates: Array, crew: Crew) -> dict[str, Array]:
    size, count = candidates.shape

    def prune(node: int) -> tuple[Array, ...]:
        bits = np.argsort(np.argsort(candidates[node]))
        table = tables[node].reshape((2,) * count).transpose(count - 1 - bits[::-1]).flatten()
        maximise_over_subsets(best := table.copy(), crew.stop)
        sets = np.flatnonzero(table > best - HOPELESS)
        lengths, sets = np.searchsorted(sets, 2 ** np.arange(count + 1)), sets[:LONGEST]
        find_wants(table, sets, count, wants := np.zeros(len(sets), np.int32))
        return sets.astype(np.int32), table[sets], wants, lengths

    sets, scores, wants, lengths = zip(*crew.map(prune, range(size)), strict=True)
    first = np.cumsum([0, *map(len, sets)])[:-1]
    lists = {"sets": np.concatenate(sets), "scores": np.concatenate(scores), "wants": np.concatenate(wants)}
    return lists | {"first": first, "ends": first[:, None] + lengths}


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
