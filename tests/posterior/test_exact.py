import math
import pickle

import numpy as np
import pandas as pd
import pytest

import causal
from causal import DAG, InputError
from tests import brute
from tests.posterior.enumeration import (
    KNOWLEDGE,
    REFERENCES,
    enumerated,
    gap,
    misfit,
    pair_probabilities,
    reference_edges,
    small_table,
)
from tests.scores import plain

ODDS = causal.EdgeProbabilities({"a --> b": 0.9, "c --- d": 0.1}, default=0.4)


@pytest.mark.parametrize(
    "size, kind, experiments, options",
    [
        (2, "continuous", False, {"score": "bge"}),
        (5, "continuous", False, {"score": "bge", "prior": "uniform"}),
        (5, "categorical", True, {"score": "bdeu", "prior": "fair", "max_parents": 3}),
        (4, "continuous", True, {"score": "bic", "knowledge": KNOWLEDGE}),
        (4, "continuous", True, {"score": plain.bge, "prior": ODDS}),
        (4, "categorical", False, {"score": "bic", "prior": ODDS, "knowledge": KNOWLEDGE, "max_parents": 2}),
        (4, "categorical", True, {"score": "k2", "prior": "fair", "order_modular": True}),
        (4, "categorical", False, {"score": "bds", "knowledge": KNOWLEDGE, "order_modular": True}),
        (4, "categorical", False, {"score": "bdmix", "max_parents": 1}),
        (4, "mixed", False, {"score": "bic", "prior": "uniform"}),
    ],
)
def test_sums_and_draws_match_enumeration(size, kind, experiments, options):
    data = small_table(size, kind, size, experiments)
    chances, total, evidence = enumerated(data, **options)
    posterior = causal.exact_posterior(data, **options)
    assert (posterior.log_total, posterior.log_evidence) == pytest.approx((total, evidence), abs=1e-8)
    assert gap(posterior.edge_probabilities(), pair_probabilities(chances, brute.arrows)) < 1e-9
    paths = pair_probabilities(chances, lambda g: [(a, b) for a in g.nodes for b in g.descendants(a) - {a}])
    assert gap(posterior.probabilities("ancestor"), paths) < (0.02 if "order_modular" in options else 1e-9)
    assert misfit(list(posterior), chances) < 1.8
    score = causal.score_graph(
        data, posterior[7], score=options["score"], prior=options.get("prior", "sparse")
    )
    assert posterior.scores[7] == pytest.approx(score)


@pytest.mark.parametrize("name", REFERENCES)
def test_the_reference_posteriors(name):
    options, total = REFERENCES[name]
    posterior = causal.exact_posterior(brute.reference(f"{name}.csv.gz"), prior="uniform", **options)
    assert gap(posterior.edge_probabilities(), reference_edges(name)) < 1e-6
    assert posterior.log_total == pytest.approx(total, abs=1e-6)
    assert gap(posterior._frame(posterior._averages_of("edge").mean), reference_edges(name)) < 0.025


def test_a_flat_score_counts_the_dags():
    frame = np.random.default_rng(0).normal(size=(5, 10))
    posterior = causal.exact_posterior(frame, score=lambda *_: 0, prior="uniform", draws=10)
    assert math.exp(posterior.log_total) == pytest.approx(4175098976430598143, rel=1e-11)
    assert posterior.log_evidence == pytest.approx(0, abs=1e-9)


def test_weights_far_past_the_range_of_a_float():
    covariance = pd.DataFrame(np.minimum.outer(*[np.arange(1.0, 5)] * 2), [*"abcd"], [*"abcd"])  # of a chain
    posterior = causal.exact_posterior(causal.Data.from_covariance(covariance, 10**8), score="bic")
    assert posterior.edge_probabilities().at["a", "b"] == pytest.approx(0.25, abs=1e-3)


@pytest.mark.parametrize("score", ["bdeu", causal.BIC(penalty=0.3)])
@pytest.mark.parametrize("cap", [None, 2])
def test_the_shared_potential_gives_each_local_score(score, cap):
    rng = np.random.default_rng(1)
    frame = brute.categorical_rows(brute.some_dag(12, 0.2, rng), 150, regimes=[[], ["v3"]], most_states=4)
    data = causal.Data(frame, targets="target")
    posterior = causal.exact_posterior(
        data, score=score, prior=causal.EdgePenalty(0), max_parents=cap, draws=20
    )
    assert posterior.scores == pytest.approx(
        [causal.score_graph(data, dag, score=score) for dag in posterior]
    )


def test_edge_probabilities_are_calibrated():
    """Graphs and tables come from the model's own prior, so of the edges given p, a share p are true."""
    rng, dags = np.random.default_rng(0), brute.all_dags(4)
    excess, variance, counts = np.zeros((3, 5))
    for seed, number in enumerate(rng.choice(len(dags), 400)):
        dag, columns = dags[number], {}
        for node in dag.topological_order():
            parents = sorted(dag.parents(node))
            table = rng.beta(*[8 / 2 ** (len(parents) + 1)] * 2, size=[2] * len(parents))
            columns[node] = (rng.random(2000) < table[tuple(columns[p] for p in parents)]).astype(int)
        frame = pd.DataFrame(columns)[list(dag.nodes)]
        posterior = causal.exact_posterior(frame, score=causal.BDeu(8), prior="uniform", draws=20, seed=seed)
        forecast = posterior.edge_probabilities().to_numpy()
        in_bin = (forecast * 4.999).astype(int) == np.arange(5)[:, None, None]
        graphs = [causal.to_matrix(graph, "row_to_column") for graph in (dag, *posterior)]
        true, *drawn = [(in_bin * (matrix - forecast)).sum(axis=(1, 2)) for matrix in graphs]
        excess += true
        variance += np.mean(np.square(drawn), axis=0)  # from whole DAGs, since their edges are dependent
        counts += in_bin.sum(axis=(1, 2))
    assert np.abs(excess / np.sqrt(variance)).max() < 3 and counts.min() > 20


def test_one_variable_and_constant_columns():
    posterior = causal.sample_posterior(brute.chain(50)[["b"]].assign(same=1.5))
    assert posterior[0] == DAG([], ["b", "same"]) and not posterior.edge_probabilities().to_numpy().any()
    assert pickle.loads(pickle.dumps(posterior)).log_evidence == posterior.log_total


def test_what_cannot_be_done_is_refused():
    wide = np.random.default_rng(0).normal(size=(50, 40))
    with pytest.raises(InputError, match="up to 26 variables"):
        causal.exact_posterior(wide)
    with pytest.raises(InputError, match="needs more than"):
        causal.exact_posterior(wide[:, :20], seconds=0.01)
    with pytest.raises(InputError, match="memory"):
        causal.exact_posterior(wide[:, :3], draws=10**13)
