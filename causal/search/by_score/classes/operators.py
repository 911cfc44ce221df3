"""Insert, delete and turn: the steps between equivalence classes (Chickering 2002; Hauser and Bühlmann 2012).

Each picks a member in which y has its parents and a clique of its neighbours as parents, and changes one
edge x → y in that DAG. So all three read their gains from the same few families of y.
"""

from typing import NamedTuple

import numpy as np

from causal.base.arrays import Array
from causal.graph.compiled.essential import EquivalenceClass, add_edge, relabel, remove_edge
from causal.graph.compiled.extension import peel_sinks
from causal.graph.compiled.working import IN, LINE, LINES, NONE, OUT, WorkingGraph, adjacent, mark, reach
from causal.kernels.bits import clear, contains, flip, include, lowest, spread
from causal.kernels.jit import inline, inner
from causal.scores.cache import Families, family, gain_of_losing, true_gain

INSERT, DELETE, TURN = range(3)
# Why a move between two nodes is barred: 1 << kind if that kind of move is spent, and this for all kinds.
FROZEN = 1 << 3
NO_CLIQUE = -1


class Move(NamedTuple):
    """A move of the edge x → y. Its clique is the start of `Moves.best_clique`."""

    kind: int
    x: int
    y: int
    clique_size: int
    gain: float  # as promised; minus infinity if there is no move


class Moves(NamedTuple):
    """Scratch for finding moves, and the rules of the search."""

    parents: Array  # y's parents, followed by the clique being tried
    stack: Array  # where each node of that clique stands among y's adjacent nodes
    best_clique: Array
    other_parents: Array
    candidates: Array
    candidate_gains: Array
    bucket: Array
    peeled: Array
    reached: Array  # as bits
    lost: Array
    blocked: Array  # by y, as bits: the nodes to which a path ruled out a good move
    barred: Array  # barred[y, x] has the flags against making or removing x → y
    is_scored: Array  # by node: its parents in the member are the same as when it was last scored
    tolerance: float
    stop: Array  # polled between cliques, of which there can be exponentially many


def moves_for(size: int, tolerance: float, stop: Array) -> Moves:
    return Moves(
        parents=np.empty(size, np.int64),
        stack=np.empty(size, np.int64),
        best_clique=np.empty(size, np.int64),
        other_parents=np.empty(size, np.int64),
        candidates=np.empty(size, np.int64),
        candidate_gains=np.empty(size),
        bucket=np.empty(size, np.int64),
        peeled=np.empty(size, np.int64),
        reached=np.zeros(size // 64 + 1, np.int64),
        lost=np.zeros(size // 64 + 1, np.int64),
        blocked=np.zeros((size, size // 64 + 1), np.int64),
        barred=np.zeros((size, size), np.uint8),
        is_scored=np.zeros(size, np.bool_),
        tolerance=tolerance,
        stop=stop,
    )


@inline
def list_parents(graph: WorkingGraph, node: int, out: Array) -> int:
    count = 0
    for other in adjacent(graph, node):
        if graph.edge[node, other] == IN:
            out[count] = other
            count += 1
    return count


@inline
def extend_clique(graph: WorkingGraph, y: int, clique: Array, stack: Array, size: int) -> int:
    """Step to the next clique among y's neighbours, depth first. Returns its size, or 0 after the last."""
    position = stack[size - 1] + 1 if size else 0
    while size or position < graph.degree[y]:
        if position == graph.degree[y]:
            size -= 1
            position = stack[size] + 1
            continue
        node = graph.adjacency[y, position]
        fits = graph.edge[y, node] == LINE
        for i in range(size):
            fits &= graph.edge[node, clique[i]] != NONE
        if fits:
            clique[size], stack[size] = node, position
            return size + 1
        position += 1
    return 0


@inline
def holds(nodes: Array, node: int) -> bool:
    for other in nodes:
        if other == node:
            return True
    return False


@inline
def can_point_at(graph: WorkingGraph, y: int, clique: Array) -> bool:
    """Under knowledge, a neighbour of y may be a parent of one in the clique, and must then be in it too
    (Fang and He 2020)."""
    for node in clique:
        for other in adjacent(graph, node):
            if graph.edge[node, other] == IN and graph.edge[y, other] == LINE and not holds(clique, other):
                return False
    return True


@inline
def next_clique(graph: WorkingGraph, moves: Moves, y: int, base: int, size: int) -> int:
    """Put the next clique that can point at y after its `base` parents, and return the clique's size.

    The first is the empty one, and after the last comes NO_CLIQUE.
    """
    clique = moves.parents[base:]
    while not moves.stop[0]:
        size = extend_clique(graph, y, clique, moves.stack, size)
        if size == 0:
            break
        if can_point_at(graph, y, clique[:size]):
            return size
    return NO_CLIQUE


@inline
def is_barred(moves: Moves, kind: int, x: int, y: int) -> bool:
    return moves.barred[y, x] & (FROZEN | 1 << kind) != 0


@inner
def reach_around(graph: WorkingGraph, y: int, clique: Array, reached: Array) -> None:
    """The set of nodes that y reaches by semi-directed paths that avoid the clique."""
    clear(reached)
    for node in clique:
        flip(reached, node)
    spread(graph.exits, y, reached, graph.found)
    for node in clique:
        flip(reached, node)


@inline
def add_component(graph: WorkingGraph, start: int, bucket: Array, size: int) -> int:
    """Append the start's undirected component, unless it is seen. Returns the new size."""
    if graph.seen[start]:
        return size
    count = reach(graph, start, LINES)
    for i in range(count):
        bucket[size + i] = graph.found[i]
    return size + count


@inline
def direct_around(graph: WorkingGraph, node: int, clique: Array, others: Array) -> int:
    """Point a node's undirected edges away from it, but for the clique's. Lists their other ends."""
    count = 0
    for other in adjacent(graph, node):
        if graph.edge[node, other] == LINE:
            mark(graph, node, other, IN if holds(clique, other) else OUT)
            others[count] = other
            count += 1
    return count


@inner
def choose_member(state: EquivalenceClass, moves: Moves, y: int, clique: Array, turned: int) -> bool:
    """Make the member one in which y's undirected edges point away from it, but for those from the clique.

    For a turn, those at `turned` point away from it, but for those from y and the clique; otherwise `turned`
    is y. Returns whether there is such a member.
    """
    graph, bucket, peeled = state.graph, moves.bucket, moves.peeled
    size = add_component(graph, turned, bucket, add_component(graph, y, bucket, 0))
    for node in bucket[:size]:
        graph.seen[node] = False
    around_y, around_turned = graph.found[: len(bucket)], graph.found[len(bucket) :]
    at_y = direct_around(graph, y, clique, around_y)
    at_turned = direct_around(graph, turned, clique, around_turned)
    exists = peel_sinks(graph, bucket[:size], peeled) == size
    for other in around_y[:at_y]:
        mark(graph, y, other, LINE)
    for other in around_turned[:at_turned]:
        mark(graph, turned, other, LINE)
    if exists:
        for node in peeled[:size]:  # sinks come first, and the last word on an edge is its tail's
            moves.is_scored[node] = False
            for other in adjacent(graph, node):
                if graph.edge[node, other] == LINE:
                    state.member[node, other], state.member[other, node] = True, False
    return exists


@inline
def list_parents_before_turn(graph: WorkingGraph, x: int, y: int, clique: Array, out: Array) -> int:
    """Those of x, in the member where y points at x, and the clique at both."""
    count = list_parents(graph, x, out)
    if graph.edge[x, y] == LINE:
        out[count] = y
        count += 1
    for node in clique:
        if graph.edge[x, node] == LINE:
            out[count] = node
            count += 1
    return count


@inner
def can_turn(state: EquivalenceClass, moves: Moves, x: int, y: int, clique: Array) -> bool:
    """Whether the edge from y to x turns with no cycle: y must reach no other parent of x."""
    graph, possible = state.graph, True
    reach_around(graph, y, clique, moves.reached)
    for other in adjacent(graph, x):
        if graph.edge[x, other] == IN and other != y and contains(moves.reached, other):
            include(moves.blocked[y], other)
            possible = False
    if possible and not choose_member(state, moves, y, clique, x):
        include(moves.blocked[y], y)  # a change to the undirected edges around y may allow it
        return False
    return possible


@inline
def above(values: Array, bar: float) -> int:
    """Which of up to 64 values exceed the bar, as bits."""
    word = 0
    for i in range(len(values)):
        word |= (values[i] > bar) << i
    return word


@inline
def best_insertion(graph: WorkingGraph, moves: Moves, y: int, clique: Array, gains: Array, bar: float) -> int:
    """The best x above the bar, or -1. It is valid if the clique blocks all semi-directed paths to it."""
    best, is_reach_known = -1, False
    for i in range(len(moves.reached)):
        helpful = above(gains[64 * i : 64 * i + 64], bar) & ~graph.exits[y, i]
        if helpful and not is_reach_known:
            reach_around(graph, y, clique, moves.reached)
            is_reach_known = True
        moves.blocked[y, i] |= helpful & moves.reached[i]
        helpful &= ~moves.reached[i]
        while helpful:
            x = 64 * i + lowest(helpful)
            helpful &= helpful - 1
            if gains[x] > bar and not (graph.edge[y, x] or is_barred(moves, INSERT, x, y)):
                best, bar = x, gains[x] + moves.tolerance
    return best


@inline
def list_candidates(
    graph: WorkingGraph, moves: Moves, kind: int, y: int, parents: Array, gains: Array
) -> int:
    """The x of each deletion or turn into y. Gains are copied, since another family may overwrite them."""
    count = 0
    for x in adjacent(graph, y):
        if holds(parents, x) == (kind == DELETE) and not is_barred(moves, kind, x, y):
            moves.candidates[count], moves.candidate_gains[count] = x, gains[x]
            count += 1
    return count


@inner
def best_move(
    families: Families, state: EquivalenceClass, moves: Moves, kind: int, y: int, bar: float
) -> Move:
    """The best move of this kind into y that promises more than the bar."""
    graph, best_gain, best_x, best_size = state.graph, -np.inf, -1, 0
    base, size = list_parents(graph, y, moves.parents), 0
    while size != NO_CLIQUE:
        parents, clique = moves.parents[: base + size], moves.parents[base : base + size]
        gains, x = families.gains[family(families, y, parents)], -1
        if kind == INSERT:
            x = best_insertion(graph, moves, y, clique, gains, bar)
            if x >= 0:
                best_gain, bar = gains[x], gains[x] + moves.tolerance
        else:
            for i in range(list_candidates(graph, moves, kind, y, parents, gains)):
                other, gain = moves.candidates[i], moves.candidate_gains[i]
                if kind == TURN and gain > -np.inf:
                    count = list_parents_before_turn(graph, other, y, clique, moves.other_parents)
                    gain += gain_of_losing(families, other, moves.other_parents[:count], y)
                if gain > bar and (kind == DELETE or can_turn(state, moves, other, y, clique)):
                    x, best_gain, bar = other, gain, gain + moves.tolerance
        if x >= 0:
            best_x, best_size = x, size
            for i in range(size):
                moves.best_clique[i] = clique[i]
        size = next_clique(graph, moves, y, base, size)
    return Move(kind=kind, x=best_x, y=y, clique_size=best_size, gain=best_gain)


@inner
def true_gain_of(families: Families, graph: WorkingGraph, moves: Moves, move: Move) -> float:
    """What the move does to the scores of the families that it changes."""
    clique, count = moves.best_clique[: move.clique_size], list_parents(graph, move.y, moves.parents)
    for node in clique:
        moves.parents[count] = node
        count += 1
    gain = true_gain(families, move.y, moves.parents[:count], move.x)
    if move.kind == TURN:
        count = list_parents_before_turn(graph, move.x, move.y, clique, moves.other_parents)
        gain += true_gain(families, move.x, moves.other_parents[:count], move.y)
    return gain


@inner
def make_move(state: EquivalenceClass, moves: Moves, kind: int, x: int, y: int, clique: Array) -> None:
    choose_member(state, moves, y, clique, x if kind == TURN else y)
    if kind != INSERT:
        remove_edge(state, x, y)
    if kind != DELETE:
        add_edge(state, x, y)
    moves.is_scored[x] = moves.is_scored[y] = False
    relabel(state)
