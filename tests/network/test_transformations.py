import itertools

import numpy as np
import pytest

import causal
from tests.network.examples import bernoulli, burglary, joint, margin, random_network

SIX = causal.DAG(["1 --> 2", "1 --> 3", "2 --> 4", "3 --> 5", "2 --> 6", "5 --> 6"])


def test_bayes_ball():
    for edges, is_blocked in (
        (["a --> b", "b --> c"], True),
        (["b --> a", "b --> c"], True),
        (["a --> b", "c --> b"], False),
    ):
        dag = causal.DAG([*edges, "b --> d"])
        assert (dag.d_separated("a", "c", "b"), dag.d_separated("a", "c")) == (is_blocked, not is_blocked)
        assert not dag.d_separated("a", "c", "d")
    assert SIX.d_separated("1", "6", ["2", "3"])
    assert SIX.active_path("2", "3", ["1", "6"]) == ["2", "6", "5", "3"]


@pytest.mark.parametrize("seed", range(6))
def test_the_joint_satisfies_every_listed_independence(seed):
    network = random_network(seed, 5)
    dag, table = network.dag, joint(network)
    blankets = [(n, set(dag.nodes) - dag.markov_blanket(n) - {n}, dag.markov_blanket(n)) for n in dag.nodes]
    for x, y, given in [*dag.independences(), *dag.independences("all"), *blankets]:
        assert not y or dag.d_separated(x, y, given)
        cells = margin(network, table, [x, *y, *given])
        of_x, of_y = cells.sum(tuple(range(1, 1 + len(y))), keepdims=True), cells.sum(0, keepdims=True)
        assert np.allclose(cells * of_x.sum(0), of_x * of_y)


def test_listed_independences():
    chain = causal.DAG(["a --> b", "b --> c"])
    assert list(map(str, chain.independences())) == ["c _||_ a | b"]
    assert list(chain.independences("all")) == [("a", ("c",), ("b",))]


def test_shapes_and_the_moral_graph():
    graphs = [["a --> b", "a --> c"], ["a --> b", "c --> d"], ["a --> c", "b --> c"], SIX.edges]
    shapes = [(dag.is_tree, dag.is_forest, dag.is_polytree) for dag in map(causal.DAG, graphs)]
    assert shapes == [(True, True, True), (False, True, True), (False, False, True), (False, False, False)]
    assert causal.moral_graph(SIX) == causal.PDAG([*((a, "---", b) for a, _, b in SIX.edges), "2 --- 5"])


@pytest.mark.parametrize(
    ("order", "edges", "parameters"), [("BEAJM", 4, 10), ("MJABE", 6, 13), ("MJEBA", 10, 31)]
)
def test_minimal_dag_for_an_order(order, edges, parameters):
    network = causal.minimal_dag(burglary(), list(order))
    assert network.dag == causal.minimal_dag(burglary().dag, list(order))
    assert (len(network.dag.edges), network.parameter_count) == (edges, parameters)
    assert np.allclose(joint(network), joint(burglary()), rtol=1e-9, atol=0)


def test_arc_reversal():
    dag = causal.DAG(["A --> D", "B --> D", "B --> E", "C --> E", "D --> E"])
    added = set(causal.reverse_arc(dag, "D", "E").edges) - set(dag.edges)
    assert set(map(str, added)) == {"E --> D", "A --> E", "C --> D"}
    with pytest.raises(causal.InputError, match="cycle"):
        causal.reverse_arc(dag, "B", "E")


def test_node_elimination():
    hub = bernoulli(np.linspace(0.1, 0.8, 8).reshape(2, 2, 2), list("abc"))
    network = causal.Network(
        {**dict.fromkeys("abc", bernoulli(0.3)), "H": hub, **dict.fromkeys("xyz", bernoulli([0.2, 0.7], "H"))}
    )
    reduced = causal.sum_out(network, "H")
    assert (network.parameter_count, reduced.parameter_count) == (17, 59)
    assert reduced.dag == causal.sum_out(network.dag, "H")


@pytest.mark.parametrize("seed", range(10))
def test_the_distribution_is_kept(seed):
    network = random_network(seed, 5)
    table, order = joint(network), np.random.default_rng(seed).permutation(list("abcde")).tolist()
    assert np.allclose(joint(causal.minimal_dag(network, order)), table)
    assert np.allclose(joint(causal.sum_out(network, "c")), table.sum(axis=2))
    for a, b in itertools.pairwise(network.order):
        if a in network.parents[b]:
            assert np.allclose(joint(causal.reverse_arc(network, a, b)), table)


def test_a_gaussian_distribution_is_kept():
    network = causal.load_network("ecoli70")
    rest = [node for node in network.cpds if node != "sucA"]
    for changed in (causal.sum_out(network, "sucA"), causal.minimal_dag(network, sorted(network.cpds))):
        assert all(map(np.allclose, changed.query(rest), network.query(rest)))


def test_markov_and_intervention_equivalence():
    chain, collider = causal.DAG(["X --> Y", "Y --> Z"]), causal.DAG(["X --> Y", "Z --> Y"])
    assert [dag.essential_graph().count_dags() for dag in (chain, collider)] == [3, 1]
    cancer = causal.DAG(["A --> B", "A --> C", "B --> D", "C --> D", "C --> E"])
    assert [cancer.essential_graph(targets).count_dags() for targets in ([], ["B"], ["A"])] == [4, 3, 1]


def test_meeks_fourth_rule_follows_from_knowledge():
    known = causal.PDAG(["a --- b", "a --- c", "a --- d", "d --> c", "c --> b"])
    assert "a --> b" in str(known.apply_meek_rules())
    assert "c --> d" in str(causal.PDAG(["a --> c", "b --> c", "c --- d"]).apply_meek_rules())


def test_oracles():
    assert causal.pc(causal.Oracle(SIX)).graph == SIX.essential_graph()
    assert causal.pc(causal.Oracle(SIX, targets=[["1"], ["2"], ["3"]])).graph == SIX
    assert str(causal.fci(causal.Oracle(causal.DAG(["C --> A", "C --> B"]), hidden=["C"])).graph) == "A o-o B"
