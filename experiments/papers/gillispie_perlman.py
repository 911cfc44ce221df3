"""Counts of DAGs and of their equivalence classes."""

import functools
import itertools
import math
from collections import Counter
from collections.abc import Iterator
from fractions import Fraction

import numpy as np

import causal

Arrows = tuple[tuple[int, int], ...]
MOST_LISTED = 5


def forward_dags(order: tuple[int, ...]) -> Iterator[Arrows]:
    pairs = list(itertools.combinations(order, 2))
    return (arrows for size in range(len(pairs) + 1) for arrows in itertools.combinations(pairs, size))


def topological_orders(nodes: int, arrows: Arrows) -> int:
    parents = [sum(1 << a for a, b in arrows if b == node) for node in range(nodes)]
    ways = [1] + [0] * (2**nodes - 1)
    for placed in filter(ways.__getitem__, range(2**nodes)):
        for node in range(nodes):
            if not placed >> node & 1 and not parents[node] & ~placed:
                ways[placed | 1 << node] += ways[placed]
    return ways[-1]


@functools.cache
def census(nodes: int) -> Counter[tuple[int, int]]:
    """The number of classes by their edges and their size."""
    if nodes <= MOST_LISTED:
        dags = {
            frozenset(dag) for order in itertools.permutations(range(nodes)) for dag in forward_dags(order)
        }
        classes = Counter(causal.DAG(dag, range(nodes)).essential_graph().edges for dag in dags)
        return Counter((len(edges), size) for edges, size in classes.items())
    # A DAG in one fixed order stands for n! / (its topological orders) labelled DAGs.
    found: Counter[tuple[int, int]] = Counter()
    for dag in forward_dags(tuple(range(nodes))):
        size = causal.DAG(dag, range(nodes)).essential_graph().count_dags()
        found[len(dag), size] += Fraction(math.factorial(nodes), topological_orders(nodes, dag) * size)
    return found


def count(nodes: int, edges: int | None = None) -> dict[str, float]:
    kinds = [(size, classes) for (own, size), classes in census(nodes).items() if edges in (None, own)]
    return {
        "dags": sum(size * classes for size, classes in kinds),
        "classes": sum(classes for _, classes in kinds),
        "singletons": sum(classes for size, classes in kinds if size == 1),
    }


def normaliser(nodes: int) -> dict[str, float]:
    """If every family scores 0, a posterior's normaliser counts the DAGs."""
    table = np.random.default_rng(0).normal(size=(50, nodes))
    posterior = causal.exact_posterior(table, score=lambda data, node, parents: 0, prior="uniform", draws=8)
    return {"dags": math.exp(posterior.log_total)}
