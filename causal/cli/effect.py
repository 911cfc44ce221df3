"""`causal effect`: from a table and a graph to the size of an effect."""

import dataclasses
import math
import sys
from pathlib import Path
from typing import Any

import causal
from causal.base.checks import require_count
from causal.base.errors import OptionError
from causal.base.files import write_file
from causal.cli.design import read_belief
from causal.cli.options import (
    Flag,
    Output,
    Repeated,
    Settings,
    as_settings,
    gather,
    load,
    print_json,
    require_writable,
)


def effect(
    table: Path,
    graph: Path,
    /,
    *,
    cause: str | None = None,
    outcome: str | None = None,
    contrast: tuple[str, str] | None = None,
    state: str | None = None,
    adjust: Repeated = (),
    targets: str | None = None,
    top: int = 20,
    settings: Settings = (),
    output: Output = None,
    json: Flag = False,
) -> None:
    """Estimate the effect of a cause on an outcome or, unless both are named, rank the strongest effects.

    Args:
        table: A table with a header.
        graph: A graph file from `causal learn -o`, or a posterior (.npz) from `causal sample -o`.
        cause: The variable that would be set.
        outcome: The variable that would change.
        contrast: The cause's treated and control values, as in --contrast high low.
        state: The state of a categorical outcome whose probability would change.
        adjust: A variable to adjust for, in place of the optimal set. Repeat it for more; '' is none.
        targets: The column that names each row's intervention targets, joined by + and empty for none.
        top: How many effects of a ranking to print.
        settings: KEY=VALUE, an option of the table, or level, draws or seed. Repeat it for more.
        output: Also write the whole ranking to this CSV file.
        json: Print the effect as a JSON object, or the ranking as a list.
    """
    from causal.base.tables import Display, to_csv, to_text

    of_table, options = gather("effect", ("level", "draws", "seed"), settings, targets=targets)
    require_count("--top", top, 1)
    is_pair = cause is not None and outcome is not None
    if not is_pair and (contrast or state or adjust):
        raise OptionError("--contrast, --state and --adjust need both --cause and --outcome.")
    if output is not None:
        if is_pair:
            raise OptionError("-o writes a ranking, so leave out --cause or --outcome.")
        if output.suffix.lower() != ".csv":
            raise OptionError(f"-o writes CSV, so it needs a name that ends in .csv, not {output}.")
        require_writable(output, [table, graph])
    known, data = read_belief(graph), load(table, of_table)
    if cause is not None and outcome is not None:
        levels = as_numbers(contrast) if contrast and data.types.get(cause) == "continuous" else contrast
        given = [name for name in adjust if name] if adjust else None
        found = causal.effect(
            data, known, cause, outcome, contrast=levels, state=state, adjust=given, **options
        )
        if json:
            return print_json(dataclasses.asdict(found))
        print(dataclasses.replace(found, notes=tuple(map(as_settings, found.notes))), flush=True)
        return
    ranking = causal.rank_effects(data, known, cause=cause, outcome=outcome, **options)
    if output is not None:
        write_file(output, to_csv(ranking))
    shown = ranking[:top]
    notes = [as_settings(note) for note in ranking.attrs["notes"]]
    if json:
        print_json(shown)
    else:
        figures = shown.drop(columns="note")
        labels = list(figures.columns).index("estimate")
        rows = [[*map(cell, row)] for row in figures.astype(object).to_numpy()]
        print(to_text(Display(list(figures.columns), rows, labels, [])), flush=True)
        noted = shown[shown["note"] != ""].itertuples()
        notes += dict.fromkeys(f"{row.cause} on {row.outcome}: {row.note}" for row in noted)
    notes.append(f"These are the strongest {len(shown):,} of {len(ranking):,} effects.")
    print(*notes, sep="\n", file=sys.stderr)


def cell(value: Any) -> str:
    if isinstance(value, float):
        return "" if math.isnan(value) else f"{value:.4g}"
    return "" if value is None else str(value)


def as_numbers(texts: tuple[str, ...]) -> list[float]:
    try:
        return list(map(float, texts))
    except ValueError:
        raise OptionError(
            f"The cause is continuous, so --contrast takes two numbers, not {' '.join(texts)}."
        ) from None
