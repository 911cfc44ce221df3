"""What the block move draws from: each node's candidate parents, the scores of their subsets, and which nodes
go together. All of it is learned from where the chains have been. It steers them, and never changes their
target."""

import math
from typing import NamedTuple

import numpy as np

from causal.base.arrays import Array
from causal.kernels.jit import kernel
from causal.posterior.mcmc.state import WARM_UP
from causal.scores.subsets import maximise_over_subsets
from causal.search.by_score.problem import ScoredProblem

# How often a block has so many members, with at most so many sets each. The shapes take like shares of time.
SHAPES = {(2, 256): 2, (3, 256): 4, (4, 512): 2, (6, 1024): 0.7, (8, 4096): 0.1, (4, 32768): 0.05}
LONGEST = max(length for _, length in SHAPES)
# A set is skipped if it scores this far below one of its subsets, or below itself with a free parent added.
# It then has under a millionth of that set's weight.
HOPELESS = 14.0

# How many candidates a node has. Each one more doubles the time that scoring their subsets takes.
FEWEST_CANDIDATES = 6  # 64 sets, which cost next to nothing
MOST_CANDIDATES = 16  # past this, a list would seldom fit the longest shape
WIDEST_SET = 20  # candidates, which the block move can tell apart. Only "all other variables" are so many
ALL_OTHERS_SECONDS, ALL_OTHERS_SHARE = 4, 0.25  # what scoring all sets may take, and of a time limit
SCORING_SECONDS = 6e-6  # otherwise, for each node in each sweep so far: a small share of what that took
ASSUMED_SWEEPS = 256  # nearly every run gets this far, so scoring may draw on them from the start

# A node's candidates are ranked by how often they were its parents, which weighs 1, and by these.
CHILD_WEIGHT = 0.5  # turning an edge makes a parent of a child
TWO_STEPS_WEIGHT = 0.05  # and may need edges from other relatives, two steps away
REQUIRED_WEIGHT = 2  # above any other
FORBIDDEN_RANK, OWN_RANK = -1, -2  # below any other, with the node itself last so that it is never listed

# A block starts at a node with doubtful edges, and grows along the pairs that were often adjacent.
EVEN_FOCUS, DOUBT_FOCUS = 0.3, 0.7  # the shares of first nodes that are drawn evenly, and by their doubt
DOUBT_AFFINITY = 1.5  # the most doubtful pair draws a block more than a pair that is surely adjacent
LEAST_AFFINITY = 0.02  # so that any candidate can join

# Beyond log(size), which alone would leave a hot replica about one stray parent a node. This leaves e^-2.
EXTRA_TOLL = 2


class ScoredSets(NamedTuple):
    """A node's parent sets that are not hopeless, as bits of its candidates."""

    sets: Array
    scores: Array
    wants: Array


class Proposals(NamedTuple):
    candidates: Array  # by node, the likeliest first
    sets: Array  # all nodes' lists, each ascending, so that the subsets of the first candidates come first
    scores: Array
    wants: Array  # the candidates without which a set is hopeless
    first: Array  # where each node's list starts
    ends: Array  # [node, k]: where the subsets of its first k candidates end
    toll: Array  # see Replica
    # Cumulative weights: of a block's first node, of a member's candidates for the next, and of its shape.
    focus: Array
    affinity: Array
    shape_weights: Array
    shape_members: Array
    shape_sets: Array
    blocks: int  # in a sweep


class Proposer:
    def __init__(self, problem: ScoredProblem) -> None:
        self.problem = problem
        self.scored = np.empty(0)  # the candidates that the lists are of, in ascending order
        self.lists: list[ScoredSets] = []

    def propose(self, visited: Array, errors: Array, sweeps: int, blocks: int) -> Proposals:
        """Blocks follow the edges that were visited, and gather where the Monte Carlo errors are large."""
        size, count = self.problem.size, self.candidate_count(sweeps)
        candidates = rank_candidates(self.problem, visited, count)
        self.score_sets(np.sort(candidates))
        joined, first, ends = in_order_of(candidates, self.lists)
        doubt = errors**2 + errors.T**2
        doubt /= doubt.max() or 1
        node_doubt = doubt.max(axis=1)
        closeness = visited + visited.T + DOUBT_AFFINITY * doubt + LEAST_AFFINITY
        return Proposals(
            candidates=candidates,
            sets=joined.sets,
            scores=joined.scores,
            wants=joined.wants,
            first=first,
            ends=ends,
            toll=tolls(candidates),
            focus=np.cumsum(EVEN_FOCUS / size + DOUBT_FOCUS * node_doubt / (node_doubt.sum() or 1)),
            affinity=np.take_along_axis(closeness, candidates, axis=1).cumsum(axis=1),
            shape_weights=np.cumsum(list(SHAPES.values())),
            shape_members=np.minimum([members for members, _ in SHAPES], size),
            shape_sets=np.array([sets for _, sets in SHAPES]),
            blocks=blocks if count else 0,
        )

    def score_sets(self, candidates: Array) -> None:
        """List the subsets of each node's candidates, unless they are those of the last time."""
        if not np.array_equal(self.scored, candidates):
            crew, tables = self.problem.crew, self.problem.subsets.scores(candidates)
            self.lists = crew.map(lambda table: prune(table, crew.stop), tables)
            self.scored = candidates

    def candidate_count(self, sweeps: int) -> int:
        """All other variables if that is quick, for only so is a parent set found of which no part shows an
        effect. Otherwise as many as take a small share of the time that the sweeps so far have."""
        others, seconds_for = self.problem.size - 1, self.problem.subsets.seconds
        quick = min(ALL_OTHERS_SECONDS, ALL_OTHERS_SHARE * (self.problem.crew.seconds or math.inf))
        if sweeps >= WARM_UP and others <= WIDEST_SET and seconds_for(others) < quick:
            return others
        allowance = max(sweeps, ASSUMED_SWEEPS) * self.problem.size * SCORING_SECONDS
        affordable = [count for count in range(MOST_CANDIDATES + 1) if seconds_for(count) < allowance]
        return min(others, max([FEWEST_CANDIDATES, *affordable]))


def rank_candidates(problem: ScoredProblem, visited: Array, count: int) -> Array:
    """From the frequencies visited[child, parent]."""
    two_steps = np.minimum(visited.T @ visited + visited @ visited, 1)  # spouses and grandparents
    relevance = visited + CHILD_WEIGHT * visited.T + TWO_STEPS_WEIGHT * two_steps
    relevance += REQUIRED_WEIGHT * (problem.required.T | problem.adjacent)
    relevance[~problem.allowed.T] = FORBIDDEN_RANK
    np.fill_diagonal(relevance, OWN_RANK)
    relevance = relevance.round(9)  # so that how BLAS rounds decides nothing
    return np.argsort(-relevance, axis=1, kind="stable")[:, :count].copy()


def prune(table: Array, stop: Array) -> ScoredSets:
    """From the scores of all subsets of a node's candidates."""
    best_within = table.copy()
    maximise_over_subsets(best_within, stop)
    sets = np.empty(0, np.int64) if stop[0] else np.flatnonzero(table > best_within - HOPELESS)
    wants = np.zeros(len(sets), np.int64)
    find_wants(table, sets, len(table).bit_length() - 1, wants)
    return ScoredSets(sets, table[sets], wants)


def in_order_of(candidates: Array, lists: list[ScoredSets]) -> tuple[ScoredSets, Array, Array]:
    """Renumber the bits by the candidates' ranks, and join the lists. Also returns `first` and `ends`."""
    kept, lengths = [], []
    for ranks, own in zip(np.argsort(candidates), lists, strict=True):
        sets = renumbered(own.sets, ranks)
        order = np.argsort(sets)
        lengths.append(np.searchsorted(sets[order], 2 ** np.arange(len(ranks) + 1)))
        order = order[:LONGEST]
        kept.append(ScoredSets(sets[order], own.scores[order], renumbered(own.wants[order], ranks)))
    first = np.cumsum([0, *(len(own.sets) for own in kept[:-1])])
    joined = ScoredSets(*map(np.concatenate, zip(*kept, strict=True)))
    return joined, first, first[:, None] + lengths


def renumbered(sets: Array, places: Array) -> Array:
    """With each bit i moved to places[i]."""
    out = np.empty(len(sets), np.int32)
    renumber(sets, places, out)
    return out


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
    toll = np.full((size, size), math.log(size) + EXTRA_TOLL)
    toll[np.arange(size)[:, None], candidates] = 0
    return np.minimum(toll, toll.T)
