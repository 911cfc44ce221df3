"""An order in which to eliminate the unobserved variables, and the separator that each then has.

The order is greedy by weighted fill: the sum, over the pairs of a variable's neighbours that are not
joined, of the product of their sizes. Fills are kept up to date edge by edge, never recounted.
"""

import math
from typing import NamedTuple

import numpy as np

from causal.base.arrays import Array
from causal.kernels.jit import inline, inner
from causal.kernels.random import scramble, uniform_at
from causal.network.inference.factors import Factors

NO_ROOM = -1.0
HOPELESS = 1e18  # cells, past which counting stops
SWEEP = 1  # the attempt that goes down the variables' numbers
MOST_ATTEMPTS = 24
MOST_SPENT = 1e8  # on attempts, counted in cells
LATENESS = 1e12  # is added to the key of a variable that must wait, and is more than any fill
TIE_BREAK = 1 / 1024  # the weight of a variable's bulk beside its fill, in the first attempt
CELLS_PER_EDGE = 40  # as many are computed in the time that an attempt spends on an edge


class MoralGraph(NamedTuple):
    first: Array  # each variable's list of neighbours, which keeps the eliminated ones
    length: Array
    neighbour: Array  # two entries an edge
    following: Array
    keys: Array  # a hash set of the edges
    slots: Array  # of each edge in it
    edges: Array  # their number
    bulk: Array  # the summed sizes of a variable's neighbours
    fill: Array
    leaf: Array  # its place in the tournament, or -1 once it is eliminated
    winner: Array  # the tournament for the least key
    key: Array


class Order(NamedTuple):
    hidden: Array  # the variables to eliminate
    late: Array  # flags those that must wait for all others
    variable: Array  # at each step
    step: Array  # of each variable
    bounds: Array  # step k has separators[bounds[k]:bounds[k + 1]]
    separators: Array


def integers(size: int) -> Array:
    return np.zeros(size, np.int64)


def workspace(variables: int, edges: int) -> tuple[MoralGraph, Order]:
    graph = MoralGraph(
        first=integers(variables),
        length=integers(variables),
        neighbour=integers(2 * edges),
        following=integers(2 * edges),
        keys=integers(2 << edges.bit_length()),  # a power of two, and under half full
        slots=integers(edges),
        edges=integers(1),
        bulk=integers(variables),
        fill=integers(variables),
        leaf=integers(variables),
        winner=integers(2 * variables),
        key=np.zeros(variables),
    )
    order = Order(
        hidden=integers(variables),
        late=integers(variables),
        variable=integers(variables),
        step=integers(variables),
        bounds=integers(variables + 1),
        separators=integers(edges),
    )
    return graph, order


@inline
def stream_of(number: int) -> int:
    """A counter that is far from those of other numbers, and far from overflow."""
    return np.int64(scramble(number) >> np.uint64(2))  # type: ignore[return-value]


@inline
def uniform(seed: int, first: int, second: int) -> float:
    """A random number that depends on its arguments alone, and not on the thread or the order of work."""
    return uniform_at(stream_of(stream_of(seed) + first) + second)


@inline
def slot_of(keys: Array, a: int, b: int) -> int:
    low, high = min(a, b), max(a, b)
    slot = (low * 2654435761 + high * 2246822519 >> 9) & (len(keys) - 1)
    while keys[slot] != 0 and keys[slot] != (low << 32 | high):
        slot = (slot + 1) & (len(keys) - 1)
    return slot


@inline
def rank(graph: MoralGraph, late: Array, v: int, attempt: int) -> None:
    """Renew a variable's key, and replay its matches."""
    if attempt == SWEEP:
        key = -float(v)
    elif attempt == 0:
        key = graph.fill[v] + graph.bulk[v] * TIE_BREAK
    else:
        key = (graph.fill[v] + attempt % 2 * graph.bulk[v]) * (1 + uniform(attempt, v, 0))
    enter(graph, v, key + LATENESS * late[v])


@inline
def enter(graph: MoralGraph, v: int, key: float) -> None:
    graph.key[v] = key
    match = graph.leaf[v] >> 1
    while match:
        a, b = graph.winner[2 * match], graph.winner[2 * match + 1]
        best = a if graph.key[a] <= graph.key[b] else b
        if best == graph.winner[match] and best != v:
            break
        graph.winner[match] = best
        match >>= 1


@inline
def join(graph: MoralGraph, sizes: Array, late: Array, a: int, b: int, attempt: int) -> bool:
    """Add an edge if it is new; false if there is no room. Before the tournament starts, attempt is -1."""
    slot, edge = slot_of(graph.keys, a, b), graph.edges[0]
    if graph.keys[slot]:
        return True
    if edge == len(graph.slots):
        return False
    if graph.length[a] > graph.length[b]:
        a, b = b, a
    common, entry = 0, graph.first[a]
    while entry >= 0 and attempt != SWEEP:
        w = graph.neighbour[entry]
        if graph.leaf[w] >= 0 and graph.keys[slot_of(graph.keys, w, b)]:
            common += sizes[w]
            graph.fill[w] -= sizes[a] * sizes[b]
            if attempt >= 0:
                rank(graph, late, w, attempt)
        entry = graph.following[entry]
    graph.keys[slot], graph.slots[edge], graph.edges[0] = min(a, b) << 32 | max(a, b), slot, edge + 1
    for entry in range(2 * edge, 2 * edge + 2):
        graph.fill[a] += sizes[b] * (graph.bulk[a] - common)
        graph.bulk[a] += sizes[b]
        graph.length[a] += 1
        graph.neighbour[entry], graph.following[entry], graph.first[a] = b, graph.first[a], entry
        a, b = b, a
    return True


@inner
def moralise(
    factors: Factors, active: Array, values: Array, graph: MoralGraph, order: Order, count: int
) -> bool:
    """Join the unobserved variables that share an active factor."""
    unranked = min(-1, count)  # as a literal, it would have `join` compiled twice
    for edge in range(graph.edges[0]):
        graph.keys[graph.slots[edge]] = 0
    graph.edges[0] = 0
    for i in range(count):
        v = order.hidden[i]
        graph.first[v], graph.length[v], graph.bulk[v], graph.fill[v] = -1, 0, 0, 0
        graph.leaf[v], graph.winner[count + i], graph.key[v] = count + i, v, math.inf
    for match in range(count - 1, 0, -1):
        graph.winner[match] = graph.winner[2 * match]
    for v in range(len(active)):
        if not active[v]:
            continue
        for i in range(factors.starts[v], factors.ends[v]):
            a = factors.scope[i]
            if values[a] >= 0:
                continue
            for j in range(i + 1, factors.ends[v]):
                b = factors.scope[j]
                if values[b] < 0 and not join(graph, factors.sizes, order.late, a, b, unranked):
                    return False
    return True


@inner
def eliminate(sizes: Array, graph: MoralGraph, order: Order, count: int, attempt: int, bound: float) -> float:
    """Fill in the order, and return the cells of all its buckets, or stop once they pass the bound."""
    for i in range(count):
        rank(graph, order.late, order.hidden[i], attempt)
    total, end = 0.0, 0
    for step in range(count):
        v, start = graph.winner[1], end
        order.variable[step], order.step[v] = v, step
        cells, entry = float(sizes[v]), graph.first[v]
        while entry >= 0:
            if graph.leaf[graph.neighbour[entry]] >= 0:
                order.separators[end] = graph.neighbour[entry]
                cells *= sizes[graph.neighbour[entry]]
                end += 1
            entry = graph.following[entry]
        order.bounds[step + 1] = end
        total += cells
        if total > bound:
            return total
        if graph.fill[v] or attempt == SWEEP:  # a sweep keeps no fills
            for i in range(start, end):
                for j in range(start, i):
                    if not join(graph, sizes, order.late, order.separators[i], order.separators[j], attempt):
                        return NO_ROOM
        enter(graph, v, math.inf)
        graph.leaf[v] = -1
        for i in range(start, end):  # v leaves the pairs that it made with those outside its clique
            a = order.separators[i]
            graph.bulk[a] -= sizes[v]
            graph.fill[a] -= sizes[v] * (graph.bulk[a] - graph.bulk[v] + sizes[a])
            rank(graph, order.late, a, attempt)
    return total


@inner
def triangulate(
    factors: Factors, active: Array, values: Array, graph: MoralGraph, order: Order, count: int
) -> float:
    """Find a good order, and return its cells or NO_ROOM.

    Further attempts are made while they cost less than the best order would: a sweep down the numbers,
    which suits noisy-OR chains, then greedy ones with noise in their keys.
    """
    least, best, attempt, spent, searching = HOPELESS, 0, 0, 0.0, True
    while True:
        if not moralise(factors, active, values, graph, order, count):
            return NO_ROOM
        cells = eliminate(factors.sizes, graph, order, count, attempt, least)
        if cells == NO_ROOM or not searching:
            return cells
        if cells < least:
            least, best = cells, attempt
        spent += CELLS_PER_EDGE * (graph.edges[0] + count)
        searching = 2 * spent < least and attempt + 1 < MOST_ATTEMPTS and spent < MOST_SPENT
        if not searching and (best == attempt or least == HOPELESS):
            return least
        attempt = attempt + 1 if searching else best
