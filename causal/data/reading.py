"""Reading a delimited text file as people save it."""

import collections
import csv
import gzip
import inspect
import io
import re
import warnings
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from causal.checks import DataError, listing, require_known
from causal.data.table import Data

SEPARATORS = ("\t", ";", "|", ",", " ")  # on a tie, the earlier is less likely to be part of the cells
MISSING = ("", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "?", "*")
LINES_INSPECTED = 200

POINT_FRACTION = re.compile(r"[-+]?\d*\.\d+(e[-+]?\d+)?", re.I)
COMMA_FRACTION = re.compile(r"[-+]?\d*,\d+(e[-+]?\d+)?", re.I)
TOTAL = re.compile(r"((grand )?totals?|sum|mean|average):?", re.I)
MAYBE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[,.]\d{3}")


Records = list[tuple[int, list[str]]]


class Layout(NamedTuple):
    separator: str
    decimal: str
    header_lines: int  # the lines up to and including the header
    names: list[str]


def read_data(
    path: str | Path, *, separator: str | None = None, decimal: str | None = None, **options: Any
) -> Data:
    """Read a delimited UTF-8 table, which may be gzipped. Other options are those of `Data`.

    Args:
        path: The file. Its header may follow a title, and empty rows are skipped.
        separator: By default, whichever of comma, tab, semicolon, bar and space fits the file.
        decimal: "." or ",". By default, the one that the numbers use.
    """
    require_known("option", options, ["separator", "decimal", *list(inspect.signature(Data).parameters)[1:]])
    return Data(read_table(path, separator=separator, decimal=decimal), **options)


def read_table(path: str | Path, *, separator: str | None = None, decimal: str | None = None) -> pd.DataFrame:
    """The cells of a delimited file, before any check of their meaning."""
    if separator is not None and (not isinstance(separator, str) or len(separator) != 1):
        raise DataError(f"separator must be one character, not {separator!r}.")
    require_known("decimal mark", [decimal or "."], (".", ","))
    opener: Any = gzip.open if Path(path).suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig") as file, warnings.catch_warnings():
            warnings.simplefilter("error", pd.errors.ParserWarning)
            lines = [file.readline() for _ in range(LINES_INSPECTED)]
            layout = find_layout(lines, separator, decimal)
            file.seek(0)
            frame = parse(file, layout)
    except UnicodeDecodeError:
        raise DataError(f"{path} is not UTF-8 text. Save it as 'CSV UTF-8'.") from None
    except (DataError, csv.Error, gzip.BadGzipFile, EOFError) as error:
        raise DataError(f"{path}: {error}") from None
    except (pd.errors.ParserError, pd.errors.ParserWarning) as error:
        raise DataError(f"{path}: the rows don't fit the header. {str(error).strip()}") from None
    return tidy(frame, layout.names)


def parse(file: io.TextIOBase, layout: Layout) -> pd.DataFrame:
    return pd.read_csv(
        file,
        sep=r"\s+" if layout.separator == " " else layout.separator,
        decimal=layout.decimal,
        skiprows=layout.header_lines,
        names=range(len(layout.names)),
        index_col=False,
        skipinitialspace=True,
        keep_default_na=False,
        na_values=MISSING,
        low_memory=False,
    )


def tidy(frame: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """Name the columns, trim the text, and drop empty rows and unnamed margins."""
    for position, dtype in frame.dtypes.items():
        if dtype.kind == "O":
            trimmed = frame[position].astype("string").str.strip()
            frame[position] = trimmed.mask(trimmed.isin(MISSING))
    frame = frame.dropna(how="all")
    for position in frame.select_dtypes("string") if len(frame) else ():
        last = frame[position].iloc[-1]
        if TOTAL.fullmatch(str(last)) and (frame[position] == last).sum() == 1:
            raise DataError(f"The last row, {last!r}, is a summary and not an observation. Remove it.")
    for position, name in enumerate(names):
        is_index = position == 0 and frame[position].is_unique
        if not name and not is_index and frame[position].notna().any():
            raise DataError(f"Column {position + 1} has values but no name in the header.")
    named = [position for position, name in enumerate(names) if name]
    return frame[named].set_axis([names[position] for position in named], axis=1)


def split(lines: list[str], separator: str) -> Records:
    """The records that hold anything, each with its number, counted from 1."""
    reader = csv.reader(
        (line.strip() if separator == " " else line for line in lines),
        delimiter=separator,
        skipinitialspace=True,
    )
    records = ([cell.strip() for cell in record] for record in reader)
    return [(number, cells) for number, cells in enumerate(records, 1) if any(cells)]


def usual_width(records: Records) -> tuple[int, int]:
    """The commonest number of cells, and how many records have it."""
    return collections.Counter(len(cells) for _, cells in reversed(records)).most_common(1)[0]


def find_layout(lines: list[str], separator: str | None, decimal: str | None) -> Layout:
    if any("\0" in line for line in lines):
        raise DataError("this is not UTF-8 text. Save it as 'CSV UTF-8'.")
    fits: dict[str, tuple[int, Records]] = {}
    for candidate in [separator] if separator else SEPARATORS:
        # Spaces are common inside cells, so they separate only where nothing else does.
        if candidate == " " and any(2 * count > len(records) for count, records in fits.values()):
            break
        try:
            records = split(lines, candidate)
        except csv.Error:  # a wide line that this candidate doesn't split
            continue
        if records and (usual := usual_width(records))[0] > 1:
            fits[candidate] = (usual[1], records)
    if not fits:
        raise DataError("found no table with a header and at least two columns.")
    separator = max(fits, key=lambda candidate: fits[candidate][0])
    records = fits[separator][1]
    start = header_position(records)
    number, names = records[start]
    if sum(bool(POINT_FRACTION.fullmatch(n) or COMMA_FRACTION.fullmatch(n)) for n in names) > len(names) / 3:
        raise DataError(f"the first row must name the columns, but it holds numbers: {listing(names, 4)}.")
    body = [cells for _, cells in records[start + 1 :]]
    if body and all(len(cells) == len(names) + 1 and cells[-1] for cells in body):
        names = ["", *names]  # R's write.table gives its row names no header cell
    return Layout(separator, decimal or find_decimal(body), number, names)


def header_position(records: Records) -> int:
    """The first record that is about as full as the rest. Those above it are titles."""
    filled = [sum(map(bool, cells)) for _, cells in records]
    enough = max(sorted(filled)[len(filled) // 2] - 1, 2)
    start = next((i for i, count in enumerate(filled) if count >= enough), 0)
    width, following = usual_width(records)[0], records[start + 1 : start + 3]
    if len(records[start][1]) < width and len(following) == 2:
        # One cell short: a title with separators in it, unless the next record holds data already.
        first, second = ([cell[-1:].isdigit() for cell in cells] for _, cells in following)
        start += sum(first) < sum(second)
    return start


def find_decimal(body: list[list[str]]) -> str:
    cells = [cell for record in body for cell in record]
    commas = [cell for cell in cells if "," in cell and COMMA_FRACTION.fullmatch(cell)]
    if not commas or any(map(POINT_FRACTION.fullmatch, cells)):
        return "."
    if all(map(MAYBE_THOUSANDS.fullmatch, commas)):
        raise DataError(
            f"the comma in {commas[0]!r} may mark decimals or thousands. Set decimal=',' for decimals, or "
            "save the numbers without thousands separators."
        )
    return ","
