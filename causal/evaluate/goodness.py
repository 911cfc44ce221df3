"""How well an estimate fits the table. These are metrics of configs, and are written as a user's would be."""

import math
import weakref
from typing import Any

from causal.data.table import Data
from causal.evaluate.markov import MarkovCheck, markov_check
from causal.graph.findings import stands_for_a_dag
from causal.graph.graphs import DAG, PDAG, Graph
from causal.search.single import score_graph

# Each table's latest check and its arguments, so that the two metrics below share one.
LATEST_CHECK = weakref.WeakKeyDictionary[Data, tuple[tuple[Any, ...], MarkovCheck]]()


def own_score(estimate: Graph, data: Data, *, score: Any = None, prior: Any = "uniform") -> float:
    """The estimate's score, by default the table's default one. Blank if no DAG fits it."""
    if not isinstance(estimate, DAG | PDAG) or not stands_for_a_dag(estimate):
        return math.nan
    return score_graph(data, estimate, score=score, prior=prior)


def score_gap(
    estimate: Graph, truth: Graph, data: Data, *, score: Any = None, prior: Any = "uniform"
) -> float:
    """The truth's score less the estimate's. Above zero, the search missed a better graph."""
    true, found = (own_score(graph, data, score=score, prior=prior) for graph in (truth, estimate))
    return true - found


def markov_violations(estimate: Graph, data: Data, *, alpha: float = 0.05, test: Any = None) -> float:
    """The estimate's implied independences that fail, after Holm's correction. Blank if no DAG fits it, or
    none could be tested."""
    check = shared_check(estimate, data, alpha, test)
    return math.nan if check is None or check.tests.empty else len(check.violations)


def markov_rejected(estimate: Graph, data: Data, *, alpha: float = 0.05, test: Any = None) -> float:
    """The share of its implied independences that fail, uncorrected. Alpha is ideal. Blank if no DAG fits
    it, or none could be tested."""
    check = shared_check(estimate, data, alpha, test)
    return math.nan if check is None else check.rejected


def shared_check(estimate: Graph, data: Data, alpha: float, test: Any) -> MarkovCheck | None:
    """None where only a repair could be checked, since a bare number can't say so."""
    if not stands_for_a_dag(estimate):
        return None
    arguments = (estimate, alpha, test)
    if data not in LATEST_CHECK or LATEST_CHECK[data][0] != arguments:
        LATEST_CHECK[data] = arguments, markov_check(data, estimate, alpha=alpha, test=test)
    return LATEST_CHECK[data][1]
