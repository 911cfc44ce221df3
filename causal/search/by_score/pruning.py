"""A backward phase over classes that is steered by an independence test.

A score that is not score-equivalent can settle on a DAG whose tables happen to be smooth, and pay for that
with an edge that shields a collider. In another member of its class, a test shows that edge to be needless.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from causal.base.arrays import Array
from causal.data.table import Data
from causal.independence.seam import TestState, independence
from causal.kernels.jit import implements
from causal.kernels.threads import Crew
from causal.model.defaults import textbook_test
from causal.scores.categorical.cells import MOST_CATEGORICAL_PARENTS
from causal.scores.seam import Score, Scorer, add_gains


class DoubtState(NamedTuple):
    test: TestState
    log_alpha: float
    others: Array  # scratch


@dataclass(frozen=True)
class Doubt(Score):
    """Dropping a parent gains log(p / alpha), for its test given the other parents. It rates nothing else."""

    alpha: float = 0.05

    def prepare(self, data: Data, crew: Crew) -> Scorer:
        test, most = textbook_test(data), MOST_CATEGORICAL_PARENTS
        make_test, size = test.prepare(data, crew), len(data.variables)
        return Scorer(
            lambda: DoubtState(make_test(size), math.log(self.alpha), np.empty(size, np.int64)),
            np.full(size, most),
            most * test.cost(data),
        )


@implements(add_gains, DoubtState)
def doubt_parents(score: DoubtState, node: int, parents: Array, gains: Array) -> float:
    for i, parent in enumerate(parents):
        others = score.others[: len(parents) - 1]
        for j in range(len(others)):
            others[j] = parents[j + (j >= i)]
        gains[parent] += independence(score.test, parent, node, others, others[:0]) - score.log_alpha
    return -float(len(parents))  # so that the search counts each deletion as progress
