"""Graphs in CSV: a list of edges, or a matrix in a named convention."""

import csv
import io
from collections.abc import Iterable

from causal.base.checks import require_known
from causal.base.errors import InputError, listing
from causal.base.tables import escape_formula, unescape_formula
from causal.graph.consensus import agreed_edges
from causal.graph.edges import ARROW, BIDIRECTED, LINE, MARKS, MIRRORED, Edge, as_edge, excerpt
from causal.graph.graphs import Graph, simplest_graph, simplest_kind
from causal.graph.io.formats.shared import TAG, graph_of_arcs, isolated_nodes
from causal.graph.io.matrices import CONVENTIONS, from_matrix, to_matrix
from causal.graph.pag import PAG

SUFFIXES = (".csv", ".tsv")
OPENING = r'(?i:"?(from|source)"?[,;\t]"?(to|target)\b)'
ENDS = [("from", "to"), ("source", "target"), ("parent", "child"), ("cause", "effect"), ("node1", "node2")]
KINDS = ("mark", "type", "edge", "kind")
WORDS = {ARROW: "directed", LINE: "undirected", BIDIRECTED: "bidirected"}
SPELLINGS = {"": ARROW, "->": ARROW, "--": LINE} | {word: mark for mark, word in WORDS.items()}
SPELLINGS |= {mark: mark for mark in (*MARKS, *MIRRORED)}
HEADER = ["from", "to", "type"]
WEIGHTS = ("weight", "probability", "frequency")  # a row with 0 there is no edge


def read(text: str, convention: str | None = None) -> Graph:
    rows = rows_of(text)
    header = [cell.lower() for cell in rows[0]] if rows else []
    ends = next((pair for pair in ENDS if set(pair) <= set(header)), None)
    if convention is not None and (ends is None or len(rows) == len(header) + 1):
        return read_matrix(rows, convention)
    if ends is None:
        raise InputError(
            "An edge list needs a header with the columns from and to. For a matrix, say what its entries "
            f"mean, as with convention='row_to_column'. The choices are: {listing(CONVENTIONS)}."
        )
    return read_edge_list(header, rows[1:], *ends)


def separator_of(text: str) -> str:
    """The commonest in the header. Tetrad's matrices, and R's by default, have only spaces."""
    header = text.lstrip().partition("\n")[0]
    separator = max(",;\t", key=header.count)
    return separator if separator in header else " "


def rows_of(text: str) -> list[list[str]]:
    if (separator := separator_of(text)) == " ":
        text = "\n".join(line.strip() for line in text.split("\n"))
    records = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    try:
        return [[unescape_formula(cell.strip()) for cell in row] for row in records if "".join(row).strip()]
    except csv.Error as error:
        raise InputError(f"This is not valid CSV: {error}.") from None


def read_edge_list(header: list[str], body: list[list[str]], source: str, target: str) -> Graph:
    kind = next((name for name in KINDS if name in header), None)
    nodes: dict[str, None] = {}
    listed: list[tuple[Edge, dict[str, str]]] = []
    for number, cells in enumerate(body, 2):
        row = dict(zip(header, cells, strict=False))
        a, b, mark = row.get(source), row.get(target), row.get(kind, "").lower() if kind else ""
        if not a:
            raise InputError(f"Row {number} names no node in the column {source}.")
        if any(cells[len(header) :]):
            raise InputError(f"Row {number} has more cells than the header.")
        require_known(f"kind of edge in row {number}:", [mark], SPELLINGS, InputError)
        nodes |= dict.fromkeys([a, b] if b else [a])
        if b and all(as_number(row[name]) != 0 for name in WEIGHTS if name in row):
            listed.append((as_edge((a, SPELLINGS[mark], b)), row))
    if {"strength", "direction"} <= set(header):  # bnlearn's boot.strength
        votes = {edge: share(row, "strength") * share(row, "direction") for edge, row in listed}
    elif {"frequency", "adjacency"} <= set(header):  # Bootstrap.frequencies
        votes = {edge: share(row, "frequency") for edge, row in listed}
    else:
        return graph_of_arcs((edge for edge, _ in listed), nodes)
    return simplest_graph(agreed_edges(votes, list(nodes), 0.5, circles=simplest_kind(votes) is PAG), nodes)


def as_number(cell: str) -> float | None:
    try:
        return float(cell.replace(",", "."))  # R's write.csv2 has decimal commas
    except ValueError:
        return None


def share(row: dict[str, str], column: str) -> float:
    number = as_number(cell := row.get(column, ""))
    if number is None or not 0 <= number <= 1:
        raise InputError(f"In a table of a bootstrap's edges, {column} is from 0 to 1, not {excerpt(cell)}.")
    return number


def read_matrix(rows: list[list[str]], convention: str) -> Graph:
    """Under a header of names. If the rows have names too, they go by those."""
    names, *body = rows or [[]]
    if body and len(body[0]) == len(body) + 1:
        names, by_name = names[-len(body) :], {row[0]: row[1:] for row in body}
        if set(by_name) != set(names) and all(map(str.isdigit, by_name)):  # they are only numbered
            body = list(by_name.values())
        else:
            require_known("row of the matrix", names, by_name, InputError)
            body = [by_name[name] for name in names]
    try:
        entries = [[float({"true": 1, "false": 0}.get(cell.lower(), cell)) for cell in row] for row in body]
    except ValueError as error:
        raise InputError(f"A graph's matrix must hold only numbers: {error}.") from None
    if any(len(row) != len(names) for row in entries):
        raise InputError(f"The header names {len(names)} nodes, so each row needs that many entries.")
    return from_matrix(entries, convention, names)


def write(graph: Graph, convention: str | None = None, separator: str = ",") -> str:
    """An isolated node is a row with no `to`."""
    if convention is not None:
        return as_csv([graph.nodes, *to_matrix(graph, convention).tolist()], separator)
    edges = [(a, b, WORDS.get(mark, mark)) for a, mark, b in graph.edges]
    return as_csv([HEADER, *edges, *((node, "", "") for node in isolated_nodes(graph))], separator)


def as_csv(rows: Iterable[Iterable[object]], separator: str) -> str:
    cells = (map(escape_formula, row) for row in rows)
    csv.writer(text := io.StringIO(), delimiter=separator, lineterminator="\n").writerows(cells)
    return text.getvalue()


def attach(text: str, record: str) -> str:
    """An edge list gets a further column, with the record in its first row. A matrix has no room."""
    header, first, *rest = rows_of(text)
    if header != HEADER:
        return text
    return as_csv([[*header, TAG], [*first, record], *([*row, ""] for row in rest)], separator_of(text))


def attached(text: str) -> str | None:
    header, *body = rows_of(text)
    cells = (dict(zip(header, row, strict=False)).get(TAG) for row in body)
    return next(filter(None, cells), None) if TAG in header else None
