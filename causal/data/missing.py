"""Which rows with missing cells may be dropped."""

from collections.abc import Mapping

import numpy as np

from causal.checks import DataError, listing
from causal.data.columns import Column
from causal.kernels.jit import Array

POLICIES = ("auto", "drop", "error", "testwise")
LEAST_SHARE_KEPT = 0.8
LEVEL = 0.01  # the chance of refusing a table whose cells are missing completely at random


def complete_rows(columns: Mapping[str, Column], policy: str) -> tuple[Array, str] | None:
    """A mask of the rows to keep and a note, or None if no cell is missing."""
    holes = {name: column.missing for name, column in columns.items() if not column.is_complete}
    if not holes:
        return None
    complete = ~np.logical_or.reduce(list(holes.values()))
    where = listing(f"{name} ({missing.sum():,})" for name, missing in holes.items())
    share = f"{(~complete).sum():,} of {len(complete):,} rows"
    if policy == "testwise":
        note = f"Each test uses the rows that have its columns. Cells are missing in {where}."
        return np.ones_like(complete), note
    objection = "missing='error' allows none" if policy == "error" else None
    if policy == "auto" and complete.mean() < LEAST_SHARE_KEPT:
        objection = f"dropping them would leave under {LEAST_SHARE_KEPT:.0%} of the table"
    elif policy == "auto" and (cause := related_column(columns, complete)):
        objection = f"which rows they are depends on {cause!r}, so dropping them could invent edges"
    if objection:
        raise DataError(
            f"{share} have missing cells, in {where}, and {objection}. {remedies(holes)} "
            f"The choices are: {listing(POLICIES)}."
        )
    return complete, f"Dropped {share} for missing cells, in {where}."


def remedies(holes: Mapping[str, Array]) -> str:
    """Names the emptiest columns, if enough rows are complete without them."""
    left, emptiest = sorted(holes, key=lambda name: holes[name].sum()), []
    while left and np.logical_or.reduce([holes[name] for name in left]).mean() > 1 - LEAST_SHARE_KEPT:
        emptiest.append(left.pop())
    leave = f"Set exclude={emptiest} to do without the emptiest, or" if 0 < len(emptiest) <= 5 else "Set"
    return (
        f"{leave} missing='drop' to drop the rows anyway. With the method pc or fci, missing='testwise' "
        "uses them all."
    )


def related_column(columns: Mapping[str, Column], complete: Array) -> str | None:
    """The column whose observed values differ most between complete and other rows, if any clearly does."""
    p_values = {}
    for name, column in columns.items():
        observed = ~column.missing
        if (dropped := ~complete[observed]).any():
            p_values[name] = difference(column.values[observed], dropped, column.states is not None)
    clear = [name for name, p in p_values.items() if p * len(p_values) < LEVEL]
    return min(clear, key=p_values.__getitem__, default=None)


def difference(values: Array, dropped: Array, categorical: bool) -> float:
    """A p-value for the dropped rows being a random choice. It holds its level however few they are."""
    from scipy import stats

    if categorical:
        totals = np.bincount(values)
        hits = np.bincount(values[dropped], minlength=len(totals))
        return float(stats.hypergeom.sf(hits - 1, len(values), totals, dropped.sum()).min() * len(totals))
    # The distance from the median catches losses at both ends, which leave the middle rank in place.
    views = (values, np.abs(values - np.median(values)))
    return 2 * min(float(np.nan_to_num(stats.mannwhitneyu(v[dropped], v[~dropped])[1], nan=1)) for v in views)
