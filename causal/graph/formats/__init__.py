"""Other tools' graph files. Each module has `read(text) -> Graph` and `write(graph) -> str`."""

from collections.abc import Iterable

from causal.graph.edges import ARROW, LINE, Edge, as_edge
from causal.graph.graphs import Graph
from causal.graph.pag import simplest_graph


def graph_of_arcs(arcs: Iterable[tuple[str, str, str]], nodes: Iterable[str] = ()) -> Graph:
    """For formats in which an arrow each way is how to write a line."""
    edges = dict.fromkeys(map(as_edge, arcs))
    named = dict.fromkeys([*nodes, *(end for a, _, b in edges for end in (a, b))])
    opposed = {Edge(b, ARROW, a) for a, mark, b in edges if mark == ARROW}
    return simplest_graph([as_edge((e[0], LINE, e[2])) if e in opposed else e for e in edges], named)
