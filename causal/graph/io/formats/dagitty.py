"""dagitty's model code. In a `dag`, a <-> b stands for a hidden parent of both."""

import re
import urllib.parse
from collections.abc import Iterator

from causal.base.errors import InputError
from causal.graph.edges import ARROW, BIDIRECTED, LINE, Edge, as_edge, excerpt
from causal.graph.graphs import DAG, PDAG, Graph, simplest_kind
from causal.graph.pag import PAG

SUFFIXES = (".dagitty",)
OPENING = r"(dag|pdag|mag|pag)(\s++\w+)?\s*+\{"
WRITTEN = {ARROW: "->", LINE: "--", BIDIRECTED: "<->", "o->": "@->", "o-o": "@-@", "o--": "@--"}
MARKS = {text: mark for mark, text in WRITTEN.items()} | {"<-": "<--", "<-@": "<-o", "--@": "--o"}
# The other roles, such as exposure, belong to a question and not to the graph.
HIDDEN, SELECTED = {"latent", "l", "unobserved", "u"}, {"selected", "s"}

NAME = r'"(?:[^"\\]|\\.)*+"|[\w.]++'
OPTION = rf"\w++\s*+=\s*+(?:{NAME})"
ATTRIBUTES = r'\[(?:"[^"]*+"|[^]"])*+\]'
SKIPPED = rf"{OPTION}|graph\s*+{ATTRIBUTES}|[\s;,]+"
TOKEN = re.compile(rf"{SKIPPED}|({ATTRIBUTES}|{'|'.join(sorted(MARKS, key=len, reverse=True))}|{NAME}|.)")
RECORD = "causal_graph"  # dagitty skips the options that it doesn't know


class ModelCode:
    """The nodes, edges and roles in the statements of a model."""

    def __init__(self, statements: str) -> None:
        self.tokens: Iterator[str] = (match[1] for match in TOKEN.finditer(statements) if match[1])
        self.edges: list[Edge] = []
        self.hidden: set[str] = set()
        self.selected: set[str] = set()
        self.nodes = dict.fromkeys(self.read_group())
        if next(self.tokens, None):
            raise InputError("There is text after the graph's closing brace.")

    def read_group(self) -> list[str]:
        """The nodes up to the closing brace. An edge to or from a group reaches each of its nodes."""
        nodes: list[str] = []
        last: list[str] = []
        mark, ends_an_edge = None, False
        for token in self.tokens:
            if token == "}" and not mark:
                return nodes
            if token in MARKS and last and not mark:
                mark = MARKS[token]
            elif re.fullmatch(ATTRIBUTES, token) and not mark:
                if not ends_an_edge:  # or else they are the edge's
                    self.note_roles(last, token)
            elif token == "{" or re.fullmatch(NAME, token):
                group = self.read_group() if token == "{" else [re.sub(r'\\(.)|"', r"\1", token)]
                if mark:
                    self.edges += [as_edge((a, mark, b)) for a in last for b in group]
                nodes += group
                last, mark, ends_an_edge = group, None, mark is not None
            else:
                place = f" after {last[-1]!r}" if last else ""
                raise InputError(f"Expected a name{place}, not {excerpt(token)}.")
        raise InputError("A brace is never closed.")

    def note_roles(self, nodes: list[str], attributes: str) -> None:
        keys = {key.strip('"') for key in re.findall(rf"({NAME})(?:\s*+=\s*+-?(?:{NAME}))?", attributes)}
        if keys & HIDDEN:
            self.hidden.update(nodes)
        if keys & SELECTED:
            self.selected.update(nodes)

    def add_hidden_parents(self) -> None:
        """In place of each a <-> b."""
        confounded = dict.fromkeys(edge for edge in self.edges if edge.mark == BIDIRECTED)
        self.edges = [edge for edge in self.edges if edge not in confounded]
        for a, _, b in confounded:
            parent = f"U_{a}_{b}"
            while parent in self.nodes:
                parent += "_"
            self.nodes[parent] = None
            self.hidden.add(parent)
            self.edges += [Edge(parent, ARROW, a), Edge(parent, ARROW, b)]


def read(text: str) -> Graph:
    if not (whole := re.fullmatch(r"(dag|pdag|mag|pag)\b[^{]*+\{(.*\})", text.strip(), re.S)):
        raise InputError("dagitty's code must have the form dag { ... }.")
    declared, model = whole[1], ModelCode(whole[2])
    if declared == "dag":
        model.add_hidden_parents()
    kind = simplest_kind(model.edges)
    if declared in ("mag", "pag"):
        kind = PAG
    elif declared == "pdag" and kind is DAG:
        kind = PDAG
    return kind(model.edges, model.nodes, hidden=model.hidden, selected=model.selected)


def write(graph: Graph) -> str:
    def spell(name: str) -> str:
        is_plain = re.fullmatch(r"[\w.]+", name, re.A) and name != "graph"
        return name if is_plain else '"' + re.sub(r'(["\\])', r"\\\1", name) + '"'

    def declared(node: str) -> str:
        roles = [
            role for role, own in (("latent", graph.hidden), ("selected", graph.selected)) if node in own
        ]
        return f"{spell(node)} [{','.join(roles)}]" if roles else spell(node)

    kind = "dag" if isinstance(graph, DAG) else "pdag" if isinstance(graph, PDAG) else "pag"
    edges = (f"{spell(a)} {WRITTEN[mark]} {spell(b)}" for a, mark, b in graph.edges)
    return "\n".join([f"{kind} {{", *map(declared, graph.nodes), *edges, "}\n"])


def attach(text: str, record: str) -> str:
    escaped = urllib.parse.quote(record, safe=" :,")
    return text.replace("{\n", f'{{\n{RECORD}="{escaped}"\n', 1)


def attached(text: str) -> str | None:
    found = re.search(rf'\b{RECORD}="([^"]*)"', text)
    return urllib.parse.unquote(found[1]) if found else None
