import functools
import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import causal
from causal import BIC, DAG, PDAG, Data, Knowledge, ges, score_graph
from tests import brute
from tests.scores import plain


def test_ges_and_gies_match_pcalg():
    frame, expected = brute.reference("gaussian30.csv.gz"), brute.reference("gaussian30.graphs.json")
    nodes = frame.columns.drop("target")
    assert ges(frame.loc[frame.target.isna(), nodes], score="bic").graph == PDAG(expected["ges"], nodes)
    assert ges(Data(frame, targets="target", intervention="perfect"), score="bic").graph == PDAG(
        expected["gies"], nodes
    )


@pytest.mark.parametrize("search", [ges, causal.xges, causal.order_search, causal.exact_search])
def test_population_covariance_gives_the_true_class_of_every_four_node_dag(search):
    rng = np.random.default_rng(0)
    for dag in brute.all_dags(4):
        weights = pd.DataFrame(0.0, dag.nodes, dag.nodes)
        for a, b in sorted(brute.arrows(dag)):
            weights.loc[b, a] = rng.uniform(0.5, 1.5)
        mixing = np.linalg.inv(np.eye(4) - weights)
        covariance = pd.DataFrame(mixing @ mixing.T, dag.nodes, dag.nodes)
        assert search(Data.from_covariance(covariance, 10**9)).graph == dag.essential_graph()


@st.composite
def problems(draw, least=3, most=5, categorical=False):
    """Data with experiments, knowledge that need not be true, and a cap."""
    dag = draw(brute.dags(least, most))
    regimes, seed = [[], *draw(brute.target_families(dag))], draw(st.integers(0, 99))
    frame = (brute.categorical_rows if categorical else brute.linear_rows)(dag, 150, seed, regimes)
    kind = draw(st.sampled_from(["soft", "perfect"]))
    data = Data(frame, targets="target" if len(regimes) > 1 else None, intervention=kind)
    assume(data.variables == data.columns)  # no constant column
    order = draw(st.permutations(data.variables))
    required = [pair for pair in itertools.pairwise(order) if draw(st.integers(0, 5)) == 5]
    pairs = [pair for pair in itertools.permutations(order, 2) if pair not in required]
    knowledge = Knowledge(required, [pair for pair in pairs if draw(st.integers(0, 7)) == 7])
    cap = draw(st.sampled_from([None, None, 1, 2]))
    return data, {"knowledge": knowledge, "max_parents": cap, "prior": "uniform"}


def scorer(data, knowledge, max_parents, prior, score=None):
    """A DAG's score from the sum of its families, or minus infinity if it breaks a rule."""
    score = score or ("bdeu" if data.kind == "categorical" else "bic")
    family = functools.cache(lambda node, parents: causal.local_score(data, node, parents, score=score))

    def total(dag):
        families = {node: frozenset(dag.parents(node)) for node in data.variables}
        if not brute.obeys(dag, knowledge) or max(map(len, families.values())) > (max_parents or 99):
            return -np.inf
        return sum(itertools.starmap(family, families.items()))

    return total


def neighbours(dag):
    arrows = brute.arrows(dag)
    for a, b in itertools.permutations(dag.nodes, 2):
        try:
            yield DAG((arrows - {(b, a)}) ^ {(a, b)}, dag.nodes)
        except causal.InputError:
            continue


@pytest.mark.parametrize("search", [ges, causal.xges])
@given(problem=problems(most=6))
def test_no_step_from_any_member_improves_an_equivalence_search(search, problem):
    data, rules = problem
    result, total = search(data, **rules), scorer(data, **rules)
    for member in itertools.islice(result.graph.dags(), 12):
        assert total(member) == pytest.approx(result.score)
        assert max(map(total, neighbours(member))) < result.score + 1e-6


def plain_climb(total, dag):
    while total(best := max(neighbours(dag), key=total)) > total(dag) + 1e-6:
        dag = best
    return dag


@settings(max_examples=25)
@given(problems(least=5, most=8, categorical=True))
def test_hill_climbing_takes_the_best_step_each_time(problem):
    data, rules = problem
    prior = causal.EdgeProbabilities(  # makes ties improbable
        dict(
            zip(
                itertools.permutations(data.variables, 2),
                np.random.default_rng(0).uniform(0.2, 0.8, 56),
                strict=False,
            )
        )
    )
    fit = scorer(data, **rules, score="k2")

    def total(dag):
        odds = np.array([prior.probabilities[arrow] for arrow in brute.arrows(dag)])
        return fit(dag) + np.log(odds / (1 - odds)).sum()

    expected = plain_climb(total, DAG(rules["knowledge"].required, data.columns))
    assert causal.hill_climb(data, score="k2", tabu=0, **rules | {"prior": prior}).dag == expected


@pytest.mark.parametrize("score", ["gaussian", "bge", BIC(degree=2), "bic", "bdeu", "k2", "bds", "bdmix"])
@settings(max_examples=12)
@given(data=st.data())
def test_exact_search_and_chow_liu_equal_brute_force(score, data):
    categorical = score in ("bic", "bdeu", "k2", "bds", "bdmix")
    table, rules = data.draw(problems(most=4, categorical=categorical))
    score, dags = "bic" if score == "gaussian" else score, brute.all_dags(len(table.variables))
    for search, limits in ((causal.exact_search, rules), (causal.chow_liu, rules | {"max_parents": 1})):
        result, total = search(table, score=score, **limits), scorer(table, **limits, score=score)
        assert result.score == pytest.approx(total(result.dag)) == pytest.approx(max(map(total, dags)))


@pytest.mark.parametrize("score", ["gaussian", "bge", BIC(degree=2), "bic", "bdeu", "k2", "bds", "bdmix"])
def test_exact_search_equals_brute_force_on_five_nodes(score):
    rows = brute.categorical_rows if score in ("bic", "bdeu", "k2", "bds", "bdmix") else brute.linear_rows
    data, score = Data(rows(brute.all_dags(5)[12345], 200)), "bic" if score == "gaussian" else score
    best = max(map(scorer(data, Knowledge(), None, "uniform", score), brute.all_dags(5)))
    assert causal.exact_search(data, score=score).score == pytest.approx(best)


def test_exact_search_with_a_function_that_rules_families_out():
    frame = brute.linear_rows(brute.all_dags(4)[300], 100)
    bic = plain.gaussian_bic(100)

    def odd_only(data, node, parents):
        return -np.inf if len(parents) == 2 else bic(data, node, parents)

    best = max(map(scorer(Data(frame), Knowledge(), None, odd_only), brute.all_dags(4)))
    assert causal.exact_search(frame, score=odd_only).score == pytest.approx(best)


@pytest.mark.parametrize("seed", range(10))
def test_chow_liu_equals_exact_search_with_one_parent(seed):
    dag = brute.some_dag(12, 0.3, np.random.default_rng(seed))
    data = Data(brute.linear_rows(dag, 100, seed, [[], ["v1"], ["v2", "v3"]]), targets="target")
    tree = causal.chow_liu(data, score=BIC(0))
    assert tree.score == pytest.approx(causal.exact_search(data, score=BIC(0), max_parents=1).score)


@pytest.mark.parametrize("rows", [brute.linear_rows, brute.categorical_rows])
def test_order_search_reaches_the_optimum(rows):
    reached = 0
    for seed in range(20):
        data = Data(rows(brute.some_dag(11, 0.3, np.random.default_rng(seed)), 500, seed))
        reached += causal.order_search(data).score > causal.exact_search(data).score - 1e-6
    assert reached >= 19


@given(problems(most=7))
def test_order_search_and_tabu_keep_the_rules(problem):
    data, rules = problem
    total, plain_score = scorer(data, **rules), causal.hill_climb(data, tabu=0, **rules).score
    for result in (
        causal.order_search(data, **rules),
        tabu := causal.hill_climb(data, tabu=5, restarts=3, **rules),
    ):
        assert total(result.dag) == pytest.approx(result.score)
        assert result.graph == result.dag.essential_graph(data.targets, rules["knowledge"])
    assert tabu.score > plain_score - 1e-6


def test_tabu_and_restarts_escape_local_optima():
    data = Data(brute.linear_rows(brute.some_dag(25, 0.2, np.random.default_rng(0)), 500))
    scores = [
        causal.hill_climb(data, score="bic", **options).score
        for options in ({"tabu": 0}, {"tabu": 10}, {"tabu": 10, "restarts": 20})
    ]
    assert scores[0] < scores[1] < scores[2]


def test_start_graph_loses_what_knowledge_forbids():
    frame = brute.linear_rows(truth := DAG(["a --> c", "b --> c"]), 1000)
    assert causal.hill_climb(frame, start=truth).dag == truth
    for start in (truth, DAG(["c --> a", "c --> b"])):
        assert not causal.hill_climb(
            frame, start=start, knowledge={"tiers": [["c"], ["a", "b"]]}
        ).dag.parents("c")


def test_k2_is_greedy_within_its_order():
    frame = brute.categorical_rows(brute.some_dag(7, 0.4, np.random.default_rng(1)), 400)
    order, score, expected = list(frame)[::-1], plain.categorical(frame, "k2"), []
    for i, node in enumerate(order):
        parents = []
        while options := [[*parents, other] for other in order[:i] if other not in parents]:
            best = max(options, key=functools.partial(score, frame, node))
            if score(frame, node, best) <= score(frame, node, parents):
                break
            parents = best
        expected += [(parent, node) for parent in parents]
    assert causal.k2(frame, order=order, score="k2").dag == DAG(expected, order)
    with pytest.raises(causal.InputError, match="each column once"):
        causal.k2(frame, order=order[1:])


@pytest.mark.parametrize("search", [ges, causal.order_search, causal.hill_climb])
def test_a_plain_function_gives_the_built_in_graph(search):
    dag = brute.some_dag(7, 0.4, np.random.default_rng(0))
    data = Data(brute.linear_rows(dag, 200, regimes=[[], ["v1"], ["v2"]], kind="shift"), targets="target")
    ours, theirs = search(data, score="bic"), search(data, score=plain.gaussian_bic(600))
    assert (ours.graph, ours.score) == (theirs.graph, pytest.approx(theirs.score))
    assert ours.score == pytest.approx(score_graph(data, ours.graph, score="bic"))


@pytest.mark.parametrize("search", [ges, causal.xges])
@pytest.mark.parametrize(
    "options",
    [
        {"score": "k2"},
        {"score": "bds"},
        {"score": plain.bge},
        {"prior": causal.EdgeProbabilities({"a --> b": 0.9})},
    ],
)
def test_equivalence_searches_refuse_other_scores(search, options):
    with pytest.raises(causal.InputError, match="score the same"):
        search(brute.categorical_rows(DAG(["a --> b"]), 200), **options)


def test_a_failing_function_raises_its_own_error():
    with pytest.raises(ZeroDivisionError):
        causal.order_search(brute.chain(), score=lambda *_: 1 / 0)
    with pytest.raises(causal.InputError, match="not a finite number"):
        causal.order_search(brute.chain(), score=lambda *_: float("nan"))


def test_exact_search_refuses_what_cannot_fit():
    with pytest.raises(causal.InputError, match="order_search"):
        causal.exact_search(np.random.default_rng(0).normal(size=(100, 40)))
