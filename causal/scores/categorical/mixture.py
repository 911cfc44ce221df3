"""BDmix: a Dirichlet score whose prior is centred on the node's own marginal, with its strength averaged out.

BDeu's prior is flat over the states and thins out with each parent, which suits neither rare states nor
large tables. Here each row of a table is Dirichlet(strength * centre), with one strength for the family.
The marginal likelihood is averaged over strengths from nearly deterministic tables to nearly constant ones.

The centre is fitted to the rows, which every family with parents profits from. So a node without parents gets
that fit too, its likelihood at the marginal; or else splitting the rows by mere noise would raise the score.
"""

import math
from typing import NamedTuple

import numpy as np

from causal.base.arrays import Array
from causal.data.table import Data
from causal.kernels.jit import implements, inline, inner
from causal.kernels.special import log_gamma
from causal.scores.categorical.cells import (
    Cells,
    cell_scorer,
    ends_configuration,
    gains_from,
    list_configurations,
    list_joint,
    rows_of,
)
from causal.scores.categorical.tallies import list_tallies
from causal.scores.seam import Scorer, add_gains

LEVELS = 8
STRENGTHS = 3.0 ** np.arange(LEVELS) / 8
UNIFORM_SHARE = 0.1  # of the centre; the rest is the observed marginal
TABULATED = 64
MARGIN = -1  # the entry of `priors` for a whole configuration


class MixtureScore(NamedTuple):
    cells: Cells
    first_state: Array
    priors: Array  # [state, strength]
    rising: Array  # [state, count, strength]: log Γ(prior + count) - log Γ(prior)
    log_marginals: Array  # by state
    sums: Array  # scratch: [variable, strength]
    listed: Array  # scratch: the entries of a tally that occur in a cell, and those in its configuration


def mixture_scorer(data: Data) -> Scorer:
    codes, states = data.codes
    marginals = np.concatenate([np.bincount(column) / data.rows for column in codes])
    centres = (1 - UNIFORM_SHARE) * marginals + UNIFORM_SHARE / np.repeat(states, states)
    priors = np.outer([*centres, 1], STRENGTHS)
    rising = np.zeros((len(priors), TABULATED + 1, LEVELS))
    rising[:, 1:] = np.log(priors[:, None] + np.arange(TABULATED)[:, None]).cumsum(axis=1)
    first_state = np.cumsum([0, *states])
    log_marginals = np.log(marginals)

    def make_state(cells: Cells) -> MixtureScore:
        return MixtureScore(
            cells=cells,
            first_state=first_state,
            priors=priors,
            rising=rising,
            log_marginals=log_marginals,
            sums=np.zeros((len(states), LEVELS)),
            listed=np.empty((2, states.sum() + 1), np.uint32),
        )

    return cell_scorer(data, make_state)


@inline
def add_rising(score: MixtureScore, state: int, count: float, sign: float, out: Array) -> None:
    tabulated, priors = score.rising[state, min(int(count), TABULATED)], score.priors[state]
    for level in range(len(out)):
        out[level] += sign * tabulated[level]
    if count > TABULATED:
        for level in range(len(out)):
            out[level] += sign * (log_gamma(priors[level] + count) - log_gamma(priors[level] + TABULATED))


@inner
def take_log_mean(values: Array) -> float:
    """The log of the mean of the exponentials. Clears the values."""
    top, total = -math.inf, 0.0
    for value in values:
        top = max(top, value)
    for level in range(len(values)):
        total += math.exp(values[level] - top) if values[level] > top - 40 else 0.0
        values[level] = 0
    return top + math.log(total / len(values))


@inner
def reduced(score: MixtureScore, node: int, parents: Array, size: int, without: int) -> float:
    cells, sums = score.cells, score.sums[0]
    bound = list_configurations(cells, size, parents, without)
    for count in cells.merged[:bound]:
        add_rising(score, MARGIN, count, -1.0, sums)
    list_joint(cells, size, bound, node)
    at_marginal = 0.0
    for c in range(size):
        state = score.first_state[node] + cells.codes[node, cells.row[c]]
        add_rising(score, state, cells.merged[cells.labels[c]], 1.0, sums)
        at_marginal += cells.rows_in[c] * score.log_marginals[state]
        cells.merged[cells.labels[c]] = 0  # so that merged cells count once
    mixture = take_log_mean(sums)
    has_parents = len(parents) > (without != node)
    return mixture if has_parents else max(mixture, at_marginal)


@inner
def extended(score: MixtureScore, node: int, parents: Array, size: int) -> None:
    cells = score.cells
    owner, counts, margins = cells.table.owner, cells.in_cell, cells.in_configuration
    of_cell, of_configuration, seen = score.listed[0], score.listed[1], 0
    for cell in range(size):
        state = score.first_state[node] + cells.codes[node, cells.row[cell]]
        found = list_tallies(cells.table, cells.codes, rows_of(cells, cell), cells.sums, counts, of_cell)
        for j in of_cell[:found]:
            add_rising(score, state, counts[j], 1.0, score.sums[owner[j]])
            of_configuration[seen] = j
            seen += margins[j] == 0
            margins[j], counts[j] = margins[j] + counts[j], 0
        if ends_configuration(cells, node, cell, size):
            for j in of_configuration[:seen]:
                add_rising(score, MARGIN, margins[j], -1.0, score.sums[owner[j]])
                margins[j] = 0
            seen = 0
    for w in range(len(cells.changed)):
        cells.changed[w] = take_log_mean(score.sums[w])


implements(add_gains, MixtureScore)(gains_from(extended, reduced))
