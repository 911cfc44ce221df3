"""Tests by regression on the rows themselves: for mixed tables, and for columns with missing cells.

Categorical conditioners and conditions split the rows into strata, each with its own means. Continuous ones
are regressed out. What is left of x and y, or of their indicators, is then tested for any correlation.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from causal.base.arrays import Array
from causal.base.memory import require_memory
from causal.data.columns import CategoricalColumn, Column
from causal.data.table import Data
from causal.independence.regression.design import (
    ZERO,
    Design,
    add_variable,
    admit,
    dot,
    new_design,
    orthonormalise,
    stratify,
)
from causal.independence.regression.softmax import fit_softmax
from causal.independence.regression.statistics import bartlett, fisher_z
from causal.independence.seam import StateMaker, Test, independence, invariance
from causal.kernels.jit import implements, inline, inner
from causal.kernels.special import log_chi2_tail
from causal.kernels.threads import Crew

SPARE = 5  # lines of the basis that the logistic fit takes as scratch


class RowTest(NamedTuple):
    is_fisher: bool
    values: Array  # by variable: standardised numbers, or positions among the states; NaN where missing
    states: Array  # 0 for a continuous variable
    of_row: Array
    is_left_out: Array  # scratch
    design: Design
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
        if not isinstance(column, CategoricalColumn):
            row[present], count = (cells - cells.mean()) / cells.std(), 0
        else:
            distinct, row[present] = np.unique(cells, return_inverse=True)
            count = len(distinct)
        states.append(count)
    widest = 2 * sum(sorted(states)[-2:]) + SPARE + 3
    require_memory(16 * widest * rows, "Testing the columns with most categories", "Merge their categories.")
    shared = (is_fisher, values, np.array(states), data.conditions.of_row)
    return lambda given: RowTest(
        *shared, np.empty(len(data.sizes), np.bool_), new_design(rows, widest + 2 * given), np.empty(2)
    )


@inline
def keep_rows(test: RowTest, x: int, y: int, given: Array, left_out: Array, by_condition: bool) -> int:
    """List the rows of the conditions in use that have all these variables, and return their number."""
    design, total = test.design, test.design.basis[0]
    for condition in range(len(test.is_left_out)):
        test.is_left_out[condition] = False
    for condition in left_out:
        test.is_left_out[condition] = True
    for row in range(len(total)):
        total[row] = test.values[x, row] + test.values[y, row]
    for z in given:
        for row in range(len(total)):
            total[row] += test.values[z, row]
    rows = 0
    for row in range(len(total)):
        design.kept[rows], design.labels[rows] = row, test.of_row[row] * by_condition
        rows += (total[row] == total[row]) > test.is_left_out[test.of_row[row]]
    design.counts[0], design.counts[1] = rows, len(test.is_left_out) if by_condition else 1
    return rows


@inner
def add_probabilities(design: Design, values: Array, states: int, linear: int, end: int) -> int:
    """Admit a categorical variable's chances given the first columns, in which they can't be linear.

    If the logistic model holds for either of x and y, what is left of it is then unrelated to the set.
    """
    rows, basis, first = design.counts[0], design.basis, end
    for i in range(rows):
        design.codes[i] = values[design.kept[i]]
    chances, scratch = basis[first : first + states], basis[first + states : first + states + SPARE]
    fit_softmax(design, basis[:linear], chances, scratch)
    for state in range(states - 1):
        for i in range(rows):
            basis[end, i] = chances[state, i]
        end = admit(design, end, end, end)
    return end


@inline
def noise_ratio(design: Design, shared: int, middle: int, end: int) -> float:
    """The expected squared product of a column of x and one of y, whose noise may vary by row."""
    total = 0.0
    for i in range(design.counts[0]):
        of_x = of_y = 0.0
        for j in range(shared, middle):
            of_x += design.basis[j, i] ** 2
        for j in range(middle, end):
            of_y += design.basis[j, i] ** 2
        size = design.sizes[design.labels[i]]
        total += of_x * of_y * size / max(size - 1, 1)
    return total / ((middle - shared) * (end - middle))


@inner
def regression_test(test: RowTest, x: int, condition: int, y: int, given: Array, left_out: Array) -> float:
    """Of x against y or, unless it is negative, of the condition against y."""
    design, basis, values, states = test.design, test.design.basis, test.values, test.states
    rows, are_categorical = keep_rows(test, x, y, given, left_out, condition < 0), states[x] * states[y] > 0
    test.last[0] = test.last[1] = 0
    if rows < 3:
        return 0.0
    strata, linear = stratify(design, values, states, given), ZERO
    for z in given:
        if not states[z]:
            linear = add_variable(design, values[z], ZERO, linear, linear, linear)
    shared = linear
    for i in range(1 + (x != y) if are_categorical and linear else 0):
        shared = add_probabilities(design, values[x if i else y], states[x if i else y], linear, shared)
    middle = shared
    if condition < 0:
        middle = add_variable(design, values[x], states[x], shared, shared, shared)
    else:  # the condition may shift y, and change its slopes
        for j in range(-1, linear):
            for i in range(rows):
                basis[middle, i] = (test.of_row[design.kept[i]] == condition) * (
                    basis[j, i] if j >= 0 else 1.0
                )
            middle = admit(design, shared, shared, middle)
    end = add_variable(design, values[y], states[y], shared, middle, middle)
    free, dof = rows - strata - shared, (middle - shared) * (end - middle)
    if dof == 0 or free <= end - shared:
        return 0.0
    if test.is_fisher and condition < 0:
        return fisher_z(dot(basis[shared], basis[middle], rows), free - 2, test.last)
    inflation = max(free * noise_ratio(design, shared, middle, end), 1) if are_categorical else 1.0
    log_ratio = 0.0
    for j in range(middle, end):
        log_ratio -= math.log(orthonormalise(design, ZERO, shared, j))
    statistic = (free - (end - shared + 1) / 2) * max(log_ratio, 0) / inflation
    if condition >= 0 and not are_categorical:  # or it may change the spread
        own, own_rows = 0.0, 0
        for i in range(rows):
            if test.of_row[design.kept[i]] == condition:
                own += basis[middle, i] ** 2
                own_rows += 1
        if min(own_rows, rows - own_rows) > dof + 1:
            own_dof = (own_rows - dof) * (free - dof) / (rows - 2 * dof)
            statistic += bartlett(max(own, 1e-16), own_dof, max(1 - own, 1e-16), free - dof - own_dof)
            dof += 1
    test.last[0], test.last[1] = statistic, dof
    return log_chi2_tail(statistic, float(dof))


@implements(independence, RowTest, inline=True)
def test_variables(test: RowTest, x: int, y: int, given: Array, left_out: Array) -> float:
    return regression_test(test, x, ZERO - 1, y, given, left_out)


@implements(invariance, RowTest, inline=True)
def test_condition(test: RowTest, condition: int, y: int, given: Array, left_out: Array) -> float:
    return regression_test(test, y, condition, y, given, left_out)
