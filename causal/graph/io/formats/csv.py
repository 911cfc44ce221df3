"""Graphs in CSV: a list of edges, or a matrix in a named convention."""

import csv
import io
from collections.abc import Iterable

from causal.base.checks import require_known
from causal.base.errors import InputError, listing
from causal.base.tables import escape_formula, unescape_formula
from causal.graph.edges import ARROW, BIDIRECTED, LINE, MARKS, MIRRORED
from causal.graph.graphs import Graph
from causal.graph.io.formats import graph_of_arcs
from causal.graph.io.matrices import CONVENTIONS, from_matrix, to_matrix

SUFFIXES = (".csv", ".tsv")
OPENING = r'(?i:"?(from|source)"?[,;\t]"?(to|target)\b)'
ENDS = [("from", "to"), ("source", "target"), ("parent", "child"), ("cause", "effect"), ("node1", "node2")]
KINDS = ("mark", "type", "edge", "kind")
SPELLINGS = {
    "": ARROW,
    "directed": ARROW,
    "->": ARROW,
    "undirected": LINE,
    "--": LINE,
    "bidirected": BIDIRECTED,
}
SPELLINGS |= {mark: mark for mark in (*MARKS, *MIRRORED)}


def read(text: str, convention: str | None = None) -> Graph:
    separator = max(",;\t", key=text.lstrip().partition("\n")[0].count)
    records = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    try:
        rows = [[unescape_formula(cell.strip()) for cell in row] for row in records if "".join(row).strip()]
    except csv.Error as error:
        raise InputError(f"This is not valid CSV: {error}.") from None
    header = [cell.lower() for cell in rows[0]] if rows else []
    ends = next((pair for pair in ENDS if set(pair) <= set(header)), None)
    if convention is not None and not (ends and len(rows) != len(header) + 1):
        return read_matrix(rows, convention)
    if ends is None:
        raise InputError(
            "An edge list needs a header with the columns from and to. For a matrix, say what its entries "
            f"mean, as with convention='row_to_column'. The choices are: {listing(CONVENTIONS)}."
        )
    arcs, nodes, kind = [], [], next((name for name in KINDS if name in header), "")
    for number, row in enumerate(rows[1:], 2):
        cells = dict(zip(header, row, strict=False))
        a, b, mark = cells.get(ends[0]), cells.get(ends[1]), cells.get(kind, "").lower() if kind else ""
        if not a or any(row[len(header) :]):
            raise InputError(f"Row {number} doesn't fit the header.")
        require_known(f"kind of edge in row {number}:", [mark], SPELLINGS, InputError)
        nodes += [a, b] if b else [a]
        arcs += [(a, SPELLINGS[mark], b)] if b else []
    return graph_of_arcs(arcs, nodes)


def read_matrix(rows: list[list[str]], convention: str) -> Graph:
    """Under a header of names. If the rows have names too, they go by those."""
    names, *body = rows or [[]]
    if body and len(body[0]) == len(body) + 1:
        names, by_name = names[-len(body) :], {row[0]: row[1:] for row in body}
        is_numbered = set(by_name) != set(names) and all(map(str.isdigit, by_name))
        require_known("row of the matrix", [] if is_numbered else names, by_name, InputError)
        body = list(by_name.values()) if is_numbered else [by_name[name] for name in names]
    try:
        entries = [[float({"true": 1, "false": 0}.get(cell.lower(), cell)) for cell in row] for row in body]
    except ValueError as error:
        raise InputError(f"A graph's matrix must hold only numbers: {error}.") from None
    if any(len(row) != len(names) for row in entries):
        raise InputError(f"The header names {len(names)} nodes, so each row needs that many entries.")
    return from_matrix(entries, convention, names)


def write(graph: Graph, convention: str | None = None) -> str:
    """An isolated node is a row with no `to`."""
    if convention is not None:
        return as_csv([graph.nodes, *to_matrix(graph, convention).tolist()])
    joined = {end for a, _, b in graph.edges for end in (a, b)}
    words = {ARROW: "directed", LINE: "undirected", BIDIRECTED: "bidirected"}
    edges = [(a, b, words.get(mark, mark)) for a, mark, b in graph.edges]
    return as_csv(
        [("from", "to", "type"), *edges, *((node, "", "") for node in graph.nodes if node not in joined)]
    )


def as_csv(rows: Iterable[Iterable[object]]) -> str:
    cells = (map(escape_formula, row) for row in rows)
    csv.writer(text := io.StringIO(), lineterminator="\n").writerows(cells)
    return text.getvalue()
