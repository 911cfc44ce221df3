"""GraphML. An edge's data `mark`, if it has any, tells its kind."""

from xml.etree import ElementTree
from xml.sax.saxutils import escape, quoteattr

from causal.base.checks import require_known
from causal.base.errors import InputError
from causal.graph.edges import ARROW, LINE
from causal.graph.graphs import Graph
from causal.graph.io.formats import graph_of_arcs

SUFFIXES = (".graphml",)
OPENING = r"(<[?!][^>]*>\s*)*<graphml"
LABELS = (".//{*}NodeLabel", ".//{*}Label.Text")  # yEd's, on the desktop and on the web


def read(text: str) -> Graph:
    """Nodes are named by their labels if all have one of their own, and else by their ids."""
    try:
        root = ElementTree.fromstring(text.strip())
    except ElementTree.ParseError as error:
        raise InputError(f"This is not valid XML: {error}.") from None
    if len(graphs := root.findall("{*}graph")) != 1 or root.find(".//{*}hyperedge") is not None:
        raise InputError("The GraphML must hold one graph, with no hyperedges.")
    keys = {key.get("id"): key.get("attr.name", "").lower() for key in root.findall("{*}key")}

    def data(element: ElementTree.Element, *names: str) -> str | None:
        found = (
            d.text for name in names for d in element.findall("{*}data") if keys.get(d.get("key")) == name
        )
        return next(filter(None, found), None)

    labels = {
        node.get("id", ""): data(node, "name", "label") or next(filter(None, map(node.findtext, LABELS)), "")
        for node in graphs[0].iterfind(".//{*}node")
        if node.find("{*}graph") is None  # or else it is a group of nodes
    }
    is_labelled = all(labels.values()) and len(set(labels.values())) == len(labels)
    names = labels if is_labelled else {node: node for node in labels}
    arcs, usual = [], "false" if graphs[0].get("edgedefault") == "undirected" else "true"
    for edge in graphs[0].iterfind(".//{*}edge"):
        require_known("node", ends := [edge.get("source", ""), edge.get("target", "")], names, InputError)
        mark = data(edge, "mark") or (ARROW if edge.get("directed", usual) in ("true", "1") else LINE)
        arcs.append((names[ends[0]], mark, names[ends[1]]))
    return graph_of_arcs(arcs, names.values())


def write(graph: Graph) -> str:
    """A line is an arc each way, since few tools read graphs that mix the two."""
    arcs = [*graph.edges, *((b, mark, a) for a, mark, b in graph.edges if mark == LINE)]
    lines = [
        '<?xml version="1.0" encoding="UTF-8"?>',
        '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">',
        '<key id="mark" for="edge" attr.name="mark" attr.type="string"/>',
        '<graph edgedefault="directed">',
        *(f"  <node id={quoteattr(node)}/>" for node in graph.nodes),
        *(
            f"  <edge source={quoteattr(a)} target={quoteattr(b)}>"
            f'<data key="mark">{escape(mark)}</data></edge>'
            for a, mark, b in arcs
        ),
        "</graph>",
        "</graphml>\n",
    ]
    return "\n".join(lines)
