"""Any table in memory, as a pandas DataFrame."""

import collections
from collections.abc import Mapping
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd

from causal.base.arrays import Array
from causal.base.errors import DataError, listing


def as_frame(table: Any) -> pd.DataFrame:
    """A DataFrame whose columns have distinct text names."""
    frame = to_pandas(table)
    given = frame.columns.tolist()
    names = [str(name) for name in given]
    if repeated := [name for name, count in collections.Counter(names).items() if count > 1]:
        raise DataError(f"Column names must differ, but these repeat: {listing(map(repr, repeated))}.")
    return frame if names == given else frame.set_axis(names, axis=1)


def is_frame(table: Any) -> bool:
    """Whether it is pandas' data frame, or that of a library with Arrow's PyCapsule interface."""
    if isinstance(table, pd.DataFrame):
        return True
    speaks_arrow = hasattr(table, "__arrow_c_stream__") or hasattr(table, "__arrow_c_array__")
    return speaks_arrow and getattr(table, "ndim", 2) == 2  # pandas' Series speaks it too


def to_pandas(table: Any) -> pd.DataFrame:
    if isinstance(table, pd.DataFrame):
        is_arrow_backed = any(isinstance(dtype, pd.ArrowDtype) for dtype in table.dtypes)
        return without_arrow_types(table) if is_arrow_backed else table
    if is_frame(table):
        return from_arrow(table)
    if isinstance(table, Mapping) or np.ndim(table) == 2:
        return pd.DataFrame(table, copy=False)
    hint = ""
    if isinstance(table, str | PurePath):
        hint = " To read a file, call read_data."
    elif hasattr(table, "collect"):
        hint = " Call its collect() first."
    elif hasattr(table, "frame"):
        hint = " Pass its `data`."
    raise DataError(f"Data must be a DataFrame or a 2-D array, not a {type(table).__name__}.{hint}")


def from_arrow(source: Any) -> pd.DataFrame:
    import pyarrow as pa

    try:
        table = pa.table(source)
        schema = pa.schema([field.with_type(plain_type(field.type)) for field in table.schema])
        plain = table.cast(schema.with_metadata(table.schema.metadata or {}))
        frame = plain.to_pandas(date_as_object=False)
    except (pa.ArrowException, ValueError) as error:
        raise DataError(f"Can't use this {type(source).__name__} as a table: {error}") from None
    # Parquet stores only text as categories. That numbers were categories is in pandas' own record.
    for column in (table.schema.pandas_metadata or {}).get("columns", ()):
        name = column["name"]
        if column["pandas_type"] == "categorical" and name in frame and frame[name].dtype != "category":
            frame[name] = pd.Categorical(frame[name], ordered=column["metadata"]["ordered"])
    return to_pandas(frame)


def plain_type(kind: Any) -> Any:
    """Decimals, as databases give them, would become Python objects."""
    import pyarrow as pa

    return pa.float64() if pa.types.is_decimal(kind) else kind


def without_arrow_types(frame: pd.DataFrame) -> pd.DataFrame:
    """pandas' Arrow-backed columns in its usual types, in which a dictionary is a `category`."""
    import pyarrow as pa

    frame = frame.copy(deep=False)
    for position, dtype in enumerate(frame.dtypes):
        if isinstance(dtype, pd.ArrowDtype):
            cells = pa.array(frame.iloc[:, position]).cast(plain_type(dtype.pyarrow_dtype))
            frame.isetitem(position, cells.to_pandas(date_as_object=False).array)
    return frame


def as_covariance(covariance: Any) -> tuple[list[str], Array]:
    """Its names as given, and the matrix in their alphabetical order."""
    frame = as_frame(covariance)
    names = frame.columns.tolist()
    if frame.shape[0] != frame.shape[1] or any(dtype.kind not in "iuf" for dtype in frame.dtypes):
        raise DataError("A covariance matrix must be a square table of numbers.")
    if isinstance(covariance, pd.DataFrame) and set(map(str, covariance.index)) == set(names):
        frame = frame.rename(index=str).loc[names]
    order = np.argsort(names)
    matrix = frame.to_numpy(np.float64)[np.ix_(order, order)]
    if not np.isfinite(matrix).all() or (matrix.diagonal() <= 0).any():
        raise DataError("A covariance matrix must have no missing entry, and a positive diagonal.")
    return names, matrix
