"""Edges, and how they are written as text."""

import json
import re
from typing import NamedTuple

from causal.checks import InputError

ARROW, LINE = "-->", "---"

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

    Arrows come out pointing right, and lines with their ends in alphabetical order.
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
    if mark == "<--" or (mark == LINE and target < source):
        return Edge(target, ARROW if mark == "<--" else LINE, source)
    return Edge(source, mark, target)
