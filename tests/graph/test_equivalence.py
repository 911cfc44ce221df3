import collections
import itertools
import json
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from causal import DAG, PDAG, InputError, Knowledge
from tests import brute

CANCER = DAG(["A --> B", "A --> C", "B --> D", "C --> D", "C --> E"])


def test_essential_graphs_match_pcalg():
    cases = [
        json.loads(line) for line in (brute.REFERENCE / "essential_graphs.jsonl").read_text().splitlines()
    ]
    assert len(cases) == 149
    for case in cases:
        found = DAG(case["dag"], case["nodes"]).essential_graph(case["targets"])
        assert found == PDAG(case["expected"], case["nodes"])


@pytest.mark.parametrize(("size", "dags", "classes"), [(3, 25, 11), (4, 543, 185), (5, 29281, 8782)])
def test_numbers_of_dags_and_classes(size, dags, classes):
    sizes = collections.Counter(dag.essential_graph() for dag in brute.all_dags(size))
    assert (sizes.total(), len(sizes)) == (dags, classes)
    assert all(graph.count_dags() == count for graph, count in sizes.items())


@pytest.mark.parametrize(("targets", "count"), [([], 4), ([["B"]], 3), ([["A"]], 1)])
def test_cancer_network(targets, count):
    assert CANCER.essential_graph(targets).count_dags() == count


@given(brute.dags(), st.data())
def test_class_under_targets_and_knowledge(dag, data):
    targets = data.draw(brute.target_families(dag))
    known = [pair for pair in sorted(brute.arrows(dag)) if data.draw(st.integers(0, 3)) == 0]
    cut = [(a, b) for a, b in brute.arrows(dag) if any((a in t) != (b in t) for t in targets)]
    colliders = [(end, c) for a, c, b in dag.v_structures() for end in (a, b)]
    fixed = {*known, *cut, *colliders}
    pattern = PDAG([(a, "-->" if (a, b) in fixed else "---", b) for a, b in brute.arrows(dag)], dag.nodes)
    members = brute.extensions(pattern)
    graph = dag.essential_graph(targets, Knowledge(required=known))
    assert graph == brute.union(members) == pattern.apply_meek_rules()
    assert collections.Counter(graph.dags()) == collections.Counter(members)
    assert graph.to_dag() in members
    assert graph.is_essential == (graph == dag.essential_graph())


@given(brute.dags(), st.data())
def test_members_of_any_pdag(dag, data):
    marks = st.sampled_from(["-->", "---"])
    graph = PDAG([(a, data.draw(marks), b) for a, _, b in dag.edges], dag.nodes)
    members = brute.extensions(graph)
    assert graph.is_extendable == bool(members)
    assert collections.Counter(graph.dags()) == collections.Counter(members)
    repaired = graph.to_dag(repair=True)
    assert brute.arrows(graph) <= brute.arrows(repaired)
    assert brute.skeleton(graph) == brute.skeleton(repaired)


def test_rule_four():
    graph = PDAG(["a --- b", "a --- c", "a --- d", "c --> d", "d --> b"])
    assert graph.apply_meek_rules() == PDAG(["a --> b", "a --- c", "a --- d", "c --> d", "d --> b"])


def test_sampling_is_uniform_and_seeded():
    graph = PDAG([(a, "---", b) for a, b in ["12", "13", "23", "24", "34", "45"]])
    draws = graph.sample_dags(2400, seed=1)
    counts = collections.Counter(draws)
    assert set(counts) == brute.extensions(graph)
    assert stats.chisquare(list(counts.values())).pvalue > 0.001
    assert graph.sample_dags(50, seed=1) == draws[:50]


def test_large_classes_are_counted_not_listed():
    clique = PDAG([(a, "---", b) for a, b in itertools.combinations(range(30), 2)])
    assert clique.count_dags() == math.factorial(30)
    assert clique.sample_dags(1, seed=0)[0].essential_graph() == clique


def test_shielded_colliders_leave_the_line_free():
    assert PDAG(["c --> a", "c --> b", "d --> a", "d --> b", "a --- b"]).count_dags() == 2


def test_chordless_cycle_explains_the_repair():
    with pytest.raises(InputError, match="repair=True"):
        PDAG(["a --- b", "b --- c", "c --- d", "d --- a"]).to_dag()


def test_equivalence_minds_the_colliders_centre():
    diamond = DAG(["a --> b", "a --> c", "b --> d", "c --> d"])
    assert not diamond.is_markov_equivalent(DAG([(b, a) for a, _, b in diamond.edges]))
    assert DAG(["a --> b"]).is_markov_equivalent(DAG(["b --> a"]))
    assert not DAG(["a --> b"]).is_markov_equivalent(DAG(["b --> a"]), targets=[["a"]])


def test_a_class_with_too_many_cases_is_refused():
    lines = [(a, "---", b) for a, b in itertools.combinations(range(30), 2)]
    with pytest.raises(InputError, match="50,000 cases"):
        PDAG([(0, 1), *lines[1:]]).count_dags()


def test_a_tree_has_a_member_for_each_root():
    tree = PDAG([(i // 2, "---", i) for i in range(2, 12)])
    members = set(tree.dags())
    assert len(members) == 11
    assert all(dag.is_tree and dag.essential_graph() == tree for dag in members)
