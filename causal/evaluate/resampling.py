"""Rows drawn from a table within each of its conditions, so that every experiment keeps its share."""

from typing import Any

import numpy as np

from causal.base.arrays import Array
from causal.base.checks import require_number, suggests_options
from causal.base.errors import DataError
from causal.base.seeds import generator
from causal.data.table import Data, as_data


def rows_by_condition(data: Data) -> list[Array]:
    """Each sorted by its cells, so that the table's own order of rows decides nothing."""
    order = np.lexsort([*(column.values for column in data.cells(data.variables)), data.conditions.of_row])
    return np.split(order, np.cumsum(data.sizes)[:-1])


def resampled(groups: list[Array], share: float | None, rng: np.random.Generator) -> Array:
    """A share of each group, and at least one row; or as many rows as it has, with replacement."""
    sizes = [len(rows) if share is None else max(round(share * len(rows)), 1) for rows in groups]
    return np.concatenate(
        [rng.choice(rows, size, share is None) for rows, size in zip(groups, sizes, strict=True)]
    )


def rows_that_restore(data: Data, rows: Array, groups: list[Array], rng: np.random.Generator) -> Array:
    """For each variable that doesn't vary in these rows, two random ones of the table in which it differs."""
    ordered, added = np.concatenate(groups), list[int]()
    for column in data.cells(data.variables):
        if not column.at(rows).varies:
            observed = ordered[~column.missing[ordered]]
            first = rng.choice(observed)
            second = rng.choice(observed[column.values[observed] != column.values[first]])
            added += [first, second]
    return np.array(added, np.int64)


@suggests_options
def split_rows(data: Any, holdout: float = 0.2, *, seed: int | None = 0) -> tuple[Data, Data]:
    """A table to learn from, and a random share of each condition's rows to judge by."""
    require_number("holdout", holdout, 0, 1, strict=True)
    data = as_data(data)
    kept = np.zeros(data.rows, np.bool_)
    kept[resampled(rows_by_condition(data), 1 - holdout, generator(seed))] = True
    if kept.all():
        raise DataError(f"A share of {holdout} holds out none of the {data.rows:,} rows.")
    return data.take(np.flatnonzero(kept)), data.take(np.flatnonzero(~kept))
