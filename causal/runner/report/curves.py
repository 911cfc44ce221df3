"""Lists of numbers that methods report, such as what remains unoriented after each experiment."""

import itertools
from typing import Any

import numpy as np
import pandas as pd

from causal.runner.plan.plan import Plan
from causal.runner.report.summary import intervals
from causal.runner.workers.store import Store


def summarise_curves(plan: Plan, store: Store) -> pd.DataFrame:
    """A row per setting, curve and step. A run that ended early keeps its last value."""
    outcomes = (store.get(run.key)[0] or {} for run in plan)
    reports = [outcome.get("reported", {}) if outcome.get("status") == "ok" else None for outcome in outcomes]
    curves = [(name, len(own[name])) for own in reports if own for name in own if isinstance(own[name], list)]
    steps = dict(sorted(curves))  # the longest of each name
    tables = []
    for labels, places, attempted in zip(plan.settings, plan.places, plan.attempts, strict=True):
        completed = [own for place in places[:attempted] if (own := reports[place]) is not None]
        for name, length in steps.items():
            if lists := [own[name] for own in completed if isinstance(own.get(name), list) and own[name]]:
                values = np.array([padded(numbers, length) for numbers in lists], np.float64)
                counts = {"completed": len(completed), "attempted": attempted}
                columns = labels | {step_column(plan): range(length)} | counts | {"metric": name}
                tables.append(pd.DataFrame(columns | intervals(values.T)))
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()


def padded(numbers: list[Any], length: int) -> list[Any]:
    return [*numbers, *itertools.repeat(numbers[-1], length - len(numbers))]


def step_column(plan: Plan) -> str:
    active = all(method.spec.get("use") == "active_learning" for method in plan.methods)
    name = "experiments_made" if active else "step"
    return f"curve.{name}" if name in (*plan.data_columns, *plan.method_columns) else name
