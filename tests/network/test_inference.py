import itertools
import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import causal
from causal.network.inference import buckets, engine
from tests.network.examples import (
    BINARY,
    bernoulli,
    burglary,
    diagnosis,
    joint,
    margin,
    random_network,
    restricted,
    sprinkler,
)


def some(network, rng, count):
    nodes = rng.permutation(list(network.cpds))[:count].tolist()
    return {node: network.states[node][rng.integers(len(network.states[node]))] for node in nodes}


@pytest.mark.parametrize("seed", range(90))
def test_exact_inference_matches_enumeration(seed):
    network, rng = random_network(seed), np.random.default_rng(seed)
    for _ in range(3):
        given, do = some(network, rng, rng.integers(4)), some(network, rng, rng.integers(3))
        rows = {node: [state == value for state in network.states[node]] for node, value in do.items()}
        for node in list(do)[1:]:
            rows[node] = rng.dirichlet(np.ones(len(network.states[node])))
            do[node] = dict(zip(network.states[node], rows[node], strict=True))
        table = restricted(network, joint(network, rows), given)
        assert network.probability(given, do=do) == pytest.approx(table.sum())
        pair = list(some(network, rng, 2))
        if not table.any():
            for ask in (network.marginals, network.most_probable):
                with pytest.raises(causal.ImpossibleEvidenceError):
                    ask(given, do=do)
            for nodes in (pair, pair[0]):
                with pytest.raises(causal.ImpossibleEvidenceError):
                    network.query(nodes, given, do=do)
            continue
        table /= table.sum()
        assert np.allclose(network.query(pair[0], given, do=do), margin(network, table, pair[:1]))
        assert np.allclose(network.query(pair, given, do=do), margin(network, table, pair).ravel())
        for node, marginal in network.marginals(given, do=do).items():
            assert np.allclose(marginal, margin(network, table, [node]))
        best = network.most_probable(given, do=do)
        assert restricted(network, table, best).sum() == pytest.approx(table.max())
        best = network.most_probable(given, do=do, variables=pair)
        assert restricted(network, table, best).sum() == pytest.approx(margin(network, table, pair).max())


def test_standard_networks_match_the_answers_of_pyagrum():
    for name, case in json.loads(
        (Path(__file__).parents[1] / "reference/marginals.json").read_text()
    ).items():
        found = causal.load_network(name).marginals(case["given"])
        assert all(
            np.allclose(found[node], own, rtol=0, atol=1e-6) for node, own in case["marginals"].items()
        )


def test_explaining_away():
    network = sprinkler()
    assert network.probability({"W": True}) == pytest.approx(0.6471)
    assert network.query("S", given={"W": True})[True] == pytest.approx(0.4298, abs=5e-5)
    assert network.query("S", given={"W": True, "R": True})[True] == pytest.approx(0.1945, abs=5e-5)
    assert burglary().query("B", {"J": True, "M": True})[True] == pytest.approx(0.284, abs=5e-4)
    coin = causal.Table([0, 1], [0.5, 0.5])
    coins = causal.Network(
        {"a": coin, "b": coin, "sum": causal.Deterministic([0, 1, 2], int.__add__, ["a", "b"])}
    )
    assert coins.query("a", {"b": 1}).tolist() == pytest.approx([0.5, 0.5])
    assert coins.query("a", {"b": 1, "sum": 1}).tolist() == pytest.approx([1, 0])


def test_seeing_and_doing():
    rows = {"yes": [0.8, 0.2], "no": [0.05, 0.95]}
    network = causal.Network(
        {
            "smoker": causal.Table(["yes", "no"], [0.3, 0.7]),
            "fingers": causal.Table(["yellow", "clean"], rows, "smoker"),
        }
    )
    assert network.query("smoker", given={"fingers": "yellow"})["yes"] == pytest.approx(0.24 / 0.275)
    assert network.query("smoker", do={"fingers": "yellow"})["yes"] == pytest.approx(0.3)


def test_a_distribution_replaces_the_table_and_is_not_blended():
    network = causal.Network({"U": bernoulli(0.5), "X": bernoulli([0.9, 0.7], "U")})
    assert network.sample(20_000, do={"X": {True: 0.25, False: 0.75}}, seed=0)["X"].astype(
        bool
    ).mean() == pytest.approx(0.25, abs=0.01)
    assert network.do({"X": bernoulli([0, 1], "U")}).query("U", {"X": True})[True] == pytest.approx(1)
    with pytest.raises(causal.InputError, match="sum to 1"):
        network.do({"X": {True: 0.25}})


def test_labels_are_not_positions():
    network = causal.Network(
        {"X": causal.Table([3, 1, 2], [0.2, 0.3, 0.5]), "Y": causal.Table([3, 1, 2], np.eye(3), "X")}
    )
    assert network.query("Y", {"X": 1}).to_dict() == pytest.approx({3: 0, 1: 1, 2: 0})
    with pytest.raises(causal.InputError, match=r"'X' has no state 0\. Its states are 3, 1, 2"):
        network.query("Y", {"X": 0})
    with pytest.raises(causal.InputError, match="Did you mean 'Y'"):
        network.query("y")


def test_impossible_evidence_is_seen_even_where_it_is_pruned():
    network = causal.Network(
        {"A": bernoulli(0.5), "B": bernoulli([0, 1], "A"), "C": bernoulli([0.2, 0.7], "B")}
    )
    with pytest.raises(causal.ImpossibleEvidenceError, match="A = False, B = True"):
        network.query("C", {"A": False, "B": True})
    with pytest.raises(causal.ImpossibleEvidenceError):
        network.estimate("C", {"A": False, "B": True}, method="gibbs", draws=40)
    with pytest.raises(causal.InputError, match="zero or tiny"):
        network.estimate("C", {"A": False, "B": True})


def test_nothing_underflows():
    network = causal.Network(
        {"class": bernoulli(0.3), **{f"x{i}": bernoulli([0.01, 0.99], "class") for i in range(2000)}}
    )
    given = {f"x{i}": i < 1000 for i in range(2000)}  # each half alone gives odds of 1e2000
    assert network.query("class", given)[True] == pytest.approx(0.3)
    assert network.log_probability(given) == pytest.approx(1000 * np.log(0.01 * 0.99))


def lattice(side):
    cpds = {}
    for i, j in itertools.product(range(side), repeat=2):
        parents = [f"{a} {b}" for a, b in ((i - 1, j), (i, j - 1)) if min(a, b) >= 0]
        cpds[f"{i} {j}"] = bernoulli(0.2 + 0.25 * np.indices([2] * len(parents)).sum(axis=0), parents)
    return causal.Network(cpds)


def test_a_tree_is_cheap_and_a_lattice_is_refused():
    tree = causal.Network(
        {"1": bernoulli(1), **{f"{i}": bernoulli([0.1, 0.9], f"{i // 2}") for i in range(2, 701)}}
    )
    assert tree.marginals()["700"][True] == pytest.approx(0.5 + 0.5 * 0.8**9)
    network = lattice(40)
    with pytest.raises(causal.IntractableError, match=r"e\+\d\d cells.*estimate\(\)"):
        network.marginals()
    assert network.query("0 1")[True] == pytest.approx(0.25)  # the rest is barren
    assert network.estimate("39 39", draws=2000, seed=0).loc[True, "estimate"] == pytest.approx(0.4, abs=0.04)


def test_marginals_leave_out_barren_nodes_where_one_pass_is_too_large():
    roots = {f"r{i}": bernoulli(0.5) for i in range(32)}
    leaves = {a + b: bernoulli([[0, 0.2], [0.4, 1]], [a, b]) for a, b in itertools.combinations(roots, 2)}
    found = causal.Network(roots | leaves).marginals({"r0r1": True})
    assert [found["r0"][True], found["r5r9"][True]] == pytest.approx([1.4 / 1.6, 0.4])


def test_a_large_row_runs_on_a_crew_that_can_stop_it(monkeypatch):
    expected, flags = lattice(5).query("4 4"), []
    monkeypatch.setattr(engine, "KEPT_CELLS", 10)
    assert lattice(5).query("4 4").equals(expected)

    def interrupted(factors, job, start, *rest):
        if job.stop is not engine.NEVER:
            job.stop[0] = True
            flags.append(buckets.infer(factors, job, start, *rest) == start)
            raise KeyboardInterrupt
        return buckets.infer(factors, job, start, *rest)

    monkeypatch.setattr(engine, "infer", interrupted)
    with pytest.raises(KeyboardInterrupt):
        lattice(5).query("4 4")
    assert flags == [True]


def test_noisy_or_with_a_hundred_parents():
    failures = {f"d{i}": 0.5 + i / 250 for i in range(100)}
    network = causal.Network(
        {**dict.fromkeys(failures, bernoulli(0.02)), "f": causal.NoisyOr(failures, leak=0.1)}
    )
    q = np.array(list(failures.values()))
    assert network.parameter_count == 201
    with pytest.raises(causal.IntractableError, match="100 parents"):
        network.most_probable({"f": True})
    assert not any(network.most_probable({"f": False}).values())
    assert network.query("f", {d: d in ("d3", "d7") for d in failures})[False] == pytest.approx(
        0.9 * q[3] * q[7]
    )
    assert network.query("f")[False] == pytest.approx(0.9 * np.prod(0.98 + 0.02 * q))


def quickscore(network, given):
    """The probability of the findings, by inclusion and exclusion over the positive ones, in long doubles."""
    diseases = [node for node in network.cpds if node.startswith("d")]
    prior = np.array([given.get(d, network.cpds[d].probabilities[1]) for d in diseases], np.longdouble)
    findings = [node for node in given if node.startswith("f")]
    q = np.array([[network.cpds[f].failures.get(d, 1) for d in diseases] for f in findings], np.longdouble)
    on, total = np.array([given[f] for f in findings]), 0
    for subset in itertools.product(BINARY, repeat=on.sum()):
        off = ~on
        off[on] = subset
        total += (
            (-1) ** sum(subset)
            * np.longdouble(0.999) ** off.sum()
            * np.prod(1 - prior + prior * q[off].prod(axis=0))
        )
    return float(total)


def test_diagnosis_matches_quickscore_and_barren_findings_change_nothing():
    network, case = diagnosis(150, 90, 40), {f"f{i}": i < 7 for i in range(20)}
    found, total = network.marginals(case), quickscore(network, case)
    assert network.probability(case) == pytest.approx(total, rel=1e-6)
    prior = network.cpds["d5"].probabilities[1]
    assert found["d5"][True] == pytest.approx(
        prior * quickscore(network, case | {"d5": True}) / total, rel=1e-6
    )
    assert found["f50"][False] == pytest.approx(quickscore(network, case | {"f50": False}) / total, rel=1e-6)
    pruned = causal.Network({n: cpd for n, cpd in network.cpds.items() if n.startswith("d") or n in case})
    assert all(np.allclose(found[node], marginal) for node, marginal in pruned.marginals(case).items())


def test_answers_belong_to_the_caller_and_networks_pickle():
    network = sprinkler()
    first = network.query("S", {"W": True})
    first[:] = 0
    for same in (network, pickle.loads(pickle.dumps(network))):
        assert same.query("S", {"W": True}).sum() == pytest.approx(1)


@pytest.mark.parametrize("seed", range(8))
def test_gaussian_queries_match_the_joint_covariance(seed):
    rng, names = np.random.default_rng(seed), list("abcdef")
    weights = np.tril(rng.normal(size=(6, 6)) * (rng.random((6, 6)) < 0.5), -1)
    intercepts, variances = rng.normal(size=6), rng.uniform(0.5, 2, 6)
    network = causal.Network(
        {
            node: causal.LinearGaussian({p: w for p, w in zip(names, row, strict=True) if w}, b, v)
            for node, row, b, v in zip(names, weights, intercepts, variances, strict=True)
        }
    )
    target, *order = rng.permutation(6)
    weights[target], intercepts[target], variances[target] = 0, 3, 0
    mixing = np.linalg.inv(np.eye(6) - weights)
    mean, covariance = mixing @ intercepts, mixing * variances @ mixing.T
    seen, asked, values = order[:2], order[2:], rng.normal(size=2)
    gain = covariance[np.ix_(asked, seen)] @ np.linalg.inv(covariance[np.ix_(seen, seen)])
    given, do = {names[i]: v for i, v in zip(seen, values, strict=True)}, {names[target]: 3}
    found = network.query([names[i] for i in asked], given, do=do)
    assert np.allclose(found.mean, mean[asked] + gain @ (values - mean[seen]))
    assert np.allclose(
        found.covariance, covariance[np.ix_(asked, asked)] - gain @ covariance[np.ix_(seen, asked)]
    )
    node = names[asked[0]]
    assert np.allclose(
        network.marginals(given, do=do)[node], [found.mean[node], found.covariance.loc[node, node]]
    )
    assert network.most_probable(given, do=do)[node] == pytest.approx(found.mean[node])
    density = stats.multivariate_normal(mean[seen], covariance[np.ix_(seen, seen)]).logpdf(values)
    assert network.log_probability(given, do=do) == pytest.approx(density)
    with pytest.raises(causal.ImpossibleEvidenceError):
        network.query(node, {names[target]: 4}, do=do)


def hybrid():
    cases = {False: causal.LinearGaussian({"x": 1}), True: causal.LinearGaussian({"x": -2}, 3, 0.5)}
    return causal.Network(
        {
            "s": bernoulli(0.4),
            "x": causal.LinearGaussian({}, 1),
            "y": causal.ConditionalGaussian(cases, "s"),
            "z": causal.Logistic(["a", "b", "c"], {"y": [1, -1], "s": {True: [0.5, 2]}}),
        }
    )


def test_mixed_networks():
    network = hybrid()
    likelihoods = np.array([0.6 * stats.norm(1, 2**0.5).pdf(2), 0.4 * stats.norm(1, 4.5**0.5).pdf(2)])
    assert np.allclose(network.query("s", {"y": 2}), likelihoods / likelihoods.sum())
    for node, given in (
        ("x", {"y": 2, "z": "b"}),
        ("y", {}),
        ("z", {"y": 0.5}),
        ("s", {"x": 0, "y": 1, "z": "c"}),
    ):
        found = network.estimate(node, given, seed=0)
        assert (abs(found["estimate"] - network.query(node, given)) < 4 * found["standard_error"]).all()
    with pytest.raises(causal.IntractableError, match="no closed form"):
        network.query("z")
    assert network.parameter_count == 1 + 2 + 6 + 6


@pytest.mark.parametrize("method", ["likelihood_weighting", "gibbs"])
def test_estimates_converge_and_their_errors_are_honest(method):
    asia = causal.load_network("asia")
    cases = [(sprinkler(), {"W": True}), (asia, {"xray": "yes", "dysp": "yes"}), (asia, {"either": "yes"})]
    cases += [(diagnosis(8, 4, 4), {"f0": False}), (lattice(3), {"2 2": True})]
    cases += [(n, n.sample(1, seed=0).iloc[0, :2]) for n in map(random_network, range(15))]
    scores = []
    for network, given in cases:
        found = network.estimate(list(network.cpds), given, method=method, draws=4000, seed=0)
        gap = found["estimate"] - pd.concat(dict(network.marginals(given))).to_numpy()
        assert (gap.abs() <= 5 * found["standard_error"] + 0.002).all()
        scores += (gap / found["standard_error"])[found["standard_error"] > 1e-3].tolist()
    assert 0.7 < np.std(scores) < 1.3


def test_gibbs_on_positive_noisy_or_findings():
    network, case = diagnosis(12, 6, 6), {f"f{i}": i < 4 for i in range(6)}
    diseases = [f"d{i}" for i in range(12)]
    found = network.estimate(diseases, case, method="gibbs", draws=20_000, seed=0)
    gap = found["estimate"] - np.concatenate([network.query(d, case) for d in diseases])
    assert (gap.abs() <= 5 * found["standard_error"] + 0.002).all()


def test_a_state_that_no_draw_had_is_not_called_impossible():
    found = causal.Network({"a": bernoulli(1e-4)}).estimate("a", draws=1000, seed=0)
    assert found.loc[True].tolist() == pytest.approx([0, 1e-3])


def test_few_effective_draws_are_reported():
    with pytest.warns(UserWarning, match="effective draws"):
        burglary().estimate("B", {"J": True, "M": True}, draws=2000, seed=0)
