import collections

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import causal

PAIR, CHAIN = causal.DAG(["a --> b"]), causal.DAG(["a --> b", "b --> c"])
UNIT = {"weights": [1, 1], "variances": [1, 1], "signed": False}


def test_erdos_renyi_is_even_over_ordered_pairs():
    counts = collections.Counter(
        e for seed in range(1500) for e in causal.random_dag(4, 1.5, seed=seed).edges
    )
    assert len(counts) == 12
    assert np.allclose(np.array(list(counts.values())) / 1500, 0.25, atol=0.04)


def test_scale_free_has_the_degree_and_hubs():
    dag = causal.random_dag(1000, 3, model="scale_free", seed=0)
    assert len(dag.edges) == 1500
    assert max(len(dag.children(node)) for node in dag.nodes) > 25


def test_default_weights_and_variances():
    dag = causal.random_dag(40, 3, seed=0)
    frame, weights, variances = causal.simulate_data(dag, 20_000, standardize=False, seed=0).frame, [], []
    for node in dag.nodes:
        parents = frame[sorted(dag.parents(node))].to_numpy()
        weights += list(own := np.linalg.lstsq(parents, frame[node])[0])
        variances.append((frame[node] - parents @ own).var())
    assert 0.22 < np.abs(weights).min() < 0.33 and 0.92 < np.abs(weights).max() < 1.03
    assert 0.47 < min(variances) < 0.7 and 1.8 < max(variances) < 2.06
    assert 0.3 < np.mean(np.array(weights) < 0) < 0.7
    assert causal.sortability(frame, dag) > 0.7
    assert causal.sortability(causal.simulate_data(dag, 500, seed=0).data, dag) == 0.5


@pytest.mark.parametrize(
    ("noise", "kurtosis"),
    [("gaussian", 0), ("uniform", -1.2), ("laplace", 3), ("exponential", 6), ("gumbel", 2.4)],
)
def test_noises(noise, kurtosis):
    mechanism = UNIT | {"noise": noise}
    a = causal.simulate_data(PAIR, 400_000, mechanism=mechanism, standardize=False, seed=0).frame["a"]
    assert (a.mean(), a.var()) == pytest.approx((0, 1), abs=0.02)
    assert stats.kurtosis(a) == pytest.approx(kurtosis, abs=0.3)


@pytest.mark.parametrize(("intervention", "covariance"), [("perfect", 0), ("soft", 1)])
def test_interventions(intervention, covariance):
    options = {"targets": [["b"]], "intervention": intervention, "standardize": False}
    simulated = causal.simulate_data(CHAIN, 20_000, mechanism=UNIT, seed=0, **options)
    assert (simulated.data.targets, simulated.data.intervention) == ((("b",),), intervention)
    regime = simulated.frame.query("targets == 'b'")[["a", "b", "c"]]
    assert regime.mean().tolist() == pytest.approx([0, 2, 2], abs=0.05)
    assert regime["a"].cov(regime["b"]) == pytest.approx(covariance, abs=0.05)


@pytest.mark.parametrize("mechanism", ["nonlinear", "discrete", "mixed"])
def test_other_mechanisms_follow_the_graph(mechanism):
    frame = causal.simulate_data(
        causal.DAG(["a --> c", "b --> c"], ["a", "b", "c", "d"]), 20_000, mechanism=mechanism, seed=1
    ).frame
    levels = frame.apply(lambda cells: cells if cells.dtype == "category" else pd.qcut(cells, 5))
    p = {
        x + y: stats.chi2_contingency(pd.crosstab(levels[x], levels[y])).pvalue for x, y in ("ab", "ac", "bc")
    }
    assert p["ab"] > 1e-3 and max(p["ac"], p["bc"]) < 1e-6


def test_hidden_nodes_and_missing_cells():
    fork = causal.DAG(["h --> a", "h --> b", "b --> c"])
    frame = causal.simulate_data(fork, 5000, hidden=1, missing_rate=0.1, seed=0).frame
    assert set(frame) == {"a", "b", "c"}
    assert np.allclose(frame.isna().mean(), 0.1, atol=0.02)


@given(st.integers(0, 99), st.sampled_from(["linear", "nonlinear", "discrete", "mixed"]))
def test_equal_dags_and_seeds_give_equal_tables(seed, mechanism):
    dag = causal.random_dag(5, 2, seed=seed)
    first, second = (
        causal.simulate_data(graph, 20, mechanism=mechanism, targets=2, rows_per_target=5, seed=seed).frame
        for graph in (dag, causal.DAG(dag.edges, dag.nodes[::-1]))
    )
    assert len(first) == 30
    pd.testing.assert_frame_equal(first, second)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"mechanism": "linar"}, "Did you mean 'linear'"),
        ({"mechanism": {"weights": 1}}, "must be a range"),
        ({"targets": ["z"]}, "Unknown target"),
        ({"rows": 10**13}, "GB of memory"),
    ],
)
def test_mistakes(options, message):
    with pytest.raises(causal.InputError, match=message):
        causal.simulate_data(PAIR, **{"rows": 5} | options)
