"""Edge text: one edge a line."""

import re

from causal.base.errors import InputError
from causal.graph.edges import MARK, QUOTED, as_edge, quote, unquote
from causal.graph.graphs import Graph, simplest_graph
from causal.graph.io.formats.shared import Comment, isolated_nodes

SUFFIXES = ()
OPENING = rf"[^\n]*[ \t]{MARK}[ \t]"
LONE_NODE = re.compile(rf"{QUOTED}|\w+")
NUMBERS = re.compile(r"^\S++([ \t]++-?\d)++[ \t]*+$", re.M)  # a row of a matrix
MATRIX = " For a matrix, say what its entries mean, as with convention='row_to_column'."
COMMENT = Comment("#")
attach, attached = COMMENT.attach, COMMENT.attached


def read(text: str) -> Graph:
    """Empty lines and lines that start with # are skipped."""
    edges, nodes = [], []
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        try:
            if LONE_NODE.fullmatch(line):
                nodes.append(unquote(line))
            elif line and not line.startswith("#"):
                edges.append(edge := as_edge(line))
                nodes += [edge.source, edge.target]
        except InputError as error:
            raise InputError(f"line {number}: {error}{MATRIX if NUMBERS.search(text) else ''}") from None
    return simplest_graph(edges, dict.fromkeys(nodes))


def write(graph: Graph) -> str:
    """A line per edge, then the quoted name of each isolated node."""
    lines = [*map(str, graph.edges), *map(quote, isolated_nodes(graph))]
    return "".join(f"{line}\n" for line in lines)
