"""Numbers as people write them: 1,347.41 or 1.347,41 or 1 347,41."""

import re
from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from causal.base.arrays import Array

MINUS = "\N{MINUS SIGN}"
GAPS = " '\N{RIGHT SINGLE QUOTATION MARK}\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}"
THOUSANDS = {".": f",{GAPS}", ",": f".{GAPS}"}  # the separators that go with each decimal mark


def numeral(decimal: str) -> re.Pattern[str]:
    """Digits are grouped in threes, or in the Indian way, so that no date or list passes for a number."""
    gap, mark = f"[{THOUSANDS[decimal]}]", re.escape(decimal)
    grouped = rf"[1-9]\d{{0,2}}({gap}\d{{3}})+"
    if decimal == ".":
        grouped += r"|[1-9]\d?(,\d\d)+,\d{3}"
    return re.compile(rf"[-+{MINUS}]?(({grouped}|\d+)({mark}\d*)?|{mark}\d+)([eE][-+]?\d+)?", re.ASCII)


NUMERALS = {decimal: numeral(decimal) for decimal in THOUSANDS}
TO_PYTHON = {
    decimal: str.maketrans({decimal: ".", MINUS: "-"} | dict.fromkeys(gaps))
    for decimal, gaps in THOUSANDS.items()
}


def readings(text: str) -> list[str]:
    """The decimal marks under which the text is a number."""
    return [decimal for decimal, pattern in NUMERALS.items() if pattern.fullmatch(text)]


def is_number(text: str, decimal: str | None = None) -> bool:
    return bool(NUMERALS[decimal].fullmatch(text) if decimal else readings(text))


def is_ambiguous(text: str) -> bool:
    """As 1,200 is."""
    return ("," in text or "." in text) and len(readings(text)) == 2


def decimal_marks(texts: Iterable[str]) -> Iterator[str]:
    """The decimal mark of each text that proves one, by being a number under no other."""
    marked = (readings(text) for text in texts if "," in text or "." in text)
    return (marks[0] for marks in marked if len(marks) == 1)


def parse_numbers(cells: pd.Series, decimal: str | None = None) -> Array:
    """The cells as numbers, with NaN for the rest. By default, the decimal mark is the one that they prove.

    Where they prove none or both, a point is taken for the decimal mark, and a comma makes a cell no number.
    """
    texts = {row: cell.strip() for row, cell in enumerate(cells) if isinstance(cell, str)}
    numbers = pd.to_numeric(cells.astype(object), errors="coerce").to_numpy(
        np.float64, copy=True, na_value=np.nan
    )
    if decimal is None:
        marks = set(decimal_marks(texts.values()))
        if len(marks) != 1:
            texts = {row: text for row, text in texts.items() if "," not in text}
        decimal = "," if marks == {","} else "."
    for row, text in texts.items():
        if is_number(text, decimal):
            numbers[row] = float(text.translate(TO_PYTHON[decimal]))
    return numbers
