"""`Network`: a DAG with a conditional distribution at each node."""

import math
from collections.abc import Callable, Mapping
from functools import cached_property
from types import MappingProxyType
from typing import Any

import numpy as np
import pandas as pd

from causal.checks import (
    InputError,
    listing,
    require_count,
    require_known,
    require_memory,
    require_number,
    suggests_options,
)
from causal.graph.graphs import DAG
from causal.network.cpds import CPD, Table, Values


class Network:
    """A Bayesian network.

    Attributes:
        cpds: Each variable's distribution given its parents.
        dag: The graph that those parents make.
        states: The labels of each discrete variable.
    """

    def __init__(self, cpds: Mapping[str, CPD]) -> None:
        self.cpds = MappingProxyType(dict(cpds))
        self.dag = DAG([(parent, node) for node, cpd in cpds.items() for parent in cpd.parents], cpds)
        self.states = {node: cpd.states for node, cpd in cpds.items() if cpd.states is not None}
        for node, cpd in cpds.items():
            sizes = tuple(len(self.states.get(parent, ())) for parent in cpd.parents)
            if isinstance(cpd, Table) and cpd.probabilities.shape[:-1] != sizes:
                raise InputError(
                    f"The table of {node!r} has the shape {cpd.probabilities.shape}, but its parents have "
                    f"{listing(sizes)} states."
                )

    def __repr__(self) -> str:
        return f"<Network: {len(self.dag.nodes):,} variables, {len(self.dag.edges):,} edges>"

    @suggests_options
    def sample(
        self, rows: int, *, do: Mapping[str, Any] | None = None, seed: int | None = None
    ) -> pd.DataFrame:
        """Independent draws, with discrete variables as `category` columns.

        Args:
            rows: How many.
            do: Variables to set outright, each to a state or a number.
            seed: The same seed gives the same rows.
        """
        require_count("rows", rows)
        fixed = {node: self._encode(node, value) for node, value in (do or {}).items()}

        def intervene(node: str, values: Values) -> None:
            if node in fixed:
                values[:] = fixed[node]

        return self.to_frame(self.forward(rows, generator(seed), intervene))

    def forward(
        self, rows: int, rng: np.random.Generator, intervene: Callable[[str, Values], None]
    ) -> dict[str, Values]:
        """Draw each variable after its parents. `intervene` may alter its values before its children's."""
        cells = rows * (8 * len(self.cpds) - 7 * len(self.states) + 32)
        require_memory(2 * cells, f"Drawing {rows:,} rows", "Draw fewer.")
        values: dict[str, Values] = {}
        for node in self.dag.topological_order():
            cpd = self.cpds[node]
            values[node] = cpd.draw([values[parent] for parent in cpd.parents], rows, rng)
            intervene(node, values[node])
        return {node: values[node] for node in self.cpds}

    def to_frame(self, values: Mapping[str, Values]) -> pd.DataFrame:
        """Label the positions that `forward` gives."""
        columns = {
            node: pd.Categorical.from_codes(cells, dtype=self._dtypes[self.states[node]], validate=False)
            if node in self.states
            else cells
            for node, cells in values.items()
        }
        return pd.DataFrame(columns, copy=not self.states)  # a copy joins the numbers into one block

    @cached_property
    def _dtypes(self) -> dict[tuple[Any, ...], pd.CategoricalDtype]:
        return {states: pd.CategoricalDtype(states) for states in set(self.states.values())}

    def _encode(self, node: str, value: Any) -> float:
        require_known("variable", [node], self.cpds, InputError)
        if node not in self.states:
            require_number(f"The value of {node!r}", value, -math.inf)
            return float(value)
        if value not in (states := self.states[node]):
            raise InputError(f"{node!r} has no state {value!r}. Its states are {listing(map(repr, states))}.")
        return states.index(value)


def generator(seed: int | None) -> np.random.Generator:
    if seed is not None:
        require_count("seed", seed)
    return np.random.default_rng(seed)
