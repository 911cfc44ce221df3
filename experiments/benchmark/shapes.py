"""Each search on tables of unusual shapes, and on the same with ten times the rows or the columns."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

import causal

SEARCHES = ("learn", "pc", "fci", "ges", "xges", "hill_climb", "chow_liu")
LIMIT = 10  # seconds


def simulated(size: int, rows: int, **options: Any) -> causal.Dataset:
    return causal.simulate_data(causal.random_dag(size, 3, seed=7), rows, seed=7, **options)


def table(dataset: causal.Dataset, **options: Any) -> tuple[pd.DataFrame, dict[str, Any], dict[str, Any]]:
    return dataset.frame, dataset.options, options


def many_levels(size: int, rows: int) -> tuple[pd.DataFrame, dict[str, Any], dict[str, Any]]:
    return simulated(size, rows).frame.apply(lambda column: pd.qcut(column, 30)), {}, {}


def mixed(size: int, rows: int) -> tuple[pd.DataFrame, dict[str, Any], dict[str, Any]]:
    frame = simulated(size, rows).frame
    return frame.assign(**{name: pd.qcut(frame[name], 3) for name in frame.columns[::2]}), {}, {}


def hub(size: int, rows: int) -> tuple[pd.DataFrame, dict[str, Any], dict[str, Any]]:
    values = np.random.default_rng(7).normal(size=(rows, size))
    values[:, 1 : size // 2] += values[:, :1]
    return pd.DataFrame(values), {}, {}


def in_tiers(size: int, rows: int) -> tuple[pd.DataFrame, dict[str, Any], dict[str, Any]]:
    dataset = simulated(size, rows)
    tiers = np.array_split(dataset.truth.topological_order(), 5)
    return table(dataset, knowledge=causal.Knowledge(tiers=tiers))


SHAPES: dict[str, tuple[Callable[..., Any], int, int]] = {
    "wide": (lambda size, rows: table(simulated(size, rows)), 200, 100),
    "tall": (lambda size, rows: table(simulated(size, rows)), 20, 100_000),
    "tall, categorical": (lambda size, rows: table(simulated(size, rows, mechanism="discrete")), 20, 20_000),
    "30 levels": (many_levels, 15, 3000),
    "hub": (hub, 24, 1000),
    "an experiment on each": (
        lambda p, n: table(simulated(p, n, targets=p, rows_per_target=n // 20)),
        30,
        1000,
    ),
    "mixed": (mixed, 20, 1000),
    "tiers": (in_tiers, 100, 1000),
}


def seconds(search: str, frame: pd.DataFrame, of_table: dict[str, Any], options: dict[str, Any]) -> str:
    start = time.perf_counter()
    try:
        getattr(causal, search)(causal.Data(frame, **of_table), seconds=LIMIT, **options)
    except causal.InputError:
        return "refused"
    return f"{taken:.2f}" if (taken := time.perf_counter() - start) < LIMIT else f"over {LIMIT}"


def report() -> None:
    print(f"| Shape | Columns x rows | {' | '.join(SEARCHES)} |\n" + "|---" * (len(SEARCHES) + 2) + "|")
    for name, (make, size, rows) in SHAPES.items():
        for search in SEARCHES:
            seconds(search, *make(6, 1000))  # compiles
        for shape in ((size, rows), (size, 10 * rows), (10 * size, rows)):
            problem = make(*shape)
            cells = [seconds(search, *problem) for search in SEARCHES]
            print(f"| {name} | {shape[0]:,} x {shape[1]:,} | {' | '.join(cells)} |", flush=True)
