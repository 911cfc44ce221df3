"""Graph files: edge text, and versioned JSON."""

import dataclasses
import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from causal.checks import InputError, require_known
from causal.graph.edges import QUOTED, as_edge, quote, unquote
from causal.graph.graphs import DAG, PDAG, Graph
from causal.graph.knowledge import as_knowledge
from causal.graph.pag import PAG, simplest_graph

FORMAT, VERSION = "causal-graph", 1
TYPES: dict[str, type[Graph]] = {"DAG": DAG, "PDAG": PDAG, "PAG": PAG}
LONE_NODE = re.compile(rf"{QUOTED}|\w+")


def to_text(graph: Graph) -> str:
    """A line per edge, then the quoted name of each isolated node."""
    joined = {end for a, _, b in graph.edges for end in (a, b)}
    lines = [*map(str, graph.edges), *(quote(node) for node in graph.nodes if node not in joined)]
    return "".join(f"{line}\n" for line in lines)


def from_text(lines: Iterable[str]) -> Graph:
    """Empty lines and lines that start with # are skipped."""
    edges, nodes = [], []
    for number, line in enumerate(map(str.strip, lines), 1):
        try:
            if LONE_NODE.fullmatch(line):
                nodes.append(unquote(line))
            elif line and not line.startswith("#"):
                edges.append(edge := as_edge(line))
                nodes += [edge.source, edge.target]
        except InputError as error:
            raise InputError(f"line {number}: {error}") from None
    return simplest_graph(edges, dict.fromkeys(nodes))


def to_record(graph: Graph) -> dict[str, Any]:
    """The whole graph as plain values, with the targets and knowledge it was learned under."""
    return {
        "format": FORMAT,
        "version": VERSION,
        "type": type(graph).__name__,
        "nodes": graph.nodes,
        "edges": graph.edges,
        "targets": graph.targets,
        "knowledge": dataclasses.asdict(graph.knowledge),
    }


def from_record(record: Any) -> Graph:
    if not isinstance(record, dict) or record.get("format") != FORMAT:
        raise InputError(f'This is not a graph file: it lacks "format": "{FORMAT}".')
    if record.get("version") != VERSION:
        raise InputError(f"This release reads graph format {VERSION}, not {record.get('version')!r}.")
    require_known("graph type", [record.get("type")], TYPES, InputError)
    for key in ("nodes", "edges", "targets"):
        if not isinstance(record.get(key), list | tuple):
            raise InputError(f"The graph's {key!r} must be a list.")
    knowledge = as_knowledge(record.get("knowledge"))
    kind = TYPES[record["type"]]
    return kind(record["edges"], record["nodes"], targets=record["targets"], knowledge=knowledge)


def read_graph(path: str | Path) -> Graph:
    """Read a graph from JSON, if the name ends in .json, or else from edge text."""
    try:
        text = Path(path).read_text(encoding="utf-8-sig")
        return from_record(json.loads(text)) if is_json(path) else from_text(text.splitlines())
    except (InputError, json.JSONDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path}: {error}") from None


def write_graph(graph: Graph, path: str | Path) -> None:
    """Write a graph as JSON, if the name ends in .json, or else as edge text."""
    text = json.dumps(to_record(graph), ensure_ascii=False) + "\n" if is_json(path) else to_text(graph)
    Path(path).write_text(text, encoding="utf-8")


def is_json(path: str | Path) -> bool:
    return Path(path).suffix.lower() == ".json"
