"""Lists of numbers that methods report, such as what remains unoriented after each experiment."""

import itertools
from typing import Any

import numpy as np
import pandas as pd

from causal.runner.config.schema import ACTIVE
from causal.runner.jobs.estimates import FLAGS
from causal.runner.plan.plan import Plan
from causal.runner.report.summary import intervals
from causal.runner.workers.store import Record, Store


def summarise_curves(plan: Plan, store: Store) -> pd.DataFrame:
    """A row per setting, curve and step. A run that ended early keeps its last value."""
    outcomes = [store.get(run.key)[0] or {} for run in plan]
    steps: dict[str, int] = {}  # of the longest curve of each name
    for outcome in outcomes:
        for name, curve in curves_of(outcome).items():
            steps[name] = max(steps.get(name, 0), len(curve))
    tables = []
    for labels, places, attempted in zip(plan.settings, plan.places, plan.attempts, strict=True):
        completed = [outcomes[place] for place in places[:attempted] if outcomes[place]["status"] == "ok"]
        counts = {"completed": len(completed), "attempted": attempted}
        flags = {flag: sum(flag in outcome["flags"] for outcome in completed) for flag in FLAGS}
        for name, length in sorted(steps.items()):
            if curves := [own[name] for own in map(curves_of, completed) if name in own]:
                values = np.array([padded(curve, length) for curve in curves], np.float64)
                columns = labels | {step_column(plan): range(length)} | counts | {"metric": name}
                tables.append(pd.DataFrame(columns | intervals(values.T) | flags))
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()


def curves_of(outcome: Record) -> dict[str, list[Any]]:
    reported = outcome["reported"] if outcome["status"] == "ok" else {}
    return {name: value for name, value in reported.items() if isinstance(value, list) and value}


def padded(numbers: list[Any], length: int) -> list[Any]:
    return [*numbers, *itertools.repeat(numbers[-1], length - len(numbers))]


def step_column(plan: Plan) -> str:
    active = all(method.spec.get("use") == ACTIVE for method in plan.methods)
    name = "experiments_made" if active else "step"
    return f"curve.{name}" if name in (*plan.data_columns, *plan.method_columns) else name
