"""Methods that are other programs. They get a CSV file, and write edge text or a matrix."""

import re
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from causal.base.checks import require_known
from causal.base.errors import InputError
from causal.data.table import Data, as_data
from causal.graph.graphs import DAG
from causal.graph.io.files import EmptyGraphError, read_graph
from causal.runner.config.labels import label_of
from causal.runner.config.reading import at
from causal.runner.config.schema import Method

PLACEHOLDER = re.compile(r"(?<!\{)\{(\w+)\}")
PROVIDED = ("data", "targets", "output", "seed")


def check_command(method: Method, path: str) -> None:
    used = placeholders(method)
    with at(f"{path}.command"):
        require_known("placeholder", used, [*PROVIDED, *method.options])
        if "output" not in used:
            raise InputError("One of the arguments must hold {output}, the file to write the graph to.")
    for option in method.options:
        if option not in used:
            raise InputError(f"{path}.{option}: No argument of the command holds {{{option}}}.")


def placeholders(method: Method) -> list[str]:
    return [name for argument in method.command or () for name in PLACEHOLDER.findall(argument)]


@contextmanager
def prepared(method: Method, data: Data, seed: int) -> Iterator[Callable[[], Any]]:
    """Write the input files, and give the call that runs the program and reads its answer."""
    if data.targets and "targets" not in placeholders(method):
        raise InputError(
            "The data have intervention targets, but the command takes no {targets}. To pool the conditions "
            "on purpose, set data.ignore_targets."
        )
    with tempfile.TemporaryDirectory(dir=".") as folder:
        names = {"data": "data.csv", "targets": "targets.csv", "output": "graph.txt"}
        files = {key: Path(folder, name).absolute() for key, name in names.items()}
        as_data(data).frame.to_csv(files["data"], index=False)
        if "targets" in placeholders(method):
            targeted = [[name in targets for name in data.columns] for targets in data.conditions.targets]
            by_row = np.array(targeted, np.int8)[data.conditions.of_row]
            pd.DataFrame(by_row, columns=data.columns).to_csv(files["targets"], index=False)
        values = {"seed": seed} | {key: label_of(value) for key, value in method.options.items()} | files
        yield lambda: execute(method, values, files["output"])


def execute(method: Method, values: Mapping[str, Any], output: Path) -> Any:
    # No shell is involved, so a value is always just text inside one argument.
    command = [PLACEHOLDER.sub(lambda match: str(values[match[1]]), part) for part in method.command or ()]
    if status := subprocess.run(command, stdin=subprocess.DEVNULL).returncode:
        raise InputError(f"{command[0]} ended with status {status}.")
    if not output.exists():
        raise InputError(f"{command[0]} wrote no file at {{output}}.")
    if method.matrix is None:
        try:
            return read_graph(output)
        except EmptyGraphError:  # the command succeeded, so it found no edge
            return DAG()
    table = pd.read_csv(output, dtype=str, keep_default_na=False)
    has_row_names = len(table.columns) == len(table) + 1
    return table.set_index(table.columns[0]) if has_row_names else table
