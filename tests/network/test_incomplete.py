import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import special

import causal
from causal.search import METHODS
from tests.network.examples import bernoulli, sprinkler, with_holes

SCORED = [name for name in METHODS if name not in ("pc", "fci")]


def never_falls(trace):
    return len(trace) > 2 and np.diff(trace).min() > -1e-9 * abs(trace[-1])


@pytest.mark.parametrize("method", ["ml", "map"])
@pytest.mark.parametrize("name", ["alarm", "ecoli70"])
def test_em_never_falls_and_passes_the_truth(name, method):
    truth = causal.load_network(name)
    frame = with_holes(truth.sample(600, seed=0), 0.3)
    network = causal.fit(truth.dag, frame, method=method, tolerance=1e-4)
    assert never_falls(network.trace)
    if method == "ml":
        assert network.trace[-1] == pytest.approx(network.log_likelihood(frame))
        assert network.trace[-1] > truth.log_likelihood(frame)


def test_em_undoes_the_bias_of_cells_that_are_missing_at_random():
    frame = causal.Network({"a": causal.LinearGaussian({}, 5), "b": causal.LinearGaussian({"a": 2})}).sample(
        500, seed=0
    )
    frame.loc[frame["b"] > 10.5, "a"] = np.nan
    # With a monotone pattern the likelihood factors: b from all rows, and a given b from the complete ones.
    slope, intercept = np.polyfit(*frame.dropna()[["b", "a"]].to_numpy().T, 1)
    network = causal.fit(causal.DAG(["a --> b"]), frame, tolerance=1e-12)
    assert network.query("a")["mean"] == pytest.approx(intercept + slope * frame["b"].mean(), abs=1e-4)


@pytest.mark.parametrize(
    ("kind", "mechanism"),
    [
        ("perfect", causal.LinearGaussian({}, 5, 0.25)),
        ("soft", causal.LinearGaussian({"u": -2}, 0, 0.1)),
        ("perfect", bernoulli(0.95)),
        ("soft", bernoulli([0.95, 0.05], "u")),
    ],
)
def test_holes_in_an_experiment_are_filled_by_its_own_mechanism(kind, mechanism):
    cpds = bernoulli(0.5), bernoulli([0.3, 0.7], "u"), bernoulli([[0.1, 0.5], [0.5, 0.9]], ["u", "x"])
    if mechanism.states is None:
        cpds = map(causal.LinearGaussian, [{}, {"u": 1}, {"u": 1, "x": 1}])
    truth = causal.Network(dict(zip("uxy", cpds, strict=True)))
    frame = pd.concat([truth.sample(20_000, seed=0), truth.sample(20_000, do={"x": mechanism}, seed=1)])
    frame = with_holes(frame, 0.3).assign(set=np.repeat(["", "x"], 20_000))
    network = causal.fit(truth.dag, causal.Data(frame, targets="set", intervention=kind, missing="em"))
    assert never_falls(network.trace)
    for u, x in itertools.product([0, 1], repeat=2):
        assert np.allclose(*(own.query("y", {"u": u, "x": x}) for own in (network, truth)), atol=0.03)


def test_the_result_depends_on_neither_threads_nor_the_order_of_rows():
    truth = causal.load_network("child")
    frame = with_holes(truth.sample(700, seed=0), 0.2)
    first, second = (
        causal.fit(truth.dag, f, n_jobs=n, iterations=5) for f, n in ((frame, 1), (frame[::-1], 2))
    )
    assert first.trace.tolist() == second.trace.tolist()
    assert "still rising" in first.notes[0]


@pytest.mark.parametrize("hidden", [2, "continuous"])
def test_a_hidden_common_cause(hidden):
    root, child = bernoulli(0.3), bernoulli([0.1, 0.8], "H")
    if hidden == "continuous":
        root, child = causal.LinearGaussian({}), causal.LinearGaussian({"H": 1.5}, 3)
    truth = causal.Network({"H": root, **dict.fromkeys("abcd", child)})
    frame = truth.sample(2000, seed=0).drop(columns="H")
    network = causal.fit(truth.dag, frame, hidden={"H": hidden}, restarts=2)
    assert never_falls(network.trace)
    assert network.log_likelihood(frame) > truth.log_likelihood(frame)
    assert np.allclose(network.query("a", {"b": 1}), truth.query("a", {"b": 1}), rtol=0.07, atol=0.03)


TINY = pd.DataFrame(
    [
        [0, 0, 0],
        [1, 1, None],
        [None, 1, 1],
        [1, None, 1],
        [0, None, 0],
        [None, None, 1],
        [None, 0, 1],
        [1, 1, 1],
    ],
    columns=list("abc"),
)
CHAIN = causal.DAG(["a --> b", "b --> c"])


def enumerated(frame, prior):
    """The log evidence, and the parameters' posterior means and deviations, over all completions."""
    cells, logs, moments = frame.to_numpy(float, copy=True), [], []
    holes = np.isnan(cells)
    for values in itertools.product([0, 1], repeat=holes.sum()):
        cells[holes] = values
        counts = np.full((5, 2), prior)
        for a, b, c in cells.astype(int):
            counts[[0, 1 + a, 3 + b], [a, b, c]] += 1
        logs.append((special.betaln(*counts.T) - special.betaln(prior, prior)).sum())
        mean = counts[:, 1] / counts.sum(axis=1)
        moments.append([mean, mean * (counts[:, 1] + 1) / (counts.sum(axis=1) + 1)])
    first, second = np.average(moments, axis=0, weights=special.softmax(logs))
    return special.logsumexp(logs), first, np.sqrt(second - first**2)


def stacked(network, field):
    return np.vstack([getattr(network.posterior[node], field) for node in "abc"])[:, 1]


def test_gibbs_matches_the_enumerated_posterior():
    _, mean, sd = enumerated(TINY, 0.5)
    network = causal.fit(CHAIN, TINY, method="gibbs", concentration=0.5, draws=8000)
    assert np.allclose(stacked(network, "mean"), mean, atol=0.015)
    assert np.allclose(stacked(network, "sd"), sd, atol=0.015)


def test_the_variational_bound_rises_and_stays_below_the_evidence():
    evidence, mean, _ = enumerated(TINY, 1.0)
    network = causal.fit(CHAIN, TINY, method="variational", concentration=1, restarts=3)
    assert never_falls(network.trace)
    assert evidence - 1.5 < network.trace[-1] < evidence
    assert np.allclose(stacked(network, "mean"), mean, atol=0.06)


def test_imputation_keeps_the_rest_of_the_table():
    frame = pd.DataFrame(
        {"id": ["p", "q"], "W": [True, None], "S": [None, False], "R": [False, False]}, [7, 7]
    )
    filled = sprinkler().impute(frame)
    assert filled.to_dict("list") == {
        "id": ["p", "q"],
        "W": [True, False],
        "S": [True, False],
        "R": [False] * 2,
        "C": [False] * 2,
    }


def simulated(kind, seed, **options):
    model = causal.random_dag(12, 3, seed=seed) if kind == "gaussian" else causal.load_network("child")
    dataset = causal.simulate_data(model, 1000, missing_rate=0.2, seed=seed, **options)
    return dataset.frame, dataset.truth


@pytest.mark.parametrize("kind", ["gaussian", "discrete"])
def test_structural_em_beats_dropping_and_filling(kind):
    distances = []
    for frame, truth in (simulated(kind, seed) for seed in range(4)):
        filled = frame.fillna(frame.mean() if kind == "gaussian" else frame.mode().iloc[0])
        tables = causal.Data(frame, missing="em"), frame.dropna(), filled
        distances.append([causal.compare(causal.xges(table).graph, truth)["shd"] for table in tables])
    by_em, *others = np.mean(distances, axis=0)
    assert by_em < 0.7 * min(others)


@pytest.mark.parametrize("method", SCORED)
def test_every_score_based_search_takes_holes(method):
    truth = causal.DAG(["a --> b", "b --> c", "c --> d"])
    frame = causal.simulate_data(truth, 800, targets=["a", "c"], missing_rate=0.2, seed=0).frame
    data = causal.Data(frame[[*"abcd", "targets"]], targets="targets", intervention="perfect")
    assert getattr(causal, method)(data).graph == truth
    result = getattr(causal, method)(data, score="bic", seconds=60)
    assert result.graph == truth
    assert (result.options["missing"], result.options["seconds"]) == ("em", 60)


def test_structural_em_ignores_the_order_of_rows_and_columns():
    frame, _ = simulated("discrete", 0)
    assert causal.ges(frame).score == pytest.approx(causal.ges(frame.iloc[::-1, ::-1]).score)


def test_a_named_score_of_a_graph_refuses_rows_that_cannot_be_dropped():
    frame, truth = simulated("gaussian", 0)
    with pytest.raises(causal.DataError, match=r"under 80%.*missing='drop'"):
        causal.score_graph(frame, truth, score="bic")
