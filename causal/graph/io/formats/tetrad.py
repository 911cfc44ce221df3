"""Tetrad's graph text, which causal-learn writes too."""

import re

from causal.base.errors import InputError
from causal.graph.edges import MARK, as_edge
from causal.graph.graphs import Graph, simplest_graph

SUFFIXES = (".tetrad",)
OPENING = "Graph Nodes:"
SECTIONS = re.compile(r"\s*Graph Nodes:(.*?)Graph Edges:(.*?)(?:^[^\d\s][^\n]*:\s*$.*)?", re.S | re.M)
EDGE = re.compile(rf"(?:\d+\.\s+)?(\S+)\s+({MARK})\s+(\S+)(?:\s.*)?")  # properties may follow


def read(text: str) -> Graph:
    """Later sections, such as the ambiguous triples, are skipped."""
    if not (sections := SECTIONS.fullmatch(text)):
        raise InputError("Tetrad's graph text needs the headings 'Graph Nodes:' and 'Graph Edges:'.")
    nodes = [re.sub(r"^\((.*)\)$", r"\1", name) for name in re.findall(r"[^;,\s]+", sections[1])]
    edges = []
    for line in filter(None, map(str.strip, sections[2].splitlines())):
        if not (match := EDGE.fullmatch(line)):
            raise InputError(f"Can't read {line!r} as an edge such as '1. a --> b'.")
        edges.append(as_edge(match.groups()))
    return simplest_graph(edges, nodes)


def write(graph: Graph) -> str:
    edges = "".join(f"{i}. {a} {mark} {b}\n" for i, (a, mark, b) in enumerate(graph.edges, 1))
    return f"Graph Nodes:\n{';'.join(graph.nodes)}\n\nGraph Edges:\n{edges}"
