"""Meek's orientation rules (Meek 1995)."""

import numpy as np

from causal.base.arrays import Array
from causal.graph.compiled.working import LINE, NONE, OUT, WorkingGraph, adjacent, has_directed_path, mark
from causal.kernels.jit import inline, inner, kernel


@inline
def is_noncollider(graph: WorkingGraph, a: int, b: int, c: int, ambiguous: Array) -> bool:
    """Whether a - b - c is unshielded, and not among the ambiguous triples, whose keys are sorted."""
    if graph.edge[a, c] != NONE:
        return False
    size, low, high = len(graph.degree), 0, len(ambiguous)
    key = (min(a, c) * size + b) * size + max(a, c)
    while low < high:
        middle = (low + high) // 2
        if ambiguous[middle] == key:
            return False
        low, high = (middle + 1, high) if ambiguous[middle] < key else (low, middle)
    return True


@inner
def compelling_rule(graph: WorkingGraph, a: int, b: int, ambiguous: Array) -> int:
    """The number of a rule that directs a — b as a → b, or 0."""
    edge = graph.edge
    for c in adjacent(graph, a):
        if edge[c, a] == OUT and is_noncollider(graph, b, a, c, ambiguous):  # c → a — b
            return 1
    for d in adjacent(graph, b):
        if edge[d, b] != OUT or edge[a, d] == NONE:
            continue
        if edge[a, d] == OUT:  # a → d → b
            return 2
        for c in adjacent(graph, a):
            if c in (b, d) or not edge[a, c] & OUT:
                continue
            if edge[a, d] == LINE and edge[c, b] == OUT and is_noncollider(graph, c, a, d, ambiguous):
                return 3  # c → b ← d
            if edge[c, d] == OUT and is_noncollider(graph, c, a, b, ambiguous):  # c → d → b
                return 4
    return 0


@inline
def is_compelled(graph: WorkingGraph, a: int, b: int) -> bool:
    return compelling_rule(graph, a, b, graph.found[:0]) > 0  # with no ambiguous triples


@inner
def direct_lines_at(graph: WorkingGraph, node: int, arrows: Array, count: int, ambiguous: Array) -> int:
    """Apply the rules at a node, append each new (parent, child, rule), and return the count."""
    for other in adjacent(graph, node):
        for a, b in ((node, other), (other, node)):
            rule = compelling_rule(graph, a, b, ambiguous) if graph.edge[a, b] == LINE else 0
            if not rule:
                continue
            if has_directed_path(graph, b, a):
                a, b, rule = b, a, -2  # the directed path compels b → a, as in rule 2
            elif compelling_rule(graph, b, a, ambiguous):
                rule = -rule
            mark(graph, a, b, OUT)
            arrows[count, 0], arrows[count, 1], arrows[count, 2] = a, b, rule
            count += 1
    return count


@kernel
def propagate(graph: WorkingGraph, arrows: Array, count: int, ambiguous: Array) -> int:
    done = 0
    while done < count:
        tail, head = arrows[done, 0], arrows[done, 1]
        done += 1
        count = direct_lines_at(graph, head, arrows, count, ambiguous)
        count = direct_lines_at(graph, tail, arrows, count, ambiguous)
        for child in adjacent(graph, head):
            if graph.edge[head, child] == OUT:  # rule 4 reaches one arrow further
                count = direct_lines_at(graph, child, arrows, count, ambiguous)
    return count


def apply_meek_rules(
    graph: WorkingGraph, arrows: Array, ambiguous: Array | None = None
) -> tuple[Array, Array]:
    """Direct every edge that these arrows compel, following up the earlier ones first.

    No rule builds on an ambiguous triple (a, b, c), a < c. Returns the new arrows and their rules. A rule is
    negated if the opposite is compelled too, which happens only in a graph that fits no DAG. Even then no
    directed cycle arises.
    """
    size, queue = len(graph.degree), np.empty((graph.degree.sum() // 2, 3), np.int64)
    queue[: len(arrows), :2] = arrows
    keys = np.empty(0, np.int64) if ambiguous is None else np.sort(ambiguous @ [size**2, size, 1])
    new = queue[len(arrows) : propagate(graph, queue, len(arrows), keys)]
    return new[:, :2], new[:, 2]
