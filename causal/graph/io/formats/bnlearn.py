"""bnlearn's model strings, such as [A][B|A][C|A:B]."""

import re

from causal.base.errors import InputError
from causal.graph.edges import ARROW
from causal.graph.graphs import DAG, Graph
from causal.graph.pag import PAG

SUFFIXES = (".bnlearn",)
OPENING = r'"?\[[^][]++\]\s*+(\[|"?\s*+$)'
FAMILY = r"\[([^][|]+)(?:\|([^][|]+))?\]"


def read(text: str) -> Graph:
    if rest := re.sub(FAMILY, "", text).strip().strip('"').strip():
        raise InputError(f"A model string is a row of [node|parent:parent], but this one has {rest[:40]!r}.")
    families = re.findall(FAMILY, text)
    arrows = [(parent, node) for node, parents in families if parents for parent in parents.split(":")]
    return DAG(arrows, [node for node, _ in families])


def write(graph: Graph) -> str:
    if other := [edge for edge in graph.edges if edge.mark != ARROW]:
        raise InputError(
            f"A model string holds only arrows, not '{other[0]}'. Write one member, as to_dag() gives."
        )
    if isinstance(graph, PAG):
        raise InputError("A model string is a DAG, and the arrows of a PAG mean something else.")
    dag = DAG(graph.edges, graph.nodes)
    families = ((node, ":".join(sorted(dag.parents(node)))) for node in dag.topological_order())
    return "".join(f"[{node}|{parents}]" if parents else f"[{node}]" for node, parents in families) + "\n"


def attach(text: str, record: str) -> str:
    """A model string has no room for more."""
    return text


def attached(text: str) -> None:
    return None
