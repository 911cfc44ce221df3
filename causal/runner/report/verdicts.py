"""Claims against results."""

import math
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from causal.base.errors import listing
from causal.base.tables import Display
from causal.runner.config.claims import Check, Plot
from causal.runner.config.labels import cell_text
from causal.runner.jobs.estimates import CUT_SHORT, UNCONVERGED
from causal.runner.plan.plan import Plan
from causal.runner.report.summary import completed_values, describe_flags, flagged
from causal.runner.report.tables import number

RESAMPLES = 1000
QUICK_ERRORS = 2  # an ordering has no tolerance to widen, so with fewer replicates it gets these
ROUNDING = 1e-12


class ClaimRow(NamedTuple):
    claim: str
    metric: str
    statistic: str
    basis: str
    expected: float | None
    obtained: float
    standard_error: float
    allowed: float
    n: int
    reproduced: bool
    source: str
    note: str


def judge(plan: Plan, runs: pd.DataFrame) -> pd.DataFrame:
    """A row for each value claimed, and for each neighbouring pair of an ordering."""
    completed, values = completed_values(plan, runs)
    failures, flags = plan.attempts - completed.sum(axis=1), flagged(plan, runs)
    names, rows = [metric.label for metric in plan.metrics], []
    for check in plan.checks:
        settings = [setting for side in check.sides for setting in side]
        # An invalid graph is the method's true answer, so it casts no doubt on what was measured.
        doubts = describe_flags({flag: flags[flag][settings].sum() for flag in (UNCONVERGED, CUT_SHORT)})
        own = values[:, names.index(check.metric)]
        rows.append(verdict(plan, check, own, failed=failures[settings].sum(), doubts=doubts))
    return pd.DataFrame(rows, columns=ClaimRow._fields).astype({"expected": float, "reproduced": bool})


def verdict(plan: Plan, check: Check, values: NDArray[Any], *, failed: int, doubts: str) -> ClaimRow:
    claim = check.claim
    sides = np.array([values[settings].mean(axis=0) for settings in check.sides])
    sides = sides[:, ~np.isnan(sides).any(axis=0)]
    obtained, error = estimate(sides, claim.statistic)
    allowed = allowance(plan, check, error)
    if check.value is None:
        holds = obtained < allowed
    else:
        holds = abs(obtained - check.value) <= allowed + ROUNDING * abs(check.value)
    notes = [claim.note]
    if failed:
        notes.append(f"{failed:,} of its runs failed, so it can't count as reproduced.")
    elif math.isnan(obtained):
        notes.append("No run gave a value.")
    if doubts:
        notes.append(f"Among its runs: {doubts}.")
    cited = plan.config.paper.citation if plan.config.paper and claim.basis == "published" else ""
    return ClaimRow(
        claim=check.title,
        metric=check.metric,
        statistic=claim.statistic,
        basis=claim.basis,
        expected=check.value,
        obtained=obtained,
        standard_error=error,
        allowed=allowed,
        n=sides.shape[1],
        reproduced=holds and not failed,
        source=", ".join(filter(None, [cited, claim.source])),
        note=" ".join(filter(None, notes)),
    )


def allowance(plan: Plan, check: Check, error: float) -> float:
    """The gap that still counts as reproduced. It widens by the root of a quick run's cut in replicates."""
    caps = (plan.pairs[setting][1].most_replicates for side in check.sides for setting in side)
    widening = math.sqrt(max(min(plan.full_replicates, *caps) / plan.config.replicates, 1))
    errors = check.claim.standard_errors
    if check.claim.order and widening > 1:
        errors = max(errors, QUICK_ERRORS)
    ours = 0 if math.isnan(error) else error
    return check.tolerance * widening + errors * math.hypot(ours, check.error)


def estimate(sides: NDArray[Any], statistic: str) -> tuple[float, float]:
    """The statistic of the first row less that of a second, and its standard error. Rows are paired."""
    signs = np.array([1, -1] if len(sides) == 2 else [1])
    count, function = sides.shape[1], getattr(np, statistic)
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
    rows = [row(claim) for claim in claims.itertuples()]
    return Display(header=header, rows=rows, labels=3, shaded=(~claims["reproduced"]).tolist())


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
    fewer = {m.label: m.most_replicates for m in plan.methods if 1 < m.most_replicates < done}
    if paper and fewer:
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
