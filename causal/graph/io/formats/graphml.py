"""GraphML. An edge's data `mark`, if it has any, tells its kind."""

from xml.etree import ElementTree

from causal.base.checks import require_known
from causal.base.errors import InputError
from causal.graph.edges import ARROW, LINE
from causal.graph.graphs import Graph
from causal.graph.io.formats.shared import Comment, arcs_of, graph_of_arcs, names_by_label

SUFFIXES = (".graphml",)
OPENING = r"(<[?!][^>]*>\s*)*<graphml"
LABELS = (".//{*}NodeLabel", ".//{*}Label.Text")  # yEd's, on the desktop and on the web
COMMENT = Comment("<!--", " -->")
attached = COMMENT.attached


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
    names = names_by_label(labels)
    arcs, usual = [], "false" if graphs[0].get("edgedefault") == "undirected" else "true"
    for edge in graphs[0].iterfind(".//{*}edge"):
        require_known("node", ends := [edge.get("source", ""), edge.get("target", "")], names, InputError)
        mark = data(edge, "mark") or (ARROW if edge.get("directed", usual) in ("true", "1") else LINE)
        arcs.append((names[ends[0]], mark, names[ends[1]]))
    return graph_of_arcs(arcs, names.values())


def write(graph: Graph) -> str:
    from xml.sax.saxutils import escape, quoteattr  # which is slow to import

    lines = [
        '<?xml version="1.0" encoding="UTF-8"?>',
        '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">',
        '<key id="mark" for="edge" attr.name="mark" attr.type="string"/>',
        '<graph edgedefault="directed">',
        *(f"  <node id={quoteattr(node)}/>" for node in graph.nodes),
        *(
            f"  <edge source={quoteattr(a)} target={quoteattr(b)}>"
            f'<data key="mark">{escape(mark)}</data></edge>'
            for a, mark, b in arcs_of(graph)
        ),
        "</graph>",
        "</graphml>\n",
    ]
    return "\n".join(lines)


def attach(text: str, record: str) -> str:
    """No comment in XML may hold two hyphens in a row, so JSON's escape stands for each."""
    return COMMENT.attach(text, record.replace("-", "\\u002d"))
