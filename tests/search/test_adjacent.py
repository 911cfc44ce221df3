"""A required adjacency, of either direction."""

import itertools

import numpy as np
import pytest

import causal
from causal import DAG, Data, Knowledge, Oracle
from causal.search import METHODS
from tests import brute

MODEL = {"score": "bic", "prior": "uniform"}


def obeys(graph, knowledge):
    return brute.obeys(graph, knowledge) and set(map(frozenset, knowledge.adjacent)) <= brute.skeleton(graph)


def case(seed):
    """A table on four nodes, and knowledge that is true of another DAG."""
    rng, dags = np.random.default_rng(seed), brute.all_dags(4)
    truth, believed = (dags[i] for i in rng.integers(len(dags), size=2))
    known = brute.true_knowledge(believed, believed.nodes, rng) if seed % 2 else Knowledge()
    adjacent = [pair for pair in sorted(brute.arrows(believed)) if rng.random() < 0.7]
    knowledge = Knowledge(known.required, known.forbidden, known.tiers, adjacent)
    return Data(brute.linear_rows(truth, 60, seed)), knowledge


def scores_of_allowed_dags(data, knowledge, most=3):
    local = {
        (node, frozenset(parents)): causal.local_score(data, node, parents, score="bic")
        for node in "abcd"
        for parents in brute.subsets(set("abcd") - {node})
    }
    return {
        dag: sum(local[node, frozenset(dag.parents(node))] for node in "abcd")
        for dag in brute.all_dags(4)
        if obeys(dag, knowledge) and max(len(dag.parents(node)) for node in "abcd") <= most
    }


@pytest.mark.parametrize("most", [1, 2, 3])
def test_exact_search_finds_the_best_dag_that_has_them_or_says_there_is_none(most):
    for seed in range(12):
        data, knowledge = case(seed)
        scores, options = scores_of_allowed_dags(data, knowledge, most), {"knowledge": knowledge, **MODEL}
        if not scores:
            with pytest.raises(causal.InputError, match="max_parents"):
                causal.exact_search(data, max_parents=most, **options)
            continue
        for search in [causal.exact_search, causal.chow_liu][: 1 + (most == 1)]:
            result = search(data, max_parents=most, **options)
            assert result.score == pytest.approx(scores[result.dag]) == pytest.approx(max(scores.values()))


@pytest.mark.parametrize("name", ["ges", "xges", "hill_climb", "order_search"])
@pytest.mark.parametrize("most", [2, 3])
def test_local_searches_keep_them_and_mostly_find_the_best(name, most):
    misses = 0
    for seed in range(12):
        data, knowledge = case(seed)
        if scores := scores_of_allowed_dags(data, knowledge, most):
            result = METHODS[name](data, knowledge=knowledge, max_parents=most, **MODEL)
            assert result.score == pytest.approx(scores[result.dag])
            assert all(obeys(member, knowledge) for member in result.graph.dags())
            misses += result.score < max(scores.values()) - 1e-6
    assert misses <= 3


@pytest.mark.parametrize("name", [name for name in METHODS if name not in ("k2", "chow_liu", "fci")])
def test_the_data_direct_them(name):
    for a, b, c in itertools.permutations("abc"):
        collider = DAG([(a, b), (c, b)])
        frame = brute.linear_rows(collider, 1000, weight=1)
        assert METHODS[name](frame, knowledge={"adjacent": [(a, b), (b, c)]}).graph == collider


@pytest.mark.parametrize("name", METHODS)
def test_they_stay_though_the_data_deny_them(name):
    frame = brute.linear_rows(DAG(["a --> b"], list("abcde")), 500)
    knowledge = Knowledge(adjacent=[("c", "d"), ("d", "e")])
    graph = METHODS[name](frame, knowledge=knowledge).graph
    assert brute.skeleton(graph) >= {frozenset("ab"), frozenset("cd"), frozenset("de")}


def test_restarts_and_a_start_keep_them():
    frame = brute.linear_rows(brute.some_dag(12, 0.3, np.random.default_rng(0)), 200)
    knowledge = Knowledge(adjacent=itertools.pairwise(frame))
    start = DAG(["v1 --> v0", "v10 --> v1"])
    assert obeys(causal.hill_climb(frame, knowledge=knowledge, restarts=10, start=start).dag, knowledge)
    assert obeys(causal.order_search(frame, knowledge=knowledge, max_parents=2).dag, knowledge)


def test_k2_directs_them_by_its_order():
    frame = brute.linear_rows(DAG([], list("ab")), 100)
    assert causal.k2(frame, order=["b", "a"], knowledge={"adjacent": [("a", "b")]}).dag == DAG(["b --> a"])
    with pytest.raises(causal.InputError, match="contradicts the required a --> b"):
        causal.k2(frame, order=["b", "a"], knowledge={"adjacent": [("a", "b")], "tiers": [["a"], ["b"]]})


def test_fci_puts_no_arrowhead_at_an_exogenous_node():
    truth = DAG(["a --> x", "b --> x", "x --> y"])
    assert causal.fci(Oracle(truth), knowledge={"exogenous": ["a", "b"]}).graph.edges == truth.edges
    # Even where the tests say otherwise.
    graph = causal.fci(Oracle(truth), knowledge={"exogenous": ["x", "y"]}).graph
    assert graph.edges == DAG(["x --> a", "x --> b"]).edges


@pytest.mark.parametrize("method", ["exact", "mcmc"])
def test_posteriors_match_enumeration(method):
    for seed in range(6):
        data, knowledge = case(seed)
        scores = scores_of_allowed_dags(data, knowledge)
        log_total = np.logaddexp.reduce(list(scores.values()))
        expected = sum(
            np.exp(score - log_total) * np.array([[a in dag.parents(b) for b in "abcd"] for a in "abcd"])
            for dag, score in scores.items()
        )
        posterior = causal.sample_posterior(data, knowledge=knowledge, method=method, **MODEL)
        found = posterior.edge_probabilities().loc[list("abcd"), list("abcd")].to_numpy()
        assert found == pytest.approx(expected, abs=1e-9 if method == "exact" else 0.03)
        for i in range(0, len(posterior), len(posterior) // 50):
            assert posterior.scores[i] == pytest.approx(scores[posterior[i]])
        if method == "exact":
            assert posterior.log_evidence == pytest.approx(log_total - np.log(len(scores)))
