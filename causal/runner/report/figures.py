"""Vector figures: each metric against each swept value."""

import contextlib
import io
import itertools
import math
import textwrap
import warnings
from collections.abc import Iterator
from typing import Any, NamedTuple

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import NullLocator

from causal.graph.io.heat_map import heat_map
from causal.runner.config.claims import Plot
from causal.runner.config.labels import cell_text
from causal.runner.plan.plan import Plan
from causal.runner.report.tables import is_sound

MOST_PANELS, MOST_SERIES, MOST_TICKS, PANELS_ACROSS = 9, 16, 10, 3
# In inches.
PANEL_WIDTH, PANEL_HEIGHT, LEAST_WIDTH = 2.8, 2.7, 3.9
HANDLE_WIDTH, LETTER_WIDTH, ENTRY_HEIGHT = 0.6, 0.08, 0.2  # of the legend
WIDE_RANGE = 20  # values whose ratio is this large get a logarithmic axis
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#222222")  # Okabe and Ito
MARKERS = "os^Dv"
PUBLISHED: dict[str, Any] = {"marker": "x", "markersize": 7, "linewidth": 1}
UNITS = {"elapsed": "elapsed (s)", "peak_memory": "peak_memory (MB)"}
STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # a label with two dollar signs is not a formula
    "text.usetex": False,
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.grid.axis": "y",
    "grid.color": "#e8e8e8",
    "pdf.fonttype": 42,  # publishers refuse Type 3
    "svg.hashsalt": "causal",
}


class Chart(NamedTuple):
    metric: str
    column: str
    remark: str
    files: dict[str, bytes]  # by suffix


def charts(plan: Plan, summary: pd.DataFrame, columns: list[str]) -> Iterator[Chart]:
    for metric, rows in summary.groupby("metric", sort=False):
        for column in columns:
            if rows["n"].any():
                yield chart_of(plan, Plot(metric=str(metric), by=column), rows)


@contextlib.contextmanager
def styled() -> Iterator[None]:
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


@styled()
def chart_of(plan: Plan, wanted: Plot, rows: pd.DataFrame) -> Chart:
    name = wanted.metric if wanted.statistic == "mean" else f"{wanted.statistic}_{wanted.metric}"
    figure, remark = plot(plan, rows, name, wanted.by, wanted.log)
    if wanted.statistic == "median":
        remark += " Bars are quartiles."
    return Chart(name, wanted.by, remark.strip(), render(figure))


@styled()
def probability_map(probabilities: list[list[float]], nodes: list[str]) -> bytes:
    """In alphabetical order, so that the maps of several methods can be compared cell by cell."""
    table = pd.DataFrame(probabilities, nodes, nodes).sort_index().sort_index(axis=1)
    with matplotlib.rc_context({"axes.grid": False}):
        return render(heat_map(table))["svg"]


def render(figure: Figure) -> dict[str, bytes]:
    files = {}
    for suffix, undated in (("svg", {"Date": None}), ("pdf", {"CreationDate": None})):
        figure.savefig(buffer := io.BytesIO(), format=suffix, metadata=undated)
        figure.set_layout_engine("none")  # the first layout serves both
        files[suffix] = buffer.getvalue()
    return files


def titles(rows: pd.DataFrame, columns: list[str]) -> pd.Series:
    """What sets each row apart in these columns, in words."""
    texts = (
        ", ".join(
            cell_text(v) if c == "method" else f"{c}={cell_text(v)}"
            for c, v in zip(columns, values, strict=True)
            if pd.notna(v)
        )
        for values in rows[columns].astype(object).to_numpy()
    )
    return pd.Series(list(texts), rows.index)


def plot(plan: Plan, rows: pd.DataFrame, metric: str, column: str, log: bool) -> tuple[Figure, str]:
    """A panel for each setting of the other data sweeps, and a series for each of the methods' settings."""
    if "published" in rows and rows["n"].any():  # a chosen figure leaves out the settings without its metric
        rows = rows[rows["n"] > 0]
    has_published = "published" in rows and rows["published"].notna().any()
    panel_of = titles(rows, [name for name in plan.data_columns if name != column])
    series_of = titles(rows, [name for name in ("method", *plan.method_columns) if name != column])
    panels, series = panel_of.unique()[:MOST_PANELS], series_of.unique()[:MOST_SERIES]
    cut = len(panels) < panel_of.nunique() or len(series) < series_of.nunique()
    remark = f"Only the first {MOST_PANELS} panels and {MOST_SERIES} series are drawn." if cut else ""
    names = [f" {textwrap.fill(name, 40)}" for name in series]  # a leading underscore would hide it
    figure, grid, legend_columns = lay_out(len(panels), names, len(series) + has_published)
    everywhere = rows[column].dropna().unique().tolist()
    styles = list(zip(series, itertools.cycle(COLOURS), itertools.cycle(MARKERS), strict=False))
    for axes, panel in itertools.zip_longest(grid.flat, panels):
        if panel is None:
            axes.remove()
            continue
        own_values = rows.loc[panel_of == panel, column].dropna().unique().tolist()
        values = own_values if is_numeric(everywhere) and own_values else everywhere
        place = scale_horizontally(axes, values)
        for i, (name, colour, marker) in enumerate(styles):
            own = rows[(panel_of == panel) & (series_of == name)]
            dodge = None if is_numeric(values) else 0.6 * ((i + 0.5) / len(series) - 0.5)
            draw_series(axes, own, own[column].map(place).to_numpy(float), dodge, colour, marker)
        axes.set(title=textwrap.fill(panel, 40), xlabel=column)
    for axes in grid[:, 0]:
        axes.set_ylabel(UNITS.get(metric, metric))
    scale_vertically(grid[0, 0], metric, rows.filter(["mean", "published"]).stack(), log)
    handles = [Line2D([], [], color=colour, marker=marker, markersize=4) for _, colour, marker in styles]
    legend = list(zip(handles, names, strict=True)) if column != "method" else []
    if has_published:
        legend.append((Line2D([], [], color="#222222", linestyle=":", **PUBLISHED), " published"))
    if legend:
        figure.legend(
            *zip(*legend, strict=True), loc="outside lower center", ncols=legend_columns, frameon=False
        )
    return figure, remark


def lay_out(panels: int, names: list[str], entries: int) -> tuple[Figure, Any, int]:
    """A figure with room for a legend of so many entries, its grid of panels, and the legend's columns."""
    across = 2 if panels == 4 else min(panels, PANELS_ACROSS)
    down = math.ceil(panels / across)
    width = max(PANEL_WIDTH * across, LEAST_WIDTH)
    entry_width = HANDLE_WIDTH + LETTER_WIDTH * max(map(len, names))
    legend_columns = max(int(width / entry_width), 1)
    height = PANEL_HEIGHT * down + ENTRY_HEIGHT * math.ceil(entries / legend_columns)
    figure = Figure(figsize=(width, height), layout="constrained")
    return figure, figure.subplots(down, across, sharey=True, squeeze=False), legend_columns


def scale_vertically(axes: Axes, metric: str, means: pd.Series, log: bool) -> None:
    if means.min() > 0 and (log or (metric == "elapsed" and means.max() > WIDE_RANGE * means.min())):
        axes.set(yscale="log", ylim=(means.min() / 2, means.max() * 2))
        axes.yaxis.set_major_formatter("{x:g}")
        axes.yaxis.set_minor_locator(NullLocator())
    elif means.min() >= 0 and metric != "score":
        top = 1.05 * axes.get_ylim()[1]
        axes.set_ylim(-0.03 * top, top)


def is_numeric(values: list[Any]) -> bool:
    return bool(values) and all(isinstance(value, int | float) and math.isfinite(value) for value in values)


def scale_horizontally(axes: Axes, values: list[Any]) -> dict[Any, float]:
    """Set up the horizontal axis, and give each value's place on it."""
    if is_numeric(values):
        place = {value: float(value) for value in sorted(values)}
        if max(values) >= WIDE_RANGE * min(values) > 0:
            axes.set_xscale("log")
            axes.xaxis.set_minor_locator(NullLocator())
    else:
        place = {value: float(i) for i, value in enumerate(values)}
        axes.set_xlim(-0.5, len(values) - 0.5)
    ticks = list(place)[:: math.ceil(len(place) / MOST_TICKS) if is_numeric(values) else 1]
    texts = [textwrap.fill(cell_text(value), 24, max_lines=3) for value in ticks]
    slanted: dict[str, Any] = {"rotation": 30, "ha": "right"} if sum(map(len, texts)) > 24 else {}
    axes.set_xticks([place[value] for value in ticks], texts, **slanted)
    return place


def draw_series(
    axes: Axes, rows: pd.DataFrame, x: Any, dodge: float | None, colour: str, marker: str
) -> None:
    """Means with their intervals. A marker is hollow where some runs did not complete, or have a flag."""
    order = np.argsort(x)
    x, rows = x[order] + (dodge or 0), rows.iloc[order]
    mean, whole = rows["mean"].to_numpy(), is_sound(rows).to_numpy()
    for level, complete in zip(mean[np.isnan(x)], whole[np.isnan(x)], strict=True):  # it lacks this option
        axes.axhline(level, color=colour, linewidth=1.2, linestyle="--" if complete else ":")
    axes.vlines(x, rows["low"], rows["high"], colour, linewidth=1, alpha=0.5)
    if dodge is None:
        axes.plot(x, mean, color=colour, linewidth=1.2)
    if "published" in rows:
        given = rows["published"].notna().to_numpy()
        axes.plot(
            x[given],
            rows["published"][given],
            color=colour,
            linestyle=":" if dodge is None else "",
            **PUBLISHED,
        )
    for chosen, face in ((whole, colour), (~whole, "white")):
        axes.plot(x[chosen], mean[chosen], marker, color=colour, markerfacecolor=face, markersize=4.5)
