import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import causal
from causal import DAG, PAG
from causal.graph.graphs import canonical_dag
from tests import brute


def test_true_pags_match_pcalg():
    for case in brute.reference("pags.jsonl"):
        pag = DAG(case["dag"], case["nodes"]).pag(case["hidden"])
        assert pag == PAG(case["expected"], pag.nodes)
        assert pag.is_valid


def separations(nodes, separated):
    pairs = itertools.combinations(nodes, 2)
    return [separated(x, y, rest) for x, y in pairs for rest in brute.subsets(set(nodes) - {x, y})]


@given(brute.dags(least=5, most=8), st.integers(0, 3), st.integers(0, 2))
def test_m_separation_is_d_separation_among_the_observed(dag, unseen, chosen):
    hidden, selected = dag.nodes[:unseen], dag.nodes[unseen : unseen + chosen]
    mag, pag = dag.mag(hidden, selected), dag.pag(hidden, selected)
    expected = separations(pag.nodes, lambda x, y, rest: dag.d_separated(x, y, [*rest, *selected]))
    assert separations(pag.nodes, mag.m_separated) == separations(pag.nodes, pag.m_separated) == expected
    for node in pag.nodes:
        others = set(pag.nodes) - {node}
        assert pag.markov_blanket(node) == {v for v in others if not pag.m_separated(node, v, others - {v})}


def test_a_pag_has_the_marks_that_all_equivalent_mags_share():
    """Every ancestral graph on a four-cycle with a chord or without, selection included."""
    for pairs in (["ab", "bc", "cd", "ad"], ["ab", "bc", "cd", "ad", "ac"], ["ab", "bc", "cd", "bd"]):
        classes = {}
        for marks in itertools.product(["-->", "<--", "<->", "---"], repeat=len(pairs)):
            try:
                mag = PAG([(a, mark, b) for (a, b), mark in zip(pairs, marks, strict=True)], list("abcd"))
            except causal.InputError:
                continue
            if mag.is_valid:
                classes.setdefault(tuple(separations(mag.nodes, mag.m_separated)), []).append(mag)
        for members in classes.values():
            dag = canonical_dag(members[-1])
            hidden, selected = dag.hidden, dag.selected
            pag = dag.pag(hidden, selected)
            for a, b in (ends for pair in pairs for ends in (pair, pair[::-1])):
                marks = {mag.mark_at(a, b) for mag in members}
                assert pag.mark_at(a, b) == (marks.pop() if len(marks) == 1 else "o")


def test_edges_are_written_one_way():
    assert str(PAG(["b <-o a", "c o-o b", "d <-> c", "d --o e"])) == "a o-> b\nb o-o c\nc <-> d\ne o-- d"
    with pytest.raises(causal.InputError, match="directed cycle"):
        PAG(["a --> b", "b --> c", "c --> a"])
    assert not PAG(["a --> b", "b --> c", "c <-> a"]).is_valid


def test_possible_relatives():
    pag = PAG(["a o-> b", "b --> c", "c <-> d", "a o-o e"])
    assert pag.possible_ancestors("c") == {"a", "b", "e"}
    assert pag.possible_descendants("b") == pag.descendants("b") == {"c"}


def test_a_pag_survives_files_and_matrices(tmp_path):
    pag = PAG(["a o-> b", "b --> c", "c <-> d", "a o-o e", "e o-- f", "f --- g"])
    for name in ("pag.json", "pag.txt"):
        causal.write_graph(pag, tmp_path / name)
        assert causal.read_graph(tmp_path / name) == pag
    for convention, expected in (("pcalg_pag", [[0, 2], [1, 0]]), ("causal_learn", [[0, 2], [1, 0]])):
        assert np.array_equal(causal.to_matrix(pag, convention)[:2, :2], expected)
        assert causal.from_matrix(causal.to_matrix(pag, convention), convention, pag.nodes) == pag
    assert PAG.from_networkx(pag.to_networkx()) == pag
    with pytest.raises(causal.InputError, match="pcalg_pag"):
        causal.to_matrix(pag, "benchpress")


def test_a_pag_is_compared_with_the_true_pag():
    truth = DAG(["a --> b", "h --> b", "h --> c", "d --> c"])
    assert causal.compare(PAG(["a o-> b", "b <-> c", "d o-> c"]), truth)["shd"] == 0
    found = causal.compare(PAG(["a o-> b", "b --> c"], list("abcd")), truth)
    assert (found["shd"], found["wrong_marks"], found["arrowhead_recall"]) == (2, 3, 0.5)
    assert (found["tail_precision"], found["bidirected_recall"]) == (0, 0)
