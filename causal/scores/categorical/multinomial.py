"""The classical scores of categorical families: BIC, BDeu, K2 and BDs.

Each is a sum of one function over the cells of the family's table, less its sum over the parents'
configurations. Only cells that occur are visited; the prior and the penalty count them all.
"""

import functools
from typing import NamedTuple

import numpy as np

from causal.base.arrays import Array
from causal.data.table import Data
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
    priors: Array  # scratch, like a tally
    terms: Array


def multinomial_scorer(data: Data, method: int, weight: float) -> Scorer:
    scorer = cell_scorer(
        data, lambda cells: CountScore(method, float(weight), cells, *np.empty((2, len(cells.in_cell))))
    )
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


@inner
def add_terms(is_bic: bool, sign: float, priors: Array, multiple: float, counts: Array, out: Array) -> None:
    for j in range(len(out)):
        out[j] += sign * term(is_bic, multiple * priors[j], counts[j])


@inner
def reduced(score: CountScore, node: int, parents: Array, size: int, without: int) -> float:
    cells, states, is_bic = score.cells, score.cells.states[node], score.method == BIC
    configurations, observed = count_configurations(cells.states, parents, without), 0.0
    bound = list_configurations(cells, size, parents, without)
    for count in cells.merged[:bound]:
        observed += count > 0
    prior = pseudocount(score, states, configurations, observed)
    margins = sum_terms(is_bic, prior * states, cells.merged[:bound])
    bound = list_joint(cells, size, bound, node)
    return sum_terms(is_bic, prior, cells.merged[:bound]) - margins - penalty(score, states, configurations)


@inner
def extended(score: CountScore, node: int, parents: Array, size: int) -> None:
    cells, priors, terms, is_bic = score.cells, score.priors, score.terms, score.method == BIC
    owner, states, out, margins = cells.table.owner, cells.states[node], cells.changed, cells.in_configuration
    configurations = count_configurations(cells.states, parents, node)
    for w in range(len(out)):
        out[w] = 0
    # BDs spreads its prior over the configurations that occur, so a first round counts them in `out`.
    for final in range(score.method != BDS, 2):
        for j in range(len(owner)):
            priors[j] = pseudocount(score, states, configurations * cells.states[owner[j]], out[owner[j]])
            terms[j] = 0
        seen = 0
        for cell in range(size):
            tally(cells.table, len(out), rows_of(cells, cell), cells.sums, cells.in_cell)
            for j in range(len(owner)):
                margins[j] += cells.in_cell[j]
            add_terms(is_bic, 1.0, priors, 1.0, cells.in_cell, terms)
            if ends_configuration(cells, node, cell, size):
                seen += 1
                add_terms(is_bic, -1.0, priors, float(states), margins, terms)
                for j in range(0 if final else len(owner)):
                    out[owner[j]] += margins[j] > 0
                for j in range(len(owner)):
                    margins[j] = 0
    add_terms(is_bic, -float(size), priors, 1.0, margins, terms)  # the margins are zero by now
    add_terms(is_bic, float(seen), priors, float(states), margins, terms)
    for w in range(len(out)):
        out[w] = -penalty(score, states, configurations * cells.states[w])
    for j in range(len(owner)):
        out[owner[j]] += terms[j]


implements(add_gains, CountScore)(gains_from(extended, reduced))
