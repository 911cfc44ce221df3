"""A summary as a table for reading: a row per setting, and a column per metric."""

import math
from typing import Any

import pandas as pd

from causal.base.tables import Display
from causal.runner.config.labels import cell_text

STATISTICS = ("completed", "attempted", "metric", "n", "mean", "low", "high")


def number(value: float, scale: float) -> str:
    """Rounded where `scale` has three significant digits."""
    if not math.isfinite(value + scale) or not scale:
        return f"{value:g}"
    if abs(scale) < 1e-5:
        return f"{value:.3g}"
    decimals = min(max(2 - math.floor(math.log10(abs(scale))), 0), 6)
    return f"{value:z,.{decimals}f}".replace("-", "\N{MINUS SIGN}")


def cell(row: Any) -> str:
    """The mean and half its interval, and the count where some completed runs have no value."""
    if not row.n:
        return ""
    margin = row.high - row.mean
    scale = max(abs(row.mean), margin) if margin > 0 else row.mean
    if not margin > 0 and row.mean.is_integer():
        scale = 100
    text = number(row.mean, scale) + (f" ± {number(margin, scale)}" if row.n > 1 else "")
    return text if row.n == row.completed else f"{text} (n={row.n})"


def display(table: pd.DataFrame, most: int | None = None) -> Display:
    """From a summary or a table of differences."""
    metrics = table["metric"].unique().tolist()
    keys = [name for name in table.columns if name not in STATISTICS]
    table = table.iloc[: most and most * len(metrics)]
    cells = [cell(row) for row in table[list(STATISTICS)].itertuples()]
    settings = table.iloc[:: len(metrics) or 1][[*keys, "completed", "attempted"]].astype(object).to_numpy()
    rows = [
        [
            *map(cell_text, labels),
            f"{completed}/{attempted}",
            *cells[i * len(metrics) : (i + 1) * len(metrics)],
        ]
        for i, (*labels, completed, attempted) in enumerate(settings)
    ]
    return Display([*keys, "completed", *metrics], rows, len(keys), [row[-2] < row[-1] for row in settings])
