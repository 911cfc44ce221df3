"""Adjacency matrices. Tools disagree on what an entry means, so the convention is always named."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from causal.checks import InputError, as_names, listing, require_known
from causal.graph.edges import ARROW, LINE, MARKS, as_edge
from causal.graph.graphs import Graph
from causal.graph.pag import simplest_graph


class Convention(NamedTuple):
    entries: dict[str, tuple[int, int]]  # M[a, b] and M[b, a] for each kind of edge from a to b
    weighted: bool = False  # whether any number but 0 counts as 1


def by_ends(tail: int, head: int, circle: int, order: int) -> Convention:
    """Each entry is the mark at its row's node, or with order -1 at its column's."""
    code = {"-": tail, "<": head, ">": head, "o": circle}
    return Convention({mark: (code[mark[::order][0]], code[mark[::order][2]]) for mark in MARKS})


CONVENTIONS = {
    "row_to_column": Convention({ARROW: (1, 0), LINE: (1, 1)}, weighted=True),  # networkx
    "column_to_row": Convention({ARROW: (0, 1), LINE: (1, 1)}, weighted=True),  # LiNGAM
    "pcalg_pag": by_ends(3, 2, 1, -1),
    "causal_learn": by_ends(-1, 1, 2, 1),
    "gadjid": Convention({ARROW: (1, 0), LINE: (2, 2)}),  # flopsearch too
}
CONVENTIONS |= {"benchpress": CONVENTIONS["row_to_column"], "pcalg_cpdag": CONVENTIONS["column_to_row"]}
CYCLES = ("error", "undirect")


def to_matrix(graph: Graph, convention: str, nodes: Iterable[str] | None = None) -> NDArray[np.int8]:
    """The graph's matrix, with rows and columns in the order of `nodes`, by default the graph's own."""
    require_known("matrix convention", [convention], CONVENTIONS)
    entries = CONVENTIONS[convention].entries
    index = {node: i for i, node in enumerate(graph.nodes if nodes is None else as_names(nodes))}
    require_known("node", graph.nodes, index, InputError)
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
    """A DAG if all edges are arrows, a PDAG if the rest are lines, and else a PAG.

    Args:
        matrix: A square array.
        convention: "row_to_column", "column_to_row", "benchpress", "pcalg_cpdag", "pcalg_pag",
            "causal_learn" or "gadjid".
        nodes: The names of its rows and columns.
        cycles: A directed cycle is an "error", or with "undirect" the arrows on it become lines.
    """
    require_known("value of cycles", [cycles], CYCLES)
    require_known("matrix convention", [convention], CONVENTIONS)
    codes, weighted = CONVENTIONS[convention]
    names, entries = as_names(nodes), np.asarray(matrix)
    if entries.shape != (len(names), len(names)):
        raise InputError(f"{len(names)} nodes need a square matrix of that size, not one of {entries.shape}.")
    if entries.dtype.kind not in "biuf" or not np.isfinite(entries).all():
        raise InputError("A graph's matrix must hold only finite numbers.")
    if weighted:
        entries = entries != 0
    if convention == "gadjid":  # it lets one of a line's two entries be 0
        entries = np.where((entries == 0) & (entries.T == 2), 2, entries)
    found = {mark: (entries == ab) & (ba == entries.T) for mark, (ab, ba) in codes.items()}
    known = np.logical_or.reduce(list(found.values()))
    for a, b in np.argwhere((entries != 0) & ~(known | known.T)):
        raise InputError(
            f"The entries {listing([entries[a, b], entries[b, a]])} between {names[a]!r} and {names[b]!r} "
            f"are no edge in the convention {convention!r}."
        )
    if cycles == "undirect":
        from scipy.sparse.csgraph import connected_components

        _, component = connected_components(found[ARROW], connection="strong")
        cyclic = found[ARROW] & (component[:, None] == component)
        found[ARROW], found[LINE] = found[ARROW] & ~cyclic, found[LINE] | cyclic
    edges = {as_edge((names[a], mark, names[b])) for mark in found for a, b in np.argwhere(found[mark])}
    return simplest_graph(edges, names)
