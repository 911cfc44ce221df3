"""Graph files: edge text, versioned JSON, and the choice among all formats."""

import csv
import dataclasses
import importlib
import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from causal.checks import InputError, listing, require_known
from causal.graph.edges import EDGE, QUOTED, as_edge, quote, unquote
from causal.graph.graphs import DAG, PDAG, Graph
from causal.graph.knowledge import as_knowledge
from causal.graph.pag import PAG, simplest_graph

FORMAT, VERSION = "causal-graph", 1
TYPES: dict[str, type[Graph]] = {"DAG": DAG, "PDAG": PDAG, "PAG": PAG}
LONE_NODE = re.compile(rf"{QUOTED}|\w+")

SUFFIXES = {".json": "json", ".tetrad": "tetrad", ".dot": "dot", ".gv": "dot", ".graphml": "graphml"}
SUFFIXES |= {".dagitty": "dagitty", ".bnlearn": "bnlearn", ".csv": "csv", ".tsv": "csv"}
FORMATS = ("text", *dict.fromkeys(SUFFIXES.values()))
OPENINGS = {
    "json": r'\{\s*"',
    "tetrad": "Graph Nodes:",
    "graphml": r"(<[?!][^>]*>\s*)*<graphml",
    "dot": r'(?i:(strict\s+)?(di)?graph)(\s+("[^"]*"|\w+))?\s*\{',
    "dagitty": r"(dag|pdag|mag|pag)(\s+\w+)?\s*\{",
    "bnlearn": r'"?\[[^][]+\]\s*(\[|"?\s*$)',
    "network": r"(<[?!].*)?<BIF\b|(network\b[^{\n]*|net|class \w+)\s*\{",
}
COMMENTS = re.compile(r"(\s+|(#|//|%)[^\n]*|/\*.*?\*/)*+", re.S)
NETWORK = "This is a network, with probabilities. read_network(path).dag is its graph."


class NetworkFileError(InputError):
    """A network's file, where a graph's was expected."""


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


def read_graph(path: str | Path, *, format: str | None = None, convention: str | None = None) -> Graph:
    """Read a graph: a `DAG` if all its edges are arrows, a `PDAG` if the rest are lines, and else a `PAG`.

    Args:
        path: The file.
        format: "text", "json", "tetrad", "dot", "graphml", "dagitty", "bnlearn" or "csv". By default, the
            one that the file starts like.
        convention: What the entries mean, if it is a matrix in CSV; see `from_matrix`.
    """
    require_known("format", [format or "text"], FORMATS)
    try:
        if Path(path).name.lower().endswith((".bif.gz", ".net.gz", "bifxml.gz", ".xmlbif.gz")):
            raise NetworkFileError(NETWORK)
        text = Path(path).read_text(encoding="utf-8-sig")
        return parse(text, format or format_of(text, Path(path), convention), convention)
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text.") from None
    except (InputError, json.JSONDecodeError, csv.Error, RecursionError) as error:
        kind = type(error) if isinstance(error, InputError) else InputError
        raise kind(f"{path}: {error}") from None


def format_of(text: str, path: Path, convention: str | None) -> str:
    start = text[COMMENTS.match(text).end() :]  # type: ignore[union-attr]
    found = next((name for name, opening in OPENINGS.items() if re.match(opening, start, re.S)), None)
    if found == "network":
        raise NetworkFileError(NETWORK)
    if found or EDGE.fullmatch(start.partition("\n")[0]):
        return found or "text"
    return "csv" if convention else SUFFIXES.get(path.suffix.lower(), "text")


def parse(text: str, format: str, convention: str | None) -> Graph:
    if format in ("text", "json"):
        return from_text(text.splitlines()) if format == "text" else from_record(json.loads(text))
    return codec(format).read(text, convention) if format == "csv" else codec(format).read(text)


def codec(format: str) -> Any:
    return importlib.import_module(f"causal.graph.formats.{'tables' if format == 'csv' else format}")


def write_graph(
    graph: Graph, path: str | Path, *, format: str | None = None, convention: str | None = None
) -> None:
    """Write a graph. A format that would lose or change any of its nodes or edges is refused.

    Args:
        graph: The graph.
        path: The file. It may end in .json, .tetrad.txt, .dot, .graphml, .dagitty, .bnlearn or .csv, and any
            other name gets edge text. Only JSON keeps the targets and the knowledge.
        format: As in `read_graph`, in place of what the name says.
        convention: Write a matrix in CSV, with this meaning; see `from_matrix`.
    """
    if not isinstance(graph, Graph):
        raise InputError(f"write_graph takes a graph, such as result.graph, not a {type(graph).__name__}.")
    suffix = Path(Path(path).name.lower().removesuffix(".txt")).suffix
    format = format or ("csv" if convention else SUFFIXES.get(suffix, "text"))
    require_known("format", [format], FORMATS)
    if format in ("text", "json"):
        text = to_text(graph) if format == "text" else json.dumps(to_record(graph), ensure_ascii=False) + "\n"
    else:
        text = codec(format).write(graph, convention) if format == "csv" else codec(format).write(graph)
        if not survives(graph, text, format, convention):
            odd = listing((repr(node) for node in graph.nodes if not re.fullmatch(r"[\w.]+", node)), 3)
            raise InputError(f"The format {format!r} can't hold such names as {odd}. Use JSON or edge text.")
    Path(path).write_text(text, encoding="utf-8")


def survives(graph: Graph, text: str, format: str, convention: str | None) -> bool:
    try:
        return parse(text, format, convention) == graph
    except InputError:
        return False
