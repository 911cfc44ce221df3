"""Tetrad's covariance file: the number of rows, the names, and the lower triangle or the whole matrix."""

import itertools
import re
from collections.abc import Iterable, Iterator
from typing import IO

import numpy as np
import pandas as pd

from causal.base.arrays import Array
from causal.base.errors import DataError
from causal.data.numerals import is_number
from causal.data.table import Data

COMMENT = "//"
CELL = re.compile(r'"([^"]*)"|([^\s,;"]+)')
KNOWLEDGE_NOTE = "Skipped the file's /knowledge section. To apply it, give it as a knowledge file."


def records(lines: Iterable[str]) -> Iterator[list[str]]:
    """The cells of each line that has any and is no comment."""
    for line in lines:
        cells = [quoted.strip() or bare for quoted, bare in CELL.findall(line)]
        if cells and not cells[0].startswith(COMMENT):
            yield cells


def is_section(cells: list[str], name: str) -> bool:
    return len(cells) == 1 and cells[0].lower() == f"/{name}"


def read_covariance(file: IO[str]) -> Data | None:
    """None if the file doesn't start like one."""
    lines = records(file)
    first = next(lines, [])
    if is_section(first, "knowledge"):
        raise DataError("this is Tetrad's knowledge file, not a table. Give it as the knowledge for a table.")
    if is_section(first, "covariance"):
        first = next(lines, [])
    if len(first) != 1 or not first[0].isdecimal():
        return None
    names, top = next(lines, []), next(lines, [])
    if not top or not is_number(top[0]) or all(map(is_number, names)):
        return None
    rest = [top, *lines]
    entries = list(itertools.takewhile(lambda cells: not is_section(cells, "knowledge"), rest))
    data = Data.from_covariance(pd.DataFrame(as_matrix(entries, len(names)), columns=names), int(first[0]))
    if len(entries) < len(rest):
        data.notes.append(KNOWLEDGE_NOTE)
    return data


def as_matrix(entries: list[list[str]], size: int) -> Array:
    lengths = [len(line) for line in entries]
    if lengths not in ([size] * size, list(range(1, size + 1))):
        raise DataError(
            f"it starts like a covariance file of {size} variables, but its lines are neither a lower "
            "triangle nor a square of that size."
        )
    try:
        matrix = np.array([line + ["nan"] * (size - len(line)) for line in entries], float)
    except ValueError as error:
        raise DataError(f"the covariance matrix must hold only numbers: {error}.") from None
    return np.where(np.isnan(matrix), matrix.T, matrix)
