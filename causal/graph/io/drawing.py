"""`draw`: a picture of a graph, or of anything that has one."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, overload

from causal.base.checks import require_known, require_number
from causal.base.errors import InputError
from causal.graph.base import Graph
from causal.graph.edges import ARROW, Edge, as_edge
from causal.graph.findings import Finding
from causal.graph.picture import SVG, for_notebook, picture_of


@overload
def draw(graph: Any, *, truth: Any = None, confidence: Any = None, legend: bool = True) -> SVG: ...
@overload
def draw(
    graph: Any, path: str | Path | None, *, truth: Any = None, confidence: Any = None, legend: bool = True
) -> SVG | None: ...
def draw(
    graph: Any,
    path: str | Path | None = None,
    *,
    truth: Any = None,
    confidence: Any = None,
    legend: bool = True,
) -> SVG | None:
    """Write a picture of the graph, its targets filled in. With no path, return it as the bytes of an SVG.

    Args:
        graph: A graph, a result or a network. Of a posterior or a bootstrap, the consensus is drawn, with its
            probabilities.
        path: A file that ends in .svg, .pdf, .png or .dot.
        truth: A graph to compare with as it stands. Misoriented edges are then orange, extra ones dashed
            and blue, and missing ones dotted and grey.
        confidence: A number from 0 to 1 for each edge, which sets its width: a mapping from edges, or a table
            whose row is the parent and column the child.
        legend: Whether to explain colours and widths below the graph.
    """
    shown, reference = graph_in(graph), None if truth is None else graph_in(truth)
    if confidence is None and hasattr(graph, "consensus"):
        confidence = graph.edge_probabilities()
    return picture_of(
        shown, path, truth=reference, weights=weights_of(shown.edges, confidence), legend=legend
    )


def graph_in(given: Any) -> Graph:
    if hasattr(given, "consensus"):
        graph = given.consensus()
    elif isinstance(given, Finding):
        graph = given.single_graph("draw")
    else:
        graph = getattr(given, "graph", None) or getattr(given, "dag", given)
    if not isinstance(graph, Graph):
        raise InputError(
            f"draw takes a graph, a result, a posterior or a network, not a {type(given).__name__}."
        )
    return graph


def weights_of(edges: Iterable[Edge], confidence: Any) -> dict[Edge, float]:
    """From a table, an edge with no direction gets the sum of both."""
    if confidence is None or isinstance(confidence, Mapping):
        weights = {as_edge(edge): weight for edge, weight in (confidence or {}).items()}
    elif hasattr(confidence, "at"):
        weights, listed = {}, dict.fromkeys(confidence.index)
        for a, mark, b in edges:
            require_known("node of the confidence table", [a, b], listed)
            backwards = 0 if mark == ARROW else confidence.at[b, a]
            weights[Edge(a, mark, b)] = min(confidence.at[a, b] + backwards, 1.0)
    else:
        raise InputError(f"confidence must be a mapping or a DataFrame, not a {type(confidence).__name__}.")
    for edge, weight in weights.items():
        require_number(f"The confidence in '{edge}'", weight, 0, 1)
    return weights


def as_html(thing: Any, size: int, lines: Iterable[str] = ()) -> str:
    """For a notebook: the picture of something with this many nodes, over some lines of text."""
    return for_notebook(size, lambda: draw(thing), lines)
