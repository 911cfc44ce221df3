"""GML, as networkx and DoWhy read it. An edge's key `mark`, if it has one, tells its kind."""

from causal.base.errors import InputError
from causal.graph.edges import ARROW, LINE
from causal.graph.graphs import Graph
from causal.graph.io.formats.shared import Comment, arcs_of, graph_of_arcs, names_by_label

SUFFIXES = (".gml",)
OPENING = r'(\w++\s++("[^"]*"|[\d.]++)\s++)*+graph\s*+\['  # keys such as Creator may come first
COMMENT = Comment("#")
attach, attached = COMMENT.attach, COMMENT.attached


def read(text: str) -> Graph:
    import networkx as nx

    try:
        graph = nx.parse_gml(text, label=None)
    except (nx.NetworkXError, TypeError, AttributeError, IndexError) as error:  # it trusts the structure
        raise InputError(f"This is not valid GML: {error!s:.200}.") from None
    labels = {node: str(keys.get("label", keys.get("name", ""))) for node, keys in graph.nodes(data=True)}
    names, usual = names_by_label(labels), ARROW if graph.is_directed() else LINE
    arcs = [(names[a], mark, names[b]) for a, b, mark in graph.edges(data="mark", default=usual)]
    return graph_of_arcs(arcs, names.values())


def write(graph: Graph) -> str:
    import networkx as nx

    arcs = nx.DiGraph()
    arcs.add_nodes_from(graph.nodes)
    arcs.add_edges_from((a, b, {"mark": mark}) for a, mark, b in arcs_of(graph))
    return "".join(f"{line}\n" for line in nx.generate_gml(arcs))
