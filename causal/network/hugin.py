"""Hugin's NET language, for discrete chance nodes."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from causal.network.declarations import Declarations, fault, read_array
from causal.network.network import Network

TOKEN = re.compile(r'\s+|%[^\n]*|("(?:[^"\\\n]|\\.)*+"|[{}()=;|]|[^\s{}()=;|%"]+|")')

Token = tuple[int, str]  # with its line


class Block(NamedTuple):
    line: int
    head: list[str]
    fields: dict[str, tuple[int, list[str]]]  # each one's line, and its words without the parentheses


def tokens(text: str) -> Iterator[Token]:
    line = 1
    for match in TOKEN.finditer(text):
        if match[1] == '"':
            raise fault(line, "a quotation is never closed.")
        if match[1]:
            yield line, match[1]
        else:
            line += match[0].count("\n")


def until(stream: Iterator[Token], end: str, line: int) -> list[str]:
    words: list[str] = []
    for _, word in stream:
        if word == end:
            return words
        if word in ("{", "}", "=", ";"):
            break
        words.append(word)
    raise fault(line, f"expected {end!r} after what starts here.")


def blocks(text: str) -> Iterator[Block]:
    stream = tokens(text)
    for start, first in stream:
        if first not in ("net", "node", "discrete", "potential"):
            raise fault(start, f"expected net, potential or a discrete chance node, not {first[:40]!r}.")
        block = Block(start, [first, *until(stream, "{", start)], {})
        for line, name in stream:
            if name == "}":
                break
            if until(stream, "=", line) or name in block.fields:
                raise fault(line, f"expected one line of the form {name[:40]} = value;")
            words = until(stream, ";", line)
            if words.count("(") != words.count(")"):
                raise fault(line, "the parentheses don't match.")
            block.fields[name] = line, [word for word in words if word not in ("(", ")")]
        else:
            raise fault(start, "this block is never closed.")
        yield block


def unquote(word: str) -> str:
    return re.sub(r'\\(["\\])', r"\1", word[1:-1]) if word.startswith('"') else word


def read_states(node: Block) -> list[str]:
    """A numbered or an interval node may leave its labels empty."""
    labels, numbers = (node.fields.get(name, (0, []))[1] for name in ("states", "state_values"))
    if any(states := list(map(unquote, labels))):
        return states
    if len(numbers) == len(states) + 1 and states:
        return [f"{numbers[i]} - {numbers[i + 1]}" for i in range(len(states))]
    return numbers or [str(i) for i in range(len(states))]


def parse_hugin(text: str) -> Network:
    """As in Hugin, a table's rows may be counts: each is divided by its sum."""
    found = Declarations()
    potentials: list[tuple[Block, str, list[str]]] = []
    for block in blocks(text):
        match block.head:
            case ["node", name] | ["discrete", "node", name]:
                found.declare(block.line, unquote(name), read_states(block))
            case ["potential", "(", child, ")"]:
                potentials.append((block, unquote(child), []))
            case ["potential", "(", child, "|", *parents, ")"]:
                potentials.append((block, unquote(child), list(map(unquote, parents))))
            case head if head != ["net"]:
                raise fault(
                    block.line,
                    f"expected node NAME or potential (NAME | PARENTS), not {' '.join(head)[:60]!r}.",
                )
    for block, child, parents in potentials:
        shape = found.shape(block.line, child, parents)
        if "data" not in block.fields:
            raise fault(block.line, f"the potential of {child!r} has no data. Expressions are not read.")
        table = read_array(*block.fields["data"], shape)
        if not (
            np.isfinite(table).all() and 0 <= table.min() <= table.max() < 1e300 and table.any(axis=-1).all()
        ):
            raise fault(
                block.fields["data"][0], f"each row of {child!r} needs numbers of at least 0, and not all 0."
            )
        found.add(block.line, child, parents, table / table.sum(axis=-1, keepdims=True))
    return found.network()
