"""Graph file formats. To add one, write a module with the four names below, and list it in `NAMES`.

SUFFIXES: The ends of the file names that ask for it.
OPENING: A regular expression for how its files start, after any comments.
read(text) -> Graph, which raises InputError, and write(graph) -> str.
"""

from collections.abc import Iterable

from causal.graph.edges import ARROW, LINE, Edge, as_edge
from causal.graph.graphs import Graph, simplest_graph

NAMES = ("json", "tetrad", "graphml", "dot", "dagitty", "bnlearn", "text", "csv")  # as openings are tried


def graph_of_arcs(arcs: Iterable[tuple[str, str, str]], nodes: Iterable[str] = ()) -> Graph:
    """For formats in which an arrow each way is how to write a line."""
    edges = dict.fromkeys(map(as_edge, arcs))
    named = dict.fromkeys([*nodes, *(end for a, _, b in edges for end in (a, b))])
    opposed = {Edge(b, ARROW, a) for a, mark, b in edges if mark == ARROW}
    return simplest_graph([as_edge((e[0], LINE, e[2])) if e in opposed else e for e in edges], named)
