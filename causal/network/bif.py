"""The Bayesian Interchange Format (Cozman 1998)."""

import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from causal.checks import InputError, listing
from causal.kernels.jit import Array
from causal.network.cpds import TOLERANCE, Table, grid, is_distribution, require_table
from causal.network.declarations import Declarations, fault, read_numbers
from causal.network.network import Network

QUOTED = r'"[^"\n]*"'
COMMENT = re.compile(rf"({QUOTED})|(?<![^\s;{{}}])(?://[^\n]*|/\*.*?\*/)", re.S)
PIECE = re.compile(rf'\s*+((?:[^"{{}};]++|{QUOTED})*+)([{{}};]|\Z)')
HEADER = re.compile(r"(network|variable|probability)\b\s*(.*)", re.S)
DISCRETE = re.compile(r"type\s+discrete\s*\[\s*(\d{1,9})\s*\]")
BARE = re.compile(r'(?!/[/*]|property$)[^\s,;{}()|"]+')
ROW = re.compile(r"(?:\((.*)\)|(table|default)\b)(.*)", re.S)


class Statement(NamedTuple):
    """Text that a semicolon ends, or that heads a block in braces."""

    line: int
    text: str
    block: list["Statement"]

    def error(self, message: object) -> InputError:
        return fault(self.line, message)


def parse_bif(text: str) -> Network:
    found, families = Declarations(), []
    for statement in statements(text):
        if not (header := HEADER.fullmatch(statement.text)):
            raise statement.error(f"expected network, variable or probability, not {statement.text[:40]!r}.")
        if header[1] == "variable":
            found.declare(statement.line, header[2].strip('"'), read_states(statement))
        elif header[1] == "probability":
            families.append((header[2].removeprefix("(").removesuffix(")"), statement))
    for family, statement in families:
        child, *parents = read_family(family, found.states)
        shape = found.shape(statement.line, child, parents)
        found.add(statement.line, child, parents, read_table(statement, child, parents, found.states, shape))
    return found.network()


def format_bif(network: Network) -> str:
    if continuous := [node for node in network.cpds if node not in network.states]:
        raise InputError(f"BIF can't hold the continuous {continuous[0]!r}. Write JSON.")
    labels = {node: [quoted(state) for state in states] for node, states in network.states.items()}
    lines = ["network unknown {", "}"]
    for node, own in labels.items():
        if len(set(own)) < len(own):
            raise InputError(f"Two states of {node!r} are the same as text. Write JSON.")
        lines += [
            f"variable {quoted(node)} {{",
            f"  type discrete [ {len(own)} ] {{ {', '.join(own)} }};",
            "}",
        ]
    for node, cpd in network.cpds.items():
        shape = [len(labels[name]) for name in (*cpd.parents, node)]
        if isinstance(cpd, Table):
            table = cpd.probabilities
        else:
            require_table([*shape, len(shape)], f"The table of {node!r}", "Write JSON.")
            *parents, values = grid(shape)
            table = np.exp(cpd.log_density(values, parents))
        given = f" | {', '.join(map(quoted, cpd.parents))}" if cpd.parents else ""
        lines.append(f"probability ( {quoted(node)}{given} ) {{")
        keys = itertools.product(*(labels[parent] for parent in cpd.parents))
        for key, row in zip(keys, table.reshape(-1, shape[-1]).tolist(), strict=True):
            lines.append(f"  {'(' + ', '.join(key) + ')' if key else 'table'} {', '.join(map(repr, row))};")
        lines.append("}")
    return "\n".join([*lines, ""])


def quoted(label: object) -> str:
    """Few programs read quotes, so they are used only where they must be."""
    if re.search(r'["\r\n]', text := str(label)):
        raise InputError(f"BIF can't hold the name {text!r}. Write JSON.")
    return text if BARE.fullmatch(text) else f'"{text}"'


def statements(text: str) -> list[Statement]:
    text = COMMENT.sub(lambda match: match[1] or " " + "\n" * match[0].count("\n"), text)
    open_blocks = [Statement(1, "", [])]
    for line, words, end in pieces(text):
        statement = Statement(line, words, [])
        if end == "{" or (words and words.split(maxsplit=1)[0] != "property"):
            open_blocks[-1].block.append(statement)
        if end == "{":
            open_blocks.append(statement)
        elif end == "}":
            if len(open_blocks) == 1:
                raise statement.error("this brace closes nothing.")
            open_blocks.pop()
    if len(open_blocks) > 1:
        raise open_blocks[-1].error("this block is never closed.")
    return open_blocks[0].block


def pieces(text: str) -> Iterator[tuple[int, str, str]]:
    """Each stretch of text up to a brace or semicolon: its line, its words and that mark."""
    position, line = 0, 1
    while position < len(text):
        if not (piece := PIECE.match(text, position)):
            raise fault(line, "a quotation from here on is never closed.")
        yield line + text.count("\n", position, piece.start(1)), piece[1].rstrip(), piece[2]
        line, position = line + piece[0].count("\n"), piece.end()


def names(text: str, count: int | None = None) -> list[str]:
    """Names between commas or, in the older style, between spaces."""
    found = re.findall(rf'{QUOTED}|[^,"\s](?:[^,"]*[^,"\s])?', text)
    if "," not in text and count not in (None, len(found)):
        found = re.findall(rf'{QUOTED}|[^"\s]+', text)
    return [name.strip('"') for name in found]


def read_states(variable: Statement) -> list[str]:
    if len(variable.block) != 1 or not (kind := DISCRETE.fullmatch(variable.block[0].text)):
        raise variable.error("a variable needs one line of the form 'type discrete [ 2 ] { yes, no };'.")
    declaration, count = variable.block[0], int(kind[1])
    states = names(" ".join(part.text for part in declaration.block), count)
    if not len(set(states)) == len(states) == count > 0:
        raise declaration.error(f"expected {count} different states, but found: {listing(states)}.")
    return states


def read_family(text: str, states: dict[str, list[str]]) -> list[str]:
    """The child, then its parents."""
    family = names(re.sub(rf'^((?:{QUOTED}|[^"|])*+)\|', r"\1,", text))
    return (family[0].split() if len(family) == 1 and family[0] not in states else family) or [""]


def read_table(
    statement: Statement, child: str, parents: list[str], states: dict[str, list[str]], sizes: tuple[int, ...]
) -> Array:
    """Rows are placed by their labels, so their order in the file means nothing."""
    positions = [{state: i for i, state in enumerate(states[parent])} for parent in parents]
    shape, size = sizes[:-1], sizes[-1]
    rows: dict[tuple[int, ...] | None, list[float]] = {}
    for entry in statement.block:
        if not (parts := ROW.fullmatch(entry.text)):
            raise entry.error(f"expected a row of probabilities, not {entry.text[:40]!r}.")
        numbers = read_numbers(
            entry.line, parts[3].replace(",", " ").split(), sizes if parts[2] == "table" else (size,)
        )
        found: dict[tuple[int, ...] | None, list[float]]
        if parts[2] == "table":  # the child's state changes slowest, and the last parent's fastest
            found = {index: numbers[i :: len(numbers) // size] for i, index in enumerate(np.ndindex(shape))}
        else:
            found = {None if parts[2] else row_index(entry, parts[1], parents, positions): numbers}
        for index, row in found.items():
            if index in rows:
                raise entry.error(f"this row of {child!r} was given before.")
            if not is_distribution(min(row), sum(row) - 1):
                raise entry.error(
                    f"probabilities can't be negative and must sum to 1 within {TOLERANCE}, but {child!r} "
                    f"has {listing(row)}."
                )
            rows[index] = row
    table = np.empty((*shape, size))
    for index in np.ndindex(shape):
        if index not in rows and None not in rows:
            labels = listing(states[parent][i] for parent, i in zip(parents, index, strict=True))
            raise statement.error(f"the table of {child!r} lacks the row ({labels}).")
        table[index] = rows[index if index in rows else None]
    return table


def row_index(
    entry: Statement, text: str, parents: list[str], positions: list[dict[str, int]]
) -> tuple[int, ...]:
    labels = names(text, len(parents))
    if len(labels) != len(parents):
        raise entry.error(f"expected a state for each of {len(parents)} parents, but found ({text}).")
    for parent, label, known in zip(parents, labels, positions, strict=True):
        if label not in known:
            raise entry.error(f"{parent!r} has no state {label!r}. Its states are {listing(known)}.")
    return tuple(known[label] for label, known in zip(labels, positions, strict=True))
