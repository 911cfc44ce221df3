"""Tests on contingency tables: G², chi-square, and chi-square with a moment-matched null."""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from causal.base.arrays import Array
from causal.base.checks import require_known
from causal.data.counts import encode, refine, renumbering_space, sort_by_label
from causal.data.table import Data
from causal.independence.contingency.strata import (
    DOF,
    LIKELIHOOD_RATIO,
    MATCHED_PEARSON,
    PEARSON,
    STATISTIC,
    VARIANCE,
    add_stratum,
)
from causal.independence.seam import StateMaker, Test, independence, invariance
from causal.kernels.bits import contains, count_common, intersect, pack
from causal.kernels.jit import implements, inline, inner, view
from causal.kernels.special import log_chi2_tail
from causal.kernels.threads import Crew


class BitColumns(NamedTuple):
    """The variables and, after them, a spare binary column that tells one condition from the rest."""

    codes: Array
    bits: Array  # the rows of each state; variable v has those from first[v] to first[v + 1]
    first: Array


class RowSpace(NamedTuple):
    labels: Array
    order: Array
    ends: Array
    renumbering: Array


class TableTest(NamedTuple):
    method: int
    classical: bool
    columns: BitColumns
    in_condition: Array  # the rows of each condition, as bits
    present: Array  # the rows in which each variable is known, or nothing if the table is complete
    masks: Array  # scratch: the rows that are kept, then those left after each conditioning variable
    digits: Array
    space: RowSpace
    table: Array
    last: Array


def prepare_tables(data: Data, name: str, method: int, classical: bool) -> StateMaker:
    data.require_type("categorical", name)
    cells, rows = data.cells(data.variables), data.rows
    if data.is_complete:
        (codes, states), present = data.codes, np.empty((0, 0), np.int64)
    else:  # a missing cell takes any state, and is masked
        codes, states = encode([np.where(c.missing, c.values.max(), c.values) for c in cells])
        present = pack(np.stack([*(~column.missing for column in cells), np.ones(rows, np.bool_)]))
    in_condition = np.concatenate([pack((data.conditions.of_row == c)[None]) for c in range(len(data.sizes))])
    bits = [
        pack(column == np.arange(n, dtype=np.uint16)[:, None])
        for column, n in zip(codes, states, strict=True)
    ]
    first = np.cumsum([0, *states, 2])
    shared = BitColumns(codes=codes, bits=np.concatenate(bits), first=first)

    def columns() -> BitColumns:
        if not data.targeted.any():
            return shared
        return shared._replace(
            codes=np.pad(shared.codes, ((0, 1), (0, 0))), bits=np.pad(shared.bits, ((0, 2), (0, 0)))
        )

    def space() -> RowSpace:
        return RowSpace(
            labels=np.empty(rows, np.uint32),
            order=np.empty(rows, np.uint32),
            ends=np.empty(rows + 1, np.uint32),
            renumbering=renumbering_space(rows),
        )

    return lambda given: TableTest(
        method=method,
        classical=classical,
        columns=columns(),
        in_condition=in_condition,
        present=present,
        masks=np.empty((given + 2, in_condition.shape[1]), np.int64),
        digits=np.empty(given + 1, np.int64),
        space=space(),
        table=np.zeros((states.max() + 1,) * 2),
        last=np.empty(3),
    )


class CountingTest(Test):
    def cost(self, data: Data) -> float:
        return 1e-6 + 2e-9 * data.rows


@dataclass(frozen=True)
class TableTestWithDof(CountingTest):
    method: ClassVar[int]
    dof: str = "adjusted"

    def __post_init__(self) -> None:
        require_known("kind of dof", [self.dof], ("adjusted", "classical"))

    def prepare(self, data: Data, crew: Crew) -> StateMaker:
        return prepare_tables(data, f"The {type(self).__name__} test", self.method, self.dof == "classical")


class G2(TableTestWithDof):
    """The likelihood-ratio test. With dof="adjusted", a stratum's empty rows and columns don't count."""

    method = LIKELIHOOD_RATIO


class Chi2(TableTestWithDof):
    """Pearson's test. With dof="adjusted", a stratum's empty rows and columns don't count."""

    method = PEARSON


@dataclass(frozen=True)
class MatchedChi2(CountingTest):
    """Pearson's statistic, against the scaled chi-square that has its exact mean and variance under
    permutation within strata. It holds its level on sparse tables."""

    def prepare(self, data: Data, crew: Crew) -> StateMaker:
        return prepare_tables(data, "The chi-square test", MATCHED_PEARSON, False)


@view
def states_of(columns: BitColumns, variable: int) -> Array:
    return columns.bits[columns.first[variable] : columns.first[variable + 1]]


@inline
def cross(stratum: Array, x_bits: Array, y_bits: Array, scratch: Array, table: Array) -> None:
    """The table of x against y in one stratum. The commonest state of y is what the others leave."""
    for a in range(len(x_bits)):
        left = intersect(stratum, x_bits[a], scratch)
        for b in range(len(y_bits) - 1):
            if left:
                count = count_common(scratch, y_bits[b])
                table[a, b] = count
                left -= count
        table[a, len(y_bits) - 1] = left


@inline
def tabulate_bits(test: TableTest, x: int, y: int, given: Array) -> None:
    """Visit the strata that occur, depth first. A cell costs one pass over a bitset."""
    x_bits, y_bits = states_of(test.columns, x), states_of(test.columns, y)
    bits, first = test.columns.bits, test.columns.first
    masks, digits, k = test.masks, test.digits, len(given)
    depth = digits[0] = 0
    while depth >= 0:
        if depth == k:
            cross(masks[k], x_bits, y_bits, masks[k + 1], test.table)
            add_stratum(test.method, test.table, len(x_bits), len(y_bits), test.last)
            depth -= 1
            continue
        state = first[given[depth]] + digits[depth]
        digits[depth] += 1
        if state == first[given[depth] + 1]:
            depth -= 1
        elif intersect(masks[depth], bits[state], masks[depth + 1]) > 1:
            depth += 1
            digits[depth] = 0


@inner
def tabulate_rows(test: TableTest, x: int, y: int, given: Array) -> None:
    """Sort the rows by stratum. The cost doesn't grow with the number of cells."""
    labels, order, ends, renumbering = test.space
    codes, bound = test.columns.codes, 1
    for i in range(len(labels)):
        labels[i] = 0
    for z in given:
        bound = refine(labels, bound, codes[z], len(states_of(test.columns, z)), renumbering)
    sort_by_label(labels, bound, ends, order)
    height, width, start = len(states_of(test.columns, x)), len(states_of(test.columns, y)), np.int64(0)
    for end in ends[:bound]:
        if end - start > 1:
            for row in order[start:end]:
                test.table[codes[x, row], codes[y, row]] += contains(test.masks[0], row)
            add_stratum(test.method, test.table, height, width, test.last)
        start = np.int64(end)


@inner
def table_test(test: TableTest, x: int, y: int, given: Array, left_out: Array) -> float:
    kept, totals, rows = test.masks[0], test.last, len(test.space.labels)
    for word in range(len(kept)):
        kept[word] = -1
    for condition in left_out:
        for word in range(len(kept)):
            kept[word] &= ~test.in_condition[condition, word]
    if len(test.present):
        for word in range(len(kept)):
            kept[word] &= test.present[x, word] & test.present[y, word]
        for z in given:
            for word in range(len(kept)):
                kept[word] &= test.present[z, word]
    height, width, strata = len(states_of(test.columns, x)), len(states_of(test.columns, y)), 1.0
    for z in given:
        strata *= len(states_of(test.columns, z))
    totals[STATISTIC] = totals[DOF] = totals[VARIANCE] = 0
    if strata * height * width * (len(kept) + 8) < 32 * rows:  # about where the two cost the same
        tabulate_bits(test, x, y, given)
    else:
        tabulate_rows(test, x, y, given)
    if test.classical:
        totals[DOF] = strata * (height - 1) * (width - 1)
    scale = 2 * totals[DOF] / totals[VARIANCE] if totals[VARIANCE] else 1.0
    totals[DOF] *= scale
    return log_chi2_tail(totals[STATISTIC] * scale, totals[DOF])


@implements(independence, TableTest, inline=True)
def test_variables(test: TableTest, x: int, y: int, given: Array, left_out: Array) -> float:
    return table_test(test, x, y, given, left_out)


@implements(invariance, TableTest)
def test_condition(test: TableTest, condition: int, y: int, given: Array, left_out: Array) -> float:
    spare, inside = len(test.columns.first) - 2, test.in_condition[condition]
    bits, codes = states_of(test.columns, spare), test.columns.codes[spare]
    for word in range(len(inside)):
        bits[0, word], bits[1, word] = 0, inside[word]
        for state in states_of(test.columns, y):
            bits[0, word] |= state[word] & ~inside[word]
    for row in range(len(codes)):
        codes[row] = contains(inside, row)
    return table_test(test, spare, y, given, left_out)
