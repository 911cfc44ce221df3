"""The kinds of column. Each class says how its cells are stored, and how they enter a regression."""

import dataclasses
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from causal.base.arrays import Array
from causal.data.regression import indicators, standardised


@dataclass(frozen=True, eq=False)
class Column(ABC):
    """The cells of one variable."""

    kind: ClassVar[str]
    values: Array

    @property
    @abstractmethod
    def missing(self) -> Array:
        """Flags the cells that have no value."""

    @property
    def is_complete(self) -> bool:
        return not self.missing.any()

    @property
    def observed(self) -> Array:
        """The values of the cells that have one."""
        return self.values[~self.missing]

    @property
    def varies(self) -> bool:
        ends = self.at([0, -1]).observed
        if len(ends) == 2 and ends[0] != ends[1]:  # which settles most columns without a pass over the rows
            return True
        observed = self.observed
        return len(observed) > 0 and not is_constant(observed)

    def with_values(self, values: Array) -> Self:
        return dataclasses.replace(self, values=values)

    def at(self, rows: Any) -> Self:
        """These rows."""
        return self.with_values(self.values[rows])

    def compacted(self) -> Self:
        """Without what no cell uses."""
        return self

    @abstractmethod
    def regressors(self) -> Array:
        """What stands for a complete column in a linear model, as [regressor, row]."""

    @abstractmethod
    def to_pandas(self) -> Array | pd.Categorical: ...


@dataclass(frozen=True, eq=False)
class ContinuousColumn(Column):
    """Numbers, with NaN for missing."""

    kind = "continuous"

    @property
    def missing(self) -> Array:
        return np.isnan(self.values)

    def regressors(self) -> Array:
        return standardised(self.values)[None]

    def to_pandas(self) -> Array:
        return self.values


@dataclass(frozen=True, eq=False)
class CategoricalColumn(Column):
    """Positions in `states`, with -1 for missing."""

    kind = "categorical"
    states: pd.Index

    @property
    def missing(self) -> Array:
        return self.values < 0

    def compacted(self) -> Self:
        occurs = np.bincount(self.observed, minlength=len(self.states)) > 0
        if occurs.all():
            return self
        positions = np.append(occurs.cumsum() - 1, -1).astype(self.values.dtype)
        return dataclasses.replace(self, values=positions[self.values], states=self.states[occurs])

    def regressors(self) -> Array:
        """Indicators of the states that occur, but for the first."""
        return indicators(self.values, np.flatnonzero(np.bincount(self.values))[1:])

    def to_pandas(self) -> pd.Categorical:
        return pd.Categorical.from_codes(self.values, self.states)


def is_constant(values: Array) -> bool:
    return bool(values[0] == values[-1] and (values == values[0]).all())
