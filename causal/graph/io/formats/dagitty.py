"""dagitty's model code. Positions and roles, such as exposure or latent, are skipped."""

import re
from collections.abc import Iterator

from causal.base.errors import InputError
from causal.graph.edges import ARROW, BIDIRECTED, LINE, Edge, as_edge
from causal.graph.graphs import DAG, PDAG, Graph, simplest_graph
from causal.graph.pag import PAG

SUFFIXES = (".dagitty",)
OPENING = r"(dag|pdag|mag|pag)(\s+\w+)?\s*\{"
WRITTEN = {ARROW: "->", LINE: "--", BIDIRECTED: "<->", "o->": "@->", "o-o": "@-@", "o--": "@--"}
MARKS = {text: mark for mark, text in WRITTEN.items()} | {"<-": "<--", "<-@": "<-o", "--@": "--o"}
NAME = r'"(?:[^"\\]|\\.)*"|[\w.]+'
SKIPPED = rf'\[(?:"[^"]*"|[^]"])*\]|\w+\s*=\s*(?:{NAME})|[\s;,]+'
TOKEN = re.compile(rf"{SKIPPED}|({'|'.join(sorted(MARKS, key=len, reverse=True))}|{NAME}|.)")


def read(text: str) -> Graph:
    if not (whole := re.fullmatch(r"\s*(dag|pdag|mag|pag)\b[^{]*\{(.*\})\s*", text, re.S)):
        raise InputError("dagitty's code must have the form dag { ... }.")
    tokens, edges = filter(None, TOKEN.findall(whole[2])), list[Edge]()
    nodes = dict.fromkeys(read_group(tokens, edges))
    if next(tokens, None):
        raise InputError("There is text after the graph's closing brace.")
    pairs = {frozenset(edge[::2]) for edge in edges}
    graph = None if len(pairs) < len(set(edges)) and whole[1] == "dag" else simplest_graph(edges, nodes)
    if graph is None or (whole[1] == "dag" and isinstance(graph, PAG) and not graph.is_ancestral):
        raise InputError(
            "The graph has a cycle of two nodes, or a <-> between a node and its ancestor, which no PAG can "
            "hold. Write such a hidden cause as a node of its own."
        )
    return PAG(edges, nodes) if whole[1] in ("mag", "pag") else graph


def read_group(tokens: Iterator[str], edges: list[Edge]) -> list[str]:
    """The nodes up to the closing brace. An edge to or from a group reaches each of its nodes."""
    nodes: list[str] = []
    last: list[str] = []
    mark = None
    for token in tokens:
        if token == "}" and not mark:
            return nodes
        if token in MARKS and last and not mark:
            mark = MARKS[token]
            continue
        if token != "{" and not re.fullmatch(NAME, token):
            raise InputError(f"Expected a name{f' after {last[-1]!r}' if last else ''}, not {token!r}.")
        group = read_group(tokens, edges) if token == "{" else [re.sub(r'\\(.)|"', r"\1", token)]
        edges += [as_edge((a, mark, b)) for a in last for b in group if mark]
        nodes += group
        last, mark = group, None
    raise InputError("A brace is never closed.")


def write(graph: Graph) -> str:
    def spell(name: str) -> str:
        return name if re.fullmatch(r"[\w.]+", name, re.A) else '"' + re.sub(r'(["\\])', r"\\\1", name) + '"'

    kind = "dag" if isinstance(graph, DAG) else "pdag" if isinstance(graph, PDAG) else "pag"
    edges = (f"{spell(a)} {WRITTEN[mark]} {spell(b)}" for a, mark, b in graph.edges)
    return "\n".join([f"{kind} {{", *map(spell, graph.nodes), *edges, "}\n"])
