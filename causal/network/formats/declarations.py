"""What the readers of discrete networks share: checking what a file declares, with the line of any fault."""

import math
from collections.abc import Sequence

import numpy as np

from causal.base.arrays import Array
from causal.base.errors import InputError, listing, unknown
from causal.graph.edges import LINE
from causal.graph.graphs import PDAG
from causal.network.distributions.cpds import Table, require_table
from causal.network.network import Network

UNDIRECTED = "undirected_parent"  # our property of a variable, for an edge whose direction is not known


def fault(line: int, message: object) -> InputError:
    return InputError(f"line {line}: {message}")


class Declarations:
    """Variables must be declared before their tables are added."""

    def __init__(self) -> None:
        self.states: dict[str, list[str]] = {}
        self.tables: dict[str, Table] = {}
        self.lines: dict[str, int] = {}  # of each variable's table, or else of its declaration
        self.undirected: list[tuple[int, str, str]] = []  # the line, parent and child of each such edge

    def declare(self, line: int, name: str, states: list[str]) -> None:
        if name in self.states:
            raise fault(line, f"the variable {name!r} is declared twice.")
        if not 0 < len(set(states)) == len(states):
            raise fault(line, f"{name!r} needs states that all differ, but has: {listing(states) or 'none'}.")
        self.states[name], self.lines[name] = states, line

    def shape(self, line: int, child: str, parents: Sequence[str]) -> tuple[int, ...]:
        """Of the table of a family that has none yet."""
        for name in (family := [*parents, child]):
            if name not in self.states:
                raise fault(line, unknown("variable", name, self.states))
        if len(set(family)) < len(family):
            raise fault(line, f"a variable is named twice among {listing([child, *parents])}.")
        if child in self.tables:
            raise fault(line, f"{child!r} has a second table.")
        try:
            require_table(
                shape := tuple(len(self.states[name]) for name in family), f"the table of {child!r}"
            )
        except InputError as error:
            raise fault(line, error) from None
        return shape

    def add(self, line: int, child: str, parents: Sequence[str], table: Array) -> None:
        try:
            self.tables[child], self.lines[child] = Table(self.states[child], table, parents), line
        except InputError as error:
            raise fault(line, f"in the table of {child!r}: {error}") from None

    def network(self) -> Network:
        if not self.states:
            raise fault(1, "the file declares no variable.")
        if lacking := [name for name in self.states if name not in self.tables]:
            raise fault(self.lines[lacking[0]], f"there are no probabilities for {listing(lacking)}.")
        for line, parent, child in self.undirected:
            if parent not in self.tables[child].parents:
                raise fault(
                    line, f"{parent!r} is marked as an undirected parent of {child!r}, but is no parent."
                )
        tables = {name: self.tables[name] for name in self.states}
        try:
            network = Network(tables)
        except InputError as error:  # all that is left to go wrong is a cycle, which graphlib lists
            cycle = error.__context__.args[1]  # type: ignore[union-attr]
            raise fault(max(map(self.lines.__getitem__, cycle)), error) from None
        if not self.undirected:
            return network
        marked = {(parent, child) for _, parent, child in self.undirected}
        edges = [(a, LINE if (a, b) in marked else mark, b) for a, mark, b in network.dag.edges]
        return Network(tables, equivalence=PDAG(edges, tables))


def read_numbers(line: int, text: str, count: int) -> list[float]:
    """Between spaces or commas."""
    try:
        numbers = list(map(float, text.replace(",", " ").split()))
    except ValueError as error:
        raise fault(line, f"{error}.") from None
    if len(numbers) != count:
        raise fault(line, f"expected {count} probabilities, but found {len(numbers)}.")
    return numbers


def read_array(line: int, text: str, shape: tuple[int, ...]) -> Array:
    """The child's state changes fastest, and the first parent's slowest."""
    return np.array(read_numbers(line, text, math.prod(shape))).reshape(shape)
