"""What several formats have in common."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from causal.graph.edges import ARROW, LINE, Edge, as_edge
from causal.graph.graphs import Graph, simplest_graph

TAG = "causal-graph"


class Comment(NamedTuple):
    """The place for a record in a format that has comments."""

    opening: str
    closing: str = ""

    def attach(self, text: str, record: str) -> str:
        return f"{text}{self.opening} {TAG}: {record}{self.closing}\n"

    def attached(self, text: str) -> str | None:
        found = re.search(rf"^[ \t]*+{re.escape(self.opening)} {TAG}: (.*)", text, re.M)
        return found[1].strip().removesuffix(self.closing) if found else None


def graph_of_arcs(arcs: Iterable[tuple[str, str, str]], nodes: Iterable[str] = ()) -> Graph:
    """For formats in which an arrow each way is how to write an undirected edge."""
    edges = dict.fromkeys(map(as_edge, arcs))
    named = dict.fromkeys([*nodes, *(end for a, _, b in edges for end in (a, b))])
    opposed = {Edge(b, ARROW, a) for a, mark, b in edges if mark == ARROW}
    return simplest_graph([as_edge((e.source, LINE, e.target)) if e in opposed else e for e in edges], named)


def arcs_of(graph: Graph) -> list[Edge]:
    """An undirected edge is an arc each way, since few tools read graphs that mix the two."""
    return [*graph.edges, *(Edge(b, mark, a) for a, mark, b in graph.edges if mark == LINE)]


def names_by_label(labels: Mapping[str, str]) -> dict[str, str]:
    """Each node's label if all have one of their own, and else its id."""
    is_labelled = all(labels.values()) and len(set(labels.values())) == len(labels)
    return {node: label if is_labelled else str(node) for node, label in labels.items()}


def isolated_nodes(graph: Graph) -> list[str]:
    joined = {end for a, _, b in graph.edges for end in (a, b)}
    return [node for node in graph.nodes if node not in joined]
