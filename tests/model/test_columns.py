"""Each trouble of real columns is found, said, and survived."""

import json

import numpy as np
import pandas as pd
import pytest

import causal
from causal.cli import main
from causal.search import METHODS
from tests import brute

CHAIN = {frozenset("ab"), frozenset("bc")}


def troubled(troubles, seed=0, nodes=20, rows=1200):
    return causal.simulate_data(causal.random_dag(nodes, 2.5, seed=seed), rows, troubles=troubles, seed=seed)


def mean_errors(method, troubles, seeds=3):
    datasets = [troubled(troubles, seed) for seed in range(seeds)]
    return np.mean([causal.compare(method(d.frame).graph, d.truth)["shd"] for d in datasets])


@pytest.mark.parametrize(
    "troubles",
    [
        *(
            ["skewed"],
            ["outliers"],
            ["heavy_tails"],
            ["heteroscedastic"],
            ["curved"],
            ["products"],
            ["ratings"],
        ),
        *(
            ["zero_inflated"],
            ["counts"],
            ["missing_code"],
            ["mixed", "missing"],
            ["skewed", "outliers", "missing"],
        ),
    ],
    ids="+".join,
)
def test_learn_survives(troubles):
    assert mean_errors(causal.learn, troubles) <= 4


@pytest.mark.parametrize("trouble", ["skewed", "outliers", "ratings"])
def test_pc_survives(trouble):
    assert mean_errors(causal.pc, [trouble], 6) <= 1.25 * mean_errors(causal.pc, [], 6) + 1


def modelled(frame, **options):
    return causal.examine(causal.Data(frame, **options)).to_frame().set_index("column").modelled


def test_one_skewed_column_is_transformed_alone():
    frame = brute.chain(3000)
    forms = modelled(frame.assign(b=frame.b**3 + frame.b))
    assert forms.to_dict() == {"a": "numbers", "b": "normal scores", "c": "numbers"}


def test_a_linear_table_with_skewed_noise_keeps_its_numbers():
    dataset = causal.simulate_data(
        causal.random_dag(8, 3, seed=0), 3000, mechanism={"model": "linear", "noise": "exponential"}, seed=0
    )
    joined = {end for a, _, b in dataset.truth.edges for end in (a, b)}
    assert set(modelled(dataset.frame)[sorted(joined)]) == {"numbers"}


def test_a_u_and_a_product_are_found_at_their_own_nodes():
    rng = np.random.default_rng(0)
    a, b, noise, other = rng.normal(size=(4, 2000))
    frame = pd.DataFrame({"a": a, "b": b, "u": 2 * np.exp(-a * a) + noise / 2, "p": a + b + a * b + other})
    result = causal.learn(frame)
    assert brute.skeleton(result.graph) == {frozenset("au"), frozenset("ap"), frozenset("bp")}
    forms = result.model.to_frame().set_index("column").modelled
    assert "curved in a" in forms["u"] and "a times b" in forms["p"] and forms["b"] == "numbers"


def test_a_constant_column_with_missing_cells_costs_nothing():
    frame = brute.chain(500).assign(same=[1.5, np.nan] * 250)
    for result in (causal.learn(frame), causal.ges(frame, score="bic"), causal.pc(frame)):
        assert brute.skeleton(result.graph) == CHAIN


@pytest.mark.parametrize("seed", range(3))
def test_a_square_of_a_collider_is_found(seed):
    a, b, *noise = np.random.default_rng(seed).normal(size=(4, 2000))
    frame = pd.DataFrame({"a": a, "b": b, "c": a + b + noise[0], "d": (a + b + noise[0]) ** 2 + noise[1]})
    assert causal.learn(frame).graph == causal.DAG(["a --> c", "b --> c", "c --> d"])


def test_a_sample_of_a_tall_table_hides_neither_ratings_nor_copies():
    frame = causal.simulate_data(causal.load_network("child"), 60_000, seed=0).frame
    assert causal.examine(frame).family == "multinomial"
    assert "redundant" in causal.examine(frame.assign(copy=frame.Disease)).findings[0]
    assert causal.examine(troubled(["ratings"], nodes=8, rows=60_000).frame).family == "regression"


def test_a_copy_has_full_strength():
    frame = brute.chain(500)
    edges = causal.learn(frame.assign(d=-3 * frame.a)).to_frame().set_index(["source", "target"])
    assert edges.strength["a", "d"] == -1


def test_wild_cells_are_counted():
    frame = brute.chain(2000)
    frame.loc[:9, "b"] += 40
    table = causal.examine(frame).to_frame().set_index("column")
    assert 5 <= table.wild["b"] <= 14 and table.wild["a"] + table.wild["c"] <= 3


def test_ratings_are_hidden_amounts_only_where_that_explains_more():
    rng = np.random.default_rng(0)
    rated = troubled(["ratings"], rows=5000).frame
    assert modelled(rated).str.contains("hidden amount").all()
    acting, last = {}, rng.normal(size=5000)
    for name in "abcdefgh":
        acting[name] = np.clip(np.round(0.9 * last + 0.6 * rng.normal(size=5000)), -2, 2)
        last = acting[name] / acting[name].std()
    assert not modelled(pd.DataFrame(acting)).str.contains("hidden amount").any()


def test_whole_numbers_are_codes_or_amounts_as_their_effect_says():
    rng = np.random.default_rng(0)
    codes, amounts = rng.integers(4, size=(2, 1000))
    y = np.array([0, 2, -1, 1])[codes] + amounts + rng.normal(size=1000)
    frame = pd.DataFrame({"codes": codes, "amounts": amounts, "y": y})
    assert modelled(frame)[["codes", "amounts"]].tolist() == ["indicators", "ordered levels"]
    assert modelled(frame, ordinal="codes", categorical="amounts")[:2].tolist() == [
        "ordered levels",
        "indicators",
    ]


def test_a_network_of_tables_stays_multinomial_even_if_its_states_are_ordered():
    frame = causal.simulate_data(causal.load_network("alarm"), 2000, seed=0).frame
    assert causal.examine(frame.apply(lambda column: column.cat.as_ordered())).family == "multinomial"


def test_rare_flags_keep_a_true_edge():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.random((1200, 10)) < 0.008).add_prefix("f").assign(x=rng.normal(size=1200))
    frame["f0"], frame["g"] = frame.index < 8, (frame.index >= 3) & (frame.index < 11)
    for method in (causal.learn, causal.pc):
        assert brute.skeleton(method(frame).graph) == {frozenset(("f0", "g"))}


@pytest.fixture(scope="module")
def incomplete():
    """Mixed, with a cell missing in most rows. Whether c is seen depends on a."""
    rng = np.random.default_rng(1)
    frame = brute.chain(1500)
    frame["k"] = np.where(frame.c + rng.normal(size=1500) > 0, "high", "low")
    frame = frame.mask((rng.random(frame.shape) < 0.15) & (frame.columns != "a"))
    return frame.assign(c=frame.c.mask(frame.a > 1))


@pytest.mark.parametrize("method", METHODS)
def test_every_search_takes_a_mixed_table_with_missing_cells(incomplete, method):
    assert brute.skeleton(METHODS[method](incomplete).graph) == CHAIN | {frozenset("ck")}


def test_posteriors_and_bootstraps_take_missing_cells(incomplete, tmp_path):
    cut = incomplete[["a", "b", "c"]].apply(lambda x: pd.cut(x, [-99, 0, 99], labels=["low", "high"]))
    for frame in (incomplete, cut):
        assert brute.skeleton(causal.bootstrap(frame, resamples=5, n_jobs=1).graph) >= CHAIN
        assert brute.skeleton(causal.exact_posterior(frame).consensus()) >= CHAIN
        causal.sample_posterior(frame, method="mcmc", draws=400).save(tmp_path / "run.npz")
        assert (
            len(causal.continue_sampling(causal.read_posterior(tmp_path / "run.npz"), frame, draws=80)) == 480
        )


def test_columns_that_a_call_does_not_use_cost_it_no_rows():
    frame = brute.chain().assign(remark=lambda f: f.a.where(f.index < 100) ** 2)
    graph = causal.DAG(["a --> b", "b --> c"])
    assert (
        causal.effect(frame, graph, "a", "c").estimate
        == causal.effect(frame[[*"abc"]], graph, "a", "c").estimate
    )


@pytest.mark.parametrize(
    "troubles", [["skewed", "missing"], ["ratings"], ["curved"], ["mixed", "outliers"]], ids="+".join
)
def test_the_order_of_rows_and_columns_and_the_units_decide_nothing(troubles):
    frame = troubled(troubles, nodes=10, rows=600).frame
    other = frame.sample(frac=1, random_state=0).iloc[:, ::-1]
    other = other.apply(lambda x: x * 1000 if x.dtype.kind == "f" and x.nunique() > 10 else x)
    first, second = causal.learn(frame), causal.learn(other)
    assert first.graph == second.graph and first.score == pytest.approx(second.score)


def test_the_command_says_what_was_found(tmp_path, capsys):
    frame = brute.chain()
    frame.assign(b=np.exp(frame.b)).to_csv(table := str(tmp_path / "t.csv"), index=False)
    causal.write_graph(causal.DAG(["a --> b", "c --> b"]), graph := str(tmp_path / "g.txt"))
    assert main(["check", table, graph]) == 0
    printed = capsys.readouterr().out
    assert "b       continuous  " in printed and str(causal.examine(causal.read_data(table))) in printed
    assert main(["check", table, graph, "--json"]) == 0
    record = json.loads(capsys.readouterr().out)
    assert len(record["findings"]) == 1 and record["markov_check"]["passed"] is False
