import os

import numpy as np
import pytest

import causal
from causal import learn
from experiments.benchmark import tunnel
from experiments.papers.heckerman_meek_cooper import students
from tests import brute


def simulated(mechanism, rows, seed=0):
    return causal.simulate_data(causal.random_dag(20, 3, seed=seed), rows, mechanism=mechanism, seed=seed)


def errors(result, dataset):
    return causal.compare(result.graph, dataset.truth)["shd"]


@pytest.mark.parametrize("noise", ["gaussian", "uniform", "laplace"])
def test_a_linear_table_gets_the_graph_of_the_extended_bic(noise):
    dataset = simulated({"model": "linear", "noise": noise}, 5000)
    result = learn(dataset.data)
    assert result.graph == causal.order_search(dataset.data, prior="sparse").graph
    assert errors(result, dataset) <= 2


def test_curved_effects_get_curves():
    dataset = simulated("nonlinear", 5000)
    result = learn(dataset.data)
    assert result.options["score"] == "auto" and result.tells_members_apart
    assert errors(result, dataset) < errors(learn(dataset.data, score="bic"), dataset) / 2


def test_a_search_that_is_cut_short_in_any_phase_says_so():
    frame = causal.simulate_data(causal.load_network("alarm"), 20_000, seed=0).frame
    whole = learn(frame)
    assert whole.finished
    for seconds in (0.001, 0.01, 0.03, 0.1, 0.3):
        result = learn(frame, seconds=seconds)
        assert result.finished != any("Stopped" in note or "Time ran out" in note for note in result.notes)
        assert result.graph == whole.graph or not result.finished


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


def test_the_college_plans_get_their_collider():
    assert {"SEX --> PE", "SES --> PE"} <= set(map(str, learn(students()).graph.edges))


def test_a_needless_edge_is_pruned_unless_it_is_required():
    dataset = causal.simulate_data(causal.load_network("alarm"), 5000, seed=7)
    pruned, whole = learn(dataset.data), learn(dataset.data, score="bdmix")
    (needless,) = brute.skeleton(whole.graph) - brute.skeleton(pruned.graph)
    assert needless not in brute.skeleton(dataset.truth) and "tests doubt" in " ".join(pruned.notes)
    required = learn(dataset.data, knowledge=causal.Knowledge(adjacent=[sorted(needless)]))
    assert needless in brute.skeleton(required.graph)
