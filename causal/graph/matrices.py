"""Adjacency matrices. Tools disagree on what an entry means, so the convention is always named."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from causal.checks import InputError, as_names, listing, require_known
from causal.graph.edges import ARROW
from causal.graph.graphs import DAG, PDAG, Graph, named_edges


class Convention(NamedTuple):
    arrow: tuple[int, int]  # M[a, b] and M[b, a] for a → b
    line: int  # both entries for a line
    weighted: bool = False  # whether any number but 0 counts as 1


CONVENTIONS = {
    "row_to_column": Convention((1, 0), 1, weighted=True),  # Benchpress, networkx
    "column_to_row": Convention((0, 1), 1, weighted=True),  # pcalg's amat.cpdag, LiNGAM
    "pcalg_pag": Convention((2, 3), 3),
    "causal_learn": Convention((-1, 1), -1),
    "gadjid": Convention((1, 0), 2),  # flopsearch too
}
CYCLES = ("error", "undirect")


def to_matrix(graph: Graph, convention: str, nodes: Iterable[str] | None = None) -> NDArray[np.int8]:
    """The graph's matrix, with rows and columns in the order of `nodes`, by default the graph's own."""
    require_known("matrix convention", [convention], CONVENTIONS)
    arrow, line, _ = CONVENTIONS[convention]
    index = {node: i for i, node in enumerate(graph.nodes if nodes is None else as_names(nodes))}
    require_known("node", graph.nodes, index, InputError)
    matrix = np.zeros((len(index), len(index)), np.int8)
    for source, mark, target in graph.edges:
        a, b = index[source], index[target]
        matrix[a, b], matrix[b, a] = arrow if mark == ARROW else (line, line)
    return matrix


def from_matrix(matrix: Any, convention: str, nodes: Iterable[str], *, cycles: str = "error") -> Graph:
    """A DAG if all edges are arrows, else a PDAG.

    Args:
        matrix: A square array.
        convention: "row_to_column", "column_to_row", "pcalg_pag", "causal_learn" or "gadjid".
        nodes: The names of its rows and columns.
        cycles: A directed cycle is an "error", or with "undirect" the arrows on it become lines.
    """
    require_known("value of cycles", [cycles], CYCLES)
    require_known("matrix convention", [convention], CONVENTIONS)
    arrow, line, weighted = CONVENTIONS[convention]
    names, entries = as_names(nodes), np.asarray(matrix)
    if entries.shape != (len(names), len(names)):
        raise InputError(f"{len(names)} nodes need a square matrix of that size, not one of {entries.shape}.")
    if entries.dtype.kind not in "biuf" or not np.isfinite(entries).all():
        raise InputError("A graph's matrix must hold only finite numbers.")
    if weighted:
        entries = entries != 0
    arrows = (entries == arrow[0]) & (arrow[1] == entries.T)
    lines = (entries == line) & (line == entries.T)
    if convention == "gadjid":  # it lets one of a line's two entries be 0
        lines |= (entries == line) & (entries.T == 0)
    lines = lines | lines.T
    for a, b in np.argwhere((entries != 0) & ~(arrows | arrows.T | lines)):
        raise InputError(
            f"The entries {listing([entries[a, b], entries[b, a]])} between {names[a]!r} and {names[b]!r} "
            f"are neither an arrow nor a line in the convention {convention!r}."
        )
    if cycles == "undirect":
        from scipy.sparse.csgraph import connected_components

        _, component = connected_components(arrows, connection="strong")
        cyclic = arrows & (component[:, None] == component)
        arrows, lines = arrows & ~cyclic, lines | cyclic
    edges = named_edges(names, np.argwhere(arrows), np.argwhere(lines))
    return (PDAG if lines.any() else DAG)(edges, names)
