"""A column that is set in every row says nothing of its own causes."""

import pytest

import causal
from tests import brute

EAGER = causal.EdgeProbabilities({"a --- b": 0.99, "b --- c": 0.99}, default=0.6)


@pytest.fixture(scope="module")
def data():
    frame = brute.chain(60).assign(target="b")
    return causal.Data(frame, targets="target", intervention="perfect")


@pytest.mark.parametrize("score", ["bge", "bic"])
@pytest.mark.parametrize("method", ["exact", "mcmc"])
@pytest.mark.parametrize("prior", ["sparse", EAGER])
def test_no_draw_gives_it_parents(data, score, method, prior):
    posterior = causal.sample_posterior(data, score=score, method=method, prior=prior, draws=40)
    assert not posterior.edge_probabilities()["b"].any()
    assert posterior.scores == pytest.approx(
        [causal.score_graph(data, dag, score=score, prior=prior) for dag in posterior]
    )


@pytest.mark.parametrize("search", ["ges", "xges", "hill_climb", "order_search", "exact_search", "chow_liu"])
def test_no_search_gives_it_parents(data, search):
    result = getattr(causal, search)(data, score="bge", prior=EAGER)
    assert not result.dag.parents("b") and "Set in every row, and so given no parents: b." in result.notes
    assert result.score == pytest.approx(causal.score_graph(data, result.dag, score="bge", prior=EAGER))


def test_knowledge_cannot_give_it_parents(data):
    with pytest.raises(causal.InputError, match="set in every row: b"):
        causal.exact_posterior(data, score="bge", knowledge={"required": [("a", "b")]})
