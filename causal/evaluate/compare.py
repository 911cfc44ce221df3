"""Comparing a learned graph with the true one."""

import math
from typing import Any

from causal.checks import InputError, listing, require_known, suggests_options
from causal.graph.edges import ARROW
from causal.graph.graphs import DAG, Graph


@suggests_options
def compare(estimate: Graph, truth: Graph, against: str = "class") -> dict[str, float]:
    """The structural Hamming distance, and precision, recall and F1 of adjacencies and arrowheads.

    `shd` counts the pairs of nodes whose edge differs in any way, so a reversal counts once; it is the
    sum of `missing`, `extra` and `misoriented`. A rate with nothing to count is NaN.

    Args:
        estimate: The learned graph.
        truth: The true graph. One of the two may lack nodes of the other, as isolated nodes.
        against: With "class", a DAG on either side is reduced to its equivalence class under the
            targets and knowledge of the estimate. With "dag", both are taken as they are.
    """
    require_known("value of against", [against], ("class", "dag"))
    for graph in (estimate, truth):
        if not isinstance(graph, Graph):
            raise InputError(f"compare takes graphs, such as result.graph, not a {type(graph).__name__}.")
    ours, theirs = set(estimate.nodes), set(truth.nodes)
    if ours - theirs and theirs - ours:
        raise InputError(
            f"The graphs have different nodes. Only the estimate has {listing(sorted(ours - theirs))}; "
            f"only the truth has {listing(sorted(theirs - ours))}."
        )
    if against == "class":
        estimate, truth = as_class(estimate, estimate), as_class(truth, estimate)
    found, true = ({frozenset((e.source, e.target)): e for e in graph.edges} for graph in (estimate, truth))
    errors = {
        "missing": len(true.keys() - found.keys()),
        "extra": len(found.keys() - true.keys()),
        "misoriented": sum(found[pair] != true[pair] for pair in found.keys() & true.keys()),
    }
    arrows = ({edge for edge in graph.edges if edge.mark == ARROW} for graph in (estimate, truth))
    adjacency = rates("adjacency", set(found), set(true))
    return {"shd": sum(errors.values()), **errors, **adjacency, **rates("arrowhead", *arrows)}


def as_class(graph: Graph, like: Graph) -> Graph:
    """A DAG's class under the targets and knowledge of another graph. A PDAG is a class already."""
    if not isinstance(graph, DAG):
        return graph
    nodes = dict.fromkeys([*graph.nodes, *like.nodes])
    return DAG(graph.edges, nodes).essential_graph(like.targets, like.knowledge)


def rates(name: str, found: set[Any], true: set[Any]) -> dict[str, float]:
    hits = len(found & true)
    totals = {"precision": len(found), "recall": len(true), "f1": (len(found) + len(true)) / 2}
    return {f"{name}_{rate}": hits / total if total else math.nan for rate, total in totals.items()}
