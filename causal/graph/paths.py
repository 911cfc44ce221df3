"""Paths in graphs given as lists of parents and children: orders, ancestors and Bayes ball."""

import graphlib
from collections.abc import Collection, Iterable, Mapping

from causal.base.errors import InputError

Links = Mapping[str, Collection[str]]


def topological_order(parents: Links, subject: str = "The graph") -> tuple[str, ...]:
    try:
        return tuple(graphlib.TopologicalSorter(parents).static_order())
    except graphlib.CycleError as error:
        raise InputError(f"{subject} has a directed cycle: {' --> '.join(error.args[1])}.") from None


def reachable(links: Links, starts: Iterable[str]) -> set[str]:
    """The nodes one or more links away from the starts."""
    found: set[str] = set()
    stack = list(starts)
    while stack:
        new = [node for node in links[stack.pop()] if node not in found]
        found.update(new)
        stack += new
    return found


def bayes_ball(
    parents: Links, children: Links, sources: Iterable[str], sinks: Collection[str], given: Collection[str]
) -> list[str] | None:
    """A shortest path from a source to a sink that is active given these nodes, or None (Shachter 1998).

    The ball bounces at a collider that is given or has a given descendant, so the shortest route never
    visits a node twice.
    """
    open_colliders = reachable(parents, given) | set(given)
    came_from: dict[tuple[str, bool], tuple[str, bool] | None] = {(node, False): None for node in sources}
    queue = list(came_from)
    for visit in queue:
        node, from_parent = visit
        if node in sinks:
            path = [visit]
            while previous := came_from[path[-1]]:
                path.append(previous)
            return [node for node, _ in reversed(path)]
        passes = node not in given
        onward = [(child, True) for child in children[node]] if passes else []
        if node in open_colliders if from_parent else passes:
            onward += [(parent, False) for parent in parents[node]]
        for step in onward:
            if step not in came_from:
                came_from[step] = visit
                queue.append(step)
    return None
