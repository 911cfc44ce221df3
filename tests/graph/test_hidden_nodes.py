import numpy as np
import pandas as pd
import pytest

import causal


@pytest.fixture
def model(tmp_path):
    def read(code):
        (path := tmp_path / "model.dagitty").write_text(code)
        return causal.read_graph(path)

    return read


def test_a_bidirected_edge_in_a_dag_is_a_hidden_parent(model):
    dag = model("dag{x->y x<->z z->y}")
    assert isinstance(dag, causal.DAG) and dag.hidden == ("U_x_z",)
    assert list(causal.minimal_adjustment_sets(dag, "x", "y")) == [{"z"}]
    assert causal.adjustment_set(dag, "x", "y", kind="canonical") == {"z"}
    assert causal.check_adjustment(dag, "x", "y", "z") and not causal.check_adjustment(dag, "x", "y")


def test_the_instrument_and_front_door_models_are_read(model):
    with pytest.raises(causal.NotIdentified):
        causal.adjustment_set(model("dag{z->x->y x<->y}"), "x", "y")
    assert causal.front_door_set(model("dag{x->m->y x<->y}"), "x", "y") == {"m"}


def test_a_latent_node_is_never_adjusted_for_even_if_the_table_has_it(model):
    dag = model('dag{u [latent,pos="0,1"] m [label="latent"] u->x->m->y u->y}')
    assert dag.hidden == ("u",) and "hidden" in causal.check_adjustment(dag, "x", "y", "u").reason
    with pytest.raises(causal.NotIdentified):
        causal.adjustment_set(dag, "x", "y")
    u, x, m, y = np.random.default_rng(0).normal(size=(4, 4000))
    x += u
    m += 2 * x
    y += m + 3 * u
    found = causal.effect(pd.DataFrame({"u": u, "x": x, "m": m, "y": y}), dag, "x", "y")
    assert found.given == (("m",),) and found.estimate == pytest.approx(2, abs=0.2)


def test_hidden_and_selected_nodes_shape_the_pag(model):
    dag = model("dag{a->b b<->c d->c}")
    assert dag.pag() == causal.fci(causal.Oracle(dag)).graph == causal.PAG(["a o-> b", "b <-> c", "d o-> c"])
    with pytest.raises(causal.InputError, match="selection on s"):
        causal.adjustment_set(model("dag{s [selected] x->y x->s y->s}"), "x", "y")


def test_a_dag_is_compared_with_a_pag_under_its_selection(model):
    dag = model("dag{s [selected] x->s y->s}")
    assert causal.compare(causal.PAG(["x o-o y"]), dag)["shd"] == 0


def test_a_ranking_leaves_hidden_nodes_out(model):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 3)).cumsum(axis=1), columns=list("uxy"))
    ranking = causal.rank_effects(frame, model("dag{u [latent] u->x->y}"))
    assert ranking[["cause", "outcome"]].to_numpy().tolist() == [["x", "y"], ["y", "x"]]
