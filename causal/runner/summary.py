"""The tables of an experiment: its runs, their means, and paired differences between methods."""

import itertools
import math
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import stdtrit

from causal.runner.plan import Plan, Run
from causal.runner.store import Store

LEVEL = 0.95
MOST_DIFFERENCES = 20_000  # rows. Past this, methods are compared with the first one only.


def collect(plan: Plan, store: Store) -> pd.DataFrame:
    """A row per run, in the plan's order."""
    blank, metrics = dict.fromkeys([*plan.data_columns, *plan.method_columns]), plan.computed

    def row(run: Run) -> dict[str, Any]:
        outcome, measures = store.get(run.key)
        assert outcome is not None
        taken = {metric.label: measures.get(plan.stored_as(run, metric.key), {}) for metric in metrics}
        errors = [f"{name}: {measure['error']}" for name, measure in taken.items() if "error" in measure]
        return {
            "run": run.name,
            "method": run.method.label,
            **blank | run.data.swept | run.method.swept,
            "replicate": run.replicate,
            "status": outcome["status"],
            "elapsed": outcome.get("elapsed", math.nan),
            "peak_memory": outcome.get("peak_memory", math.nan) / 1e6,
            **{name: math.nan if m.get("value") is None else m["value"] for name, m in taken.items()},
            **{m.label: last(outcome.get("reported", {}).get(m.spec["key"])) for m in plan.reported},
            "data_seed": run.data_seed,
            "seed": run.seed,
            "data_digest": outcome.get("data_digest", ""),
            "notes": " ".join(outcome.get("notes", ())),
            "error": outcome.get("error") or " ".join(errors),
            "traceback": outcome.get("traceback", ""),
        }

    columns = list(row(next(iter(plan))))
    return pd.DataFrame.from_records((tuple(row(run).values()) for run in plan), columns=columns)


def last(reported: Any) -> float:
    """A reported number, or the end of a reported curve."""
    value = (reported or [None])[-1] if isinstance(reported, list) else reported
    return math.nan if value is None else value


def grid(plan: Plan, values: Any) -> NDArray[Any]:
    """Columns of the runs as [data, method, column, replicate]."""
    shape = (len(plan.sources), plan.config.replicates, len(plan.methods), -1)
    return np.moveaxis(np.asarray(values).reshape(shape), 1, -1)


def completed_values(plan: Plan, runs: pd.DataFrame) -> tuple[NDArray[Any], NDArray[Any]]:
    """Which runs completed, and their metrics. The time of a run that was cut short is no measurement."""
    completed = grid(plan, runs["status"] == "ok")
    values = grid(plan, runs[[metric.label for metric in plan.metrics]].to_numpy(np.float64))
    return completed[:, :, 0], np.where(completed, values, np.nan)


def intervals(values: NDArray[Any]) -> dict[str, NDArray[Any]]:
    """The count, mean and Student's t interval of the values on the last axis that are not NaN."""
    n = (~np.isnan(values)).sum(axis=-1)
    with np.errstate(invalid="ignore", divide="ignore"):
        mean = np.nansum(values, axis=-1) / n
        variance = np.nansum((values - mean[..., None]) ** 2, axis=-1) / (n - 1)
        margin = stdtrit(n - 1, (1 + LEVEL) / 2) * np.sqrt(variance / n)
        return {"n": n, "mean": mean, "low": mean - margin, "high": mean + margin}


def tabulate(plan: Plan, labels: list[dict[str, Any]], completed: Any, values: Any) -> pd.DataFrame:
    """A row for each setting and metric."""
    names = [metric.label for metric in plan.metrics]
    settings = pd.DataFrame(labels).assign(
        completed=completed.sum(axis=-1).ravel(), attempted=plan.config.replicates
    )
    table = settings.loc[settings.index.repeat(len(names))].reset_index(drop=True)
    figures = {key: column.ravel() for key, column in intervals(values).items()}
    return table.assign(metric=names * len(labels), **figures)


def settings(plan: Plan) -> list[dict[str, Any]]:
    """The labels of each pair of data and method."""
    blank = dict.fromkeys([*plan.data_columns, *plan.method_columns])
    return [
        {"method": method.label} | blank | data.swept | method.swept
        for data, method in itertools.product(plan.sources, plan.methods)
    ]


def summarise(plan: Plan, runs: pd.DataFrame) -> pd.DataFrame:
    return tabulate(plan, settings(plan), *completed_values(plan, runs))


def differences(plan: Plan, runs: pd.DataFrame) -> pd.DataFrame:
    """`method` less `versus` on the same data, over the replicates that both completed."""
    count = len(plan.methods)
    few = math.comb(count, 2) * len(plan.sources) * len(plan.metrics) <= MOST_DIFFERENCES
    pairs = [(a, b) for b in range(count if few else 1) for a in range(b + 1, count)]
    blank = dict.fromkeys(plan.data_columns)
    labels = [
        {"method": plan.methods[a].title, "versus": plan.methods[b].title} | blank | data.swept
        for data in plan.sources
        for a, b in pairs
    ]
    first, second = np.array(pairs, np.int64).reshape(-1, 2).T
    completed, values = completed_values(plan, runs)
    table = tabulate(
        plan, labels, completed[:, first] & completed[:, second], values[:, first] - values[:, second]
    )
    return table if pairs else table.reindex(columns=["method", "versus", *blank, *table.columns])
