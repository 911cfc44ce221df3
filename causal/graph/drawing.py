"""Pictures of graphs, laid out by Graphviz."""

from pathlib import Path
from typing import Any

from causal.checks import require_known
from causal.graph.edges import CIRCLE, HEAD, TAIL, Edge
from causal.graph.graphs import Graph

FORMATS = (".svg", ".pdf", ".png", ".dot")
MOST_LAYERED_EDGES = 300  # past this, a layered layout takes minutes
SHAPES = {TAIL: "none", HEAD: "normal", CIRCLE: "odot"}

# Okabe and Ito's colours, which colour-blind readers can tell apart.
STYLES = {
    "right": {"color": "#222222"},
    "misoriented": {"color": "#e69f00", "penwidth": "1.8"},
    "extra": {"color": "#0072b2", "style": "dashed"},
    "missing": {"color": "#777777", "style": "dotted", "penwidth": "1.3"},
}


def draw(graph: Graph, path: str | Path | None = None, *, truth: Graph | None = None) -> bytes:
    """A picture of the graph: SVG, or the format of `path`, to which it is then written too.

    Args:
        graph: The graph.
        path: A file that ends in .svg, .pdf, .png or .dot.
        truth: A graph to compare with as it stands. Misoriented edges are then orange, extra ones dashed
            and blue, and missing ones dotted and grey.
    """
    import pygraphviz

    suffix = ".svg" if path is None else Path(path).suffix.lower()
    require_known("kind of picture", [suffix], FORMATS)
    picture = pygraphviz.AGraph(directed=True, bgcolor="white", nodesep=0.25, ranksep=0.35)
    picture.node_attr.update(shape="box", style="rounded", fontname="Helvetica", height=0.35, width=0.6)
    picture.edge_attr.update(arrowsize=0.7)
    # Nodes go by number, since Graphviz would read ports and markup into a name.
    number = {node: i for i, node in enumerate(sorted({*graph.nodes, *(truth or graph).nodes}))}
    for node, i in number.items():
        picture.add_node(i, label=as_label(node))
    verdicts = judge(graph, truth or graph)
    for edge, verdict in verdicts.items():
        tail, head = (SHAPES[end] for end in edge.ends)
        style: dict[str, Any] = {"dir": "both", "arrowtail": tail, "arrowhead": head, **STYLES[verdict]}
        picture.add_edge(number[edge.source], number[edge.target], **style)
    layered = len(verdicts) <= MOST_LAYERED_EDGES
    picture.graph_attr.update({} if layered else {"overlap": "scale"})
    content = bytes(picture.draw(format=suffix[1:], prog="dot" if layered else "sfdp"))
    if path is not None:
        Path(path).write_bytes(content)
    return content


def judge(graph: Graph, truth: Graph) -> dict[Edge, str]:
    found, true = ({frozenset((e.source, e.target)): e for e in g.edges} for g in (graph, truth))
    verdicts = {edge: "missing" for pair, edge in true.items() if pair not in found}
    for pair, edge in found.items():
        verdicts[edge] = "extra" if pair not in true else "right" if true[pair] == edge else "misoriented"
    return verdicts


def as_label(name: str) -> str:
    """Graphviz expands backslash escapes and entities in a label, and takes <...> for markup."""
    printable = "".join(letter if letter.isprintable() else " " for letter in name)
    return printable.replace("\\", "\\\\").replace("&", "&amp;").replace("<", "&lt;") or " "
