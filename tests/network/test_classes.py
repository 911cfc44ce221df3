"""Networks that are fitted to an equivalence class."""

import itertools
import json
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import causal
from causal.network.fitting.member import directed_by, undirected_components
from causal.search.result import Result
from tests.network.examples import bernoulli, sprinkler


def flags_and_a_number(rows=2000):
    """k sets the spread of v, and j is logistic in v."""
    rng = np.random.default_rng(0)
    k = rng.random(rows) < 0.5
    v = rng.normal(0, np.where(k, 3, 0.5))
    return pd.DataFrame({"k": k, "v": v, "j": rng.random(rows) < special.expit(2 * v)})


def under_every_naming(edges, frame, **options):
    """Each fit, with the names that the columns have in it."""
    for letters in itertools.permutations("abcd"[: frame.shape[1]]):
        name = dict(zip(frame, letters, strict=True))
        graph = causal.PDAG([(name[a], "---", name[b]) for a, b in edges])
        yield causal.fit(graph, frame.rename(columns=name), **options), name


@pytest.mark.parametrize("edges", [["kv"], ["kv", "vj"]])
def test_names_do_not_choose_the_member_of_a_mixed_class(edges):
    frame = flags_and_a_number()[sorted(set("".join(edges)))]
    wide, narrow = stats.norm.pdf(1, 0, [3, 0.5])
    for network, name in under_every_naming(edges, frame):
        assert network.query(name["k"], {name["v"]: 4})[True] > 0.999
        found = network.query(name["k"], {name["v"]: 1})[True]
        assert found == pytest.approx(wide / (wide + narrow), abs=0.06)
        assert f"{name['k']} --> {name['v']}" in network.notes[0]
        with pytest.raises(causal.InputError, match="leaves open"):
            network.do({name["k"]: True})


def test_a_flag_becomes_the_child_where_that_fits_better():
    v = np.random.default_rng(0).normal(size=2000)
    frame = pd.DataFrame({"v": v, "j": v + np.random.default_rng(1).logistic(0, 0.1, 2000) > 0})
    for network, name in under_every_naming(["vj"], frame):
        assert network.parents[name["j"]] == (name["v"],)


@pytest.mark.parametrize("options", [{"method": "map"}, {"method": "bayes", "concentration": 1}])
def test_names_do_not_matter_under_a_prior_that_tells_members_apart(options):
    frame = causal.load_network("survey").sample(40, seed=0)[["A", "E", "T"]]
    found = [
        network.query([name[column] for column in frame]).to_numpy()
        for network, name in under_every_naming(["AE", "ET"], frame, **options)
    ]
    assert np.allclose(found, found[0], rtol=1e-12)


def test_a_node_of_a_stated_kind_gets_parents_that_it_can_have():
    network = causal.fit(causal.PDAG(["j --- v"]), flags_and_a_number(), cpds={"j": "table"})
    assert network.parents["v"] == ("j",)
    frame = sprinkler().sample(300, seed=0)
    for node, other in ("RW", "WR"):
        network = causal.fit(causal.PDAG(["R --- W"]), frame, cpds={node: "noisy_or"})
        assert network.parents[node] == (other,)


@pytest.mark.parametrize("seed", range(30))
def test_any_order_gives_a_member_of_the_class(seed):
    rng = np.random.default_rng(seed)
    nodes = rng.permutation(list("abcdefg")).tolist()
    dag = causal.DAG([pair for pair in itertools.combinations(nodes, 2) if rng.random() < 0.7], nodes)
    known = {frozenset((a, b)): (a, b) for a, _, b in dag.edges if rng.random() < 0.15}
    edges = [known.get(frozenset((e.source, e.target)), e) for e in dag.essential_graph().edges]
    graph = causal.PDAG(edges, nodes).apply_meek_rules()
    parents = {node: graph.parents(node) for node in nodes}
    for component in undirected_components(graph, rng.permutation(nodes).tolist()):
        parents |= directed_by(graph, component)
    member = causal.DAG([(parent, node) for node in nodes for parent in parents[node]], nodes)
    assert member.is_markov_equivalent(dag)
    assert set(known.values()) <= {(a, b) for a, _, b in member.edges}


@pytest.fixture
def fitted():
    return causal.fit(sprinkler().dag.essential_graph(), sprinkler().sample(300, seed=0))


@pytest.mark.parametrize("name", ["n.bif", "n.xmlbif"])
def test_files_keep_undirected_edges(tmp_path, fitted, name):
    with pytest.warns(UserWarning, match="other programs"):
        causal.write_network(fitted, tmp_path / name)
    network = causal.read_network(tmp_path / name)
    assert network.graph == sprinkler().dag.essential_graph()
    with pytest.raises(causal.InputError, match="leaves open"):
        network.query("W", do={"C": True})


def test_json_keeps_the_targets_of_the_class(tmp_path):
    graph = sprinkler().dag.essential_graph([[], ["W"]])
    causal.write_network(causal.fit(graph, sprinkler().sample(50, seed=0)), tmp_path / "n.json")
    kept = causal.read_network(tmp_path / "n.json").graph
    assert (kept, kept.targets) == (graph, graph.targets)


def test_the_first_json_version_keeps_its_undirected_edges(tmp_path):
    def read(edges):
        node = {"states": [0, 1], "type": "table"}
        nodes = [
            node | {"name": "a", "parents": [], "probabilities": [0.5, 0.5]},
            node | {"name": "b", "parents": ["a"], "probabilities": [[0.9, 0.1], [0.3, 0.7]]},
        ]
        document = {"format": "causal-network", "version": 1, "equivalence": edges, "nodes": nodes}
        (tmp_path / "n.json").write_text(json.dumps(document))
        return causal.read_network(tmp_path / "n.json")

    network = read([["a", "---", "b"]])
    assert network.undirected_edges == [("a", "b")]
    assert network.query("b")[1] == pytest.approx(0.4)
    with pytest.raises(causal.InputError, match="must be the network's DAG"):
        read([["b", "-->", "a"]])


def test_transformations_keep_directions_open(fitted):
    parent, child = fitted.undirected_edges[0]
    changed = [
        causal.sum_out(fitted, "W"),
        causal.sum_out(fitted, "C"),
        causal.reverse_arc(fitted, parent, child),
        causal.minimal_dag(fitted, ["R", "C", "S", "W"]),
    ]
    for network in changed:
        assert network.notes == fitted.notes
        assert network.query(["S", "R"]).tolist() == pytest.approx(fitted.query(["S", "R"]).tolist())
        with pytest.raises(causal.InputError, match="leaves open"):
            network.query("R", do={"S": True})


def test_an_undirected_edge_at_a_target_does_not_stop_questions_about_other_variables():
    frame = sprinkler().sample(100, seed=0)
    network = causal.fit(causal.PDAG(["C --- S", "R --- W"]), frame)
    for target in "CS":
        assert network.query("W", do={target: True})[True] == pytest.approx(frame["W"].astype(float).mean())


def test_a_table_of_experiments_is_refused_where_members_disagree(fitted):
    frame = sprinkler().sample(40, seed=1)
    on_leaf, on_root = (causal.Data(frame.assign(t=["", node] * 20), targets="t") for node in "WC")
    member = causal.fit(sprinkler().dag, sprinkler().sample(300, seed=0))
    assert fitted.log_likelihood(on_leaf) == pytest.approx(member.log_likelihood(on_leaf))
    for ask in (fitted.log_likelihood, fitted.impute, lambda data: fitted.predict(data, "S")):
        with pytest.raises(causal.InputError, match="leaves open"):
            ask(on_root)


def test_a_result_stands_for_its_graph_and_keeps_its_notes(tmp_path):
    dag, frame = sprinkler().dag, sprinkler().sample(300, seed=0)
    result = Result(dag.essential_graph(), notes=("Time ran out.",))
    network = causal.fit(result, frame)
    causal.write_network(network, tmp_path / "n.json")
    for kept in (network, network.do({"W": True}), causal.read_network(tmp_path / "n.json")):
        assert "Time ran out." in kept.notes
    assert network.graph == result.graph
    assert causal.moral_graph(result) == causal.moral_graph(dag)
    assert causal.minimal_dag(result, list("WSRC")) == causal.minimal_dag(dag, list("WSRC"))
    with pytest.raises(causal.InputError, match="directions of C --- R"):
        causal.sum_out(result, "C")
    directed = Result(causal.PDAG(["a --> c", "b --> c"]))
    assert causal.sum_out(directed, "b") == causal.DAG(["a --> c"])


def test_a_graph_without_members_is_refused():
    square = causal.PDAG(["C --- S", "S --- W", "W --- R", "R --- C"])
    with pytest.raises(causal.InputError, match="no equivalence class"):
        causal.fit(Result(square), sprinkler().sample(50, seed=0))


def test_marginals_can_be_pickled(fitted):
    network = causal.Network({"a": bernoulli(0.5), "f": causal.NoisyOr({"a": 0.2}, leak=0.1)})
    copy = pickle.loads(pickle.dumps(network.marginals({"a": True})))
    assert copy["f"][True] == pytest.approx(1 - 0.9 * 0.2)
    assert "f: False 0.18, True 0.82" in repr(copy)
    marginals = fitted.marginals()
    assert pickle.loads(pickle.dumps(marginals))["W"].equals(marginals["W"])
    assert pickle.loads(pickle.dumps(fitted)).notes == fitted.notes
