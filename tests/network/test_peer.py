"""pyAgrum reads the files that we write, and gives the same answers."""

import numpy as np
import pytest

import causal
from tests.network.test_files import DATA

gum = pytest.importorskip("pyagrum")


def with_plain_names(network):
    """pyAgrum takes only identifiers for states."""
    tables = {
        n: ([f"s{i}" for i in range(len(c.states))], c.probabilities, c.parents)
        for n, c in network.cpds.items()
    }
    return causal.Network({node: causal.Table(*parts) for node, parts in tables.items()})


@pytest.mark.parametrize("path", sorted(DATA.glob("networks/*.bif.gz")), ids=lambda path: path.name)
def test_marginals_match_pyagrum(tmp_path, path):
    network = causal.read_network(path)
    network = with_plain_names(network) if path.name == "child.bif.gz" else network
    causal.write_network(network, tmp_path / "n.bif")
    peer = gum.loadBN(str(tmp_path / "n.bif"))
    for node, cpd in network.cpds.items():
        table = peer.cpt(node).reorganize([node, *reversed(cpd.parents)]).toarray()
        assert np.allclose(table, cpd.probabilities, rtol=0, atol=1e-7)
    given = network.sample(1, seed=0).iloc[0].sample(frac=0.2, random_state=0)
    inference = gum.LazyPropagation(peer)
    inference.setEvidence({node: network.states[node].index(state) for node, state in given.items()})
    for node, marginal in network.marginals(given).items():
        assert np.allclose(marginal, inference.posterior(node).toarray(), rtol=0, atol=1e-6)
