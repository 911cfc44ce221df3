"""Edges, and how they are written as text."""

import json
import re
import reprlib
from typing import NamedTuple

from causal.base.errors import InputError

ARROW, LINE, BIDIRECTED = "-->", "---", "<->"
MARKS = (ARROW, LINE, BIDIRECTED, "o->", "o-o", "o--")
MIRRORED = {"<--": ARROW, "<-o": "o->", "--o": "o--"}
SYMMETRIC = (LINE, BIDIRECTED, "o-o")
TAIL, HEAD, CIRCLE = "-", ">", "o"  # the marks at one end

QUOTED = r'"(?:[^"\\]|\\.)*"'
MARK = r"[<o-]-[>o-]"
# A bare name ends where the spaces before the mark begin, so each run of spaces is tried only once.
EDGE = re.compile(rf"({QUOTED}|.*?\S)\s++({MARK})\s++({QUOTED}|.+)")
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

    @property
    def pair(self) -> frozenset[str]:
        """Its two nodes, in no order."""
        return frozenset((self.source, self.target))

    def mark_at(self, node: str) -> str:
        """The mark at one of its two nodes."""
        return self.ends[node == self.target]


def quote(name: str) -> str:
    return json.dumps(name, ensure_ascii=not name.isprintable())


def spell(name: str) -> str:
    return quote(name) if NEEDS_QUOTES.search(name) or not name.isprintable() else name


def unquote(text: str) -> str:
    if not re.fullmatch(QUOTED, text):
        if NEEDS_QUOTES.search(text):
            raise InputError(
                f"Can't read {excerpt(text)} as one name. Write one edge at a time, as in 'a --> b'."
            )
        return text
    try:
        return str(json.loads(text))
    except json.JSONDecodeError as error:
        raise InputError(f"Can't read the quoted name {text}: {error.msg}.") from None


def as_edge(edge: object) -> Edge:
    """An edge from text, a (source, target) pair or a (source, mark, target) triple.

    Arrows come out pointing right, and symmetric edges with their ends in alphabetical order.
    """
    if not (isinstance(edge, Edge) and edge.mark == ARROW):
        edge = parse_edge(edge)
    if edge.source == edge.target:
        raise InputError(f"An edge can't join {edge.source!r} to itself.")
    return edge


def parse_edge(edge: object, usual: str = ARROW) -> Edge:
    """As `as_edge`, but a pair gets the usual mark, and the two names may be the same."""
    if isinstance(edge, str) and (match := EDGE.fullmatch(edge.strip())):
        source, mark, target = unquote(match[1]), match[2], unquote(match[3])
    elif isinstance(edge, tuple | list) and len(edge) in (2, 3) and not any(map(is_nested, edge)):
        source, mark, target = str(edge[0]), str(edge[1]) if len(edge) == 3 else usual, str(edge[-1])
    else:
        raise InputError(f"Can't read {excerpt(edge)} as an edge. Write 'a --> b' or 'a --- b'.")
    if mark in MIRRORED or (mark in SYMMETRIC and target < source):
        return Edge(target, MIRRORED.get(mark, mark), source)
    return Edge(source, mark, target)


def is_nested(part: object) -> bool:
    return isinstance(part, list | dict)


def excerpt(value: object) -> str:
    """A user's value for a message, cut short however long or deep it is."""
    shown = reprlib.Repr()
    shown.maxlevel, shown.maxstring, shown.maxother = 2, 100, 100
    return shown.repr(value)


def edge_with_ends(a: str, at_a: str, at_b: str, b: str) -> Edge:
    return as_edge((a, f"{at_a.replace(HEAD, '<')}-{at_b}", b))
