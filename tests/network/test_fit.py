import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special, stats

import causal
from tests.network.examples import bernoulli, joint, margin, random_network, restricted, sprinkler, with_holes

PAIR = causal.DAG(["a --> b"])
SMALL = pd.DataFrame({"a": pd.Categorical(list("xxxxyy"), ["x", "y", "unseen"]), "b": [0, 0, 0, 1, 1, 1]})


def test_tables_by_each_method():
    counts = np.array([[3, 1], [0, 2], [0, 0]])
    likeliest = causal.fit(PAIR, SMALL)
    assert likeliest.states == {"a": ("x", "y", "unseen"), "b": (0, 1)}
    assert np.allclose(likeliest.cpds["b"].probabilities, [[0.75, 0.25], [0, 1], [0.5, 0.5]])
    assert "never occur" in likeliest.notes[0]
    mode = causal.fit(PAIR, SMALL, method="map", concentration=3).cpds["b"].probabilities
    assert np.allclose(mode, (counts + 2) / (counts + 2).sum(axis=1, keepdims=True))
    bayes = causal.fit(PAIR, SMALL, method="bayes", ess=3)
    assert np.allclose(bayes.posterior["b"].concentration, counts + 0.5)
    assert bayes.cpds["b"].probabilities[0, 0] == pytest.approx(stats.beta(3.5, 1.5).mean())
    assert bayes.posterior["b"].sd[0, 0] == pytest.approx(stats.beta(3.5, 1.5).std())
    assert likeliest.log_likelihood(SMALL) == pytest.approx(
        np.log((4 / 6) ** 4 * (2 / 6) ** 2 * 0.75**3 * 0.25)
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ess": 2}, "needs a method"),
        ({"method": "map", "ess": 1}, "no mode"),
        ({"method": "byes"}, "Did you mean 'bayes'"),
        ({"cpds": {"b": "tabel"}}, "Did you mean 'table'"),
        ({"hidden": ["a"]}, "maps each node"),
    ],
)
def test_wrong_options(options, message):
    with pytest.raises(causal.InputError, match=message):
        causal.fit(PAIR, SMALL, **options)


def test_a_missing_column_and_a_huge_table_are_refused():
    with pytest.raises(causal.DataError, match="Unknown column 'b'"):
        causal.fit(PAIR, SMALL[["a"]])
    frame = pd.DataFrame(np.random.default_rng(0).integers(10, size=(500, 13)))
    with pytest.raises(causal.InputError, match=r"'12'.* 10,000,000,000,000 cells.*GB"):
        causal.fit(causal.DAG([(str(i), "12") for i in range(12)]), frame)


def test_each_family_is_fitted_alone():
    frame = sprinkler().sample(300, seed=0)
    whole = causal.fit(sprinkler().dag, frame, method="bayes")
    alone = causal.fit(causal.DAG(["S --> W", "R --> W"]), frame, method="bayes")
    assert np.allclose(whole.posterior["W"].concentration, alone.posterior["W"].concentration)


def test_simpsons_paradox():
    groups = [("m", 1, 18, 30), ("m", 0, 7, 10), ("f", 1, 2, 10), ("f", 0, 9, 30)]
    frame = pd.DataFrame([(z, t, i < k) for z, t, k, n in groups for i in range(n)], columns=list("ZTR"))
    for edge, expected in (("Z --> T", [0.4, 0.5]), ("T --> Z", [0.5, 0.4])):
        network = causal.fit(causal.DAG([edge, "Z --> R", "T --> R"]), frame)
        assert [network.query("R", do={"T": t})[True] for t in (1, 0)] == pytest.approx(expected)


@pytest.mark.parametrize("holes", [0, 0.2])
@pytest.mark.parametrize("name", ["discrete", "gaussian"])
def test_rows_where_a_node_was_set_are_left_out(name, holes):
    gaussian = causal.Network({"a": causal.LinearGaussian({}), "b": causal.LinearGaussian({"a": 2}, 1)})
    truth = (
        gaussian
        if name == "gaussian"
        else causal.Network({"a": bernoulli(0.5), "b": bernoulli([0.1, 0.8], "a")})
    )
    frame = with_holes(
        pd.concat([truth.sample(4000, seed=0), truth.sample(4000, do={"b": 1}, seed=1)]), holes
    )
    data = causal.Data(frame.assign(set=np.repeat(["", "b"], 4000)), targets="set", missing="em")
    network = causal.fit(PAIR, data)
    assert np.allclose(network.query("b", {"a": 0}), truth.query("b", {"a": 0}), atol=0.08)
    expected = network.log_likelihood(frame[:4000]) + network.log_likelihood(frame[4000:][["a"]])
    assert network.log_likelihood(data) == pytest.approx(expected)
    assert not holes or network.trace[-1] == pytest.approx(expected)


def test_a_class_answers_only_what_its_members_agree_on():
    frame = sprinkler().sample(500, seed=0)
    graph = sprinkler().dag.essential_graph()
    network, members = causal.fit(graph, frame), [causal.fit(dag, frame) for dag in graph.dags()]
    for member in members:
        assert np.allclose(network.query("S", {"W": True}), member.query("S", {"W": True}))
        assert np.allclose(network.query("C", do={"W": True}), member.query("C", do={"W": True}))
        both = {"S": True, "R": False}
        assert np.allclose(network.query("W", do=both), member.query("W", do=both))
    for ask in (lambda: network.query("W", do={"S": True}), lambda: network.sample(1, do={"C": True})):
        with pytest.raises(causal.InputError, match=r"---.*causal\.effect"):
            ask()


def regression_table(rows, seed=0):
    rng = np.random.default_rng(seed)
    x, s = rng.normal(50, 10, rows), rng.integers(2, size=rows)
    y = np.where(s, 3 - 0.2 * x, 0.1 * x) + rng.normal(size=rows)
    return pd.DataFrame({"x": x, "s": s, "y": y, "z": rng.random(rows) < special.expit(0.3 * y + 0.5 * s)})


def test_regressions_match_least_squares_and_an_optimiser():
    frame = regression_table(400)
    network = causal.fit(causal.DAG(["x --> y", "s --> y", "y --> z", "s --> z"]), frame)
    for s, part in frame.groupby("s"):
        (slope, intercept), squares, *_ = np.polyfit(part["x"], part["y"], 1, full=True)
        assert np.allclose(network.cpds["y"].coefficients[s], [intercept, slope])
        assert network.cpds["y"].variances[s] == pytest.approx(squares[0] / len(part))
    design, sign = np.c_[np.ones(400), frame["s"], frame["y"]], np.where(frame["z"], 1, -1)
    best = optimize.minimize(lambda w: -special.log_expit(sign * (design @ w)).sum(), np.zeros(3))
    assert np.allclose(network.cpds["z"].coefficients[:, 0], best.x, atol=1e-4)
    by_row = sum(network.log_probability(row) for _, row in frame[:5].iterrows())
    assert network.log_likelihood(frame[:5]) == pytest.approx(by_row)


def test_the_gaussian_posterior_and_its_predictions():
    frame = regression_table(12)[["x", "y"]]
    network = causal.fit(causal.DAG(["x --> y"]), frame, method="bayes", ess=2)
    x, y = stats.zscore(frame.to_numpy()).T
    slope, new = x @ y / 14, (80 - frame["x"].mean()) / frame["x"].std(ddof=0)
    variance = (2 + 12 - slope * (x @ y)) / 14 * (1 + (1 + new**2) / 14)
    expected = [frame["y"].mean() + slope * new * frame["y"].std(ddof=0), variance * frame["y"].var(ddof=0)]
    assert np.allclose(network.predict(pd.DataFrame({"x": [80.0]}), "y"), [expected])
    rescaled = causal.fit(causal.DAG(["x --> y"]), frame * [1000, 1], method="bayes", ess=2)
    assert np.allclose(rescaled.predict(pd.DataFrame({"x": [80_000.0]}), "y"), [expected])


def test_noisy_or_is_recovered():
    failures = {"a": 0.2, "b": 0.5, "c": 0.9}
    truth = causal.Network({**dict.fromkeys(failures, bernoulli(0.4)), "f": causal.NoisyOr(failures, 0.1)})
    frame = truth.sample(20_000, seed=0)
    network = causal.fit(truth.dag, frame, cpds={"f": "noisy_or"})
    assert network.cpds["f"].failures == pytest.approx(failures, abs=0.02)
    assert network.cpds["f"].leak == pytest.approx(0.1, abs=0.02)
    assert network.log_likelihood(frame) >= truth.log_likelihood(frame)


@pytest.mark.parametrize(
    "edges", [["z --> y", "z --> s"], ["y --> z", "s --> z"]], ids=["naive Bayes", "logistic"]
)
def test_plug_in_and_predictive_differ_on_little_data_and_meet_on_much(edges):
    gaps, test = [], regression_table(50, seed=1)
    for rows in (16, 5000):
        frame = regression_table(rows)
        plug_in, predictive = (
            causal.fit(causal.DAG(edges), frame, method=m).predict(test, "z") for m in ("ml", "bayes")
        )
        assert np.allclose(predictive.sum(axis=1), 1)
        gaps.append((plug_in - predictive).abs().max().max())
    assert gaps[0] > 0.03 and gaps[1] < 0.003


@pytest.mark.parametrize("seed", range(12))
def test_tables_of_rows_match_enumeration(seed):
    network = random_network(seed, 5)
    frame, whole = (
        with_holes(network.sample(15, seed=0), 0.25).set_axis(list("ABCDEFGHIJKLMNO")),
        joint(network),
    )
    predicted, filled, total = network.predict(frame, "c"), network.impute(frame), 0
    for label, row in frame.astype(object).iterrows():
        table = restricted(network, whole, row.dropna().to_dict())
        total += np.log(table.sum())
        for node in frame:
            marginal = margin(network, table, [node])
            assert marginal[network.states[node].index(filled.loc[label, node])] == pytest.approx(
                marginal.max()
            )
        expected = margin(network, restricted(network, whole, row.drop("c").dropna().to_dict()), ["c"])
        assert np.allclose(predicted.loc[label], expected / expected.sum())
    assert network.log_likelihood(frame) == pytest.approx(total)


def test_continuous_predictions_match_queries():
    ecoli = causal.load_network("ecoli70")
    frame = with_holes(ecoli.sample(8, seed=0), 0.1)
    predicted, filled = ecoli.predict(frame, "lacY"), ecoli.impute(frame)
    for i, row in frame.iterrows():
        assert np.allclose(predicted.loc[i], ecoli.query("lacY", row.drop("lacY").dropna()))
        assert np.allclose(filled.loc[i], [m["mean"] for m in ecoli.marginals(row.dropna()).values()])
    assert ecoli.log_likelihood(frame) == pytest.approx(
        sum(ecoli.log_probability(r.dropna()) for _, r in frame.iterrows())
    )
    network = causal.Network(
        {"x": causal.LinearGaussian({}, 1, 4), "z": causal.Logistic([0, 1], {"x": 2}, -1)}
    )
    x = np.linspace(-20, 20, 8001)
    weights = stats.norm(1, 2).pdf(x) * special.expit(1 - 2 * x)
    mean = np.average(x, weights=weights)
    expected = [mean, np.average((x - mean) ** 2, weights=weights)]
    assert np.allclose(network.predict(pd.DataFrame({"z": [0]}), "x"), [expected], atol=1e-5)


def test_rows_that_the_network_rules_out_are_reported():
    frame = pd.DataFrame({"S": [False], "R": [False], "W": [True]})
    with pytest.warns(UserWarning, match="1 rows have probability zero"):
        assert sprinkler().impute(frame)["C"].tolist() == [False]
    with pytest.raises(causal.DataError, match="'S' has no state 'maybe'"):
        sprinkler().predict(frame.assign(S="maybe"), "C")


def test_a_row_without_a_closed_form_is_estimated():
    x, z = causal.LinearGaussian({}), causal.Logistic([0, 1], {"x": 2})
    network, frame = causal.Network({"x": x, "z": z}), pd.DataFrame({"x": [np.nan, 1], "z": [1, None]})
    with pytest.warns(UserWarning, match="1 rows have no closed form"):
        filled = network.impute(frame)
    assert filled.loc[0, "x"] == pytest.approx(network.predict(frame[:1], "x").loc[0, "mean"], abs=0.05)
    assert filled.loc[1].tolist() == [1, 1]


def test_a_constant_column_leaves_gaussian_em_alone():
    frame = with_holes(regression_table(60)[["x", "y"]], 0.3)
    with_it = causal.fit(causal.DAG(["x --> y"], ["x", "y", "one"]), frame.assign(one=1))
    assert np.allclose(with_it.trace, causal.fit(causal.DAG(["x --> y"]), frame).trace)


def test_ordered_categories_serve_as_states_and_keep_their_order():
    levels = pd.CategoricalDtype(["low", "middle", "high"], ordered=True)
    a = pd.Series(["low"] * 10 + ["high"] * 20 + ["middle"] * 10, dtype=levels)
    frame = pd.DataFrame({"a": a, "b": a == "high"})
    for data in (frame, causal.Data(frame)):
        network = causal.fit(PAIR, data)
        assert network.states["a"] == ("low", "middle", "high")
        assert np.allclose(network.query("a"), [0.25, 0.25, 0.5])
    assert network.impute(frame.assign(a=a.mask(a == "high")))["a"].equals(a)
