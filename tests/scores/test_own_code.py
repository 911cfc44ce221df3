"""A prior that is a function, and a compiled score whose gains are rough."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pytest
from scipy.special import logsumexp

import causal
from causal import DAG, Data
from causal.extending import Scorer, add_gains, implements
from causal.search import METHODS
from tests import brute

DATA = Data(brute.linear_rows(DAG(["a --> b", "b --> c", "d --> c"]), 40))


def odd_prior(node, parents):
    """No sum over edges or function of their number."""
    return (
        -math.inf
        if {"a", "b"} <= set(parents)
        else 3.0 * (parents == ["c", "d"]) - len(parents) * (node == "c")
    )


def log_prior(dag):
    return sum(odd_prior(node, sorted(dag.parents(node))) for node in dag.nodes)


@pytest.mark.parametrize("name", [name for name in METHODS if name not in ("pc", "fci")])
def test_a_function_equals_the_built_in_prior_that_it_spells_out(name):
    @causal.score_equivalent
    def prior(node, parents):
        return -4 * len(parents)

    ours, theirs = (METHODS[name](DATA, score="bic", prior=p) for p in (prior, causal.EdgePenalty(4)))
    assert ours.graph == theirs.graph
    assert ours.score == pytest.approx(theirs.score)


@pytest.mark.parametrize("rows", [brute.linear_rows, brute.categorical_rows])
def test_exact_methods_match_enumeration_under_a_function(rows):
    data = Data(rows(DAG(["a --> b", "b --> c", "d --> c"]), 40))
    local = {
        (node, frozenset(parents)): causal.local_score(data, node, parents, score="bic")
        for node in "abcd"
        for parents in brute.subsets(set("abcd") - {node})
    }
    priors = np.array([log_prior(dag) for dag in brute.all_dags(4)])
    scores = priors + [sum(local[v, frozenset(dag.parents(v))] for v in "abcd") for dag in brute.all_dags(4)]
    model = {"score": "bic", "prior": odd_prior}
    best = causal.exact_search(data, **model)
    assert (
        best.score
        == pytest.approx(scores.max())
        == pytest.approx(causal.score_graph(data, best.dag, **model))
    )
    posterior = causal.exact_posterior(data, draws=10, **model)
    assert posterior.log_evidence == pytest.approx(logsumexp(scores) - logsumexp(priors))


def test_a_bad_function_is_named():
    with pytest.raises(causal.InputError, match="The prior gave nan"):
        causal.hill_climb(DATA, prior=lambda node, parents: math.nan)
    with pytest.raises(causal.InputError, match="two arguments"):
        causal.hill_climb(DATA, prior=lambda data, node, parents: 0)
    with pytest.raises(causal.InputError, match="score_equivalent"):
        causal.ges(DATA, prior=odd_prior)
    with pytest.raises(ZeroDivisionError):
        causal.order_search(DATA, prior=lambda node, parents: 1 / len(parents))


class EdgeWeights(NamedTuple):
    weights: np.ndarray


WEIGHTS = np.random.default_rng(0).normal(size=(4, 4))


@dataclass(frozen=True)
class WithoutGains(causal.Score):
    equivalent = False

    def prepare(self, data, crew):
        return Scorer(lambda: EdgeWeights(WEIGHTS), np.full(4, 3), cost=1e-6, exact_gains=False)


@implements(add_gains, EdgeWeights)
def sum_weights(state, node, parents, gains):
    total = 0.0
    for parent in parents:
        total += state.weights[parent, node]
    return total


def test_exact_methods_and_the_sampler_do_without_rough_gains():
    matrices = np.array(
        [[[a in dag.parents(b) for b in "abcd"] for a in "abcd"] for dag in brute.all_dags(4)]
    )
    scores, model = (matrices * WEIGHTS).sum(axis=(1, 2)), {"score": WithoutGains(), "prior": "uniform"}
    assert causal.exact_search(DATA, **model).score == pytest.approx(scores.max())
    is_forest = matrices.sum(axis=1).max(axis=1) <= 1
    assert causal.chow_liu(DATA, **model).score == pytest.approx(scores[is_forest].max())
    expected = np.average(matrices, axis=0, weights=np.exp(scores))
    for method, error in (("exact", 1e-9), ("mcmc", 0.03)):
        found = causal.sample_posterior(DATA, method=method, **model).edge_probabilities()
        assert found.loc[list("abcd"), list("abcd")].to_numpy() == pytest.approx(expected, abs=error)
