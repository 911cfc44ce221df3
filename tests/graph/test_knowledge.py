import numpy as np
import pandas as pd
import pytest

import causal
from causal import DAG, PAG, Knowledge

NODES = ["x1", "x2", "y1", "y2"]


def arrows_in(mask):
    return {f"{NODES[a]}>{NODES[b]}" for a, b in np.argwhere(mask)}


def banned(**fields):
    allowed, _ = Knowledge(**fields).resolved(NODES).masks(NODES)
    return arrows_in(~allowed & ~np.eye(4, dtype=bool))


def test_each_kind_of_knowledge_bans_its_arrows():
    assert banned(exogenous="x1") == {"x2>x1", "y1>x1", "y2>x1"}
    assert banned(forbidden_within=["y*"]) == banned(forbidden=["y* --> y*"]) == {"y1>y2", "y2>y1"}
    assert banned(forbidden=[("*2", "x*")]) == {"x2>x1", "y2>x1", "y2>x2"}
    assert banned(tiers=["x*", "y*"]) == {"y1>x1", "y1>x2", "y2>x1", "y2>x2"}
    assert banned(tiers=["*", "y2"]) == {"y2>x1", "y2>x2", "y2>y1"}


def test_a_required_adjacency_has_no_direction():
    known = Knowledge(adjacent=[("y1", "x1")])
    assert known == Knowledge(required=["x1 --- y1"]) and not known.required
    assert arrows_in(known.adjacency_mask(NODES)) == {"x1>y1", "y1>x1"}


def test_an_exact_name_wins_over_a_pattern_and_only_the_star_is_special():
    assert Knowledge(exogenous="a*b").resolved(["a*b", "ab"]).exogenous == ("a*b",)
    assert Knowledge(exogenous="x[t]*").resolved(["x[t]1", "xt1"]).exogenous == ("x[t]1",)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"required": ["x1 --> y1"], "exogenous": "y*"}, "makes 'y1' exogenous"),
        ({"adjacent": [("x1", "x2")], "exogenous": "x*"}, "both directions"),
        ({"adjacent": [("y1", "y2")], "forbidden_within": ["y*"]}, "both directions"),
        ({"tiers": ["x*", "*1"]}, "two tiers"),
        ({"forbidden_within": ["x1", "x2"]}, "stands alone"),
        ({"exogenous": "z*"}, "fits none"),
        ({"adjacent": ["x1 --> x2"]}, "can't hold"),
    ],
)
def test_contradictions_and_slips_are_errors(fields, message):
    with pytest.raises(causal.InputError, match=message):
        Knowledge(**fields).resolved(NODES)


def test_an_exogenous_node_has_no_arrowhead():
    dag, known = DAG(["a --> b", "b --> c"]), Knowledge(exogenous="a")
    assert dag.essential_graph(knowledge=known) == dag
    assert dag.pag(knowledge=known) == causal.fci(causal.Oracle(dag), knowledge=known).graph == PAG(dag.edges)


def test_knowledge_may_name_columns_that_were_left_out():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 3)).cumsum(axis=1), columns=list("abc"))
    data = causal.Data(frame.assign(id=range(200)), exclude="c")
    found = causal.pc(data, knowledge=Knowledge(tiers=[["id", "a"], ["b"], ["c"]], forbidden=["c --> a"]))
    assert found.graph == DAG(["a --> b"]) and found.graph.knowledge == Knowledge(tiers=["a", "b"])
    with pytest.raises(causal.InputError, match="requires an edge at 'c', which was left out"):
        causal.pc(data, knowledge=Knowledge(required=["b --> c"]))
    with pytest.raises(causal.InputError, match="Unknown name in the knowledge 'idd'"):
        causal.pc(data, knowledge=Knowledge(tiers=["idd", "a"]))
