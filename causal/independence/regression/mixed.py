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
from causal.data.regression import standardised
from causal.data.table import Data
from causal.independence.regression.design import (
    ZERO,
    RowDesign,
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

SPARE = 5  # columns of the basis that the logistic fit takes as scratch
LEAST_ROWS = 3
LEAST_SHARE = 1e-16  # of the residual sum of squares, so that its logarithm is finite


class RowTest(NamedTuple):
    is_fisher: bool
    values: Array  # by variable: standardised numbers, or positions among the states; NaN where missing
    states: Array  # 0 for a continuous variable
    of_row: Array
    is_left_out: Array  # scratch
    design: RowDesign
    last: Array


class Conditioners(NamedTuple):
    """What is regressed out of both sides. It takes the first columns of the basis."""

    linear: int  # how many columns the continuous variables take
    width: int  # the same, with the probabilities of categorical x and y
    dof: int  # that the rows have left


class Sides(NamedTuple):
    """The columns of the basis that are tested against each other: from start to middle, and on to end."""

    start: int
    middle: int
    end: int


@dataclass(frozen=True)
class MixedTest(Test):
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
            row[present], count = standardised(cells), 0
        else:
            distinct, row[present] = np.unique(cells, return_inverse=True)
            count = len(distinct)
        states.append(count)
    widest = 2 * sum(sorted(states)[-2:]) + SPARE + 3
    require_memory(16 * widest * rows, "Testing the columns with most categories", "Merge their categories.")
    return lambda given: RowTest(
        is_fisher=is_fisher,
        values=values,
        states=np.array(states),
        of_row=data.conditions.of_row,
        is_left_out=np.empty(len(data.sizes), np.bool_),
        design=new_design(rows, widest + 2 * given),
        last=np.empty(2),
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
def add_probabilities(design: RowDesign, values: Array, states: int, linear: int, end: int) -> int:
    """Admit a categorical variable's probabilities given the first columns, in which they can't be linear.

    If the logistic model holds for either of x and y, what is left of it is then unrelated to the set.
    """
    rows, basis, first = design.counts[0], design.basis, end
    for i in range(rows):
        design.codes[i] = values[design.kept[i]]
    probabilities, scratch = basis[first : first + states], basis[first + states : first + states + SPARE]
    fit_softmax(design, basis[:linear], probabilities, scratch)
    for state in range(states - 1):
        for i in range(rows):
            basis[end, i] = probabilities[state, i]
        end = admit(design, end, end, end)
    return end


@inner
def condition_on(test: RowTest, x: int, y: int, given: Array, left_out: Array) -> Conditioners:
    """Choose the rows, and start the basis. If x is y, conditions are compared, and so make no strata."""
    design, values, states = test.design, test.values, test.states
    test.last[0] = test.last[1] = 0
    rows = keep_rows(test, x, y, given, left_out, x != y)
    if rows < LEAST_ROWS:
        return Conditioners(linear=ZERO, width=ZERO, dof=ZERO)
    strata, linear = stratify(design, values, states, given), ZERO
    for z in given:
        if not states[z]:
            linear = add_variable(design, values[z], ZERO, linear, linear, linear)
    width = linear
    if states[x] and states[y] and linear:
        width = add_probabilities(design, values[y], states[y], linear, width)
        if x != y:
            width = add_probabilities(design, values[x], states[x], linear, width)
    return Conditioners(linear=linear, width=width, dof=rows - strata - width)


@inline
def add_side(test: RowTest, variable: int, conditioners: Conditioners, start: int) -> int:
    """Put what the conditioners leave of a variable in the columns from the start. Returns their end."""
    return add_variable(
        test.design, test.values[variable], test.states[variable], conditioners.width, start, start
    )


@inline
def add_both_sides(test: RowTest, x: int, y: int, conditioners: Conditioners) -> Sides:
    middle = add_side(test, x, conditioners, conditioners.width)
    return Sides(start=conditioners.width, middle=middle, end=add_side(test, y, conditioners, middle))


@inline
def add_condition(test: RowTest, condition: int, conditioners: Conditioners) -> int:
    """Columns by which a condition may shift y, and change each of its slopes. Returns their end."""
    design, basis, start = test.design, test.design.basis, conditioners.width
    for i in range(design.counts[0]):
        basis[start, i] = test.of_row[design.kept[i]] == condition
    end = admit(design, start, start, start)
    for j in range(conditioners.linear):
        for i in range(design.counts[0]):
            basis[end, i] = (test.of_row[design.kept[i]] == condition) * basis[j, i]
        end = admit(design, start, start, end)
    return end


@inline
def count_constraints(sides: Sides) -> int:
    return (sides.middle - sides.start) * (sides.end - sides.middle)


@inline
def is_testable(sides: Sides, conditioners: Conditioners) -> bool:
    return count_constraints(sides) > 0 and conditioners.dof > sides.end - sides.start


@inline
def noise_ratio(design: RowDesign, sides: Sides) -> float:
    """The expected squared product of a column of x and one of y, whose noise may vary by row."""
    total = 0.0
    for i in range(design.counts[0]):
        of_x = of_y = 0.0
        for j in range(sides.start, sides.middle):
            of_x += design.basis[j, i] ** 2
        for j in range(sides.middle, sides.end):
            of_y += design.basis[j, i] ** 2
        size = design.sizes[design.labels[i]]
        total += of_x * of_y * size / max(size - 1, 1)
    return total / count_constraints(sides)


@inner
def wilks_statistic(design: RowDesign, sides: Sides, dof: int, are_categorical: bool) -> float:
    """With Bartlett's correction. It leaves the second side's residuals in that side's columns."""
    inflation = max(dof * noise_ratio(design, sides), 1) if are_categorical else 1.0
    log_ratio = 0.0
    for j in range(sides.middle, sides.end):
        log_ratio -= math.log(orthonormalise(design, ZERO, sides.start, j))
    return (dof - (sides.end - sides.start + 1) / 2) * max(log_ratio, 0) / inflation


@inline
def chi_square(test: RowTest, statistic: float, constraints: int) -> float:
    test.last[0], test.last[1] = statistic, constraints
    return log_chi2_tail(statistic, float(constraints))


@inline
def fisher_test(test: RowTest, x: int, y: int, conditioners: Conditioners) -> float:
    """Of the partial correlation between two continuous variables."""
    sides, basis = add_both_sides(test, x, y, conditioners), test.design.basis
    if not is_testable(sides, conditioners):
        return 0.0
    correlation = dot(basis[sides.start], basis[sides.middle], test.design.counts[0])
    return fisher_z(correlation, conditioners.dof - 2, test.last)


@inline
def wilks_test(test: RowTest, x: int, y: int, conditioners: Conditioners) -> float:
    """Of any correlation between two variables of any kind."""
    sides = add_both_sides(test, x, y, conditioners)
    if not is_testable(sides, conditioners):
        return 0.0
    are_categorical = test.states[x] > 0 and test.states[y] > 0
    statistic = wilks_statistic(test.design, sides, conditioners.dof, are_categorical)
    return chi_square(test, statistic, count_constraints(sides))


@inline
def condition_test(test: RowTest, condition: int, y: int, conditioners: Conditioners) -> float:
    """Of a change in y's mean or slopes in one condition and, if y is continuous, in its spread."""
    design, dof, is_categorical = test.design, conditioners.dof, test.states[y] > 0
    middle = add_condition(test, condition, conditioners)
    sides = Sides(start=conditioners.width, middle=middle, end=add_side(test, y, conditioners, middle))
    if not is_testable(sides, conditioners):
        return 0.0
    statistic, constraints = wilks_statistic(design, sides, dof, is_categorical), count_constraints(sides)
    if is_categorical:
        return chi_square(test, statistic, constraints)
    rows, own_rows, own_share = design.counts[0], 0, 0.0  # the squares of y's residuals sum to one
    for i in range(rows):
        if test.of_row[design.kept[i]] == condition:
            own_share += design.basis[middle, i] ** 2
            own_rows += 1
    if min(own_rows, rows - own_rows) <= constraints + 1:
        return chi_square(test, statistic, constraints)
    own_dof = (own_rows - constraints) * (dof - constraints) / (rows - 2 * constraints)
    own, rest = max(own_share, LEAST_SHARE), max(1 - own_share, LEAST_SHARE)
    statistic += bartlett(own, own_dof, rest, dof - constraints - own_dof)
    return chi_square(test, statistic, constraints + 1)


@implements(independence, RowTest)
def test_variables(test: RowTest, x: int, y: int, given: Array, left_out: Array) -> float:
    conditioners = condition_on(test, x, y, given, left_out)
    if conditioners.dof <= 0:
        return 0.0
    return fisher_test(test, x, y, conditioners) if test.is_fisher else wilks_test(test, x, y, conditioners)


@implements(invariance, RowTest)
def test_condition(test: RowTest, condition: int, y: int, given: Array, left_out: Array) -> float:
    conditioners = condition_on(test, y, y, given, left_out)
    return condition_test(test, condition, y, conditioners) if conditioners.dof > 0 else 0.0
