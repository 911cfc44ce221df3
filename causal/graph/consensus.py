"""One DAG that sums up edge probabilities."""

import numpy as np
import pandas as pd

from causal.base.checks import require_number
from causal.graph.graphs import DAG


def consensus(probabilities: pd.DataFrame, threshold: float = 0.5) -> DAG:
    """The pairs that are joined with a probability above the threshold, from a table p[parent, child].

    Each takes its likelier direction, the surest first, unless that closes a cycle.
    """
    require_number("threshold", threshold, 0, 1)
    nodes, chance = list(probabilities.columns), probabilities.to_numpy()
    likely = np.argwhere(chance + chance.T > threshold).tolist()
    reaches = np.eye(len(nodes), dtype=np.bool_)
    edges = set()
    for a, b in sorted(likely, key=lambda ab: (-round(chance[ab[0], ab[1]], 9), nodes[ab[0]], nodes[ab[1]])):
        parent, child = (b, a) if reaches[b, a] else (a, b)
        reaches[reaches[:, parent]] |= reaches[child]
        edges.add((nodes[parent], nodes[child]))
    return DAG(edges, nodes)
