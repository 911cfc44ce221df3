"""Reading a table from any of the files that people keep them in."""

import gzip
import inspect
import io
import re
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd

from causal.base.checks import as_names, require_known
from causal.base.errors import DataError, listing
from causal.data.io.delimited import MISSING, Dialect, read_delimited
from causal.data.table import Data

SPREADSHEETS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
COVARIANCE_START = re.compile(
    r"\s*(/covariance\s+)?(\d+)[ \t]*\n\s*([^\n]*[^\W\d][^\n]*)\n\s*([-+.\d].*)", re.S | re.I
)


def read_data(
    path: str | Path,
    *,
    separator: str | None = None,
    decimal: str | None = None,
    header: bool = True,
    encoding: str = "utf-8-sig",
    missing_marks: str | Iterable[str] = MISSING,
    sheet: str | None = None,
    **options: Any,
) -> Data:
    """Read a table. Other options are those of `Data`.

    Args:
        path: Delimited text, perhaps gzipped; a spreadsheet; a .parquet or .npy file; or Tetrad's covariance
            file. A title above the header and empty rows are skipped.
        separator: By default, whichever of comma, tab, semicolon, bar and space fits the file.
        decimal: "." or ",". By default, the one that the numbers use.
        header: False if no row names the columns, which are then "0", "1" and so on.
        encoding: Of a text file.
        missing_marks: The texts that stand for a missing cell, as an empty one always does.
        sheet: The sheet to read, if a workbook has several.
    """
    own = [name for name in inspect.signature(read_data).parameters if name not in ("path", "options")]
    require_known("option", options, [*own, *list(inspect.signature(Data).parameters)[1:]])
    table, notes = read_file(Path(path), separator, decimal, header, encoding, missing_marks, sheet)
    if isinstance(table, Data):
        if options:
            raise DataError(f"{path} holds a covariance matrix, to which {listing(options)} can't apply.")
        return table
    try:
        data = Data(table, **options)
    except DataError as error:
        raise DataError(" ".join([str(error), *(notes if "missing cells" in str(error) else ())])) from None
    data.notes += notes
    return data


def read_table(path: str | Path, **options: Any) -> pd.DataFrame:
    """The cells of a file, before any check of their meaning. The options are `read_data`'s own."""
    table, _ = read_file(Path(path), **(read_data.__kwdefaults__ or {}) | options)
    if isinstance(table, Data):
        raise DataError(f"{path} holds a covariance matrix, and this needs rows.")
    return table


def read_file(
    path: Path,
    separator: str | None,
    decimal: str | None,
    header: bool,
    encoding: str,
    missing_marks: str | Iterable[str],
    sheet: str | None,
) -> tuple[pd.DataFrame | Data, list[str]]:
    suffix, dialect = path.suffix.lower(), Dialect(separator, decimal, header, as_names(missing_marks))
    if sheet is not None and suffix not in SPREADSHEETS:
        raise DataError(f"{path} is no spreadsheet, so it has no sheets.")
    try:
        with path.open("rb") as file:
            if suffix in SPREADSHEETS:
                return read_delimited(
                    io.StringIO(sheet_as_text(file, sheet)), dialect._replace(separator="\t")
                )
            if suffix in (".parquet", ".pq", ".npy"):
                return read_binary(file, suffix), []
            raw: Any = gzip.open(file) if suffix == ".gz" else file  # noqa: SIM115
            return read_text(io.TextIOWrapper(raw, str(encoding)), dialect)
    except UnicodeError:
        raise DataError(
            f"{path} is not {'UTF-8' if encoding == 'utf-8-sig' else encoding} text. Save it as 'CSV UTF-8', "
            "or name its encoding, such as encoding='cp1252' or encoding='utf-16'."
        ) from None
    except (DataError, gzip.BadGzipFile, zlib.error, EOFError, LookupError) as error:
        raise DataError(f"{path}: {error}") from None


def read_text(file: IO[str], dialect: Dialect) -> tuple[pd.DataFrame | Data, list[str]]:
    opening = file.readline(20).strip().lower()
    if opening == "/knowledge":
        raise DataError("this is Tetrad's knowledge file, not a table. Give it as the knowledge for a table.")
    is_covariance = re.fullmatch(r"\d+|/covariance", opening)
    file.seek(0)
    if is_covariance and (covariance := COVARIANCE_START.fullmatch(file.read())):
        return parse_covariance(int(covariance[2]), covariance[3], covariance[4]), []
    file.seek(0)
    return read_delimited(file, dialect)


def parse_covariance(rows: int, header: str, body: str) -> Data:
    """Tetrad's layout: the number of rows, the names, and the lower triangle or the whole matrix."""
    names, *lines = (re.split(r"[\s,]+", line.strip(" \t,")) for line in [header, *body.strip().splitlines()])
    size, lengths = len(names), [len(line) for line in lines]
    if lengths not in ([size] * size, list(range(1, size + 1))):
        raise DataError(
            f"it starts like a covariance file of {size} variables, but its lines are neither a lower "
            "triangle nor a square of that size."
        )
    try:
        matrix = np.array([line + ["nan"] * (size - len(line)) for line in lines], float)
    except ValueError as error:
        raise DataError(f"the covariance matrix must hold only numbers: {error}.") from None
    return Data.from_covariance(
        pd.DataFrame(np.where(np.isnan(matrix), matrix.T, matrix), columns=names), rows
    )


def sheet_as_text(file: IO[bytes], sheet: str | None) -> str:
    """A sheet as tab-separated text, since titles and missing marks are the same there."""
    try:
        sheets = pd.read_excel(file, None, header=None, dtype=object, na_filter=False, engine="calamine")
    except Exception as error:  # each format has errors of its own
        raise DataError(f"can't read it as a spreadsheet: {error}") from None
    filled = [name for name, cells in sheets.items() if cells.size]
    if sheet is None and len(filled) > 1:
        raise DataError(f"it has the sheets {listing(filled)}. Choose one, as with sheet={filled[0]!r}.")
    chosen = (filled or list(sheets))[0] if sheet is None else str(sheet)
    require_known("sheet", [chosen], sheets, DataError)
    return sheets[chosen].to_csv(sep="\t", header=False, index=False)


def read_binary(file: IO[bytes], suffix: str) -> pd.DataFrame:
    try:
        table = np.load(file, allow_pickle=False) if suffix == ".npy" else pd.read_parquet(file)
    except Exception as error:  # each reader has errors of its own
        is_pickle = "pickle" in str(error).lower()
        cause = "it holds no plain array, and Python objects are never loaded." if is_pickle else error
        raise DataError(f"can't read it as {suffix}: {cause}") from None
    has_fields = isinstance(table, np.ndarray) and table.dtype.names
    if getattr(table, "ndim", 0) != (1 if has_fields else 2):
        raise DataError("it must hold one array, with a row per observation and a column per variable.")
    return pd.DataFrame(table)
