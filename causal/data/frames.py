"""Any table in memory, as a pandas DataFrame."""

import collections
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from causal.base.errors import DataError, listing


def as_frame(table: Any) -> pd.DataFrame:
    """A DataFrame whose columns have distinct text names."""
    if not isinstance(table, pd.DataFrame | Mapping) and np.ndim(table) != 2:
        hint = " To read a file, call read_data." if isinstance(table, str) else ""
        raise DataError(f"Data must be a DataFrame or a 2-D array, not a {type(table).__name__}.{hint}")
    frame = table if isinstance(table, pd.DataFrame) else pd.DataFrame(table, copy=False)
    given = frame.columns.tolist()
    names = [str(name) for name in given]
    if repeated := [name for name, count in collections.Counter(names).items() if count > 1]:
        raise DataError(f"Column names must differ, but these repeat: {listing(map(repr, repeated))}.")
    return frame if names == given else frame.set_axis(names, axis=1)
