"""Faults that users met in other tools. Those not here are tested beside the code that they concern."""

import functools

import numpy as np
import pandas as pd
import pytest

import causal
from causal.search import METHODS
from tests import brute


@pytest.mark.parametrize("method", METHODS)
def test_one_missing_cell_drops_one_row_in_every_textbook_search(method):
    textbook = {"alpha": 0.01} if method in ("pc", "fci") else {"score": "bic"}
    frame, search = brute.chain(), functools.partial(getattr(causal, method), **textbook)
    holed = search(frame.assign(b=frame.b.mask(frame.index == 7)))
    assert brute.skeleton(holed.graph) == {frozenset("ab"), frozenset("bc")}
    assert holed.score == search(frame.drop(index=7)).score
    assert "Dropped 1 of 1,000 rows" in holed.notes[0]


def test_an_unobserved_stratum_adds_nothing():
    x, y, z = np.random.default_rng(0).integers([[2], [2], [3]], size=(3, 300))
    frame = pd.DataFrame({"x": x, "y": y, "z": z, "u": z == 1, "v": z == 2})
    found = causal.independence_test(frame, "x", "y", ["u", "v"], test="g2")
    assert found.dof == 3
    assert found == pytest.approx(causal.independence_test(frame, "x", "y", "z", test="g2"))


@pytest.mark.parametrize("seed", range(3))
def test_the_stable_skeleton_is_stable(seed):
    frame = brute.linear_rows(brute.some_dag(8, 0.7, np.random.default_rng(seed)), 100, seed)
    assert len({causal.pc(frame.sample(frac=1, axis=1, random_state=i)).graph for i in range(50)}) == 1


def test_rounded_rows_and_any_letters_in_a_network_file(tmp_path):
    text = (
        "network unknown {\n}\nvariable A {\n  type discrete [ 3 ] { groß, é, 小 };\n}\nprobability ( A ) {\n"
    )
    (path := tmp_path / "net.bif").write_text(text + "  table 0.3333, 0.3333, 0.3333;\n}\n", encoding="utf-8")
    assert causal.read_network(path).query("A").to_dict() == pytest.approx(
        dict.fromkeys(["groß", "é", "小"], 1 / 3)
    )
    path.write_text(text + "  table 0.3, 0.3, 0.3;\n}\n", encoding="utf-8")
    with pytest.raises(causal.InputError, match="line"):
        causal.read_network(path)


def test_setting_an_effect_leaves_its_cause_alone():
    cpds = {"A": causal.Table([0, 1], [0.3, 0.7]), "B": causal.Table([0, 1], [[0.9, 0.1], [0.2, 0.8]], ["A"])}
    assert causal.Network(cpds).query("A", do={"B": 1}).tolist() == pytest.approx([0.3, 0.7])


def test_real_values_are_not_scored_as_categories():
    with pytest.raises(causal.DataError, match=r"'0' is continuous, with 5,000 distinct.*4 continuous"):
        causal.ges(np.random.default_rng(0).normal(size=(5000, 4)), score="bdeu")


@pytest.mark.parametrize("rows", [50, 500])
def test_the_structure_prior_of_a_categorical_table_ignores_the_rows(rows):
    frame = pd.DataFrame(np.random.default_rng(0).integers(2, size=(rows, 3)), columns=list("abc"))
    dag = causal.DAG(["a --> b", "b --> c"])
    evidence = sum(causal.local_score(frame, node, dag.parents(node), score="bdeu") for node in "abc")
    assert causal.score_graph(frame, dag, prior="sparse") - evidence == pytest.approx(np.log(1 / 4))
    assert causal.score_graph(frame, dag, prior="uniform") == pytest.approx(evidence)


@pytest.mark.parametrize("method", METHODS)
def test_a_required_edge_joins_independent_columns(method):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(1000, 3)), columns=list("abc"))
    assert ("a", "-->", "b") in getattr(causal, method)(
        frame, knowledge={"required": ["a --> b"]}
    ).graph.edges


@pytest.mark.filterwarnings("error")
def test_an_extendable_graph_is_extended():
    arrows = ["c --> a", "c --> b", "d --> a", "d --> b"]
    members = [causal.DAG([*arrows, last]) for last in ("a --> b", "b --> a")]
    assert causal.PDAG([*arrows, "a --- b"]).to_dag() in members


def test_whole_number_states_stay_labels_in_samples_and_fits():
    states = [3, 1, 2]
    network = causal.Network(
        {"X": causal.Table(states, [0.5, 0.5, 0]), "Y": causal.Table(states, np.eye(3), "X")}
    )
    assert set(network.sample(20, do={"X": 1}, seed=0)["Y"]) == {1}
    fitted = causal.fit(network.dag, rows := network.sample(100, seed=0))
    assert set(rows["X"]) == {1, 3}
    assert list(fitted.states["X"]) == states
