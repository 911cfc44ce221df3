import itertools
import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import causal
from causal.evaluate import baselines, probabilities
from causal.graph.consensus import consensus
from tests.brute import all_dags

CHAIN = causal.DAG(["a --> b", "b --> c"])


def test_intervention_distances():
    pair = causal.DAG(["a --> b"])
    assert causal.sid(causal.DAG(["b --> a"]), pair) == 2
    assert causal.sid(causal.DAG([], ["a", "b"]), pair) == 1
    assert causal.sid(pair.essential_graph(), pair) == 1
    assert causal.sid(causal.DAG([*CHAIN.edges, "a --> c"]), CHAIN) == 0
    assert causal.adjustment_distance(CHAIN.essential_graph(), CHAIN.essential_graph()) == 0
    assert causal.adjustment_distance(CHAIN.essential_graph(), CHAIN) == 6
    assert math.isnan(causal.adjustment_distance(causal.PDAG(["a --> b", "b --- c"]), CHAIN))
    square = causal.PDAG(["a --- b", "b --- c", "c --- d", "a --- d"])
    assert math.isnan(causal.sid(square, CHAIN))


@given(st.lists(st.integers(0, 542), min_size=2, max_size=6))
def test_posterior_measures_match_their_definitions(numbers):
    truth, *draws = (list(all_dags(4))[number] for number in numbers)
    nodes = sorted(truth.nodes)
    true = causal.to_matrix(truth, "row_to_column", nodes)
    chances = np.mean([causal.to_matrix(dag, "row_to_column", nodes) for dag in draws], axis=0)
    mean_shd = np.mean([causal.compare(dag, truth, against="dag")["shd"] for dag in draws])
    assert probabilities.expected_shd(chances, true) == pytest.approx(mean_shd)
    pairs = list(itertools.permutations(range(4), 2))
    hits, misses = ([chances[pair] for pair in pairs if true[pair] == value] for value in (1, 0))
    if hits:
        wins = [(hit > miss) + (hit == miss) / 2 for hit in hits for miss in misses]
        assert probabilities.auroc(chances, true) == pytest.approx(np.mean(wins))
        precisions = [sum(p >= hit for p in hits) / sum(p >= hit for p in hits + misses) for hit in hits]
        assert probabilities.average_precision(chances, true) == pytest.approx(np.mean(precisions))
    joined = {frozenset(edge[::2]) for edge in consensus(pd.DataFrame(chances, nodes, nodes)).edges}
    assert joined == {
        frozenset((nodes[a], nodes[b])) for a, b in pairs if chances[a, b] + chances[b, a] > 0.5
    }


def test_calibration():
    chances, true = np.array([[0, 0.8], [0.1, 0]]), np.array([[0, 1], [0, 0]])
    assert probabilities.calibration_error(chances, true) == pytest.approx(0.15)
    assert probabilities.brier(chances, true) == pytest.approx(0.025)


def test_sortability_counts_paths_by_their_ends_and_length():
    dag = causal.DAG([*CHAIN.edges, "a --> c"])
    frame = causal.simulate_data(dag, 100, seed=0).frame[["a", "b", "c"]] * [2, 1, 3]
    assert causal.sortability(frame, dag) == 3 / 4


def test_sort_and_regress_wins_only_when_variances_tell_the_order():
    dag, mechanism = (
        causal.random_dag(12, 3, seed=0),
        {"weights": [1, 2], "variances": [1, 1], "signed": False},
    )
    raw, scaled = (
        causal.simulate_data(dag, 5000, mechanism=mechanism, standardize=flag, seed=0).data
        for flag in (False, True)
    )
    assert causal.compare(baselines.sort_and_regress(raw), dag, against="dag")["shd"] <= 1
    assert causal.compare(baselines.sort_and_regress(scaled), dag, against="dag")["shd"] > 8
