"""The parts of plate notation: names with indices, and plates."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

import pandas as pd

from causal.base.checks import require_count
from causal.base.errors import InputError
from causal.base.memory import require_memory
from causal.data.conditions import as_label
from causal.data.frames import is_frame, to_pandas

NAME = re.compile(r"([^\[\]]+?)\s*(?:\[([^\[\]]+)\])?")
BYTES_PER_COPY = 2000  # of a variable, once it is unrolled


class IndexedName(NamedTuple):
    stem: str
    indices: tuple[str, ...]

    @classmethod
    def parse(cls, text: str) -> "IndexedName":
        if not (parts := NAME.fullmatch(str(text).strip())):
            raise InputError(f"Expected a name such as x or x[i, j], not {text!r}.")
        return cls(parts[1], tuple(index.strip() for index in parts[2].split(",")) if parts[2] else ())

    def __str__(self) -> str:
        return f"{self.stem}[{','.join(self.indices)}]" if self.indices else self.stem


class Plate:
    def __init__(self, name: str, members: Any) -> None:
        if is_frame(members):
            members = to_pandas(members)
        elif not isinstance(members, Iterable) or isinstance(members, str):
            require_count(f"The size of the plate {name!r}", members, 1)
            require_memory(BYTES_PER_COPY * int(members), f"The plate {name!r}", "Make it smaller.")
            members = range(int(members))
        table = members if isinstance(members, pd.DataFrame) else pd.DataFrame(index=list(members))
        self.labels = [as_label(label) for label in table.index]
        self.places = {label: i for i, label in enumerate(self.labels)}
        self.columns = {name: table.index.tolist()} | {
            str(key): cells.tolist() for key, cells in table.items()
        }
        if not 0 < len(self.places) == len(self.labels):
            raise InputError(f"The plate {name!r} needs members whose labels all differ.")
