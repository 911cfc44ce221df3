"""Tests by regression on the rows themselves: for mixed tables, and for columns with missing cells.

Categorical conditioners and conditions split the rows into strata, each with its own means. Continuous ones
are regressed out. What is left of x and y, or of their indicators, is then tested for any correlation.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from causal.checks import require_memory
from causal.data.columns import Column
from causal.data.counts import refine, renumbering_space
from causal.data.moments import SINGULAR
from causal.data.table import Data
from causal.independence.gaussian import bartlett, fisher_z
from causal.independence.seam import StateMaker, Test, independence, invariance
from causal.kernels.jit import Array, implements, inline, inner, reduction
from causal.kernels.special import log_chi2_tail
from causal.kernels.threads import Crew

BENDS = 3  # powers of a sigmoid of each continuous conditioner, since a probability can't be linear in it
NONE: Any = np.int64(0)  # not a literal, for which Numba would compile each callee again


class RowTest(NamedTuple):
    is_fisher: bool
    values: Array  # by variable: standardised numbers, or positions among the states; NaN where missing
    states: Array  # 0 for a continuous variable
    of_row: Array
    kept: Array  # scratch from here on: the rows in use
    is_left_out: Array
    labels: Array  # the stratum of each kept row
    codes: Array
    renumbering: Array
    counts: Array  # by stratum
    sums: Array
    basis: Array  # orthonormal columns over the kept rows
    last: Array


@dataclass(frozen=True)
class Mixed(Test):
    """Wilks' likelihood ratio, with Bartlett's correction, for continuous and categorical columns alike."""

    def prepare(self, data: Data, crew: Crew) -> StateMaker:
        return prepare_rows(data, data.cells(data.variables), is_fisher=False)

    def most_given(self, data: Data) -> int:
        return max(data.rows - len(data.sizes) - 3, 0)


def prepare_rows(data: Data, columns: Sequence[Column], *, is_fisher: bool) -> StateMaker:
    rows, values, states = data.rows, np.full((len(columns), data.rows), np.nan), []
    for row, column in zip(values, columns, strict=True):
        cells = column.values[present := ~column.missing]
        if column.states is None:
            row[present], count = (cells - cells.mean()) / cells.std(), 0
        else:
            distinct, row[present] = np.unique(cells, return_inverse=True)
            count = len(distinct)
        states.append(count)
    widest = sum(sorted(states)[-2:]) + 3
    require_memory(16 * widest * rows, "Testing the columns with most categories", "Merge their categories.")
    strata = max(rows, len(data.sizes))
    return lambda given: RowTest(
        is_fisher,
        values,
        np.array(states),
        data.conditions.of_row,
        kept=np.empty(rows, np.int64),
        is_left_out=np.empty(len(data.sizes), np.bool_),
        labels=np.empty(rows, np.int64),
        codes=np.empty(rows, np.int64),
        renumbering=renumbering_space(rows),
        counts=np.empty(strata),
        sums=np.empty(strata),
        basis=np.empty((widest + given * (BENDS + 1), rows)),
        last=np.empty(2),
    )


@inner
def keep_rows(test: RowTest, x: int, y: int, given: Array, left_out: Array) -> int:
    """List the rows of the conditions in use that have all these variables, and return their number."""
    for condition in range(len(test.is_left_out)):
        test.is_left_out[condition] = False
    for condition in left_out:
        test.is_left_out[condition] = True
    rows = 0
    for row in range(len(test.of_row)):
        total = test.values[x, row] + test.values[y, row]
        for z in given:
            total += test.values[z, row]
        test.kept[rows] = row
        rows += total == total and not test.is_left_out[test.of_row[row]]
    return rows


@inner
def stratify(test: RowTest, rows: int, given: Array, by_condition: bool) -> int:
    """Label and count the kept rows by stratum. Returns a bound on the labels."""
    bound = len(test.is_left_out) if by_condition else 1
    for i in range(rows):
        test.labels[i] = test.of_row[test.kept[i]] * by_condition
    for z in given:
        if test.states[z]:
            for i in range(rows):
                test.codes[i] = test.values[z, test.kept[i]]
            bound = refine(test.labels[:rows], bound, test.codes, test.states[z], test.renumbering)
    for label in range(bound):
        test.counts[label] = 0
    for i in range(rows):
        test.counts[test.labels[i]] += 1
    return bound


@reduction
def dot(a: Array, b: Array, rows: int) -> float:
    total = 0.0
    for i in range(rows):
        total += a[i] * b[i]
    return total


@inner
def regress(basis: Array, column: Array, start: int, end: int, rows: int) -> None:
    for j in range(start, end):
        other = basis[j]
        slope = dot(column, other, rows)
        for i in range(rows):
            column[i] -= slope * other[i]


@inner
def normalise(column: Array, rows: int, negligible: float) -> float:
    """Returns the squared length that it had, or 0 if that was negligible."""
    length = dot(column, column, rows)
    if length <= negligible:
        return 0.0
    factor = 1 / math.sqrt(length)
    for i in range(rows):
        column[i] *= factor
    return length


@inner
def admit(test: RowTest, rows: int, bound: int, shared: int, start: int, end: int) -> int:
    """Keep what the strata, the shared columns and those from `start` leave of column `end`, if anything."""
    column = test.basis[end]
    if bound == 1:
        test.sums[0] = total_of(column, rows)
    else:
        for label in range(bound):
            test.sums[label] = 0
        for i in range(rows):
            test.sums[test.labels[i]] += column[i]
    for label in range(bound):
        test.sums[label] /= test.counts[label]
    for i in range(rows):
        column[i] -= test.sums[test.labels[i]]
    regress(test.basis, column, 0, shared, rows)
    regress(test.basis, column, start, end, rows)
    return end + (normalise(column, rows, SINGULAR * rows) > 0)


@reduction
def total_of(column: Array, rows: int) -> float:
    total = 0.0
    for i in range(rows):
        total += column[i]
    return total


@inner
def add_variable(
    test: RowTest, v: int, bends: int, rows: int, bound: int, shared: int, start: int, end: int
) -> int:
    values, states = test.values[v], test.states[v]
    for part in range(states - 1 if states else 1 + bends):
        column = test.basis[end]
        for i in range(rows):
            column[i] = values[test.kept[i]]
        for i in range(rows if states or part else 0):
            value = column[i]
            column[i] = value == part if states else (value / math.sqrt(1 + value * value)) ** part
        end = admit(test, rows, bound, shared, start, end)
    return end


@inline
def noise_ratio(test: RowTest, rows: int, shared: int, middle: int, end: int) -> float:
    """The expected squared product of a column of x and one of y, whose noise may vary by row."""
    total = 0.0
    for i in range(rows):
        of_x = of_y = 0.0
        for j in range(shared, middle):
            of_x += test.basis[j, i] ** 2
        for j in range(middle, end):
            of_y += test.basis[j, i] ** 2
        count = test.counts[test.labels[i]]
        total += of_x * of_y * count / max(count - 1, 1)
    return total / ((middle - shared) * (end - middle))


@inner
def regression_test(test: RowTest, x: int, condition: int, y: int, given: Array, left_out: Array) -> float:
    """Of x against y or, unless it is negative, of the condition against y."""
    rows, basis = keep_rows(test, x, y, given, left_out), test.basis
    bound, are_categorical = stratify(test, rows, given, condition < 0), test.states[x] * test.states[y] > 0
    shared = NONE
    for z in given:
        if not test.states[z]:
            shared = add_variable(test, z, BENDS * are_categorical, rows, bound, NONE, NONE, shared)
    middle = shared
    if condition < 0:
        middle = add_variable(test, x, NONE, rows, bound, shared, shared, shared)
    else:  # the condition may shift y, and change the slopes of a continuous one
        for j in range(-1, 0 if are_categorical else shared):
            for i in range(rows):
                basis[middle, i] = (test.of_row[test.kept[i]] == condition) * (basis[j, i] if j >= 0 else 1.0)
            middle = admit(test, rows, bound, shared, shared, middle)
    end = add_variable(test, y, NONE, rows, bound, shared, middle, middle)
    free, dof = rows - shared, (middle - shared) * (end - middle)
    for label in range(bound):
        free -= test.counts[label] > 0
    test.last[0] = test.last[1] = 0
    if dof == 0 or free <= end - shared:
        return 0.0
    if test.is_fisher and condition < 0:
        return fisher_z(dot(basis[shared], basis[middle], rows), free - 2, test.last)
    inflation = max(free * noise_ratio(test, rows, shared, middle, end), 1) if are_categorical else 1.0
    log_ratio = 0.0
    for j in range(middle, end):
        regress(basis, basis[j], shared, j, rows)
        log_ratio -= math.log(max(normalise(basis[j], rows, 1e-16), 1e-16))
    statistic = (free - (end - shared + 1) / 2) * max(log_ratio, 0) / inflation
    if condition >= 0 and not are_categorical:  # or it may change the spread
        own, own_rows, share = 0.0, 0, (free - dof) / rows
        for i in range(rows):
            if test.of_row[test.kept[i]] == condition:
                own += basis[middle, i] ** 2
                own_rows += 1
        if min(own_rows, rows - own_rows) > dof + 1:
            own_dof = (own_rows - dof) * share
            statistic += bartlett(max(own, 1e-16), own_dof, max(1 - own, 1e-16), free - dof - own_dof)
            dof += 1
    test.last[0], test.last[1] = statistic, dof
    return log_chi2_tail(statistic, float(dof))


@implements(independence, RowTest, inline=True)
def test_variables(test: RowTest, x: int, y: int, given: Array, left_out: Array) -> float:
    return regression_test(test, x, NONE - 1, y, given, left_out)


@implements(invariance, RowTest, inline=True)
def test_condition(test: RowTest, condition: int, y: int, given: Array, left_out: Array) -> float:
    return regression_test(test, y, condition, y, given, left_out)
