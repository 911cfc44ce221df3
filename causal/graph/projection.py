"""What is left of a graph when only some variables are measured."""

from collections.abc import Sequence

from causal.graph.edges import ARROW, Edge
from causal.graph.graphs import Graph
from causal.graph.paths import reachable


def project(graph: Graph, measured: Sequence[str]) -> Graph:
    """The edges among these nodes, and an arrow for each directed path through other nodes alone.

    This is the directed part of the latent projection: a hidden common cause leaves no edge.
    """
    kept = set(measured)
    if kept == set(graph.nodes):
        return graph
    through_hidden = {node: [] if node in kept else list(graph.children(node)) for node in graph.nodes}
    edges = {frozenset((a, b)): Edge(a, mark, b) for a, mark, b in graph.edges if a in kept and b in kept}
    for node in kept.intersection(graph.nodes):
        for end in reachable(through_hidden, graph.children(node)) & kept:
            edges[frozenset((node, end))] = Edge(node, ARROW, end)
    return type(graph)(edges.values(), measured)
