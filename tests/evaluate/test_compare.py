import math

import pytest

from causal import DAG, PDAG, InputError, adjustment_distance, compare, sid

CHAIN = DAG(["a --> b", "b --> c"])


def test_shd_counts_mark_changes_once():
    assert compare(PDAG(["a --- c", "c --- b"]), DAG(["a --> c", "b --> c"]))["shd"] == 2
    assert compare(DAG(CHAIN.edges, ["c", "a", "b"]), CHAIN)["shd"] == 0
    assert compare(DAG(["b --> a", "b --> c"]), CHAIN, against="dag")["shd"] == 1
    assert compare(DAG(["b --> a", "b --> c"]), CHAIN)["shd"] == 0


def test_rates():
    found = compare(PDAG(["a --- b", "b --- c"]), CHAIN, against="dag")
    assert (found["adjacency_recall"], found["arrowhead_recall"], found["arrowhead_f1"]) == (1, 0, 0)
    assert math.isnan(found["arrowhead_precision"])
    found = compare(DAG(["a --> b", "a --> c", "c --> b"]), CHAIN, against="dag")
    assert (found["missing"], found["extra"], found["misoriented"]) == (0, 1, 1)
    assert (found["adjacency_f1"], found["arrowhead_precision"]) == pytest.approx((0.8, 1 / 3))


def test_truth_is_reduced_under_the_estimates_targets():
    assert compare(PDAG(CHAIN.edges, targets=[["a"]]), CHAIN)["shd"] == 0
    assert compare(PDAG(CHAIN.edges), CHAIN)["shd"] == 2


@pytest.mark.parametrize("measure", [compare, sid, adjustment_distance])
def test_different_nodes_are_an_error(measure):
    with pytest.raises(InputError, match="Only the estimate has A"):
        measure(DAG(["A --> b", "b --> c"]), CHAIN)
    with pytest.raises(InputError, match="not a str"):
        measure("graph.txt", CHAIN)


def test_a_right_answer_counts_where_the_truth_has_no_arrowhead():
    right, wrong = compare(CHAIN, CHAIN), compare(DAG(["a --> b", "c --> b"]), CHAIN)
    assert (right["arrowhead_f1"], right["arrowhead_precision"]) == (1, 1)
    assert (wrong["arrowhead_f1"], wrong["arrowhead_precision"]) == (0, 0)
    assert math.isnan(right["arrowhead_recall"]) and math.isnan(wrong["arrowhead_recall"])
