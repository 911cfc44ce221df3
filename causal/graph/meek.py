"""Meek's orientation rules (Meek 1995)."""

import numpy as np

from causal.graph.working import (
    LINE,
    NONE,
    OUT,
    WorkingGraph,
    adjacent,
    has_directed_path,
    mark,
)
from causal.kernels.jit import Array, inner, kernel


@inner
def is_compelled(graph: WorkingGraph, a: int, b: int) -> bool:
    """Whether a rule directs the line a — b as a → b."""
    edge = graph.edge
    for c in adjacent(graph, a):
        if edge[c, a] == OUT and edge[b, c] == NONE:  # rule 1: c → a — b
            return True
    for d in adjacent(graph, b):
        if edge[d, b] != OUT or edge[a, d] == NONE:
            continue
        if edge[a, d] == OUT:  # rule 2: a → d → b
            return True
        for c in adjacent(graph, a):
            if c in (b, d) or not edge[a, c] & OUT:
                continue
            if edge[a, d] == LINE and edge[c, b] == OUT and edge[c, d] == NONE:  # rule 3: c → b ← d
                return True
            if edge[c, d] == OUT and edge[c, b] == NONE:  # rule 4: c → d → b
                return True
    return False


@inner
def direct_lines_at(graph: WorkingGraph, node: int, arrows: Array, count: int, disputed: Array) -> int:
    """Apply the rules to the lines at a node, append the new arrows, and return the new count."""
    for other in adjacent(graph, node):
        for a, b in ((node, other), (other, node)):
            if graph.edge[a, b] != LINE or not is_compelled(graph, a, b):
                continue
            if has_directed_path(graph, b, a):
                a, b = b, a
                disputed[count] = True
            else:
                disputed[count] = is_compelled(graph, b, a)
            mark(graph, a, b, OUT)
            arrows[count, 0], arrows[count, 1] = a, b
            count += 1
    return count


@kernel
def propagate(graph: WorkingGraph, arrows: Array, count: int, disputed: Array) -> None:
    done = 0
    while done < count:
        tail, head = arrows[done, 0], arrows[done, 1]
        done += 1
        count = direct_lines_at(graph, head, arrows, count, disputed)
        count = direct_lines_at(graph, tail, arrows, count, disputed)
        for child in adjacent(graph, head):
            if graph.edge[head, child] == OUT:  # rule 4 reaches one arrow further
                count = direct_lines_at(graph, child, arrows, count, disputed)


def apply_meek_rules(graph: WorkingGraph, arrows: Array) -> Array:
    """Direct every line that the graph's arrows compel, following up the earlier arrows first.

    Returns the new arrows whose opposite is compelled too, which happens only in a graph that fits
    no DAG. Even then no directed cycle arises.
    """
    queue = np.empty((graph.degree.sum() // 2, 2), np.int64)
    queue[: len(arrows)] = arrows
    disputed = np.zeros(len(queue), np.bool_)
    propagate(graph, queue, len(arrows), disputed)
    return queue[disputed]
