"""How well an estimate fits the table. These are metrics of configs, and are written as a user's would be."""

import math
from typing import Any

import causal
from causal.data.table import Data
from causal.graph.graphs import DAG, PDAG, Graph


def own_score(estimate: Graph, data: Data, *, score: Any = None, prior: Any = "uniform") -> float:
    """The estimate's score, by default the table's default one. Blank if no DAG fits it."""
    if isinstance(estimate, DAG) or (isinstance(estimate, PDAG) and estimate.is_extendable):
        return causal.score_graph(data, estimate, score=score, prior=prior)
    return math.nan


def score_gap(
    estimate: Graph, truth: Graph, data: Data, *, score: Any = None, prior: Any = "uniform"
) -> float:
    """The truth's score less the estimate's. Above zero, the search missed a better graph."""
    true, found = (own_score(graph, data, score=score, prior=prior) for graph in (truth, estimate))
    return true - found


def markov_violations(estimate: Graph, data: Data, *, alpha: float = 0.05, test: Any = None) -> float:
    """The estimate's implied independences that fail, after Holm's correction."""
    return len(causal.markov_check(data, estimate, alpha=alpha, test=test).violations)


def markov_rejected(estimate: Graph, data: Data, *, alpha: float = 0.05, test: Any = None) -> float:
    """The share of its implied independences that fail, uncorrected. Alpha is ideal."""
    return causal.markov_check(data, estimate, alpha=alpha, test=test).rejected
