"""BDeu and BIC for all families at once.

Being score-equivalent, each is the difference of a potential: s(v, P) = Q(P + v) - Q(P), where Q(X) depends
on the table of the variables X alone. So all nodes share one pass over the sets, in which each table refines
that of a set with one variable less.
"""

from typing import NamedTuple

import numpy as np

from causal.base.arrays import Array
from causal.data.conditions import Group
from causal.data.table import Data
from causal.kernels.bits import lowest, population
from causal.kernels.jit import inline, inner, kernel
from causal.kernels.special import log, log_gamma
from causal.kernels.threads import Crew

SMALL = 32  # cells with fewer rows are tallied by their count, so that each count's term is computed once


@inline
def term(is_bic: bool, prior: float, count: float) -> float:
    """What a cell or a configuration contributes, once its value at a count of zero is taken off."""
    return count * log(count if count > 1 else 1.0) if is_bic else log_gamma(prior + count)


class TableStack(NamedTuple):
    """A stack of tables, each with one more variable. A row that is alone in its cell stays so, and is
    dropped."""

    codes: Array  # of the distinct rows
    repeats: Array
    states: Array
    rows: Array  # by depth
    cell_of: Array
    lengths: Array
    cells: Array  # how many there are, at each depth
    counts: Array  # scratch, all zero between uses
    numbers: Array
    with_count: Array


def potential(data: Data, is_bic: bool, weight: float, group: Group, most: int, crew: Crew) -> Array:
    """Q(X) on this group's rows, for each set X of at most `most` variables."""
    columns = data.codes.values[:, np.isin(data.conditions.of_row, group)]
    as_bytes = np.ascontiguousarray(columns.T).view(f"V{columns.itemsize * len(columns)}").ravel()
    _, first, repeats = np.unique(as_bytes, return_index=True, return_counts=True)
    codes, states = np.ascontiguousarray(columns[:, first]), data.codes.states
    out, depths = np.zeros(2 ** len(columns)), len(columns) + 1

    def fill(start: int) -> None:
        tables = TableStack(
            codes=codes,
            repeats=repeats.astype(np.uint32),
            states=states,
            rows=np.tile(np.arange(len(first), dtype=np.uint32), (depths, 1)),
            cell_of=np.zeros((depths, len(first)), np.uint32),
            lengths=np.full(depths, len(first)),
            cells=np.ones(depths, np.int64),
            counts=np.zeros(len(first) * states.max(), np.uint32),
            numbers=np.empty(len(first) * states.max(), np.uint32),
            with_count=np.zeros(SMALL, np.uint32),
        )
        fill_potential(tables, is_bic, weight, most, start, out[start : start + step], crew.stop)

    step = max(len(out) // 32, min(len(out), 1024))
    crew.map(fill, range(0, len(out), step))
    out[0] = term_of_all(is_bic, weight, float(repeats.sum()))
    return out


@inline
def sum_of_cell(is_bic: bool, prior: float, count: float) -> float:
    return term(is_bic, prior, count) - term(is_bic, prior, 0.0)


@kernel
def term_of_all(is_bic: bool, weight: float, rows: float) -> float:
    return sum_of_cell(is_bic, weight, rows) - weight * is_bic


@inner
def split_cells(
    tables: TableStack, depth: int, variable: int, is_bic: bool, prior: float, rows: int
) -> float:
    """Refine the table at this depth into the next, and return the sum over its cells."""
    counts, numbers, with_count = tables.counts, tables.numbers, tables.with_count
    old_rows, old_cells = tables.rows[depth, : tables.lengths[depth]], tables.cell_of[depth]
    new_rows, new_cells = tables.rows[depth + 1], tables.cell_of[depth + 1]
    column, states = tables.codes[variable], np.uint32(tables.states[variable])
    for i, row in enumerate(old_rows):
        new_cells[i] = old_cells[i] * states + column[row]
        counts[new_cells[i]] += tables.repeats[row]
    total, cells = 0.0, 0
    for key in range(tables.cells[depth] * states):
        count, counts[key] = counts[key], 0
        cells += count > 1
        numbers[key] = cells * (count > 1)  # from 1, so that 0 can mark a dropped row
        rows -= count * (count > 1)
        if count < SMALL:
            with_count[count] += 1
        else:
            total += sum_of_cell(is_bic, prior, float(count))
    with_count[1], length = rows, 0
    for count in range(SMALL):
        if count and with_count[count]:
            total += with_count[count] * sum_of_cell(is_bic, prior, float(count))
        with_count[count] = 0
    for i, row in enumerate(old_rows):
        number = numbers[new_cells[i]]
        new_rows[length], new_cells[length] = row, number - 1
        length += number > 0
    tables.lengths[depth + 1], tables.cells[depth + 1] = length, cells
    return total


@kernel
def fill_potential(
    tables: TableStack, is_bic: bool, weight: float, most: int, start: int, out: Array, stop: Array
) -> None:
    """For the sets from `start` on. In counting order, a set less its lowest variable is still on the
    stack."""
    rows, subset = 0, 0
    for repeats in tables.repeats:
        rows += repeats
    while not stop[0]:
        missing = start & ~subset
        if missing:  # first build the stack up to the start, from its highest variable down
            while missing & missing - 1:
                missing &= missing - 1
            subset |= missing
        else:
            subset += subset & -subset if population(subset) >= most else 1
        if not 0 < subset < start + len(out) or population(subset) > most:
            return
        size = 1.0
        for variable, states in enumerate(tables.states):
            size *= states if subset >> variable & 1 else 1
        total = split_cells(tables, population(subset) - 1, lowest(subset), is_bic, weight / size, rows)
        if subset >= start:
            out[subset - start] = total - weight * size * is_bic
