"""Claims against results."""

import math
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from causal.base.errors import listing
from causal.base.tables import Display
from causal.runner.config.claims import Check, Plot
from causal.runner.config.labels import cell_text
from causal.runner.plan.plan import Plan
from causal.runner.report.summary import completed_values
from causal.runner.report.tables import number

COLUMNS = (
    *("claim", "metric", "statistic", "basis", "expected", "obtained", "standard_error", "allowed", "n"),
    *("reproduced", "source", "note"),
)
RESAMPLES = 1000
QUICK_ERRORS = 2  # an ordering has no tolerance to widen, so with fewer replicates it gets these
ROUNDING = 1e-12


def judge(plan: Plan, runs: pd.DataFrame) -> pd.DataFrame:
    """A row for each value claimed, and for each neighbouring pair of an ordering."""
    completed, values = completed_values(plan, runs)
    failed, names = plan.attempts - completed.sum(axis=1), [metric.label for metric in plan.metrics]
    rows = [verdict(plan, check, failed, values[:, names.index(check.metric)]) for check in plan.checks]
    return pd.DataFrame(rows, columns=COLUMNS).astype({"expected": float, "reproduced": bool})


def verdict(plan: Plan, check: Check, failures: NDArray[Any], values: NDArray[Any]) -> tuple[Any, ...]:
    claim = check.claim
    sides = np.array([values[settings].mean(axis=0) for settings in check.sides])
    sides = sides[:, ~np.isnan(sides).any(axis=0)]
    obtained, error = estimate(sides, claim.statistic)
    # A standard error grows as the root of the cut in replicates.
    full = min(
        plan.full_replicates, *(plan.pairs[i][1].most_replicates for side in check.sides for i in side)
    )
    widening = math.sqrt(max(full / plan.config.replicates, 1))
    errors = max(claim.standard_errors, QUICK_ERRORS if claim.order and widening > 1 else 0)
    allowed = check.tolerance * widening + errors * math.hypot(error if error > 0 else 0, check.error)
    if check.value is None:
        holds = obtained < allowed
    else:
        holds = abs(obtained - check.value) <= allowed + ROUNDING * abs(check.value)
    notes = [claim.note]
    if failed := sum(failures[settings].sum() for settings in check.sides):
        notes.append(f"{failed:,} of its runs failed, so it can't count as reproduced.")
    elif math.isnan(obtained):
        notes.append("No run gave a value.")
    cited = plan.config.paper.citation if plan.config.paper and claim.basis == "published" else ""
    return (
        *(check.title, check.metric, claim.statistic, claim.basis, check.value, obtained, error, allowed),
        *(sides.shape[1], holds and not failed),
        *(", ".join(filter(None, [cited, claim.source])), " ".join(filter(None, notes))),
    )


def estimate(sides: NDArray[Any], statistic: str) -> tuple[float, float]:
    """The statistic of the first row less that of a second, and its standard error. Rows are paired."""
    signs, count, function = np.array([1, -1][: len(sides)]), sides.shape[1], getattr(np, statistic)
    obtained = float(signs @ function(sides, axis=1)) if count else math.nan
    if count < 2:
        return obtained, math.nan
    if statistic == "mean":
        error = float((signs @ sides).std(ddof=1) / math.sqrt(count))
        return obtained, error if error > ROUNDING * np.abs(sides).max() else 0.0
    rng = np.random.default_rng(0)
    again = [signs @ function(sides[:, rng.integers(count, size=count)], axis=1) for _ in range(RESAMPLES)]
    return obtained, float(np.std(np.subtract(again, obtained)))


def display(claims: pd.DataFrame) -> Display:
    def row(claim: Any) -> list[str]:
        scale = 10 * min(size for size in (claim.allowed, claim.standard_error, math.inf) if size > 0)
        exact = not math.isfinite(scale)
        obtained, error, allowed = (
            "" if math.isnan(value) else cell_text(value) if exact else shown(value, scale)
            for value in (claim.obtained, claim.standard_error, claim.allowed)
        )
        return [
            claim.claim,
            claim.metric if claim.statistic == "mean" else f"{claim.statistic} {claim.metric}",
            claim.basis,
            cell_text(claim.expected) or "below 0",
            f"{obtained} ± {error}" if claim.standard_error > 0 else obtained,
            allowed,
            "reproduced" if claim.reproduced else "NOT reproduced",
        ]

    header = ["claim", "metric", "basis", "expected", "obtained", "allowed", "verdict"]
    return Display(header, [row(claim) for claim in claims.itertuples()], 3, (~claims["reproduced"]).tolist())


def shown(value: float, scale: float) -> str:
    return number(value, scale) if scale >= 1e-4 else f"{value:.7g}"


def tally(claims: pd.DataFrame) -> str:
    return f"{claims['reproduced'].sum():,} of {len(claims):,} claims reproduced."


def caveats(plan: Plan) -> list[str]:
    """How this run differs from the paper's protocol."""
    paper, done = plan.config.paper, plan.config.replicates
    notes = list(paper.departures) if paper else []
    if paper and paper.replicates and done < paper.replicates:
        notes.append(f"This run has {done:,} replicates, and the paper {paper.replicates:,}.")
    fewer = (
        {m.label: m.most_replicates for m in plan.methods if 1 < m.most_replicates < done} if paper else {}
    )
    if fewer:
        notes.append(
            f"These have fewer replicates: {listing(f'{name} ({n:,})' for name, n in fewer.items())}."
        )
    if done < plan.full_replicates:
        notes.append(
            f"A quick run: {done:,} of the config's {plan.full_replicates:,} replicates, with tolerances "
            f"up to {math.sqrt(plan.full_replicates / done):.1f} times as wide."
        )
    return notes


def plotted(plan: Plan, runs: pd.DataFrame, summary: pd.DataFrame, plot: Plot) -> pd.DataFrame:
    """The summary's rows for a metric, with this statistic as their `mean`, and what was `published`."""
    metric, statistic = plot.metric, plot.statistic
    rows = summary[summary["metric"] == metric].reset_index(drop=True).assign(published=math.nan)
    if statistic != "mean":
        values = pd.DataFrame(
            completed_values(plan, runs)[1][:, [m.label for m in plan.metrics].index(metric)]
        )
        low, high = (values.quantile(q, axis=1) if statistic == "median" else math.nan for q in (0.25, 0.75))
        rows = rows.assign(mean=values.agg(statistic, axis=1), low=low, high=high)
    for check in plan.checks:
        wanted = (check.metric, check.claim.statistic, check.claim.basis) == (metric, statistic, "published")
        if wanted and check.value is not None and len(check.sides[0]) == 1:
            rows.loc[check.sides[0], "published"] = check.value
    return rows[rows["method"].isin(plot.methods or plan.config.methods)]
