"""Pictures of graphs, laid out by Graphviz."""

import base64
import html
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from causal.base.checks import require_known, require_number
from causal.base.errors import InputError
from causal.base.files import write_file
from causal.graph.edges import ARROW, Edge, as_edge
from causal.graph.graphs import Graph
from causal.graph.io.formats.dot import as_label, ends_of

FORMATS = (".svg", ".pdf", ".png", ".dot")
MOST_LAYERED_EDGES = 150  # past this, layers are too wide to read, and slow to arrange
MOST_LABELLED_EDGES = 40
MOST_NODES_SHOWN, MOST_NODES_DRAWN = 200, 3000  # unasked in a notebook, and at all
MOST_EDGES_DRAWN = 12_000
MOST_PIXELS = 6000

# Okabe and Ito's colours, which colour-blind readers can tell apart.
STYLES = {
    "right": {"color": "#222222"},
    "misoriented": {"color": "#e69f00", "penwidth": "1.8"},
    "extra": {"color": "#0072b2", "style": "dashed"},
    "missing": {"color": "#777777", "style": "dotted", "penwidth": "1.3"},
}
SAMPLES = {"right": "———", "misoriented": "<b>———</b>", "extra": "- - - -", "missing": "· · · ·"}
TARGET, PLAIN = "#bfe3f7", "#ffffffd8"  # an edge that only passes behind a node shows through


def draw(
    graph: Any,
    path: str | Path | None = None,
    *,
    truth: Graph | None = None,
    confidence: Any = None,
    legend: bool = True,
) -> bytes:
    """A picture of the graph, its targets filled in: SVG, or the format of `path`, where it is written.

    Args:
        graph: A graph, a result, a network, or a posterior, whose consensus is drawn with its probabilities.
        path: A file that ends in .svg, .pdf, .png or .dot.
        truth: A graph to compare with as it stands. Misoriented edges are then orange, extra ones dashed
            and blue, and missing ones dotted and grey.
        confidence: A number from 0 to 1 for each edge, which sets its width: a mapping from edges, or a table
            whose row is the parent and column the child.
        legend: Whether to explain colours and widths below the graph.
    """
    import pygraphviz

    if hasattr(graph, "consensus"):
        graph, confidence = (
            graph.consensus(),
            graph.edge_probabilities() if confidence is None else confidence,
        )
    graph = getattr(graph, "graph", None) or getattr(graph, "dag", graph)
    for given in (graph, truth or graph):
        if not isinstance(given, Graph):
            raise InputError(
                f"draw takes a graph, a result, a posterior or a network, not a {type(given).__name__}."
            )
    nodes, verdicts = sorted({*graph.nodes, *(truth or graph).nodes}), judge(graph, truth or graph)
    if len(nodes) > MOST_NODES_DRAWN or len(verdicts) > MOST_EDGES_DRAWN:
        raise InputError(
            f"A picture takes up to {MOST_NODES_DRAWN:,} nodes and {MOST_EDGES_DRAWN:,} edges, not "
            f"{len(nodes):,} and {len(verdicts):,}. write_graph makes a file for another viewer."
        )
    layered, targets = (
        len(verdicts) <= MOST_LAYERED_EDGES,
        {node for group in graph.targets for node in group},
    )

    picture = pygraphviz.AGraph(directed=True, bgcolor="white", pad=0.1, fontname="Helvetica", fontsize=11)
    picture.graph_attr.update(layout_for(len(nodes), layered), outputorder="edgesfirst")
    picture.node_attr.update(
        shape="box", style="rounded,filled", fontname="Helvetica", height=0.35, width=0.5
    )
    picture.edge_attr.update(arrowsize=0.8, fontname="Helvetica", fontsize=10)
    picture.edge_attr.update({} if layered else {"len": min(round(1.2 + len(verdicts) ** 0.5 / 9, 1), 4.5)})
    # Nodes go by number, since Graphviz would read ports and markup into a name.
    number = {node: i for i, node in enumerate(nodes)}
    for node, i in number.items():
        picture.add_node(i, label=as_label(node), fillcolor=TARGET if node in targets else PLAIN)
    weights = weights_of(graph.edges, confidence)
    for edge, verdict in verdicts.items():
        style = ends_of(edge) | STYLES[verdict]
        if edge in weights:
            shade = f"{style['color']}{round(70 + 185 * weights[edge]):02x}"
            style |= {"penwidth": f"{0.5 + 2 * weights[edge] ** 2:.2f}", "color": shade}
            style |= {"label": f" {weights[edge]:.2f}"} if len(verdicts) <= MOST_LABELLED_EDGES else {}
        picture.add_edge(number[edge.source], number[edge.target], **style)
    if legend and (
        keys := legend_of(set(verdicts.values()) if truth else set(), bool(targets), bool(weights))
    ):
        picture.graph_attr.update(label=keys, fontsize=11 if layered else 24)
    return render(picture, path, "dot" if layered else "neato")


def render(picture: Any, path: str | Path | None, program: str = "dot") -> bytes:
    suffix = ".svg" if path is None else Path(path).suffix.lower()
    require_known("kind of picture", [suffix], FORMATS)
    if suffix == ".png":
        picture.graph_attr.update(dpi=120, size=f"{MOST_PIXELS // 120},{MOST_PIXELS // 120}")
    content = bytes(picture.draw(format=suffix[1:], prog=program))
    if path is not None:
        write_file(path, content)
    return content


def layout_for(size: int, layered: bool) -> dict[str, Any]:
    packing = {"pack": 12} if size > 20 else {}  # or else small components make one long row
    if layered:
        return {"nodesep": 0.25, "ranksep": 0.45, **packing}
    rounds = 30 if size <= 1000 else 8  # each takes all pairs of nodes
    return {"mode": "sgd", "maxiter": rounds, "overlap": "vpsc", "sep": "+12", **packing}


def judge(graph: Graph, truth: Graph) -> dict[Edge, str]:
    found, true = ({frozenset((e.source, e.target)): e for e in g.edges} for g in (graph, truth))
    verdicts = {edge: "missing" for pair, edge in true.items() if pair not in found}
    for pair, edge in found.items():
        verdicts[edge] = "extra" if pair not in true else "right" if true[pair] == edge else "misoriented"
    return verdicts


def weights_of(edges: Iterable[Edge], confidence: Any) -> dict[Edge, float]:
    """From a table, an edge with no direction gets the sum of both."""
    if confidence is None or isinstance(confidence, Mapping):
        weights = {as_edge(edge): weight for edge, weight in (confidence or {}).items()}
    elif hasattr(confidence, "at"):
        require_known(
            "node of the confidence table", [end for e in edges for end in e[::2]], confidence.index
        )
        weights = {
            e: min(confidence.at[e[::2]] + (e.mark != ARROW) * confidence.at[e[::-2]], 1.0) for e in edges
        }
    else:
        raise InputError(f"confidence must be a mapping or a DataFrame, not a {type(confidence).__name__}.")
    for edge, weight in weights.items():
        require_number(f"The confidence in '{edge}'", weight, 0, 1)
    return weights


def legend_of(verdicts: set[str], has_targets: bool, has_weights: bool) -> str:
    keys = [f'<font color="{STYLES[v]["color"]}">{SAMPLES[v]} {v}</font>' for v in STYLES if v in verdicts]
    keys += ["Filled: target of an experiment"] * has_targets + ["Width: confidence"] * has_weights
    rows = "".join(f'<tr><td align="left">{key}</td></tr>' for key in keys)
    return f'<<table border="0" cellpadding="0"><tr><td> </td></tr>{rows}</table>>' if keys else ""


def as_image(svg: bytes) -> str:
    """An address for an img element, inside which nothing can run."""
    return f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}"


def as_html(thing: Any, size: int, lines: Iterable[str] = ()) -> str:
    """For a notebook: the picture of something with this many nodes, over some lines of text."""
    if size > MOST_NODES_SHOWN:
        picture = f"<p>{size:,} nodes. causal.draw writes their picture to a file.</p>"
    else:
        picture = f'<img src="{as_image(draw(thing))}" alt="The graph" style="max-width: 100%">'
    return picture + "".join(f"<div>{html.escape(line)}</div>" for line in lines)
