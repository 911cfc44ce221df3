"""Our own versioned JSON, which keeps all that a graph knows."""

import json
from typing import Any

from causal.base.checks import require_known
from causal.base.errors import InputError
from causal.graph.graphs import DAG, PDAG, Graph
from causal.graph.knowledge import as_knowledge
from causal.graph.pag import PAG

SUFFIXES = (".json",)
OPENING = r'\{\s*"'
FORMAT, VERSION = "causal-graph", 1
TYPES: dict[str, type[Graph]] = {"DAG": DAG, "PDAG": PDAG, "PAG": PAG}


def read(text: str) -> Graph:
    try:
        return from_record(json.loads(text))
    except json.JSONDecodeError as error:
        raise InputError(f"This is not valid JSON: {error}.") from None


def write(graph: Graph) -> str:
    return json.dumps(to_record(graph), ensure_ascii=False) + "\n"


def to_record(graph: Graph) -> dict[str, Any]:
    """The whole graph as plain values, with the targets and knowledge it was learned under."""
    return {
        "format": FORMAT,
        "version": VERSION,
        "type": type(graph).__name__,
        "nodes": graph.nodes,
        "edges": graph.edges,
        "targets": graph.targets,
        "knowledge": graph.knowledge.to_mapping(),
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
