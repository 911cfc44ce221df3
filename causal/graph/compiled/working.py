"""The mutable, partially directed graph that kernels work on."""

from typing import NamedTuple

import numpy as np

from causal.base.arrays import Array
from causal.kernels.bits import contains, flip
from causal.kernels.jit import inline, inner, kernel, view

# edge[a, b] is the edge as seen from a. Its low bit says that it may run from a to b.
NONE, OUT, IN, LINE = 0, 1, 2, 3

# Which edges a traversal follows, as sets of the kinds above.
ARROWS, LINES = 1 << OUT, 1 << LINE
UPSTREAM = 1 << IN | LINES


class WorkingGraph(NamedTuple):
    edge: Array
    adjacency: Array  # row a lists the nodes adjacent to a
    degree: Array
    exits: Array  # by node, as bits: its children and its undirected neighbours
    seen: Array  # scratch flags, all false between uses
    found: Array  # scratch list of nodes


def working_graph(
    size: int, arrows: Array | None = None, lines: Array | None = None, *, grows: bool = True
) -> WorkingGraph:
    """A graph with the given edges, each an array of index pairs. Only one that grows has room for more."""
    width = size
    if not grows:
        ends = [pairs.ravel() for pairs in (arrows, lines) if pairs is not None]
        width = np.bincount(np.concatenate(ends), minlength=1).max()
    graph = WorkingGraph(
        edge=np.zeros((size, size), np.uint8),
        adjacency=np.empty((size, width), np.int64),
        degree=np.zeros(size, np.int64),
        exits=np.zeros((size, size // 64 + 1), np.int64),
        seen=np.zeros(size, np.bool_),
        found=np.empty(2 * size, np.int64),
    )
    for pairs, kind in ((arrows, OUT), (lines, LINE)):
        if pairs is not None and len(pairs):
            join_all(graph, np.ascontiguousarray(pairs, np.int64), kind)
    return graph


def pairs_where(matrix: Array) -> Array:
    """The (row, column) pairs of a matrix's true entries; a faster `np.argwhere`."""
    places = matrix.ravel().nonzero()[0]
    pairs = np.empty((len(places), 2), np.int64)
    np.divmod(places, len(matrix), out=(pairs[:, 0], pairs[:, 1]))
    return pairs


def arrows_and_lines(graph: WorkingGraph) -> tuple[Array, Array]:
    pairs = pairs_where(graph.edge != NONE)
    kinds = graph.edge[pairs[:, 0], pairs[:, 1]]
    return pairs[kinds == OUT], pairs[(kinds == LINE) & (pairs[:, 0] < pairs[:, 1])]


@view
def adjacent(graph: WorkingGraph, node: int) -> Array:
    return graph.adjacency[node, : graph.degree[node]]


@inline
def mark(graph: WorkingGraph, a: int, b: int, kind: int) -> None:
    """Set the kind of an edge, at both of its ends."""
    graph.edge[a, b] = kind
    graph.edge[b, a] = kind >> 1 | (kind & 1) << 1  # OUT and IN change places
    for tail, head in ((a, b), (b, a)):
        if contains(graph.exits[tail], head) != graph.edge[tail, head] & OUT:
            flip(graph.exits[tail], head)


@inner
def join(graph: WorkingGraph, a: int, b: int, kind: int) -> None:
    mark(graph, a, b, kind)
    for end, other in ((a, b), (b, a)):
        graph.adjacency[end, graph.degree[end]] = other
        graph.degree[end] += 1


@kernel
def join_all(graph: WorkingGraph, pairs: Array, kind: int) -> None:
    for i in range(len(pairs)):
        join(graph, pairs[i, 0], pairs[i, 1], kind)


@inner
def separate(graph: WorkingGraph, a: int, b: int) -> None:
    mark(graph, a, b, NONE)
    for end, other in ((a, b), (b, a)):
        graph.degree[end] -= 1
        for i in range(graph.degree[end]):
            if graph.adjacency[end, i] == other:
                graph.adjacency[end, i] = graph.adjacency[end, graph.degree[end]]


@inner
def reach(graph: WorkingGraph, start: int, follow: int) -> int:
    """List in `found`, and flag in `seen`, what the start reaches without passing a node already seen.

    Returns the number found, the start included. `forget` clears the flags.
    """
    graph.found[0] = start
    graph.seen[start] = True
    done, count = 0, 1
    while done < count:
        node = graph.found[done]
        done += 1
        for other in adjacent(graph, node):
            if (follow >> graph.edge[node, other] & 1) > graph.seen[other]:  # both tests in one branch
                graph.seen[other] = True
                graph.found[count] = other
                count += 1
    return count


@inline
def forget(graph: WorkingGraph, count: int) -> None:
    for i in range(count):
        graph.seen[graph.found[i]] = False


@inner
def has_directed_path(graph: WorkingGraph, start: int, goal: int) -> bool:
    count = reach(graph, start, ARROWS)
    found = graph.seen[goal]
    forget(graph, count)
    return found
