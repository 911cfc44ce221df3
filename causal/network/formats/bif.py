"""The Bayesian Interchange Format (Cozman 1998)."""

import itertools
import math
import re

import numpy as np

from causal.base.arrays import Array
from causal.base.errors import InputError, listing
from causal.network.distributions.cpds import TOLERANCE, is_distribution
from causal.network.formats.declarations import UNDIRECTED, Declarations, fault, read_numbers
from causal.network.formats.statements import Statement, statements
from causal.network.formats.tabulation import tabulated, warn_of_directions
from causal.network.network import Network

QUOTED = r'"[^"\n]*"'
COMMENT = r"/(?:(?<!:/)/[^\n]*|\*(?s:.*?)(?:\*/|\Z))"  # the slashes of a web address in a property start none
HEADER = re.compile(r"(network|variable|probability)\b\s*(.*)", re.S)
PROPERTY = re.compile(r"property(?!\S)")
DISCRETE = re.compile(r"type\s+discrete\s*\[\s*(\d{1,9})\s*\]")
BARE = re.compile(r'(?!.*/[/*]|property$)[^\s,;{}()|"]+')
UNDIRECTED_PARENT = re.compile(rf'property\s+{UNDIRECTED}\s*=\s*"(.*)"')
BETWEEN_COMMAS = re.compile(rf'{QUOTED}|[^,"\s](?:[^,"]*[^,"\s])?')
BETWEEN_SPACES = re.compile(rf'{QUOTED}|[^"\s]+')
CHILD = re.compile(rf'((?:{QUOTED}|[^"|]++)*+)\|')
UNLABELLED = re.compile(r"(table|default)\b(.*)", re.S)


def read(content: bytes) -> Network:
    found, families = Declarations(), []
    for line, text, block in without_properties(statements(content, QUOTED, COMMENT)):
        if not (header := HEADER.fullmatch(text)):
            raise fault(line, f"expected network, variable or probability, not {text[:40]!r}.")
        if header[1] == "variable":
            name = header[2].strip('"')
            found.declare(line, name, read_states(line, without_properties(block)))
            marks = (UNDIRECTED_PARENT.fullmatch(text) for _, text, _ in block)
            found.undirected += [(line, mark[1], name) for mark in marks if mark]
        elif header[1] == "probability":
            families.append((line, header[2].removeprefix("(").removesuffix(")"), block))
    for line, family, block in families:
        child, *parents = read_family(family, found.states)
        shape = found.shape(line, child, parents)
        found.add(line, child, parents, read_table(line, block, child, parents, found.states).reshape(shape))
    return found.network()


def write(network: Network) -> str:
    nodes = tabulated(network, "BIF")
    labels = {name: list(map(quoted, node.states)) for name, node in nodes.items()}
    lines = ["network unknown {", "}"]
    for name, node in nodes.items():
        lines.append(f"variable {quoted(name)} {{")
        lines.append(f"  type discrete [ {len(node.states)} ] {{ {', '.join(labels[name])} }};")
        lines += [f'  property {UNDIRECTED} = "{parent}";' for parent in node.undirected]
        lines.append("}")
    for name, node in nodes.items():
        given = f" | {', '.join(map(quoted, node.parents))}" if node.parents else ""
        lines.append(f"probability ( {quoted(name)}{given} ) {{")
        keys = itertools.product(*(labels[parent] for parent in node.parents))
        for key, row in zip(keys, node.rows.tolist(), strict=True):
            start = f"({', '.join(key)})" if key else "table"
            lines.append(f"  {start} {', '.join(map(repr, row))};")
        lines.append("}")
    warn_of_directions(network, "BIF")
    return "\n".join([*lines, ""])


def quoted(text: str) -> str:
    """Few programs read quotes, so they are used only where they must be."""
    if re.search(r'["\r\n]', text):
        raise InputError(f"BIF can't hold the name {text!r}. Write JSON.")
    return text if BARE.fullmatch(text) else f'"{text}"'


def without_properties(block: list[Statement]) -> list[Statement]:
    return [statement for statement in block if not PROPERTY.match(statement[1])]


def names(text: str, count: int | None = None) -> list[str]:
    """Names between commas or, in the older style, between spaces."""
    found = BETWEEN_COMMAS.findall(text)
    if "," not in text and count not in (None, len(found)):
        found = BETWEEN_SPACES.findall(text)
    return [name.strip('"') for name in found]


def read_states(line: int, block: list[Statement]) -> list[str]:
    if len(block) != 1 or not (kind := DISCRETE.fullmatch(block[0][1])):
        raise fault(line, "a variable needs one line of the form 'type discrete [ 2 ] { yes, no };'.")
    (line, _, parts), count = block[0], int(kind[1])
    states = names(" ".join([text for _, text, _ in parts]), count)
    if not len(set(states)) == len(states) == count > 0:
        raise fault(line, f"expected {count} different states, but found: {listing(states)}.")
    return states


def read_family(text: str, states: dict[str, list[str]]) -> list[str]:
    """The child, then its parents."""
    family = names(f"{child[1]},{text[child.end() :]}" if (child := CHILD.match(text)) else text)
    return (family[0].split() if len(family) == 1 and family[0] not in states else family) or [""]


def read_table(
    start: int, block: list[Statement], child: str, parents: list[str], states: dict[str, list[str]]
) -> Array:
    """Rows are placed by their labels, so their order in the file means nothing."""
    own, size = [states[parent] for parent in parents], len(states[child])
    count = math.prod(map(len, own))
    # Most files spell the labels in just this way, which spares parsing them.
    usual: dict[str, int] = {}
    if count <= len(block):  # or else a default row stands for most
        usual = {", ".join(labels): place for place, labels in enumerate(itertools.product(*own))}
    rows: dict[int, list[float]] = {}  # the default row is at -1
    for line, text, _ in block:
        if text[:1] == "(" and (end := text.rfind(")")) > 0:
            place = usual.get(labels := text[1:end], -1)
            place = row_number(line, labels, parents, own) if place < 0 else place
            found = [(place, read_numbers(line, text[end + 1 :], size))]
        elif PROPERTY.match(text):
            continue
        elif not (parts := UNLABELLED.fullmatch(text)):
            raise fault(line, f"expected a row of probabilities, not {text[:40]!r}.")
        elif parts[1] == "table":  # the child's state changes slowest, and the last parent's fastest
            numbers = read_numbers(line, parts[2], size * count)
            found = [(place, numbers[place::count]) for place in range(count)]
        else:
            found = [(-1, read_numbers(line, parts[2], size))]
        for place, row in found:
            if rows.setdefault(place, row) is not row:
                raise fault(line, f"this row of {child!r} was given before.")
            if not is_distribution(min(row), sum(row) - 1):
                raise fault(
                    line,
                    f"probabilities can't be negative and must sum to 1 within {TOLERANCE}, but {child!r} "
                    f"has {listing(row)}.",
                )
    if -1 not in rows and len(rows) < count:
        lacking = next(labels for place, labels in enumerate(itertools.product(*own)) if place not in rows)
        raise fault(start, f"the table of {child!r} lacks the row ({listing(lacking)}).")
    return np.array([rows.get(place) or rows[-1] for place in range(count)])


def row_number(line: int, text: str, parents: list[str], own: list[list[str]]) -> int:
    labels, number = names(text, len(parents)), 0
    if len(labels) != len(parents):
        raise fault(line, f"expected a state for each of {len(parents)} parents, but found ({text}).")
    for parent, label, states in zip(parents, labels, own, strict=True):
        if label not in states:
            raise fault(line, f"{parent!r} has no state {label!r}. Its states are {listing(states)}.")
        number = number * len(states) + states.index(label)
    return number
