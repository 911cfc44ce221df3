"""What graphs ask of the kernels. Edges come and go as pairs of positions.

Graphs import this module only when they need it, since it loads Numba.
"""

import numpy as np

from causal.base.arrays import Array
from causal.base.memory import require_memory
from causal.graph.compiled.essential import equivalence_class
from causal.graph.compiled.extension import peel
from causal.graph.compiled.meek import apply_meek_rules
from causal.graph.compiled.working import WorkingGraph, arrows_and_lines, working_graph

BYTES_A_PAIR = 6  # kernels keep a graph as matrices


def require_room(size: int) -> None:
    subject = f"The equivalence class of {size:,} nodes"
    require_memory(BYTES_A_PAIR * size**2, subject, "Take its parts one at a time.")


def loaded(size: int, arrows: Array, undirected: Array) -> WorkingGraph:
    require_room(size)
    return working_graph(size, arrows, undirected, grows=False)


def essential_edges(arrows: Array, pinned: Array) -> tuple[Array, Array]:
    """The directed and the undirected edges of a DAG's class."""
    return arrows_and_lines(equivalence_class(arrows, pinned, grows=False).graph)


def after_meek_rules(size: int, arrows: Array, undirected: Array) -> tuple[Array, Array]:
    graph = loaded(size, arrows, undirected)
    apply_meek_rules(graph, arrows)
    return arrows_and_lines(graph)


def has_member(size: int, arrows: Array, undirected: Array) -> bool:
    return peel(loaded(size, arrows, undirected), np.arange(size), np.empty(size, np.int64)) == size


def one_member(arrows: Array, undirected: Array, place: Array) -> Array:
    """The arrows of a member or, if there is none, of a DAG with these arrows and some new v-structures.

    Args:
        place: Each node's place in a topological order of the arrows.
    """
    size = len(place)
    graph = loaded(size, arrows, undirected)
    sinks_first, left = np.empty(size, np.int64), np.arange(size)
    while len(left):
        done = size - len(left)
        count = peel(graph, left, sinks_first[done:])
        if count == 0:  # the last in a topological order is a sink, though it makes a new collider
            sinks_first[done], count = left[place[left].argmax()], 1
        left = np.setdiff1d(left, sinks_first[done : done + count])
    pairs = np.concatenate([arrows, undirected])
    height = np.argsort(sinks_first)
    points_down = height[pairs[:, 0]] > height[pairs[:, 1]]
    return np.where(points_down[:, None], pairs, pairs[:, ::-1])
