"""Adjustment sets, against all paths of all members."""

import itertools

import networkx as nx
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import causal
from causal import DAG, PAG, PDAG
from tests import brute


def is_open(dag, path, given):
    arrows = brute.arrows(dag)
    for a, node, b in zip(path, path[1:], path[2:], strict=False):
        collides = {(a, node), (b, node)} <= arrows
        if not {node, *dag.descendants(node)} & set(given) if collides else node in given:
            return False
    return True


def paths(dag, causes, outcomes):
    """The proper ones, and whether each is causal."""
    skeleton = dag.to_networkx().to_undirected()
    for cause, outcome in itertools.product(causes, outcomes):
        for path in nx.all_simple_paths(skeleton, cause, outcome):
            if not set(path[1:]) & set(causes):
                yield path, set(itertools.pairwise(path)) <= brute.arrows(dag)


def valid_sets(dag, causes, outcomes, nodes):
    found = list(paths(dag, causes, outcomes))
    mediators = {node for path, is_causal in found if is_causal for node in path[1:]}
    free = set(nodes) - {*causes, *outcomes, *mediators, *dag.descendants(mediators)}
    biasing = [path for path, is_causal in found if not is_causal]
    return {frozenset(s) for s in brute.subsets(free) if not any(is_open(dag, path, s) for path in biasing)}


def check_all(graph, causes, outcomes, valid, hidden=()):
    for chosen in brute.subsets(set(graph.nodes) - {*causes, *outcomes, *hidden}):
        verdict = causal.check_adjustment(graph, causes, outcomes, chosen)
        assert bool(verdict) == (frozenset(chosen) in valid)
        assert verdict or (verdict.path[0] in causes and verdict.path[-1] in outcomes)
    minimal = [s for s in valid if not any(other < s for other in valid)]
    listed = causal.minimal_adjustment_sets(graph, causes, outcomes, hidden=hidden)
    assert sorted(map(sorted, listed)) == sorted(map(sorted, minimal))
    for kind in ("optimal", "minimal", "canonical"):
        if valid:
            assert (
                frozenset(causal.adjustment_set(graph, causes, outcomes, kind=kind, hidden=hidden)) in valid
            )
        else:
            with pytest.raises(causal.NotIdentified):
                causal.adjustment_set(graph, causes, outcomes, kind=kind, hidden=hidden)


@given(brute.dags(4, 7), st.data())
@settings(max_examples=200)
def test_dags(dag, data):
    order = data.draw(st.permutations(dag.nodes))
    causes, outcome, hidden = (
        order[: data.draw(st.integers(1, 2))],
        order[2],
        order[3 : data.draw(st.integers(3, 4))],
    )
    check_all(dag, causes, [outcome], valid_sets(dag, causes, [outcome], set(order) - set(hidden)), hidden)


@given(brute.dags(4, 6), st.data())
@settings(max_examples=150)
def test_classes(dag, data):
    known = data.draw(st.lists(st.sampled_from(dag.edges), max_size=3)) if dag.edges else []
    graph = dag.essential_graph(knowledge=causal.Knowledge(required=known))
    order, members = data.draw(st.permutations(dag.nodes)), brute.extensions(graph)
    assume(len(members) < 40)
    for causes, outcomes in ((order[:1], order[1:2]), (order[1:2], order[:1]), (order[:2], order[2:3])):
        valid = set.intersection(*(valid_sets(member, causes, outcomes, order) for member in members))
        check_all(graph, causes, outcomes, valid)


@given(brute.dags(5, 7), st.data())
def test_a_set_for_a_pag_is_valid_in_the_dag_behind_it(dag, data):
    hidden = data.draw(st.sampled_from(dag.nodes))
    pag, mag = dag.pag(hidden), dag.mag(hidden)
    for cause, outcome in itertools.permutations(pag.nodes, 2):
        in_mag, in_pag = (list(causal.minimal_adjustment_sets(graph, cause, outcome)) for graph in (mag, pag))
        if in_mag:
            valid = valid_sets(dag, [cause], [outcome], pag.nodes)
            assert {*map(frozenset, in_mag), frozenset(causal.adjustment_set(mag, cause, outcome))} <= valid
        assert all(chosen in in_mag for chosen in in_pag)


def test_only_a_visible_edge_is_surely_unconfounded():
    assert not causal.check_adjustment(PAG(["x --> y"]), "x", "y")
    assert causal.check_adjustment(PAG(["a o-> x", "b o-> x", "x --> y"]), "x", "y")
    by_colliders = PAG(["a o-> c", "c <-> x", "c --> y", "x --> y"])
    assert causal.adjustment_set(by_colliders, "x", "y", kind="minimal") == {"c"}
    assert (
        causal.check_adjustment(by_colliders, "x", "y").reason == "The non-causal path x <-> c --> y is open."
    )


@given(brute.dags(4, 7), st.data())
def test_the_optimal_set_is_the_parents_of_the_causal_nodes(dag, data):
    cause, outcome = sorted(data.draw(st.permutations(dag.nodes))[:2], key=dag.topological_order().index)
    mediators = {node for path, is_causal in paths(dag, [cause], [outcome]) if is_causal for node in path[1:]}
    assume(mediators)
    assert causal.adjustment_set(dag, cause, outcome) == set().union(
        *map(dag.parents, mediators)
    ) - mediators - {cause}


def test_the_back_door_criterion_refuses_a_harmless_descendant():
    dag = DAG(["z --> x", "z --> y", "x --> y", "x --> w"])
    assert causal.check_adjustment(dag, "x", "y", ["z", "w"])
    assert causal.check_adjustment(dag, "x", "y", "z", criterion="backdoor")
    assert causal.check_adjustment(dag, "x", "y", ["z", "w"], criterion="backdoor").path == ("x", "w")
    assert causal.check_adjustment(PDAG(["x --- y"]), "x", "y").path == ("x", "y")


@given(brute.dags(4, 6), st.data())
@settings(max_examples=150)
def test_front_doors(dag, data):
    hidden, *rest = dag.topological_order()
    cause, outcome = sorted(data.draw(st.permutations(rest))[:2], key=rest.index)
    assume(outcome in dag.descendants(cause))

    def meets(mediators):
        cut = DAG([edge for edge in dag.edges if edge.source not in mediators], dag.nodes)
        return (
            all(set(path) & set(mediators) for path, is_causal in paths(dag, [cause], [outcome]) if is_causal)
            and not any(
                p[1] in dag.parents(cause) and is_open(dag, p, ()) for p, _ in paths(dag, [cause], mediators)
            )
            and not any(is_open(cut, p, [cause]) for p, _ in paths(cut, mediators, [outcome]))
        )

    if any(map(meets, brute.subsets(set(rest) - {cause, outcome}))):
        assert meets(causal.front_door_set(dag, cause, outcome, hidden=hidden))
    else:
        with pytest.raises(causal.NotIdentified):
            causal.front_door_set(dag, cause, outcome, hidden=hidden)
