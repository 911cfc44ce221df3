"""Tetrad's graph text, which causal-learn writes too. (L) is a hidden node, and [S] a selected one."""

import re
from collections.abc import Collection

from causal.base.errors import InputError
from causal.graph.edges import MARK, Edge, as_edge, excerpt
from causal.graph.graphs import Graph, simplest_graph
from causal.graph.io.formats.shared import Comment

SUFFIXES = (".tetrad",)
NODES, EDGES = "Graph Nodes:", "Graph Edges:"
OPENING = NODES
NO_EDGE = "..."  # a bootstrap lists the pairs that most resamples leave apart
EDGE = re.compile(rf"(?:\d+\.\s++)?(.*?\S)\s++({MARK}|{re.escape(NO_EDGE)})\s++(.+)")
PROPERTIES = re.compile(r"(\s++(dd|nl|pd|pl)\b)*+(\s++\[.*)?")  # which may follow an edge's second node
COMMENT = Comment("#")
attached = COMMENT.attached


def read(text: str) -> Graph:
    """Later sections, such as the ambiguous triples, are skipped."""
    lines = [line.strip() for line in text.replace(NODES, f"{NODES}\n", 1).split("\n")]
    if NODES not in lines or EDGES not in lines[lines.index(NODES) :]:
        raise InputError(f"Tetrad's graph text needs the headings {NODES!r} and {EDGES!r}.")
    listed = [line for line in lines[lines.index(NODES) + 1 : lines.index(EDGES)] if line]
    separator = ";" if any(";" in line for line in listed) else ","  # Tetrad takes either
    entries = [entry.strip() for line in listed for entry in line.split(separator) if entry.strip()]
    hidden = {entry: entry[1:-1] for entry in entries if re.fullmatch(r"\([^()]+\)", entry)}
    selected = {entry: entry[1:-1] for entry in entries if re.fullmatch(r"\[[^][]+\]", entry)}
    nodes = [hidden.get(entry) or selected.get(entry) or entry for entry in entries]

    edges, known = [], set(nodes)
    for line in lines[lines.index(EDGES) + 1 :]:
        if line.endswith(":") and not line[0].isdigit():
            break
        if line and not line.startswith(COMMENT.opening) and (edge := read_edge(line, known)):
            edges.append(edge)
    return simplest_graph(edges, nodes, hidden=hidden.values(), selected=selected.values())


def read_edge(line: str, nodes: Collection[str]) -> Edge | None:
    """Names may hold spaces, so the second is the longest node's name that only properties follow."""
    if not (match := EDGE.fullmatch(line)):
        raise InputError(f"Can't read {excerpt(line)} as an edge such as '1. a --> b'.")
    source, mark, rest = match.groups()
    if mark == NO_EDGE:
        return None
    if rest not in nodes:
        fitting = [node for node in nodes if rest.startswith(node) and PROPERTIES.fullmatch(rest, len(node))]
        rest = max(fitting, key=len, default=rest)
    return as_edge((source, mark, rest))


def write(graph: Graph) -> str:
    if odd := [node for node in graph.nodes if re.search(r"[\s,]", node)]:  # Tetrad would split them
        raise InputError(f"Tetrad's graph text can't hold such names as {odd[0]!r}. Use JSON or edge text.")
    marked = {node: f"({node})" for node in graph.hidden} | {node: f"[{node}]" for node in graph.selected}
    nodes = ";".join(marked.get(node, node) for node in graph.nodes)
    edges = "".join(f"{i}. {a} {mark} {b}\n" for i, (a, mark, b) in enumerate(graph.edges, 1))
    return f"{NODES}\n{nodes}\n\n{EDGES}\n{edges}"


def attach(text: str, record: str) -> str:
    """Tetrad skips what follows an empty line."""
    return COMMENT.attach(f"{text}\n", record)
