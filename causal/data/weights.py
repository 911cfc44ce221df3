"""Rows that count for more or less than one: tables of frequencies, and survey weights."""

import numpy as np
import pandas as pd

from causal.base.arrays import Array
from causal.base.errors import DataError, Setting
from causal.base.memory import require_memory
from causal.data.conditions import Conditions
from causal.data.numerals import parse_numbers


def read_amounts(frame: pd.DataFrame, name: str, role: str) -> Array:
    amounts = parse_numbers(frame[name])
    if (wrong := np.flatnonzero(~np.isfinite(amounts) | (amounts < 0))).size:
        raise DataError(
            f"The {role} in column {name!r} must be numbers of at least 0, but data row {wrong[0] + 1} holds "
            f"{frame[name].tolist()[wrong[0]]!r}."
        )
    return amounts


def repeat_rows(frame: pd.DataFrame, name: str) -> pd.DataFrame:
    """The table that a table of frequencies stands for."""
    counts = read_amounts(frame, name, "counts")
    if (counts != np.round(counts)).any():
        raise DataError(
            f"The counts in column {name!r} must be whole numbers. For survey weights, use ",
            Setting("weights", name),
            ".",
        )
    size = 24 * counts.sum() * frame.shape[1]
    require_memory(size, f"A table of {counts.sum():,.0f} rows", "Divide the counts by a common factor.")
    return frame.take(np.repeat(np.arange(len(frame)), counts.astype(np.int64)))


def effective_weights(weights: Array, conditions: Conditions) -> Array:
    """Rescaled so that each condition's sum is its effective number of rows, (Σw)² / Σw² (Kish 1965)."""
    shares = weights / np.bincount(conditions.of_row, weights)[conditions.of_row]
    sizes = np.round(1 / np.bincount(conditions.of_row, shares**2))
    return shares * sizes[conditions.of_row]
