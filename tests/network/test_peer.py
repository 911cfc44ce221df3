"""pyAgrum reads the files that we write, and gives the same answers."""

import numpy as np
import pytest

import causal
from causal.datasets.download import EMBEDDED
from tests.network.examples import sprinkler
from tests.network.test_files import DATA

gum = pytest.importorskip("pyagrum")

PATHS = {path.name: path for folder in (DATA / "networks", EMBEDDED) for path in folder.glob("*.bif.gz")}


def read_by_pyagrum(network, path):
    causal.write_network(network, path)
    peer = gum.loadBN(str(path))
    for node, cpd in network.cpds.items():
        assert peer.variable(node).labels() == tuple(map(str, cpd.states))
        table = peer.cpt(node).reorganize([node, *reversed(cpd.parents)]).toarray()
        assert np.allclose(table, cpd.probabilities, rtol=0, atol=1e-7)
    return peer


@pytest.mark.parametrize("name", sorted(PATHS))
def test_marginals_match_pyagrum(tmp_path, name):
    network = causal.read_network(PATHS[name])
    peer = read_by_pyagrum(network, tmp_path / "n.bifxml")
    if name != "child.bif.gz":  # in BIF, pyAgrum takes no state such as Asy/Patch
        read_by_pyagrum(network, tmp_path / "n.bif")
    given = network.sample(1, seed=0).iloc[0].sample(frac=0.2, random_state=0)
    inference = gum.LazyPropagation(peer)
    inference.setEvidence({node: network.states[node].index(state) for node, state in given.items()})
    for node, marginal in network.marginals(given).items():
        assert np.allclose(marginal, inference.posterior(node).toarray(), rtol=0, atol=1e-6)


def test_xmlbif_carries_any_states_across(tmp_path):
    dose = causal.Table([1.0, 2.5], [0.3, 0.7])
    sign = causal.Table(
        ["Asy/Patch", "<5 & süß", "(0, 1]"], [[0.1, 0.2, 0.7], [0.5, 0.25, 0.25]], ["the dose"]
    )
    peer = read_by_pyagrum(causal.Network({"the dose": dose, "sign": sign}), tmp_path / "n.bifxml")
    assert peer.size() == 2


@pytest.mark.parametrize("name", ["n.bif", "n.bifxml"])
def test_the_marks_of_undirected_edges_leave_a_file_readable(tmp_path, name):
    network = causal.fit(sprinkler().dag.essential_graph(), sprinkler().sample(99, seed=0))
    with pytest.warns(UserWarning, match="other programs"):
        assert read_by_pyagrum(network, tmp_path / name).sizeArcs() == 4
