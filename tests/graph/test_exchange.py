import itertools
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

import causal
from causal.graph.projection import project
from tests.brute import dags

ARROWS = {
    "row_to_column": [[0, 1], [0, 0]],
    "column_to_row": [[0, 0], [1, 0]],
    "pcalg_pag": [[0, 2], [3, 0]],
    "causal_learn": [[0, -1], [1, 0]],
    "gadjid": [[0, 1], [0, 0]],
}


@pytest.mark.parametrize("convention", ARROWS)
def test_each_convention_spells_an_arrow_as_its_tool_does(convention):
    assert causal.to_matrix(causal.DAG(["a --> b"]), convention).tolist() == ARROWS[convention]


@given(dags(), st.sampled_from(list(ARROWS)))
def test_matrices_round_trip(dag, convention):
    for graph in (dag, dag.essential_graph()):
        assert causal.from_matrix(causal.to_matrix(graph, convention), convention, graph.nodes) == graph


@pytest.mark.parametrize(
    "matrix", [[[0, 1], [0, 0]], [[1, 0], [0, 0]], [[0, 1]], [[0, float("nan")], [0, 0]]]
)
def test_other_entries_are_refused(matrix):
    with pytest.raises(causal.InputError):
        causal.from_matrix(matrix, "causal_learn", ["a", "b"])


def test_a_cycle_is_refused_or_undirected():
    matrix = [[0, 1, 0, 0], [0, 0, 1, 0], [1, 0, 0, 1], [0, 0, 0, 0]]
    with pytest.raises(causal.InputError, match="directed cycle"):
        causal.from_matrix(matrix, "row_to_column", list("abcd"))
    undirected = causal.from_matrix(matrix, "row_to_column", list("abcd"), cycles="undirect")
    assert undirected == causal.PDAG(["a --- b", "b --- c", "a --- c", "c --> d"])


def test_projection_keeps_paths_through_hidden_nodes():
    dag = causal.DAG(["a --> h", "h --> i", "i --> b", "h --> c", "b --> d"])
    assert project(dag, ["a", "b", "c", "d"]) == causal.DAG(["a --> b", "a --> c", "b --> d"])


def test_names_stay_text_in_a_picture(tmp_path):
    names = ["<b>x</b>", "a&amp;b", 'say "hi"', "\\N\\n", "p:n", "end\\", "süß"]
    causal.draw(causal.DAG(itertools.pairwise(names)), tmp_path / "g.svg")
    drawn = ElementTree.parse(tmp_path / "g.svg").findall(".//{*}text")
    assert sorted(text.text for text in drawn) == sorted(names)
