"""Whether rows with missing cells are dropped or kept."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from causal.base.arrays import Array
from causal.base.errors import DataError, Message, Setting, listing
from causal.data.columns import CategoricalColumn, Column

POLICIES = ("auto", "drop", "error", "em", "testwise")
REMEDIES = Message(
    "Fill the cells, leave those columns out, or use ",
    Setting("missing", "drop"),
    " to drop the rows anyway.",
)
LEAST_SHARE_KEPT = 0.8
MOST_SUGGESTED = 3  # columns to leave out
LEVEL = 0.01  # the chance of refusing a table whose cells are missing completely at random


class Verdict(NamedTuple):
    policy: str  # "drop", "em" or "testwise"
    complete: Array  # flags the rows without holes
    note: str
    objection: str = ""  # to dropping them, where "auto" had one


def judge_holes(columns: Mapping[str, Column], policy: str, *, em_applies: bool = False) -> Verdict | None:
    """What becomes of the rows with missing cells, or None if there are none."""
    holes = {name: column.missing for name, column in columns.items() if not column.is_complete}
    if not holes:
        return None
    complete = ~np.logical_or.reduce(list(holes.values()))
    where = listing(f"{name} ({missing.sum():,})" for name, missing in holes.items())
    share = f"{(~complete).sum():,} of {len(complete):,} rows"
    objection = ""
    if policy == "testwise":
        note = f"Each test uses the rows that have its columns. Cells are missing in {where}."
        return Verdict(policy, complete, note)
    if policy == "error":
        objection = "missing='error' allows none"
    elif policy == "em" and not em_applies:
        objection = "missing='em' needs columns that are all continuous or all categorical, and known targets"
    elif policy == "auto" and complete.mean() < LEAST_SHARE_KEPT:
        objection = f"dropping them would leave under {LEAST_SHARE_KEPT:.0%} of the table"
    elif policy == "auto" and (cause := related_column(columns, complete)):
        objection = f"which rows they are depends on {cause!r}, so dropping them could invent edges"
    if not objection and policy != "em":
        return Verdict("drop", complete, f"Dropped {share} for missing cells, in {where}.")
    if objection:
        objection = f"{share} have missing cells, in {where}, and {objection}."
        objection = Message(objection, way_out(columns, holes) if policy == "auto" else "")
    if policy == "error" or not em_applies:
        raise DataError(objection, " ", REMEDIES, f" The choices are: {listing(POLICIES)}.")
    note = f"Kept {share} with missing cells, in {where}. EM assumes that they are missing at random."
    return Verdict("em", complete, note, objection)


def way_out(columns: Mapping[str, Column], holes: Mapping[str, Array]) -> str:
    """A few columns to leave out, if the rest would then be complete enough, or of one type for EM."""
    worst = sorted(holes, key=lambda name: -holes[name].sum())
    if sparse := [name for name in worst if 1 - holes[name].mean() < LEAST_SHARE_KEPT]:
        lost = np.logical_or.reduce([holes[name] for name in worst[len(sparse) :]])
        if len(sparse) <= MOST_SUGGESTED and 1 - lost.mean() >= LEAST_SHARE_KEPT:
            rest = {name: column for name, column in columns.items() if name not in sparse}
            must_drop = lost.any() and related_column(rest, ~lost)
            also = Message(" and ", Setting("missing", "drop")) if must_drop else ""
            return Message(
                " Use ",
                Setting("exclude", sparse),
                also,
                f" to do without the emptiest, which costs {lost.sum():,} rows.",
            )
    numeric = {
        name: not isinstance(column, CategoricalColumn) for name, column in columns.items() if column.varies
    }
    rarer = min(([name for name in numeric if numeric[name] == kind] for kind in (True, False)), key=len)
    if 0 < len(rarer) <= min(MOST_SUGGESTED, len(numeric) / 4):
        return Message(
            " Use ", Setting("exclude", rarer), " to leave columns of one type, whose rows EM can keep."
        )
    return ""


def related_column(columns: Mapping[str, Column], complete: Array) -> str | None:
    """The column whose observed values differ most between complete and other rows, if any clearly does."""
    p_values = {}
    for name, column in columns.items():
        observed = ~column.missing
        if (dropped := ~complete[observed]).any():
            p_values[name] = difference(
                column.values[observed], dropped, isinstance(column, CategoricalColumn)
            )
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
