"""The classical scores of categorical families: BIC, BDeu, K2 and BDs.

Each is a sum of one function over the cells of the family's table, less its sum over the parents'
configurations. Only cells that occur are visited; the prior and the penalty count them all.
"""

import functools
from typing import NamedTuple

import numpy as np

from causal.base.arrays import Array
from causal.data.table import Data
from causal.kernels.bits import clear
from causal.kernels.jit import implements, inline, inner
from causal.scores.categorical.cells import (
    Cells,
    cell_scorer,
    ends_configuration,
    gains_from,
    list_configurations,
    list_joint,
    rows_of,
)
from causal.scores.categorical.potentials import potential, term
from causal.scores.categorical.tallies import tally
from causal.scores.seam import Scorer, add_gains

BIC, BDEU, K2, BDS = range(4)


class CountScore(NamedTuple):
    method: int
    weight: float  # BIC's penalty per parameter, or else the equivalent sample size
    cells: Cells
    # Scratch, with an entry for each state of each variable, for the family with that variable added:
    priors: Array  # the pseudocount of a cell
    terms: Array  # what the cells in which the variable has that state contribute


def multinomial_scorer(data: Data, method: int, weight: float) -> Scorer:
    def make_state(cells: Cells) -> CountScore:
        entries = len(cells.in_cell)
        return CountScore(
            method=method,
            weight=float(weight),
            cells=cells,
            priors=np.empty(entries),
            terms=np.empty(entries),
        )

    scorer = cell_scorer(data, make_state)
    if method in (BIC, BDEU):
        return scorer._replace(potential=functools.partial(potential, data, method == BIC, float(weight)))
    return scorer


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
def count_configurations(states: Array, parents: Array, without: int) -> float:
    product = 1.0
    for parent in parents:
        product *= 1 if parent == without else states[parent]
    return product


@inner
def sum_terms(is_bic: bool, prior: float, counts: Array) -> float:
    total, empty = 0.0, term(is_bic, prior, 0.0)
    for count in counts:
        if count:
            total += term(is_bic, prior, count) - empty
    return total


@inline
def add_terms(score: CountScore, factor: float, cells_each: float, counts: Array) -> None:
    """Add a multiple of each entry's term, for counts that each cover so many cells."""
    is_bic, priors, terms = score.method == BIC, score.priors, score.terms
    for j in range(len(terms)):
        terms[j] += factor * term(is_bic, cells_each * priors[j], counts[j])


@inner
def reduced(score: CountScore, node: int, parents: Array, size: int, without: int) -> float:
    """The local score without one parent, from the `size` cells that are listed."""
    cells, states, is_bic = score.cells, score.cells.states[node], score.method == BIC
    configurations, observed = count_configurations(cells.states, parents, without), 0.0
    bound = list_configurations(cells, size, parents, without)
    for count in cells.merged[:bound]:
        observed += count > 0
    prior = pseudocount(score, states, configurations, observed)
    of_configurations = sum_terms(is_bic, prior * states, cells.merged[:bound])
    bound = list_joint(cells, size, bound, node)
    of_cells = sum_terms(is_bic, prior, cells.merged[:bound])
    return of_cells - of_configurations - penalty(score, states, configurations)


@inline
def tally_cell(cells: Cells, cell: int) -> None:
    """Count every variable's states in a cell, and add them to the counts in its configuration."""
    tally(cells.table, len(cells.states), rows_of(cells, cell), cells.sums, cells.in_cell)
    for j in range(len(cells.in_cell)):
        cells.in_configuration[j] += cells.in_cell[j]


@inner
def count_observed(cells: Cells, node: int, size: int, observed: Array) -> None:
    """Add to each variable's entry the number of configurations that occur with it as one more parent."""
    for cell in range(size):
        tally_cell(cells, cell)
        if ends_configuration(cells, node, cell, size):
            for j, variable in enumerate(cells.table.owner):
                observed[variable] += cells.in_configuration[j] > 0
            clear(cells.in_configuration)


@inline
def sum_extended_terms(score: CountScore, node: int, size: int) -> None:
    """Fill `terms`, given `priors`."""
    cells, states, configurations = score.cells, float(score.cells.states[node]), 0
    clear(score.terms)
    for cell in range(size):
        tally_cell(cells, cell)
        add_terms(score, 1.0, 1.0, cells.in_cell)
        if ends_configuration(cells, node, cell, size):
            add_terms(score, -1.0, states, cells.in_configuration)
            clear(cells.in_configuration)
            configurations += 1
    zeros = cells.in_configuration  # each term counts only as far as it differs from that of no rows
    add_terms(score, -float(size), 1.0, zeros)
    add_terms(score, float(configurations), states, zeros)


@inner
def extended(score: CountScore, node: int, parents: Array, size: int) -> None:
    """Write to `cells.changed` the local score with each variable as one more parent."""
    cells, owner, states = score.cells, score.cells.table.owner, score.cells.states[node]
    configurations = count_configurations(cells.states, parents, node)
    observed = cells.changed  # which is free until the scores go there
    clear(observed)
    if score.method == BDS:
        count_observed(cells, node, size, observed)
    for j, w in enumerate(owner):
        score.priors[j] = pseudocount(score, states, configurations * cells.states[w], observed[w])
    sum_extended_terms(score, node, size)
    for w in range(len(cells.changed)):
        cells.changed[w] = -penalty(score, states, configurations * cells.states[w])
    for j, w in enumerate(owner):
        cells.changed[w] += score.terms[j]


implements(add_gains, CountScore)(gains_from(extended, reduced))
