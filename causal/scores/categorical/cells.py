"""The cells of a categorical family's table. Only those that occur are listed, however large it is."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from causal.base.arrays import Array
from causal.data.counts import refine, renumbering_space, sort_by_label
from causal.data.table import Data
from causal.kernels.jit import inline, inner, view
from causal.scores.categorical.tallies import Indicators, indicators
from causal.scores.seam import Scorer

MOST_CATEGORICAL_PARENTS = 50


class Cells(NamedTuple):
    codes: Array
    states: Array
    condition: Array  # of each row
    group: Array  # group[variable, condition] numbers the variable's groups from 0, and is -1 in none
    table: Indicators
    # The rest is scratch. The rows, sorted by cell:
    labels: Array
    order: Array
    ends: Array
    renumbering: Array
    # The cells, each with one of its rows and its count, and what merging some of them takes:
    row: Array
    rows_in: Array
    column: Array
    merged: Array
    # The tallies of every variable's states, and a score for each variable:
    sums: Array
    in_cell: Array
    in_configuration: Array
    changed: Array


def cell_scorer(data: Data, wrap: Callable[[Cells], Any]) -> Scorer:
    """A scorer whose state is built around each thread's cells."""
    codes, rows, group = data.codes, data.rows, np.full(data.targeted.shape, -1)
    for variable, groups in enumerate(data.groups):
        for number, conditions in enumerate(groups):
            group[variable, conditions] = number
    table = indicators(codes)

    def make_cells() -> Cells:
        return Cells(
            *codes,
            condition=data.conditions.of_row,
            group=group,
            table=table,
            labels=np.empty(rows, np.uint32),
            order=np.empty(rows, np.uint32),
            ends=np.empty(rows * codes.states.max() + 1, np.uint32),
            renumbering=renumbering_space(rows),
            row=np.empty(rows, np.uint32),
            rows_in=np.empty(rows),
            column=np.empty(rows, np.uint16),
            merged=np.empty(rows),
            sums=np.empty(table.words.shape[1], np.uint64),
            in_cell=np.zeros(len(table.owner)),
            in_configuration=np.zeros(len(table.owner)),
            changed=np.empty(len(group)),
        )

    capacity = np.where(group.max(axis=1) < 0, 0, MOST_CATEGORICAL_PARENTS)
    return Scorer(lambda: wrap(make_cells()), capacity, cost=5e-9 * rows * len(table.owner))


@inner
def list_cells(cells: Cells, group: int, node: int, parents: Array) -> int:
    """Sort the rows by configuration and the node's state, and list the group's cells. Returns how many."""
    labels, order, ends = cells.labels, cells.order, cells.ends
    groups, states, child = cells.group[node], cells.states[node], cells.codes[node]
    bound = 1
    for condition in range(len(groups)):
        bound = max(bound, 1 + (groups[condition] != group))
    for i in range(len(labels)):
        labels[i] = bound > 1 and groups[cells.condition[i]] != group
    for parent in parents:
        bound = refine(labels, bound, cells.codes[parent], cells.states[parent], cells.renumbering)
    for i in range(len(labels)):
        labels[i] = labels[i] * states + child[i]
    sort_by_label(labels, bound * states, ends, order)
    size, start = 0, np.int64(0)
    for label in range(bound * states):
        if ends[label] > start and groups[cells.condition[order[start]]] == group:
            cells.row[size], cells.rows_in[size] = order[start], ends[label] - start
            size += 1
        start = np.int64(ends[label])
    return size


@view
def rows_of(cells: Cells, cell: int) -> Array:
    end = np.int64(cells.ends[cells.labels[cells.row[cell]]])
    return cells.order[end - int(cells.rows_in[cell]) : end]


@inline
def ends_configuration(cells: Cells, node: int, cell: int, size: int) -> bool:
    labels, states = cells.labels, cells.states[node]
    return cell + 1 == size or labels[cells.row[cell + 1]] // states != labels[cells.row[cell]] // states


@inner
def split(cells: Cells, size: int, bound: int, variable: int) -> int:
    """`refine`, for the listed cells in place of the rows."""
    for c in range(size):
        cells.column[c] = cells.codes[variable, cells.row[c]]
    return refine(cells.labels[:size], bound, cells.column, cells.states[variable], cells.renumbering)


@inline
def merge(cells: Cells, size: int, bound: int) -> int:
    for label in range(bound):
        cells.merged[label] = 0
    for c in range(size):
        cells.merged[cells.labels[c]] += cells.rows_in[c]
    return bound


@inline
def list_configurations(cells: Cells, size: int, parents: Array, without: int) -> int:
    """Label the listed cells by all parents but one, and sum their counts by label into `merged`.

    Returns the bound on the labels. This needs no pass over the rows, whose own labels are lost.
    """
    bound = 1
    for c in range(size):
        cells.labels[c] = 0
    for parent in parents:
        if parent != without:
            bound = split(cells, size, bound, parent)
    return merge(cells, size, bound)


@inline
def list_joint(cells: Cells, size: int, bound: int, node: int) -> int:
    """After `list_configurations`: the same, by the node's state too."""
    return merge(cells, size, split(cells, size, bound, node))


def gains_from(extended: Callable[..., None], reduced: Callable[..., float]) -> Callable[..., float]:
    """`add_gains` for a score of cells.

    extended(score, node, parents, size) writes to `changed` the local score with each variable as one more
    parent; reduced(score, node, parents, size, without) returns it with one parent, or none, left out.
    """

    def cell_gains(score: Any, node: int, parents: Array, gains: Array) -> float:
        cells, groups, additions, total = score.cells, 0, 0, 0.0
        for group in cells.group[node]:
            groups = max(groups, group + 1)
        for w in range(len(gains)):
            additions += gains[w] > -math.inf
            cells.changed[w] = 0
        for parent in parents:
            additions -= gains[parent] > -math.inf
        for group in range(groups):
            size = list_cells(cells, group, node, parents)
            if additions:
                extended(score, node, parents, size)
            current = reduced(score, node, parents, size, node)
            for parent in parents:
                cells.changed[parent] = reduced(score, node, parents, size, parent)
            for w in range(len(gains)):
                gains[w] += cells.changed[w] - current
            total += current
        return total

    return cell_gains
