import os

import numpy as np
import pytest

import causal
from causal import BIC, learn
from experiments.benchmark import tunnel
from experiments.papers.heckerman_meek_cooper import students
from tests import brute


def simulated(mechanism, rows, seed=0):
    return causal.simulate_data(causal.random_dag(20, 3, seed=seed), rows, mechanism=mechanism, seed=seed)


def errors(result, dataset):
    return causal.compare(result.graph, dataset.truth)["shd"]


@pytest.mark.parametrize("noise", ["gaussian", "uniform", "laplace"])
def test_a_linear_table_keeps_the_extended_bic(noise):
    dataset = simulated({"model": "linear", "noise": noise}, 5000)
    result = learn(dataset.data)
    assert (result.options["score"], result.notes) == (BIC(), ())
    assert result.graph == causal.order_search(dataset.data, prior="sparse").graph
    assert errors(result, dataset) <= 2


def test_curved_effects_get_curves():
    dataset = simulated("nonlinear", 5000)
    result = learn(dataset.data)
    assert result.options["score"] == BIC(degree=3)
    assert errors(result, dataset) < errors(learn(dataset.data, score="bic"), dataset) / 2


def test_misfit_raises_the_penalty_unless_a_prior_is_given():
    datasets = [simulated("mixed", 100_000, seed) for seed in range(3)]
    checked, plain = ([learn(d.data, **options) for d in datasets] for options in ({}, {"prior": "sparse"}))
    assert any("left out" in note for result in checked for note in result.notes)
    assert not any(result.notes for result in plain)
    assert sum(map(errors, checked, datasets)) < sum(map(errors, plain, datasets))


def test_a_categorical_network_is_recovered():
    dataset = causal.simulate_data(causal.load_network("child"), 5000, seed=0)
    result = learn(dataset.data)
    assert result.options["score"] == causal.BDmix()
    assert errors(result, dataset) <= 1


def test_time_limit_holds_where_cliques_are_countless():
    data = causal.Data.from_covariance(np.eye(40) + 1, rows=10**7)
    result = causal.ges(data, seconds=0.5)
    assert result.graph.edges
    assert result.score == pytest.approx(causal.score_graph(data, result.dag))


@pytest.mark.skipif("CAUSAL_DATA" not in os.environ, reason="needs the light tunnel's measurements")
def test_light_tunnel():
    frame = tunnel.measurements()
    assert len(tunnel.TRUTH.edges) == 39
    graph = learn(frame[frame.target == ""].drop(columns="target")).graph
    assert causal.compare(graph, tunnel.TRUTH)["shd"] <= 20


def test_an_edge_that_shields_a_collider_is_pruned_unless_it_is_required():
    frame = students()
    pruned = learn(frame)
    assert {"SEX --> PE", "SES --> PE"} <= set(
        map(str, pruned.graph.edges)
    ) and "tests doubt" in pruned.notes[0]
    assert {"SEX", "SES"} in brute.skeleton(learn(frame, score="bdmix").graph)
    assert "SEX --> SES" in str(learn(frame, knowledge=causal.Knowledge(required=[("SEX", "SES")])).graph)
