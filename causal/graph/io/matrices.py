"""Adjacency matrices. Tools disagree on what an entry means, so the convention is always named."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from causal.base.checks import as_names, require_known
from causal.base.errors import InputError, listing
from causal.base.memory import require_memory
from causal.graph.edges import ARROW, CIRCLE, HEAD, LINE, MARKS, MIRRORED, TAIL, Edge, as_edge
from causal.graph.findings import Finding, as_graph
from causal.graph.graphs import Graph, simplest_graph


class Convention(NamedTuple):
    entries: dict[str, tuple[int, int]]  # M[a, b] and M[b, a] for each kind of edge from a to b
    weighted: bool = False  # whether any number but 0 counts as 1


def by_ends(*, tail: int, arrowhead: int, circle: int, at: str) -> Convention:
    """Each entry is the code of the mark at its "row" or its "column" node."""
    code = {TAIL: tail, HEAD: arrowhead, CIRCLE: circle}
    entries = {}
    for mark in MARKS:
        at_a, at_b = (code[end] for end in Edge("a", mark, "b").ends)
        entries[mark] = (at_a, at_b) if at == "row" else (at_b, at_a)
    return Convention(entries)


CONVENTIONS = {
    "row_to_column": Convention({ARROW: (1, 0), LINE: (1, 1)}, weighted=True),  # networkx
    "column_to_row": Convention({ARROW: (0, 1), LINE: (1, 1)}, weighted=True),  # LiNGAM
    "pcalg_pag": by_ends(tail=3, arrowhead=2, circle=1, at="column"),
    "causal_learn": by_ends(tail=-1, arrowhead=1, circle=2, at="row"),
    "gadjid": Convention({ARROW: (1, 0), LINE: (2, 2)}),  # flopsearch too
}
CONVENTIONS |= {"benchpress": CONVENTIONS["row_to_column"], "pcalg_cpdag": CONVENTIONS["column_to_row"]}
CYCLES = ("error", "undirect")


def to_matrix(
    graph: Graph | Finding, convention: str, nodes: Iterable[str] | None = None
) -> NDArray[np.int8]:
    """The graph's matrix, with rows and columns in the order of `nodes`, by default the graph's own."""
    graph = as_graph(graph, "to_matrix", (Graph,))
    require_known("matrix convention", [convention], CONVENTIONS)
    entries = CONVENTIONS[convention].entries
    index = {node: i for i, node in enumerate(graph.nodes if nodes is None else as_names(nodes))}
    require_known("node", graph.nodes, index, InputError)
    require_memory(len(index) ** 2, f"A matrix of {len(index):,} nodes", "Use the edges.")
    matrix = np.zeros((len(index), len(index)), np.int8)
    for source, mark, target in graph.edges:
        if mark not in entries:
            raise InputError(
                f"The convention {convention!r} can't hold '{source} {mark} {target}'. "
                "Use 'pcalg_pag' or 'causal_learn'."
            )
        a, b = index[source], index[target]
        matrix[a, b], matrix[b, a] = entries[mark]
    return matrix


def from_matrix(matrix: Any, convention: str, nodes: Iterable[str], *, cycles: str = "error") -> Graph:
    """A DAG if all edges are directed, a PDAG if the rest are undirected, and else a PAG.

    Args:
        matrix: A square array.
        convention: "row_to_column", "column_to_row", "benchpress", "pcalg_cpdag", "pcalg_pag",
            "causal_learn" or "gadjid".
        nodes: The names of its rows and columns.
        cycles: A directed cycle is an "error", or with "undirect" the arrows on it become undirected.
    """
    require_known("value of cycles", [cycles], CYCLES)
    require_known("matrix convention", [convention], CONVENTIONS)
    codes, weighted = CONVENTIONS[convention]
    names, entries = as_names(nodes), np.asarray(matrix)
    if entries.shape != (len(names), len(names)):
        raise InputError(f"{len(names)} nodes need a square matrix of that size, not one of {entries.shape}.")
    if entries.dtype.kind not in "biuf" or not np.isfinite(entries).all():
        raise InputError("A graph's matrix must hold only finite numbers.")
    joined = np.argwhere(entries)
    forth, back = entries[joined[:, 0], joined[:, 1]], entries[joined[:, 1], joined[:, 0]]
    if weighted:
        forth, back = forth != 0, back != 0
    if convention == "gadjid":  # it lets one of an undirected edge's two entries be 0
        back = np.where((back == 0) & (forth == 2), 2, back)
    marks = {codes[mark][::-1]: mirror for mirror, mark in MIRRORED.items() if mark in codes}
    marks |= {pair: mark for mark, pair in codes.items()}
    edges = set()
    for (a, b), pair in zip(joined.tolist(), zip(forth.tolist(), back.tolist(), strict=True), strict=True):
        if pair not in marks:
            raise InputError(
                f"The entries {listing(pair)} between {names[a]!r} and {names[b]!r} are no edge in the "
                f"convention {convention!r}."
            )
        edges.add(as_edge((names[a], marks[pair], names[b])))
    if cycles == "undirect":
        edges = without_cycles(edges)
    return simplest_graph(edges, names)


def without_cycles(edges: set[Edge]) -> set[Edge]:
    """The arrows on a directed cycle become undirected."""
    import networkx as nx

    arrows = nx.DiGraph((a, b) for a, mark, b in edges if mark == ARROW)
    part = {node: i for i, nodes in enumerate(nx.strongly_connected_components(arrows)) for node in nodes}
    return {as_edge((a, LINE if mark == ARROW and part[a] == part[b] else mark, b)) for a, mark, b in edges}
