"""Random DAGs."""

import numpy as np
from numpy.typing import NDArray

from causal.base.checks import require_count, require_known, require_number, suggests_options
from causal.base.memory import require_memory
from causal.base.seeds import generator
from causal.graph.graphs import DAG, named_edges


def erdos_renyi(nodes: int, degree: float, rng: np.random.Generator) -> NDArray[np.int64]:
    """Every pair is joined with the same probability."""
    pairs = nodes * (nodes - 1) // 2
    chosen = rng.choice(pairs, rng.binomial(pairs, degree / max(nodes - 1, 1)), replace=False)
    pairs_before = np.arange(nodes).cumsum() - np.arange(nodes)
    children = np.searchsorted(pairs_before, chosen, side="right") - 1
    return np.column_stack([chosen - pairs_before[children], children])


def scale_free(nodes: int, degree: float, rng: np.random.Generator) -> NDArray[np.int64]:
    """Each node picks its parents among the earlier ones, in proportion to one more than their degree."""
    attraction, left = np.ones(nodes), round(nodes * degree / 2)
    edges: list[tuple[int, int]] = []
    for child in range(1, nodes):
        count = min(child, -(-left // (nodes - child)))
        parents = rng.choice(child, count, replace=False, p=attraction[:child] / attraction[:child].sum())
        attraction[parents] += 1
        attraction[child] += count
        edges += [(parent, child) for parent in parents]
        left -= count
    return np.array(edges, np.int64)


MODELS = {"erdos_renyi": erdos_renyi, "scale_free": scale_free}


@suggests_options
def random_dag(nodes: int, degree: float, *, model: str = "erdos_renyi", seed: int | None = None) -> DAG:
    """A random DAG. Its names, X1, X2 and so on, are dealt at random and say nothing of the causal order.

    Args:
        nodes: How many.
        degree: The mean number of edges at a node, counting both directions.
        model: "erdos_renyi", or "scale_free" for preferential attachment, in which hubs are parents.
        seed: The same seed gives the same graph.
    """
    require_known("graph model", [model], MODELS)
    require_count("nodes", nodes, 1)
    require_number("degree", degree, 0, nodes - 1)
    require_memory(500 * nodes * (1 + degree), f"A graph of {nodes:,} nodes", "Ask for a smaller one.")
    rng = generator(seed)
    names = [f"X{number}" for number in range(1, nodes + 1)]
    dealt = [names[i] for i in rng.permutation(nodes)]
    return DAG(named_edges(dealt, MODELS[model](nodes, degree, rng)), names)
