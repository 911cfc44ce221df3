"""Edges, and how they are written as text."""

import json
import re
from typing import NamedTuple

from causal.base.errors import InputError

ARROW, LINE, BIDIRECTED = "-->", "---", "<->"
MARKS = (ARROW, LINE, BIDIRECTED, "o->", "o-o", "o--")
MIRRORED = {"<--": ARROW, "<-o": "o->", "--o": "o--"}
SYMMETRIC = (LINE, BIDIRECTED, "o-o")
TAIL, HEAD, CIRCLE = "-", ">", "o"  # the marks at one end

QUOTED = r'"(?:[^"\\]|\\.)*"'
MARK = r"[<o-]-[>o-]"
EDGE = re.compile(rf"({QUOTED}|.+?)\s+({MARK})\s+({QUOTED}|.+)")
# Bare, these names would read as a comment, a quotation or more than a name.
NEEDS_QUOTES = re.compile(rf'^$|^[\s#"]|\s$|(^|\s){MARK}(\s|$)')


class Edge(NamedTuple):
    source: str
    mark: str
    target: str

    def __str__(self) -> str:
        return f"{spell(self.source)} {self.mark} {spell(self.target)}"

    @property
    def ends(self) -> tuple[str, str]:
        """The marks at the source and at the target, each "-", ">" or "o"."""
        return self.mark[0].replace("<", HEAD), self.mark[2]


def quote(name: str) -> str:
    return json.dumps(name, ensure_ascii=not name.isprintable())


def spell(name: str) -> str:
    return quote(name) if NEEDS_QUOTES.search(name) or not name.isprintable() else name


def unquote(text: str) -> str:
    if not re.fullmatch(QUOTED, text):
        if NEEDS_QUOTES.search(text):
            raise InputError(f"Can't read {text!r} as one name. Write one edge at a time, as in 'a --> b'.")
        return text
    try:
        return str(json.loads(text))
    except json.JSONDecodeError as error:
        raise InputError(f"Can't read the quoted name {text}: {error.msg}.") from None


def as_edge(edge: object) -> Edge:
    """An edge from text, a (source, target) pair or a (source, mark, target) triple.

    Arrows come out pointing right, and symmetric edges with their ends in alphabetical order.
    """
    if isinstance(edge, Edge) and edge.mark == ARROW and edge.source != edge.target:
        return edge
    if isinstance(edge, str) and (match := EDGE.fullmatch(edge.strip())):
        source, mark, target = unquote(match[1]), match[2], unquote(match[3])
    elif isinstance(edge, tuple | list) and len(edge) in (2, 3):
        source, mark, target = str(edge[0]), edge[1] if len(edge) == 3 else ARROW, str(edge[-1])
    else:
        raise InputError(f"Can't read {edge!r} as an edge. Write 'a --> b' or 'a --- b'.")
    if source == target:
        raise InputError(f"An edge can't join {source!r} to itself.")
    mark = str(mark)
    if mark in MIRRORED or (mark in SYMMETRIC and target < source):
        return Edge(target, MIRRORED.get(mark, mark), source)
    return Edge(source, mark, target)


def edge_with_ends(a: str, at_a: str, at_b: str, b: str) -> Edge:
    return as_edge((a, f"{at_a.replace(HEAD, '<')}-{at_b}", b))
