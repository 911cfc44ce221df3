"""A table of answers that shows what its reader should know."""

import html
from collections.abc import Iterable

import pandas as pd

MOST_FOOTNOTES = 10


class NotedFrame(pd.DataFrame):
    """A DataFrame that prints `attrs["notes"]` below its rows. So does any slice of it.

    The texts of a column `note` print there too, since in the table they would crowd out the figures.
    """

    @property
    def _constructor(self) -> type["NotedFrame"]:
        return NotedFrame

    @property
    def notes(self) -> tuple[str, ...]:
        return tuple(self.attrs.get("notes", ()))

    def __repr__(self) -> str:
        return "\n".join([repr(self._figures()), *(f"# {note}" for note in self._footnotes())])

    def _repr_html_(self) -> str | None:
        table = self._figures()._repr_html_()
        return table and table + "".join(f"<p>{html.escape(note)}</p>" for note in self._footnotes())

    def _figures(self) -> pd.DataFrame:
        plain = pd.DataFrame(self)
        return plain.drop(columns="note") if self._has_row_notes() else plain

    def _footnotes(self) -> list[str]:
        if not self._has_row_notes():
            return list(self.notes)
        own = self["note"][self["note"] != ""].head(MOST_FOOTNOTES)
        return [*self.notes, *(f"Row {row}: {note}" for row, note in own.items())]

    def _has_row_notes(self) -> bool:
        return list(self.columns).count("note") == 1 and pd.api.types.is_string_dtype(self["note"])


def with_notes(table: pd.DataFrame, notes: Iterable[str]) -> NotedFrame:
    noted = NotedFrame(table)
    noted.attrs = table.attrs | {"notes": tuple(dict.fromkeys(notes))}
    return noted
