"""Which effect is asked for."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from causal.base.arrays import Array
from causal.base.checks import require_number
from causal.base.errors import OptionError, listing
from causal.data.columns import CategoricalColumn, Column
from causal.data.regression import indicators
from causal.data.table import Data
from causal.network.distributions.states import position


class Query:
    """A cause with its contrast, and an outcome with its state.

    Attributes:
        x: The cause's column.
        y: The outcome's numbers, or the indicator of its state.
        contrast: The treated and control values, or positions among the states. None means per unit.
        is_probability: Whether the outcome is categorical.
    """

    def __init__(self, data: Data, cause: str, outcome: str, contrast: Any = None, state: Any = None) -> None:
        self.data, self.cause, self.outcome = data, cause, outcome
        self.x, own = data.cells([cause, outcome])
        self.contrast = read_contrast(self.x, cause, contrast)
        self.is_probability = isinstance(own, CategoricalColumn)
        self.y, self.state = own.values, None
        if isinstance(own, CategoricalColumn):
            chosen = positions(own, outcome, None if state is None else [state], "state")[0]
            self.y, self.state = indicators(own.values, np.array([chosen]))[0], own.states[chosen]
        elif state is not None:
            raise OptionError(f"{outcome!r} is continuous, so it takes no state.")

    @property
    def arms(self) -> Sequence[int]:
        """The treated and control states of a categorical cause. A continuous one has none."""
        return self.contrast if self.contrast and isinstance(self.x, CategoricalColumn) else ()

    @property
    def change(self) -> float:
        """Of a continuous cause."""
        return 1 if self.contrast is None else self.contrast[0] - self.contrast[1]

    @property
    def levels(self) -> tuple[Any, ...]:
        """The contrast in the user's terms."""
        if isinstance(self.x, CategoricalColumn):
            return tuple(self.x.states[arm] for arm in self.arms)
        return (None, None) if self.contrast is None else tuple(self.contrast)

    def rows_with(self, others: Sequence[str]) -> Array:
        """Flags the rows that have the cause, the outcome and these variables."""
        return complete_rows(self.data.cells([self.cause, self.outcome, *others]))

    def __str__(self) -> str:
        outcome = f"P({self.outcome} = {self.state})" if self.is_probability else self.outcome
        how = "per unit" if self.contrast is None else "{} against {}".format(*self.levels)
        return f"{self.cause} ({how}) on {outcome}"


def read_contrast(column: Column, name: str, contrast: Any) -> Sequence[Any] | None:
    if contrast is not None and (isinstance(contrast, str) or np.shape(contrast) != (2,)):
        raise OptionError(f"contrast must be a pair (treated, control), not {contrast!r}.")
    if isinstance(column, CategoricalColumn):
        pair = positions(column, name, contrast, "contrast, the treated one first")
    elif contrast is None:
        return None
    else:
        pair = list(contrast)
        for value in pair:
            require_number(f"A value of {name}", value, -math.inf)
    if pair[0] == pair[1]:
        raise OptionError(f"contrast needs two different values, not {contrast!r}.")
    return pair


def positions(column: CategoricalColumn, name: str, states: Any, option: str) -> list[int]:
    """Of two states, the second is the default and the first the control."""
    labels = tuple(column.states.tolist())
    if states is None and len(labels) > 2:
        raise OptionError(f"{name!r} has the states {listing(labels)}. Choose with the option {option}.")
    return [1, 0] if states is None else [position(name, state, labels) for state in states]


def complete_rows(columns: Iterable[Column]) -> Array:
    return ~np.logical_or.reduce([column.missing for column in columns])
