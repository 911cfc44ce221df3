"""Scores of categorical families: BIC, BDeu, K2 and BDs.

Each is a sum of one function over the cells of the family's table, less its sum over the parents'
configurations. Only cells that occur are visited; the prior and the penalty count them all.
"""

import math
from typing import NamedTuple

import numpy as np

from causal.data.counts import refine, renumbering_space, sort_by_label
from causal.data.table import Data
from causal.kernels.jit import Array, implements, inline, inner
from causal.kernels.special import log, log_gamma
from causal.scores.seam import MOST_PARENTS, Scorer, add_gains
from causal.scores.tallies import Indicators, indicators, tally

BIC, BDEU, K2, BDS = range(4)


class Partition(NamedTuple):
    """Scratch: the rows sorted by cell, and the cells that occur, each with a row and a count."""

    labels: Array
    order: Array
    ends: Array
    renumbering: Array
    cell_row: Array
    cell_count: Array
    column: Array
    totals: Array


class CountScore(NamedTuple):
    method: int
    weight: float  # BIC's penalty per parameter, or else the equivalent sample size
    codes: Array
    states: Array
    condition: Array  # of each row
    group: Array  # group[variable, condition] numbers the variable's groups from 0, and is -1 in none
    table: Indicators
    partition: Partition
    sums: Array  # scratch
    work: Array


def multinomial_scorer(data: Data, method: int, weight: float) -> Scorer:
    codes, rows = data.codes, data.rows
    group = np.full(data.targeted.shape, -1)
    for variable, groups in enumerate(data.groups):
        for number, conditions in enumerate(groups):
            group[variable, conditions] = number
    table = indicators(codes)

    def make_state() -> CountScore:
        partition = Partition(
            labels=np.empty(rows, np.uint32),
            order=np.empty(rows, np.uint32),
            ends=np.empty(rows * codes.states.max() + 1, np.uint32),
            renumbering=renumbering_space(rows),
            cell_row=np.empty(rows, np.uint32),
            cell_count=np.empty(rows),
            column=np.empty(rows, np.uint16),
            totals=np.empty(rows),
        )
        scratch = np.empty(4 * len(table.words), np.uint64), np.empty((5, len(table.owner)))
        return CountScore(
            method, float(weight), *codes, data.conditions.of_row, group, table, partition, *scratch
        )

    return Scorer(make_state, np.where(group.max(axis=1) < 0, 0, MOST_PARENTS // 4))


@inline
def pseudocount(score: CountScore, states: int, configurations: float, observed: float) -> float:
    """The Dirichlet prior's count for one cell."""
    if score.method == K2:
        return 1.0
    return score.weight / (states * (observed if score.method == BDS else configurations))


@inline
def penalty(score: CountScore, states: int, configurations: float) -> float:
    return score.weight * (states - 1) * configurations if score.method == BIC else 0.0


@inline
def term(is_bic: bool, prior: float, count: float) -> float:
    """What a cell or a configuration contributes, once `term(prior, 0)` is taken off."""
    return count * log(max(count, 1.0)) if is_bic else log_gamma(prior + count)


@inner
def split_rows(score: CountScore, group: int, node: int, parents: Array) -> int:
    """Sort the rows by configuration and then by the node's state, and list the group's cells. Returns how many."""
    labels, order, ends, renumbering, cell_row, cell_count, _, _ = score.partition
    groups, states, child = score.group[node], score.states[node], score.codes[node]
    bound = 1
    for condition in range(len(groups)):
        bound = max(bound, 1 + (groups[condition] != group))
    for i in range(len(labels)):
        labels[i] = bound > 1 and groups[score.condition[i]] != group
    for parent in parents:
        bound = refine(labels, bound, score.codes[parent], score.states[parent], renumbering)
    for i in range(len(labels)):
        labels[i] = labels[i] * states + child[i]
    sort_by_label(labels, bound * states, ends, order)
    cells = start = 0
    for label in range(bound * states):
        if ends[label] > start and groups[score.condition[order[start]]] == group:
            cell_row[cells], cell_count[cells] = order[start], ends[label] - start
            cells += 1
        start = np.int64(ends[label])
    return cells


@inner
def split_cells(score: CountScore, labels: Array, bound: int, variable: int) -> int:
    """`refine`, for the listed cells in place of the rows."""
    partition = score.partition
    for c in range(len(labels)):
        partition.column[c] = score.codes[variable, partition.cell_row[c]]
    return refine(labels, bound, partition.column, score.states[variable], partition.renumbering)


@inner
def merge_cells(partition: Partition, labels: Array, bound: int) -> int:
    """Sum the counts of the cells with one label into `totals`. Returns the number of labels that occur."""
    for label in range(bound):
        partition.totals[label] = 0
    observed = 0
    for c in range(len(labels)):
        observed += partition.totals[labels[c]] == 0
        partition.totals[labels[c]] += partition.cell_count[c]
    return observed


@inner
def sum_terms(is_bic: bool, prior: float, counts: Array) -> float:
    total, empty = 0.0, term(is_bic, prior, 0.0)
    for count in counts:
        if count:
            total += term(is_bic, prior, count) - empty
    return total


@inner
def merged_score(score: CountScore, node: int, parents: Array, without: int, cells: int) -> float:
    """The local score with one parent, or none, left out. It needs only the listed cells, not the rows."""
    partition, states, is_bic = score.partition, score.states[node], score.method == BIC
    labels, bound, configurations = partition.labels[:cells], 1, 1.0
    for c in range(cells):
        labels[c] = 0
    for parent in parents:
        if parent != without:
            bound = split_cells(score, labels, bound, parent)
            configurations *= score.states[parent]
    prior = pseudocount(score, states, configurations, merge_cells(partition, labels, bound))
    margins = sum_terms(is_bic, prior * states, partition.totals[:bound])
    bound = split_cells(score, labels, bound, node)
    merge_cells(partition, labels, bound)
    return (
        sum_terms(is_bic, prior, partition.totals[:bound]) - margins - penalty(score, states, configurations)
    )


@inner
def add_terms(is_bic: bool, sign: float, priors: Array, multiple: float, counts: Array, out: Array) -> None:
    if is_bic:
        for j in range(len(out)):
            out[j] += sign * term(True, 0.0, counts[j])
    else:
        for j in range(len(out)):
            out[j] += sign * term(False, multiple * priors[j], counts[j])


@inner
def add_extensions(score: CountScore, node: int, parents: Array, cells: int, out: Array) -> None:
    """Write each variable's local score as one more parent. It splits each cell by its own states."""
    labels, order, ends, _, cell_row, cell_count, _, _ = score.partition
    in_cell, in_configuration, priors, terms = score.work[0], score.work[1], score.work[2], score.work[3]
    owner, states, is_bic, size = score.table.owner, score.states[node], score.method == BIC, len(out)
    configurations = 1.0
    for parent in parents:
        configurations *= score.states[parent]
    for w in range(size):
        out[w] = 0
    # BDs spreads its prior over the configurations that occur, so a first round counts them in `out`.
    for final in range(score.method != BDS, 2):
        for j in range(len(owner)):
            priors[j] = pseudocount(score, states, configurations * score.states[owner[j]], out[owner[j]])
            terms[j] = in_configuration[j] = 0
        seen = 0
        for c in range(cells):
            end = np.int64(ends[labels[cell_row[c]]])
            tally(score.table, size, order[end - int(cell_count[c]) : end], score.sums, in_cell)
            for j in range(len(owner)):
                in_configuration[j] += in_cell[j]
            add_terms(is_bic, 1.0, priors, 1.0, in_cell, terms)
            if c + 1 == cells or labels[cell_row[c + 1]] // states != labels[cell_row[c]] // states:
                seen += 1
                add_terms(is_bic, -1.0, priors, float(states), in_configuration, terms)
                for j in range(len(owner) * (1 - final)):
                    out[owner[j]] += in_configuration[j] > 0
                for j in range(len(owner)):
                    in_configuration[j] = 0
    add_terms(is_bic, -float(cells), priors, 1.0, in_configuration, terms)
    add_terms(is_bic, float(seen), priors, float(states), in_configuration, terms)
    for w in range(size):
        out[w] = -penalty(score, states, configurations * score.states[w])
    for j in range(len(owner)):
        out[owner[j]] += terms[j]


@implements(add_gains, CountScore)
def count_gains(score: CountScore, node: int, parents: Array, gains: Array) -> float:
    changed, groups, wanted, total = score.work[4, : len(gains)], 0, 0, 0.0
    for group in score.group[node]:
        groups = max(groups, group + 1)
    for w in range(len(gains)):
        wanted += gains[w] > -math.inf
        changed[w] = 0
    for parent in parents:
        wanted -= gains[parent] > -math.inf
    for group in range(groups):
        cells = split_rows(score, group, node, parents)
        if wanted:
            add_extensions(score, node, parents, cells, changed)
        current = merged_score(score, node, parents, -1, cells)
        for parent in parents:
            changed[parent] = merged_score(score, node, parents, parent, cells)
        for w in range(len(gains)):
            gains[w] += changed[w] - current
        total += current
    return total
