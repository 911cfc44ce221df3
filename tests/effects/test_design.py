"""Splits, rankings and designs, against lists of all members."""

import itertools
import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import causal
from causal import DAG, PDAG, InputError
from causal.cli import main
from tests import brute

HE_GENG = PDAG([f"{a} --- {b}" for a, b in ("12", "13", "23", "24", "34", "45")])
CANCER = DAG(["A --> B", "A --> C", "B --> D", "C --> D", "C --> E"])


def complete(size):
    return PDAG([(f"v{a}", "---", f"v{b}") for a, b in itertools.combinations(range(size), 2)])


def lines(graph):
    return {edge for edge in graph.edges if edge.mark == "---"}


def outcome(dag, family):
    return frozenset((a, b) for a, b in brute.arrows(dag) if any((a in s) != (b in s) for s in family))


def classes(members, family):
    groups = {}
    for dag in members:
        groups.setdefault(outcome(dag, family), []).append(dag)
    return list(groups.values())


def entropy(counts):
    return -sum(count / sum(counts) * math.log(count / sum(counts)) for count in counts)


@st.composite
def pdags(draw):
    """Mostly with large undirected parts, and often with known arrows inside them."""
    dag = draw(brute.dags(3, 6))
    order = dag.topological_order()
    for node in reversed(order if draw(st.integers(0, 3)) else ()):
        married = itertools.combinations(sorted(dag.parents(node), key=order.index), 2)
        dag = DAG([*dag.edges, *married], dag.nodes)
    known = draw(st.lists(st.sampled_from(dag.edges), max_size=2)) if dag.edges else []
    return dag.essential_graph(knowledge=causal.Knowledge(required=known))


def test_he_and_geng():
    table = {"1": [8, 2, 1, 1], "2": [3, 3, 2, 2, 1, 1], "4": [6, 2, 2, 1, 1], "5": [10, 2]}
    for target, sizes in table.items():
        assert list(causal.split_class(HE_GENG, [target]).sizes.elements()) == sizes
    for by in ("entropy", "worst_case"):
        ranking = causal.rank_targets(HE_GENG, by=by)
        assert ranking["targets"].tolist() == [("2",), ("3",), ("4",), ("1",), ("5",)]
        assert ranking["entropy"].tolist() == pytest.approx([1.7046, 1.7046, 1.358, 0.9831, 0.4506], abs=1e-4)
        assert ranking["largest"].tolist() == [3, 3, 6, 8, 10]
    assert "".join(v for (v,) in causal.design_experiments(HE_GENG)) in ("124", "134", "234", "235")


@pytest.mark.parametrize(("family", "size"), [([], 4), (["B"], 3), (["A"], 1)])
def test_cancer(family, size):
    split = causal.split_class(CANCER.essential_graph(), family)
    assert [part.count_dags() for part in split.classes() if CANCER in part.dags()] == [size]


@given(pdags(), st.data())
@settings(max_examples=150)
def test_splits_match_the_members(graph, data):
    family = data.draw(brute.target_families(graph))
    groups, split = classes(brute.extensions(graph), family), causal.split_class(graph, family)
    sizes, left = list(map(len, groups)), [lines(brute.union(group)) for group in groups]
    assert split.sizes == Counter(sizes)
    assert (split.count, split.largest) == (len(sizes), max(sizes))
    assert split.entropy == pytest.approx(entropy(sizes))
    assert set(split.sure) == lines(graph) - set.union(*left)
    assert set(split.possible) == set.union(*left) - set.intersection(*left)
    assert Counter(split.classes()) == Counter(map(brute.union, groups))
    assert groups[0][0].is_markov_equivalent(groups[0][-1], family)
    assert groups[0][0].is_markov_equivalent(groups[-1][0], family) == (len(groups) == 1)


@given(pdags())
@settings(max_examples=100)
def test_rankings_match_the_members(graph):
    members, ranking = brute.extensions(graph), causal.rank_targets(graph, max_targets=2)
    for row in ranking.itertuples():
        sizes = list(map(len, classes(members, [row.targets])))
        assert (row.classes, row.largest) == (len(sizes), max(sizes))
        assert (row.entropy, row.worst_case) == pytest.approx((entropy(sizes), max(sizes) / len(members)))
    sets = (s for s in brute.subsets(graph.nodes) if len(s) <= 2)
    best = max(entropy(list(map(len, classes(members, [s])))) for s in sets)
    assert ranking["entropy"][0] == pytest.approx(best)


@given(pdags(), st.sampled_from([1, 2, None]), st.booleans(), st.data())
@settings(max_examples=100)
def test_designs_are_smallest_and_identify(graph, cap, priced, data):
    excluded = data.draw(st.sets(st.sampled_from(graph.nodes), max_size=2))
    costs = {node: data.draw(st.integers(1, 9)) if priced else 1 for node in graph.nodes}
    options = {"max_targets": cap, "exclude": excluded, "costs": costs if priced else None}
    members, free = brute.extensions(graph), sorted(set(graph.nodes) - excluded)
    if len(classes(members, [[node] for node in free])) < len(members):
        with pytest.raises(InputError, match="No design"):
            causal.design_experiments(graph, **options)
        assert causal.design_experiments(graph, **options, partial=True).unresolved
        return
    design = causal.design_experiments(graph, **options)
    sets = [set(s) for s in brute.subsets(free) if 0 < len(s) <= (cap or 9)]
    assert design.optimal and all(set(targets) in sets for targets in design)
    assert len(classes(members, design.experiments)) == len(members)
    truth = data.draw(st.sampled_from(sorted(members, key=str)))
    assert causal.pc(causal.Oracle(truth, targets=design), knowledge=graph.knowledge).graph == truth
    pairs = [(a, b) for a, _, b in lines(graph)]
    cuts = [{(a, b) for a, b in pairs if (a in s) != (b in s)} for s in sets]
    rivals = [
        (count, sum(costs[node] for i in family for node in sets[i]))
        for count in range(len(sets) + 1 if cap == 1 else len(design) + 1)
        for family in itertools.combinations(range(len(sets)), count)
        if len(set().union(*(cuts[i] for i in family))) == len(pairs)
    ]
    if cap == 1:
        assert design.cost == min(cost for _, cost in rivals)
    else:
        assert len(design) == min(rivals)[0] and (design.cost == min(rivals)[1] or not priced)


@pytest.mark.parametrize("size", [2, 3, 4, 5, 8, 9, 33])
def test_complete_graphs(size):
    graph = complete(size)
    for cap, needed in ((1, size - 1), (None, math.ceil(math.log2(size)))):
        design = causal.design_experiments(graph, max_targets=cap)
        assert len(design) == needed and design.optimal
        assert set(causal.split_class(graph, design).sure) == set(graph.edges)
    best = causal.rank_targets(graph).iloc[0]
    assert (best["classes"], best["largest"]) == (2 ** (size - 1), math.factorial(size - 1))


def test_large_classes_are_counted():
    assert causal.split_class(complete(20), ["v3"]).count == 2**19
    path = PDAG([(f"v{i}", "---", f"v{i + 1}") for i in range(2000)])
    assert causal.rank_targets(path)["targets"][0] == ("v1000",)
    graph = causal.random_dag(300, 2, seed=0).essential_graph()
    ranking = causal.rank_targets(graph, max_targets=3)
    assert not ranking.attrs["exhaustive"] and len(ranking["targets"][0]) == 3
    assert ranking["entropy"][0] == pytest.approx(causal.split_class(graph, ranking["targets"][:1]).entropy)


def test_a_design_without_proof_says_so():
    design = causal.design_experiments(complete(20), max_targets=3, costs={"v1": 5}, seconds=1e-9)
    assert not design.optimal and "approximately" in str(design)
    assert len(causal.split_class(complete(20), design).sure) == 190


def test_costs_and_exclusions_change_the_ranking():
    assert causal.rank_targets(HE_GENG, exclude="2", costs={"3": 2})["targets"][0] == ("4",)
    assert causal.rank_targets(HE_GENG, exclude=HE_GENG.nodes).empty


@pytest.mark.parametrize(
    ("graph", "options", "message"),
    [
        (PDAG([f"{a} --- {b}" for a, b in ("ab", "bc", "cd", "da")]), {}, "No DAG fits"),
        (HE_GENG, {"exclude": "9"}, "Unknown variable"),
        (HE_GENG, {"costs": {"1": 0}}, "cost of 1"),
        (HE_GENG, {"max_targets": 0}, "max_targets"),
        ("graph.txt", {}, "takes a DAG or a PDAG"),
    ],
)
def test_mistakes(graph, options, message):
    for function in (causal.rank_targets, causal.design_experiments):
        with pytest.raises(InputError, match=message):
            function(graph, **options)


def test_command(tmp_path, capsys):
    causal.write_graph(HE_GENG, path := str(tmp_path / "graph.txt"))
    assert main(["design", path, "--exclude", "2"]) == 0
    assert [line.split()[0] for line in capsys.readouterr().out.splitlines()] == ["targets", *"3415"]
    assert main(["design", path, "--whole", "--cost", "4=9"]) == 0
    assert capsys.readouterr().out == "2\n3\n5\n"
    for wrong in (["--cost", "4"], ["--whole", "--by", "worst_case"], ["--essential"]):
        assert main(["design", path, *wrong]) == 2
    causal.write_network(causal.load_network("asia"), path := str(tmp_path / "asia.bif"))
    assert main(["design", path, "--essential", "--whole", "--json"]) == 0
    assert capsys.readouterr().out in ('[["asia"], ["smoke"]]\n', '[["smoke"], ["tub"]]\n')


def test_a_lab_keeps_its_earlier_rows():
    dag = causal.random_dag(5, 2, seed=0)
    lab = causal.Lab(dag, 50, rows_per_target=20, seed=1)
    one, two = lab.data(["X1"]), lab.data(["X1", ["X2", "X3"]])
    assert two.frame[:70].equals(one.frame) and two.targets == (("X1",), ("X2", "X3"))
    plain = causal.simulate_data(dag, 50, standardize=False, seed=1).frame
    assert np.array_equal(plain, lab.data().frame[plain.columns])


@pytest.mark.parametrize("learner", ["oracle", {"name": "ges", "score": {"name": "bic", "penalty": 2}}])
def test_active_learning_reaches_the_truth(learner):
    chain = DAG(itertools.pairwise("gfedcba"))
    lab = causal.Lab(chain, 3000, seed=0)
    history = causal.active_learning(lab, learner=learner)
    assert history.graph == chain
    assert history.steps.to_numpy().tolist() == [[(), 6, 6], [("d",), 2, 2], [("f",), 0, 0]]
    assert len(causal.active_learning(lab, learner=learner, experiments=1).steps) == 2
    with pytest.raises(InputError, match="target from the strategy"):
        causal.active_learning(lab, learner=learner, strategy=lambda graph: "a", exclude="a")


def test_active_learning_from_a_config(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text("def first(graph, candidates):\n    return candidates[0]\n")
    method = {"learner": "oracle", "strategy": {"sweep": ["entropy", "mine.py:first"]}}
    config = {
        "data": {"graph": [f"{a} --> {b}" for a, b in itertools.pairwise("gfedcba")], "rows": 20},
        "methods": {"active_learning": method},
        "metrics": ["reported:experiments"],
    }
    done = causal.run(config, out="out")
    assert done.runs["experiments"].tolist() == [2, 6]
    assert (done.folder / "figures" / "unoriented.by.experiments_made.svg").exists()
    with pytest.raises(InputError, match="and not hidden"):
        causal.run(config | {"data": config["data"] | {"hidden": 1}})


def test_a_posterior_ranks_by_the_outcomes_among_its_draws(tmp_path, capsys):
    frame = brute.linear_rows(CANCER, 60)
    posterior = causal.exact_posterior(frame, draws=500)
    dags = list(posterior)
    for row in causal.rank_targets(posterior, max_targets=2).itertuples():
        sizes = list(map(len, classes(dags, [row.targets])))
        joined = Counter(frozenset(map(frozenset, outcome(dag, [row.targets]))) for dag in dags)
        assert (row.entropy, row.worst_case) == pytest.approx((entropy(sizes), max(sizes) / 500))
        assert row.direction == pytest.approx(entropy(sizes) - entropy(list(joined.values())))
    posterior.save(path := tmp_path / "posterior.npz")
    assert main(["design", str(path), "--by", "direction"]) == 0
    best = causal.rank_targets(posterior, by="direction")["targets"][0]
    assert capsys.readouterr().out.splitlines()[1].split()[0] == best[0]
    chain = DAG(itertools.pairwise("abcde"))
    history = causal.active_learning(causal.Lab(chain, 2000, seed=0), learner="exact_posterior")
    assert history.graph == chain and history.steps["targets"][1] == ("c",)
