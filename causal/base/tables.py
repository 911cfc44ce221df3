"""Tables as aligned text, LaTeX and CSV. In each, a user's text stays text."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    import pandas as pd

# A spreadsheet would run a cell that starts so, unless an apostrophe comes first. Text that has such
# apostrophes of its own gets one more, so that the escape can be undone.
FORMULA = re.compile(r"'*(\s*[=+\-@]|[\t\r])")
LATEX = str.maketrans(
    {letter: f"\\{letter}" for letter in "&%$#_{}"}
    | {letter: f"{{{letter}}}" for letter in "[]*-,!?"}  # they could join the command or letter before
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", '"': r"\textquotedbl{}", "'": r"\textquotesingle{}"}
    | {"`": r"\textasciigrave{}", "±": r"$\pm$", "\N{MINUS SIGN}": "$-$", "\n": " ", "\r": " "}
)


class Display(NamedTuple):
    """A table for reading: labels on the left, and then figures."""

    header: list[str]
    rows: list[list[str]]
    labels: int  # how many columns are labels
    shaded: Sequence[bool] = ()  # the rows that a page should draw the eye to


def to_text(table: Display) -> str:
    rows = [["".join(filter(str.isprintable, text)) for text in row] for row in (table.header, *table.rows)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    formats = [f"{'<' if i < table.labels else '>'}{width}" for i, width in enumerate(widths)]
    return "\n".join("  ".join(map(format, row, formats)).rstrip() for row in rows)


def to_latex(table: Display, comment: str) -> bytes:
    def line(cells: list[str]) -> str:
        return " & ".join(text.translate(LATEX) for text in cells) + r" \\"

    alignment = "l" * table.labels + "r" * (len(table.header) - table.labels)
    lines = [
        r"% Needs \usepackage{booktabs} and \usepackage[T1]{fontenc}.",
        f"% {comment}",
        rf"\begin{{tabular}}{{{alignment}}}",
        r"\toprule",
        line(table.header),
        r"\midrule",
        *map(line, table.rows),
        r"\bottomrule",
        r"\end{tabular}",
    ]
    return "".join(f"{text}\n" for text in lines).encode(errors="replace")


def to_csv(table: "pd.DataFrame") -> bytes:
    safe = table.rename(columns=escape_formula)
    for position, (_, column) in enumerate(table.items()):
        if column.dtype.kind == "O":
            safe.isetitem(position, column.map(escape_formula))
    return safe.to_csv(index=False, float_format="%.10g", lineterminator="\r\n").encode(errors="replace")


def escape_formula(cell: Any) -> Any:
    """A cell that a spreadsheet shows, and doesn't run."""
    return f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else cell


def unescape_formula(cell: str) -> str:
    return cell.removeprefix("'") if FORMULA.match(cell) else cell
