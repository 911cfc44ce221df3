"""Distances that count wrongly inferred causal effects (Peters and Bühlmann 2015; Henckel et al. 2024)."""

import math
import statistics

from causal.base.checks import require_known
from causal.evaluate.compare import require_comparable
from causal.graph.edges import ARROW
from causal.graph.graphs import PDAG, Graph
from causal.graph.io.matrices import to_matrix
from causal.graph.pag import PAG

MOST_MEMBERS = 100
STRATEGIES = ("parent", "ancestor", "oset")


def sid(estimate: Graph, truth: Graph) -> float:
    """The structural intervention distance: the ordered pairs whose effect the estimate's parents miss.

    For a class it is the mean over the members, or over 100 drawn uniformly if there are more. It is NaN
    if no DAG fits the estimate, or the truth is not a DAG.
    """
    require_comparable(estimate, truth)
    members: list[Graph] = [] if isinstance(estimate, PAG) else [estimate]
    if isinstance(estimate, PDAG):
        few = estimate.count_dags() <= MOST_MEMBERS
        members = list(estimate.dags() if few else estimate.sample_dags(MOST_MEMBERS, seed=0))
    if not members or not is_directed(truth):
        return math.nan
    return statistics.fmean(mistakes("sid", member, truth) for member in members)


def adjustment_distance(estimate: Graph, truth: Graph, *, strategy: str = "ancestor") -> float:
    """The ordered pairs whose effect is wrongly identified by "parent", "ancestor" or "oset" adjustment.

    It is defined for DAGs and whole observational classes, and is NaN for any other graph.
    """
    require_known("adjustment strategy", [strategy], STRATEGIES)
    require_comparable(estimate, truth)
    if all(is_directed(g) or (isinstance(g, PDAG) and g.is_essential) for g in (estimate, truth)):
        return mistakes(f"{strategy}_aid", estimate, truth)
    return math.nan


def mistakes(distance: str, estimate: Graph, truth: Graph) -> int:
    import gadjid

    nodes = sorted({*estimate.nodes, *truth.nodes})
    if len(nodes) < 2:
        return 0
    true, found = (to_matrix(graph, "gadjid", nodes) for graph in (truth, estimate))
    return int(getattr(gadjid, distance)(true, found, edge_direction="from row to column")[1])


def is_directed(graph: Graph) -> bool:
    return not isinstance(graph, PAG) and all(edge.mark == ARROW for edge in graph.edges)
