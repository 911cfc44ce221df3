"""A greedy walk over equivalence classes, which GES, XGES and hill climbing each steer in their own way.

With every edge pinned, each class is a single DAG, and the three operators add, delete and reverse arrows.
"""

from collections.abc import Sequence

import numpy as np

from causal.base.arrays import Array
from causal.graph.compiled.essential import (
    CHANGED,
    ENTRY_CLOSED,
    EXIT_CLOSED,
    EquivalenceClass,
    add_edge,
    equivalence_class,
    relabel,
    remove_edge,
)
from causal.graph.compiled.working import LINE, OUT, UPSTREAM, WorkingGraph, adjacent, forget, reach
from causal.kernels.bits import clear, count_common, spread
from causal.kernels.jit import inline, inner, kernel
from causal.scores.cache import Families, family
from causal.search.by_score.operators import (
    DELETE,
    INSERT,
    TURN,
    Moves,
    best_move,
    can_point_at,
    list_parents,
    make_move,
    moves_for,
    next_clique,
)
from causal.search.by_score.problem import ScoredProblem

STALE = np.inf


@inline
def has_line(graph: WorkingGraph, node: int) -> bool:
    for other in adjacent(graph, node):
        if graph.edge[node, other] == LINE:
            return True
    return False


@inner
def expire_bounds(state: EquivalenceClass, moves: Moves, bounds: Array) -> None:
    """Keep bounds[kind, y] an upper bound on the best move into y, after the graph has changed.

    A gain depends only on the edges near y. A new path can only rule moves out, which shows when the move
    is looked at again. A way that closes can allow a move above it that a path to a node below it blocked.
    If y has no clique to avoid, it still reaches all that the way's tail does.
    """
    graph, events, blocked, beyond, lost = state.graph, state.events, moves.blocked, moves.reached, moves.lost
    clear(beyond)
    any_closed = False
    for node in range(len(events)):
        if not events[node]:
            continue
        if events[node] & CHANGED:
            bounds[INSERT, node] = bounds[DELETE, node] = bounds[TURN, node] = STALE
            for other in adjacent(graph, node):
                if graph.edge[other, node] & OUT:
                    bounds[TURN, other] = STALE
        if events[node] & ENTRY_CLOSED:
            spread(graph.exits, node, beyond, graph.found)
            any_closed = True
        events[node] &= EXIT_CLOSED
    for node in range(len(events) if any_closed else 0):
        if events[node] & EXIT_CLOSED:
            clear(lost)
            spread(graph.exits, node, lost, graph.found)
            for i in range(len(lost)):
                lost[i] = beyond[i] & ~lost[i]
            found = reach(graph, node, UPSTREAM)
            for y in graph.found[:found]:
                if count_common(blocked[y], beyond if has_line(graph, y) else lost):
                    bounds[INSERT, y] = bounds[TURN, y] = STALE
                    clear(blocked[y])
            forget(graph, found)
        events[node] = 0


@kernel
def advance(
    families: Families,
    state: EquivalenceClass,
    moves: Moves,
    bounds: Array,
    children: Array,
    kinds: Array,
    by_priority: bool,
    floor: float,
    steps: int,
) -> tuple[float, int, int]:
    """Make the best move that gains more than the floor, up to `steps` times.

    With `by_priority`, a kind is tried only if those before it have no move. Ties go to the earlier of the
    children. Returns the total gain, and the x and y of the last move, or -1.
    """
    total, last_x, last_y, has_moved, stop = 0.0, -1, -1, True, moves.stop
    while steps and not stop[0]:
        if has_moved:
            expire_bounds(state, moves, bounds)
        bar, best_kind, best_y = floor, -1, -1
        for kind in kinds:
            for y in children:
                if bounds[kind, np.uint64(y)] > bar:
                    if bounds[kind, y] == STALE and not stop[0]:
                        bounds[kind, y] = best_move(families, state, moves, kind, y, floor)[0]
                    if bounds[kind, y] > bar:
                        bar, best_kind, best_y = bounds[kind, y] + moves.tolerance, kind, y
            if by_priority and best_y >= 0:
                break
        if best_y < 0 or stop[0]:
            break
        gain, x, size = best_move(families, state, moves, best_kind, best_y, floor)
        has_moved = gain >= bounds[best_kind, best_y] - moves.tolerance
        if has_moved:
            make_move(state, moves, best_kind, x, best_y, moves.best_clique[:size])
            total, last_x, last_y, steps = total + gain, x, best_y, steps - 1
        bounds[best_kind, best_y] = gain
    return total, last_x, last_y


@kernel
def visit_deletions(
    families: Families,
    state: EquivalenceClass,
    moves: Moves,
    y: int,
    wanted: Array,
    listed: Array,
    gains: Array,
) -> int:
    """List the deletions into y, harmful ones too, as (x, y, family key), while there is room. If one is
    the wanted one, make it instead, and put its gain first. Returns how many there are, or -1 then."""
    graph, parents, count = state.graph, moves.parents, 0
    base, size = list_parents(graph, y, parents), 0
    while True:
        if can_point_at(graph, y, parents[base : base + size]):
            slot = family(families, y, parents[: base + size])
            key = np.int64(families.keys[slot])
            for x in parents[: base + size]:
                if x == wanted[0] and key == wanted[2]:
                    gains[0] = families.gains[slot, x]
                    make_move(state, moves, DELETE, x, y, parents[base : base + size])
                    return -1
                if families.gains[slot, x] > -np.inf:
                    if count < len(listed):
                        listed[count, 0], listed[count, 1], listed[count, 2] = x, y, key
                        gains[count] = families.gains[slot, x]
                    count += 1
        size = next_clique(graph, y, parents[base:], moves.stack, size)
        if size == 0 or moves.stop[0]:
            return count


@kernel
def list_arrows(state: EquivalenceClass, arrows: Array) -> None:
    count = 0
    for a in range(len(state.member)):
        for b in adjacent(state.graph, a):
            if state.member[a, b]:
                arrows[count, 0], arrows[count, 1] = a, b
                count += 1


@kernel
def jump(state: EquivalenceClass, arrows: Array, wanted: Array) -> None:
    """Make these arrows the member, touching only what differs. `wanted` is a false matrix, for scratch."""
    graph = state.graph
    for i in range(len(arrows)):
        wanted[arrows[i, 0], arrows[i, 1]] = True
    for a in range(len(wanted)):
        for i in range(graph.degree[a] - 1, -1, -1):
            if state.member[a, graph.adjacency[a, i]] and not wanted[a, graph.adjacency[a, i]]:
                remove_edge(state, a, graph.adjacency[a, i])
    for i in range(len(arrows)):
        wanted[arrows[i, 0], arrows[i, 1]] = False
        if not state.member[arrows[i, 0], arrows[i, 1]]:
            add_edge(state, arrows[i, 0], arrows[i, 1])
    relabel(state)


class Walk:
    """A position in the space of classes, and the best moves from it."""

    def __init__(self, problem: ScoredProblem, start: Array, pinned: Array) -> None:
        self.problem, self.stop = problem, problem.crew.stop
        self.families, self.state = problem.memory(), equivalence_class(start, pinned)
        self.moves = moves_for(problem.size, problem.tolerance, self.stop)
        self.bounds = np.full((3, problem.size), STALE)
        self.floor, self.children = problem.tolerance, np.arange(problem.size)
        self.scratch = np.zeros(pinned.shape, np.bool_)

    def arrows(self) -> Array:
        """Those of the current member."""
        arrows = np.empty((self.state.graph.degree.sum() // 2, 2), np.int64)
        list_arrows(self.state, arrows)
        return arrows

    def jump(self, arrows: Array) -> None:
        jump(self.state, arrows, self.scratch)

    def climb(self, kinds: Sequence[int], by_priority: bool = False) -> float:
        """Make improving moves of these kinds for as long as there are any. Returns the gain."""
        return self._advance(kinds, by_priority, self.problem.tolerance, -1)[0]

    def step(self) -> tuple[float, int, int]:
        """Make the best move, even if it loses. Returns its gain, x and y."""
        return self._advance((INSERT, DELETE, TURN), False, -np.inf, 1)

    def freeze(self, x: int, y: int, frozen: bool = True) -> None:
        self.moves.frozen[y, x] = frozen
        self.bounds[:, y] = STALE

    def deletions(self) -> Array:
        """All valid deletions, least harmful first. `delete` takes one."""
        lists, gain_lists, none = [], [], np.full(3, -1)
        for y in range(self.problem.size):
            count, room = 32, 0
            while count > room:
                room, listed, gains = count, np.empty((count, 3), np.int64), np.empty(count)
                count = visit_deletions(self.families, self.state, self.moves, y, none, listed, gains)
            lists.append(listed[:count])
            gain_lists.append(gains[:count])
        ranks = np.round(np.concatenate(gain_lists) / (1000 * self.problem.tolerance))
        return np.concatenate(lists)[np.argsort(-ranks, kind="stable")]

    def delete(self, deletion: Array) -> float | None:
        """Make a listed deletion and return its gain, or None if it is no longer valid."""
        gain, nowhere = np.empty(1), np.empty((0, 3), np.int64)
        made = (
            visit_deletions(self.families, self.state, self.moves, deletion[1], deletion, nowhere, gain) < 0
        )
        return float(gain[0]) if made else None

    def _advance(
        self, kinds: Sequence[int], by_priority: bool, floor: float, steps: int
    ) -> tuple[float, int, int]:
        if floor < self.floor:  # the bounds so far say nothing of moves below the old floor
            self.bounds[self.bounds == -np.inf] = STALE
        self.floor = floor
        position = (self.families, self.state, self.moves, self.bounds, self.children)
        return advance(*position, np.array(kinds), by_priority, floor, steps)
