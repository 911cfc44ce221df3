"""Hugin's NET language, for discrete random variables."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from causal.network.formats.declarations import Declarations, fault, read_array
from causal.network.formats.statements import statements
from causal.network.network import Network

QUOTED = r'"(?:[^"\\\n]|\\.)*+"'
WORD = re.compile(rf'{QUOTED}|[()=|]|[^\s()=|"]+')
ESCAPE = re.compile(r'\\(["\\])')
FIELD = re.compile(rf'([^\s="]+)\s*=((?:[^="]++|{QUOTED})*+)')


class HuginBlock(NamedTuple):
    line: int
    head: list[str]
    fields: dict[str, tuple[int, str]]  # each one's line and value


def blocks(content: bytes) -> Iterator[HuginBlock]:
    for start, head, body in statements(content, QUOTED, r"%[^\n]*"):
        block = HuginBlock(start, WORD.findall(head), {})
        for line, text, inner in body:
            if not (field := FIELD.fullmatch(text)) or inner or field[1] in block.fields:
                raise fault(line, f"expected one line of the form name = value; not {text[:40]!r}.")
            block.fields[field[1]] = line, field[2]
        yield block


def unquote(word: str) -> str:
    return ESCAPE.sub(lambda match: match[1], word[1:-1]) if word.startswith('"') else word


def read_states(node: HuginBlock) -> list[str]:
    """A numbered or an interval node may leave its labels empty."""
    labels, numbers = (
        [word for word in WORD.findall(node.fields.get(name, (0, ""))[1]) if word not in ("(", ")")]
        for name in ("states", "state_values")
    )
    if any(states := list(map(unquote, labels))):
        return states
    if len(numbers) == len(states) + 1 and states:
        return [f"{numbers[i]} - {numbers[i + 1]}" for i in range(len(states))]
    return numbers or [str(i) for i in range(len(states))]


def read(content: bytes) -> Network:
    """As in Hugin, a table's rows may be counts: each is divided by its sum."""
    found = Declarations()
    potentials: list[tuple[HuginBlock, str, list[str]]] = []
    for block in blocks(content):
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
                    f"expected a discrete node or a potential (NAME | PARENTS), not {' '.join(head)[:60]!r}.",
                )
    for block, child, parents in potentials:
        shape = found.shape(block.line, child, parents)
        if "data" not in block.fields:
            raise fault(block.line, f"the potential of {child!r} has no data. Expressions are not read.")
        line, data = block.fields["data"]
        table = read_array(line, data.replace("(", " ").replace(")", " "), shape)
        if not 0 <= table.min() <= table.max() < 1e300 or not (totals := table.sum(-1, keepdims=True)).all():
            raise fault(line, f"each row of {child!r} needs numbers of at least 0, and not all 0.")
        found.add(block.line, child, parents, table / totals)
    return found.network()
