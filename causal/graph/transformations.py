"""Other graphs for the same distribution, and the independences that a DAG implies."""

import itertools
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

from causal.base.errors import InputError, listing
from causal.graph.paths import Links, bayes_ball, reachable


class Independence(NamedTuple):
    x: str
    y: tuple[str, ...]
    given: tuple[str, ...]

    def __str__(self) -> str:
        return f"{self.x} _||_ {', '.join(self.y)}" + (f" | {', '.join(self.given)}" if self.given else "")


def local_independences(parents: Links, children: Links) -> Iterator[Independence]:
    for node, own in parents.items():
        if others := parents.keys() - reachable(children, [node]) - {node, *own}:
            yield Independence(node, tuple(sorted(others)), tuple(sorted(own)))


def all_independences(parents: Links, children: Links) -> Iterator[Independence]:
    """Smaller conditioning sets come first."""
    nodes = sorted(parents)
    pairs = [
        (x, y) for x, y in itertools.combinations(nodes, 2) if x not in parents[y] and y not in parents[x]
    ]
    for size, (x, y) in itertools.product(range(len(nodes) - 1), pairs):
        for given in itertools.combinations([node for node in nodes if node not in (x, y)], size):
            if bayes_ball(parents, children, [x], [y], given) is None:
                yield Independence(x, (y,), given)


def connected(parents: Links, nodes: Collection[str], given: Collection[str]) -> tuple[set[str], set[str]]:
    """What the nodes reach in the moral graph of all their and the given ones' ancestors, stopping at those.

    A family is one hub here, not a clique as in `moral_links`: that takes linear time, and names them.

    Returns the nodes that are reached and not given, and those whose families hold one of them.
    """
    ancestral = reachable(parents, [*nodes, *given]).union(nodes, given)
    links: dict[Any, list[Any]] = {node: [] for node in ancestral}
    for node in ancestral:  # (node,) stands for its family
        links[node,] = [name for name in (node, *parents[node]) if name not in given]
        for name in links[node,]:
            links[name].append((node,))
    reached: set[Any] = reachable(links, nodes)
    return ancestral & reached, {node for node in ancestral if (node,) in reached}


def parents_in_order(parents: Links, order: Sequence[str]) -> dict[str, list[str]]:
    """For each node, the fewest earlier ones that separate it from the other earlier ones."""
    if sorted(order) != sorted(parents):
        wrong = sorted(node for node in {*order, *parents} if order.count(node) != (node in parents))
        raise InputError(f"The order must list each node once, unlike {listing(wrong)}.")
    minimal = {}
    for i, node in enumerate(order):
        _, families = connected(parents, [node], earlier := set(order[:i]))
        minimal[node] = sorted(earlier & families.union(*(parents[child] for child in families)))
    return minimal


def parents_after_reversal(parents: Links, source: str, target: str) -> dict[str, list[str]]:
    """Each end inherits the other's parents (Shachter 1986)."""
    if source not in parents[target]:
        raise InputError(f"There is no edge {source} --> {target}.")
    others = set(parents[target]) - {source}
    if source in reachable(parents, others):
        raise InputError(
            f"Another path leads from {source!r} to {target!r}, so the reversal would make a cycle."
        )
    shared = sorted(others.union(parents[source]))
    return {target: shared, source: [*shared, target]}
