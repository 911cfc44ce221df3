"""No evidence, no edge; and a clean table loses nothing."""

import numpy as np
import pandas as pd
import pytest

import causal
from causal.search import METHODS


def categories(rng, rows, columns, skewed=False):
    def column():
        states = rng.integers(2, 7)
        return rng.choice(states, rows, p=rng.dirichlet([1] * states) if skewed else None)

    return pd.DataFrame({f"c{i}": column() for i in range(columns)})


UNRELATED = {
    "even categories": lambda rng: categories(rng, 1000, 10),
    "skewed labels": lambda rng: categories(rng, 200, 20, skewed=True).astype(str) + "s",
    "many rows of categories": lambda rng: categories(rng, 20_000, 8),
    "categories with a target": lambda rng: causal.Data(
        categories(rng, 1000, 10).assign(t=rng.choice(["", "c0"], 1000)), targets="t"
    ),
    "rare flags and a number": lambda rng: pd.DataFrame(rng.random((1200, 30)) < 0.006).assign(
        x=rng.normal(size=1200)
    ),
    "mostly zero": lambda rng: pd.DataFrame((rng.random((60, 24)) < 0.15) * rng.lognormal(size=(60, 24))),
    "heavy tails": lambda rng: pd.DataFrame(rng.standard_cauchy((400, 20))),
    "incomplete": lambda rng: pd.DataFrame(rng.normal(size=(500, 20))).mask(rng.random((500, 20)) < 0.2),
}


@pytest.mark.parametrize("kind", UNRELATED)
@pytest.mark.parametrize(("method", "most"), [("learn", 0.5), ("ges", 0.5), ("pc", 1.2)])
def test_unrelated_columns_get_next_to_no_edges(kind, method, most):
    tables = (UNRELATED[kind](np.random.default_rng(seed)) for seed in range(10))
    most = max(most, 1) if kind == "mostly zero" else most  # with 60 rows, BIC's own threshold is low
    assert np.mean([len(METHODS[method](table).graph.edges) for table in tables]) < most


def test_a_product_of_two_columns_gives_no_edges_to_the_others():
    for seed in range(4):
        frame = categories(np.random.default_rng(seed), 1000, 9)
        frame = frame.assign(joint="s" + (frame.c0 * 6 + frame.c1).astype(str))
        assert {end for a, _, b in causal.learn(frame).graph.edges for end in (a, b)} == {"c0", "c1", "joint"}


@pytest.mark.parametrize("method", sorted(set(METHODS) - {"exact_search"}))
def test_a_wide_table_gets_few_false_edges(method):
    dataset = causal.simulate_data(causal.random_dag(200, 2, seed=0), 300, seed=0)
    assert causal.compare(METHODS[method](dataset.data).graph, dataset.truth)["extra"] <= 25


def test_a_clean_table_gets_the_textbooks_model():
    for seed in range(10):
        data = causal.simulate_data(causal.random_dag(20, 3, seed=seed), 800, seed=seed).data
        result = causal.learn(data)
        assert (result.model.findings, result.options["score"]) == ((), causal.BIC())
        assert result.graph == causal.learn(data, score="bic").graph


def test_naming_anything_gives_the_textbooks_method_and_no_examination():
    frame = causal.simulate_data(causal.random_dag(12, 2, seed=0), 500, troubles=["skewed"], seed=0).frame
    for named in (causal.ges(frame, score="bic"), causal.ges(frame, prior="uniform")):
        assert (named.model, named.options["score"], str(named.options["prior"])) == (
            None,
            causal.BIC(),
            "Uniform()",
        )
    for named in (causal.pc(frame, alpha=0.01), causal.pc(frame, test="fisher_z")):
        assert (named.model, named.options["test"], named.options["alpha"]) == (None, causal.FisherZ(), 0.01)
    assert causal.pc(frame, alpha=0.001, test="auto").model.findings
    assert causal.ges(frame, prior="fair", score="auto").model.findings


def test_an_unrelated_noisy_node_costs_no_other_its_edge():
    rng = np.random.default_rng(0)
    a, u, v = rng.normal(size=(3, 20_000))
    frame = pd.DataFrame({"a": a, "b": 0.12 * a + rng.normal(size=len(a)), "u": u, "v": v})
    frame["w"] = u + v + np.exp(u + v) * rng.normal(size=len(a))
    assert "a --- b" in str(causal.learn(frame).graph)


def test_the_default_pc_adds_fewer_edges_at_next_to_no_loss():
    totals = {"missing": [0, 0], "extra": [0, 0]}
    for seed in range(3):
        dataset = causal.simulate_data(causal.random_dag(100, 2, seed=seed), 1000, seed=seed)
        for i, options in enumerate(({}, {"alpha": 0.01})):
            found = causal.compare(causal.pc(dataset.data, **options), dataset.truth)
            for key, counts in totals.items():
                counts[i] += found[key]
    assert totals["missing"][0] <= totals["missing"][1] + 3 and totals["extra"][0] < totals["extra"][1] / 2
