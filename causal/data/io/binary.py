"""Tables in binary files, each read by its format's usual library."""

import contextlib
import functools
import importlib.util
import warnings
from collections.abc import Callable, Collection, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from causal.base.checks import require_known
from causal.base.errors import DataError, InputError, Setting, listing
from causal.base.memory import require_memory
from causal.data.frames import from_arrow

Loaded = tuple[pd.DataFrame, list[str]]  # the cells, and notes on how they were read


@contextlib.contextmanager
def reading_as(kind: str) -> Iterator[None]:
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:  # each library has errors of its own
        raise DataError(f"can't read it as {kind}: {error}") from None


def require_extra(package: str, extra: str) -> None:
    if importlib.util.find_spec(package) is None:
        raise DataError(
            f"reading it needs {package}. Install that, or this package with its extra `{extra}`."
        )


@reading_as("a spreadsheet")
def sheet_as_text(path: Path, sheet: str | None) -> str:
    """A sheet as tab-separated text, since titles and missing marks are the same there."""
    sheets = pd.read_excel(path, None, header=None, dtype=object, na_filter=False, engine="calamine")
    filled = [name for name, cells in sheets.items() if cells.size]
    if sheet is None and len(filled) > 1:
        raise DataError(
            f"it has the sheets {listing(filled)}. Choose one, as with ", Setting("sheet", filled[0]), "."
        )
    chosen = (filled or list(sheets))[0] if sheet is None else str(sheet)
    require_known("sheet", [chosen], sheets, DataError)
    return sheets[chosen].to_csv(sep="\t", header=False, index=False)


def read_arrow(kind: str, path: Path) -> Loaded:
    """A file, or a folder of them, in which a subfolder such as site=north gives a column."""
    import pyarrow.dataset

    with reading_as(f"a folder of {kind} files" if path.is_dir() else kind):
        parts = pyarrow.dataset.dataset(path, format=kind.lower(), partitioning="hive")
        headers = {frozenset(part.physical_schema.names) for part in parts.get_fragments()}
        if len(headers) != 1:
            raise DataError("its files have different columns." if headers else "this folder has no files.")
        return from_arrow(parts.to_table()), []


@reading_as("a NumPy array")
def read_npy(path: Path) -> Loaded:
    with path.open("rb") as file:
        is_oldest = np.lib.format.read_magic(file) == (1, 0)
        read_header = (
            np.lib.format.read_array_header_1_0 if is_oldest else np.lib.format.read_array_header_2_0
        )
        shape, _, dtype = read_header(file)
    if dtype.hasobject:
        raise DataError("it holds no plain array, and Python objects are never loaded.")
    if len(shape) != (1 if dtype.names else 2):
        raise DataError("it must hold one array, with a row per observation and a column per variable.")
    return pd.DataFrame(np.load(path, allow_pickle=False)), []


@reading_as("a Stata file")
def read_stata(path: Path) -> Loaded:
    codes = pd.read_stata(path, convert_categoricals=False)
    try:
        with warnings.catch_warnings(action="ignore"):
            named = pd.read_stata(path)
    except ValueError:  # pandas' categories must all differ
        return with_labels(codes, {}, ())[0], ["Some codes share a value label, so all were read as numbers."]
    labels = {}
    for name in named.select_dtypes("category"):
        is_first = ~codes[name].duplicated()
        pairs = zip(codes[name][is_first], named[name][is_first], strict=True)
        labels[name] = {code: label for code, label in pairs if isinstance(label, str)}
    return with_labels(codes, labels, ())


def read_with_readstat(function: str, kind: str, path: Path) -> Loaded:
    require_extra("pyreadstat", "spss")
    import pyreadstat

    with reading_as(kind):
        codes, about = getattr(pyreadstat, function)(str(path))
    ordinal = [name for name, measure in about.variable_measure.items() if measure == "ordinal"]
    return with_labels(codes, about.variable_value_labels, ordinal)


def with_labels(
    frame: pd.DataFrame, labels: Mapping[str, Mapping[Any, str]], ordinal: Collection[str]
) -> Loaded:
    """A column whose codes all have labels becomes categories, in the order of the codes.

    Labels on only some codes, such as the ends of a scale, leave it numbers.
    """
    columns, partly = {}, []
    for name, cells in frame.items():
        if cells.dtype.kind == "O":
            cells = cells.mask(cells == "")  # these programs' missing text
        codes = sorted(cells.dropna().unique()) if name in labels else []
        named = {code: labels[name][code] for code in codes if code in labels[name]}
        if named and len(named) == len(codes):
            states = list(dict.fromkeys(named.values()))
            columns[name] = pd.Categorical(cells.map(named), states, ordered=name in ordinal)
        else:
            columns[name] = cells
            partly += [f"{code} in {name} is {label!r}" for code, label in named.items()]
    note = f"Kept the codes where only some have labels: {listing(partly, 6)}."
    return pd.DataFrame(columns), [note] if partly else []


def read_anndata(path: Path, named: Collection[str]) -> Loaded:
    """The matrix X, with those annotations of its rows that an option names."""
    require_extra("anndata", "anndata")
    import anndata

    with reading_as("an AnnData file"), warnings.catch_warnings(action="ignore"):
        cells = anndata.read_h5ad(path)
        require_memory(
            16 * cells.n_obs * cells.n_vars, "Its whole matrix", "Save a selection of its variables."
        )
        matrix, annotations = cells.to_df(), cells.obs
    used = [name for name in annotations if name in named]
    unused = [name for name in annotations if name not in named]
    note = f"Left out the annotations that no option names: {listing(unused, 6)}."
    frame = pd.concat([table.reset_index(drop=True) for table in (matrix, annotations[used])], axis=1)
    return frame, [note] if unused else []


READERS: dict[str, Callable[[Path], Loaded]] = {
    **dict.fromkeys([".parquet", ".pq"], functools.partial(read_arrow, "Parquet")),
    **dict.fromkeys([".feather", ".arrow", ".ipc"], functools.partial(read_arrow, "Feather")),
    ".npy": read_npy,
    ".dta": read_stata,
    **dict.fromkeys([".sav", ".zsav"], functools.partial(read_with_readstat, "read_sav", "an SPSS file")),
    ".por": functools.partial(read_with_readstat, "read_por", "an SPSS file"),
    ".sas7bdat": functools.partial(read_with_readstat, "read_sas7bdat", "a SAS file"),
    ".xpt": functools.partial(read_with_readstat, "read_xport", "a SAS file"),
}
