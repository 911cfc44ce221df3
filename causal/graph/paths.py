"""Paths, from lists of parents and children: orders, ancestors, the moral graph and Bayes ball."""

import graphlib
from collections.abc import Collection, Container, Hashable, Iterable, Mapping
from typing import TypeVar

from causal.base.errors import InputError, listing

Links = Mapping[str, Collection[str]]
Node = TypeVar("Node", bound=Hashable)


def topological_order(parents: Links, subject: str = "The graph") -> tuple[str, ...]:
    try:
        return tuple(graphlib.TopologicalSorter(parents).static_order())
    except graphlib.CycleError as error:
        raise InputError(f"{subject} has a directed cycle: {' --> '.join(error.args[1])}.") from None


def reachable(
    links: Mapping[Node, Iterable[Node]], starts: Iterable[Node], blocked: Container[Node] = ()
) -> set[Node]:
    """The nodes one or more links away from the starts, by ways that enter no blocked node."""
    found: set[Node] = set()
    stack = list(starts)
    while stack:
        new = [node for node in links[stack.pop()] if node not in found and node not in blocked]
        found.update(new)
        stack += new
    return found


def reversed_links(links: Links) -> Links:
    """Children from parents, or parents from children."""
    back: dict[str, list[str]] = {node: [] for node in links}
    for node, others in links.items():
        for other in others:
            back[other].append(node)
    return back


def moral_links(parents: Links, nodes: Iterable[str]) -> dict[str, set[str]]:
    """The moral graph of these nodes and their ancestors: an edge joins any two members of a family.

    Among the nodes, separation in it is d-separation (Lauritzen et al. 1990).
    """
    ancestral = list(nodes)
    links = {node: set[str]() for node in (*ancestral, *reachable(parents, ancestral))}
    for node in links:
        family = {node, *parents[node]}
        for member in family:
            links[member] |= family
    for node, others in links.items():
        others.remove(node)
    return links


def require_apart(x: Collection[str], y: Collection[str], given: Collection[str]) -> None:
    if shared := set(x).intersection(y) | set(given).intersection([*x, *y]):
        raise InputError(f"x, y and given must not overlap, but they share {listing(sorted(shared))}.")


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
        goes_up = node in open_colliders if from_parent else passes
        if goes_up:
            onward += [(parent, False) for parent in parents[node]]
        for step in onward:
            if step not in came_from:
                came_from[step] = visit
                queue.append(step)
    return None
