import itertools
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import causal
from causal import Gamma, Normal, Table, Template

WEATHER = ["sun", "rain"]


def chain(length, start=None, transition=None):
    return Template({"x[t]": [Table(WEATHER, transition, "x[t-1]"), Table(WEATHER, start)]}, {"t": length})


def test_a_markov_chain_pools_the_transitions_of_all_sequences():
    rng, counts = np.random.default_rng(0), np.zeros((2, 2))
    sequences = [rng.choice(WEATHER, rng.integers(1, 9)).tolist() for _ in range(30)]
    for a, b in itertools.chain(*map(itertools.pairwise, sequences)):
        counts[WEATHER.index(a), WEATHER.index(b)] += 1
    network = causal.fit(chain(8), chain(8).table({"x": sequences}))
    assert network.parameter_count == 3
    for node in ("x[1]", "x[7]"):
        assert np.allclose(network.cpds[node].probabilities, counts / counts.sum(axis=1, keepdims=True))
    assert network.query("x[0]")["sun"] == pytest.approx(np.mean([own[0] == "sun" for own in sequences]))


def test_a_hidden_chain_is_learned_and_its_ties_are_stored(tmp_path):
    def model(start=None, transition=None, emission=None):
        hidden = [Table(WEATHER, transition, "x[t-1]"), Table(WEATHER, start)]
        return Template({"x[t]": hidden, "y[t]": Table([0, 1, 2], emission, "x[t]")}, {"t": 20})

    truth = model([0.5, 0.5], [[0.9, 0.1], [0.2, 0.8]], [[0.8, 0.2, 0], [0.1, 0.1, 0.8]]).unroll()
    frame = truth.sample(200, seed=0).filter(like="y")
    network = causal.fit(model(), frame, restarts=2, tolerance=1e-4)
    assert network.trace[-1] == pytest.approx(network.log_likelihood(frame))
    assert network.trace[-1] > truth.log_likelihood(frame)
    assert sorted(network.cpds["x[5]"].probabilities.diagonal()) == pytest.approx([0.8, 0.9], abs=0.04)
    causal.write_network(network, tmp_path / "n.json")
    assert causal.read_network(tmp_path / "n.json").parameter_count == 7


@pytest.mark.parametrize("holes", [0, 0.2])
def test_a_tied_autoregression(holes):
    steps = [causal.LinearGaussian({"x[t-1]": 0.7}, 30, 4), causal.LinearGaussian({}, 90)]
    model = Template({"x[t]": steps}, {"t": 10})
    frame = model.unroll().sample(600, seed=0)
    step = causal.fit(model, frame.mask(np.random.default_rng(0).random(frame.shape) < holes)).cpds["x[9]"]
    assert [step.weights["x[8]"], step.intercept, step.variance] == pytest.approx([0.7, 30, 4], rel=0.06)


def test_naive_bayes_fits_untied_copies_separately():
    cpds = {"spam": Table([0, 1]), "has[word]": Table([0, 1], parents="spam")}
    model = Template(cpds, {"word": ["offer", "hello"]}, untied="has")
    frame = model.table({"spam": [1, 1, 0, 0], "has": [[1, 0], [1, 1], [0, 1], [0, 1]]})
    network = causal.fit(model, frame, method="bayes", concentration=1)
    assert network.predict(frame, "spam").loc[0, 1] == pytest.approx(
        3 / 4 * 2 / 4 / (3 / 4 * 2 / 4 + 1 / 4 * 1 / 4)
    )


GENOTYPES = ["aa", "ab", "ao", "bb", "bo", "oo"]
FAMILY = pd.DataFrame(
    {"father": [None, None, "Al", "Al"], "mother": [None, None, "Bo", "Bo"]}, ["Al", "Bo", "Cy", "Di"]
)


def pedigree(family):
    def mendel(father, mother):
        return [
            sum("".join(sorted(a + b)) == child for a in father for b in mother) / 4 for child in GENOTYPES
        ]

    inherited = Table(
        GENOTYPES,
        {(f, m): mendel(f, m) for f in GENOTYPES for m in GENOTYPES},
        ["gene[father]", "gene[mother]"],
    )
    blood = dict(zip(GENOTYPES, ["A", "AB", "A", "B", "B", "O"], strict=True))
    seen = causal.Deterministic(["A", "B", "AB", "O"], blood, "gene[person]")
    return Template({"gene[person]": [inherited, Table(GENOTYPES)], "type[person]": seen}, {"person": family})


def test_a_pedigree():
    model = pedigree(FAMILY)
    given = model.evidence({"type": pd.Series({"Di": None, "Cy": "O", "Bo": "B", "Al": "A"})})
    found = model.unroll().marginals(given)
    assert [found["gene[Al]"]["ao"], found["gene[Bo]"]["bo"]] == pytest.approx([1, 1])
    assert found["type[Di]"].tolist() == pytest.approx([0.25] * 4)
    with pytest.raises(causal.InputError, match="'Ed', which is not in the plate"):
        pedigree(FAMILY.replace("Al", "Ed")).unroll()
    with pytest.raises(causal.InputError, match=r"gene\[Di\] has the parent gene\[Al\]"):
        pedigree(FAMILY.assign(mother=[None, None, "Bo", None])).unroll()


def rats():
    cpds = {
        **dict.fromkeys(["mean_alpha", "mean_beta"], Normal(0, 1e-6)),
        **dict.fromkeys(["tau_alpha", "tau_beta", "tau"], Gamma(0.001, 0.001)),
        "alpha[rat]": Normal("mean_alpha", "tau_alpha"),
        "beta[rat]": Normal("mean_beta", "tau_beta"),
        "weight[rat, day]": Normal({"alpha[rat]": 1, "beta[rat]": "day"}, "tau"),
    }
    return Template(cpds, {"rat": 30, "day": np.array([8, 15, 22, 29, 36]) - 22})


def test_rats():
    weights = pd.read_csv(Path(__file__).parents[1] / "reference/rats.csv")
    posterior = rats().gibbs({"weight": weights}, draws=4000, seed=0)
    draws = posterior.draws
    found = [draws["mean_beta"], draws["mean_alpha"] - 22 * draws["mean_beta"], draws["tau"] ** -0.5]
    for values, mean, sd in zip(found, [6.186, 106.5, 6.09], [0.108, 3.6, 0.46], strict=True):
        assert values.mean() == pytest.approx(mean, abs=0.1 * sd)
        assert values.std() == pytest.approx(sd, rel=0.06)
    assert posterior.summary()["r_hat"].max() < 1.02


def test_a_nested_model_with_known_precisions_matches_the_closed_form():
    pupils = pd.DataFrame({"school": list("nnnss"), "hours": [1.0, 2, 3, 1, 5]})
    plates, scores = {"school": ["n", "s"], "pupil": pupils}, {"score": [3, 4, np.nan, 1, 8]}
    cpds = {"slope": Normal(1, 0.5), "level[school]": causal.LinearGaussian({}, 2, 3), "tau": Gamma(1, 1)}
    model = Template(
        cpds | {"score[pupil]": Normal({"level[school]": 1, "slope": "hours"}, "tau", -1)}, plates
    )
    found = model.gibbs(scores | {"tau": 4}, draws=2000, seed=0).summary()
    plain = {"slope": causal.LinearGaussian({}, 1, 2), **{f"level[{s}]": cpds["level[school]"] for s in "ns"}}
    for i, (school, hours) in pupils.iterrows():
        plain[f"score[{i}]"] = causal.LinearGaussian({f"level[{school}]": 1, "slope": hours}, -1, 0.25)
    exact = causal.Network(plain).marginals(model.evidence(scores))
    for node, row in found.iterrows():
        assert row["mean"] == pytest.approx(exact[node]["mean"], abs=0.08 * row["sd"])
        assert row["sd"] ** 2 == pytest.approx(exact[node]["variance"], rel=0.12)


def test_a_lone_precision_has_its_gamma_posterior(tmp_path):
    model = Template({"tau": Gamma(2, 3), "y[i]": Normal(1, "tau")}, {"i": 3})
    draws = model.gibbs({"y": [0, 1, 3]}, draws=2000, seed=0).draws["tau"]
    assert stats.kstest(draws, stats.gamma(3.5, scale=1 / 5.5).cdf).pvalue > 0.01
    causal.write_network(model.unroll(), tmp_path / "n.json")
    found = causal.read_network(tmp_path / "n.json").estimate("tau", model.evidence({"y": [0, 1, 3]}), seed=0)
    assert found.loc["mean", "estimate"] == pytest.approx(3.5 / 5.5, abs=0.01)


@pytest.mark.parametrize(
    "build",
    [
        lambda: {"a": Gamma(1, 1), "y": Normal("a")},
        lambda: {"a": Normal(), "y": Normal(0, "a")},
        lambda: {"a": Normal(), "b": Normal(), "y": Normal({"a": "b"})},
        lambda: {"a": Gamma(1, 1), "y": Gamma(1, "a")},
        lambda: {"a": Table([0, 1]), "y": Normal()},
    ],
)
def test_other_models_are_refused(build):
    with pytest.raises(causal.InputError, match="outside the conjugate family"):
        Template(build(), {}).gibbs({"y": 1})


def test_plates_are_drawn_nested(tmp_path):
    import pygraphviz

    rats().draw(path := tmp_path / "rats.dot", observed="weight")
    picture = pygraphviz.AGraph(string=path.read_text())
    (outer,) = picture.subgraphs()
    (inner,) = outer.subgraphs()
    contents = [
        (box.graph_attr["label"], sorted(n.attr["label"] for n in box.nodes())) for box in (outer, inner)
    ]
    assert contents == [("rat (30)", ["alpha", "beta", "weight"]), ("day (5)", ["weight"])]
