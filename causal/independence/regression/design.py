"""The design matrix of one regression on the rows, built a column at a time.

Categorical conditioners split the rows into strata. Every column is centred within them, and made orthonormal
to those before it.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from causal.base.arrays import Array
from causal.data.counts import refine, renumbering_space
from causal.kernels.jit import inner, reduction
from causal.kernels.special import SINGULAR

ZERO: Any = np.int64(0)  # not a literal, for which Numba would compile each callee again


class RowDesign(NamedTuple):
    counts: Array  # of the rows in use, and a bound on their labels
    kept: Array  # those rows
    labels: Array  # their strata
    sizes: Array  # by stratum
    sums: Array  # scratch by stratum
    codes: Array  # scratch by row
    renumbering: Array
    basis: Array


def new_design(rows: int, width: int) -> RowDesign:
    return RowDesign(
        counts=np.zeros(2, np.int64),
        kept=np.empty(rows, np.uint32),
        labels=np.empty(rows, np.uint32),
        sizes=np.empty(rows),
        sums=np.empty((2, rows)),
        codes=np.empty(rows, np.uint32),
        renumbering=renumbering_space(rows),
        basis=np.empty((width, rows)),
    )


@inner
def stratify(design: RowDesign, values: Array, states: Array, given: Array) -> int:
    """Split the labels by the categorical ones among these variables. Returns the number of strata."""
    rows, bound = design.counts[0], design.counts[1]
    for z in given:
        if states[z]:
            for i in range(rows):
                design.codes[i] = values[z, design.kept[i]]
            bound = refine(design.labels[:rows], bound, design.codes, states[z], design.renumbering)
    design.counts[1], occupied = bound, 0
    if bound == 1:
        design.sizes[0] = rows
    else:
        for label in range(bound):
            design.sizes[label] = 0
        for i in range(rows):
            design.sizes[design.labels[i]] += 1
    for label in range(bound):
        occupied += design.sizes[label] > 0
    return occupied


@reduction
def dot(a: Array, b: Array, rows: int) -> float:
    total = 0.0
    for i in range(rows):
        total += a[i] * b[i]
    return total


@reduction
def sum_by_stratum(design: RowDesign, column: Array, sums: Array) -> None:
    rows, bound = design.counts[0], design.counts[1]
    if bound == 1:  # which vectorises
        total = 0.0
        for i in range(rows):
            total += column[i]
        sums[0] = total
    else:
        for label in range(bound):
            sums[label] = 0
        for i in range(rows):
            sums[design.labels[i]] += column[i]


@inner
def centre(design: RowDesign, column: Array) -> None:
    means = design.sums[0]
    sum_by_stratum(design, column, means)
    for label in range(design.counts[1]):
        means[label] /= design.sizes[label]
    for i in range(design.counts[0]):
        column[i] -= means[design.labels[i]]


@inner
def orthonormalise(design: RowDesign, shared: int, start: int, end: int) -> float:
    """Column `end`, against the first `shared` and those from `start`. Returns its squared residual."""
    rows, column = design.counts[0], design.basis[end]
    for j in range(end):
        if j < shared or j >= start:
            other = design.basis[j]
            slope = dot(column, other, rows)
            for i in range(rows):
                column[i] -= slope * other[i]
    length = max(dot(column, column, rows), 1e-30)
    factor = 1 / math.sqrt(length)
    for i in range(rows):
        column[i] *= factor
    return length


@inner
def admit(design: RowDesign, shared: int, start: int, end: int) -> int:
    """Take column `end` into the block from `start`, unless it adds nothing. Returns the block's new end."""
    centre(design, design.basis[end])
    return end + (orthonormalise(design, shared, start, end) > SINGULAR * design.counts[0])


@inner
def add_variable(design: RowDesign, values: Array, states: int, shared: int, start: int, end: int) -> int:
    """Admit a continuous variable, or the indicators of a categorical one."""
    columns = states - 1 if states else 1
    for state in range(columns):
        column = design.basis[end]
        for i in range(design.counts[0]):
            value = values[design.kept[i]]
            column[i] = value == state if states else value
        end = admit(design, shared, start, end)
    return end
