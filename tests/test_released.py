"""Files that released versions wrote must open whole. tests/released/README.md says how they were made."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import causal
from causal.cli import main
from causal.runner.workers.store import open_store

RELEASED = Path(__file__).parent / "released" / "0.2.0"


def recorded_probabilities(name):
    return pd.read_csv(RELEASED / f"{name}.edges.csv", index_col=0)


def stored_rows(results):
    with closing(sqlite3.connect(results / ".store" / "runs.sqlite")) as connection:
        rows = connection.execute("SELECT key, outcome, measures, estimate FROM runs").fetchall()
    return {key: [json.loads(cell) for cell in cells] for key, *cells in rows}


@pytest.fixture
def results(tmp_path):
    """A copy, since opening a store may write to it."""
    return shutil.copytree(RELEASED / "results", tmp_path / "results")


def test_a_graph_keeps_its_edges_targets_and_knowledge():
    graph, lines = causal.read_graph(RELEASED / "graph.json"), (RELEASED / "graph.txt").read_text()
    assert isinstance(graph, causal.PDAG) and graph.nodes == tuple("edcabf")
    assert sorted(map(str, graph.edges)) == lines.splitlines()
    assert graph.targets == (("b",),)
    assert graph.knowledge == causal.Knowledge(tiers=[["a"], ["d"]])
    assert set(causal.read_graph(RELEASED / "graph.txt").edges) == set(graph.edges)


@pytest.mark.parametrize("name", ["exact", "mcmc"])
def test_a_posterior_gives_its_edge_probabilities(name):
    posterior = causal.read_posterior(RELEASED / f"{name}.npz")
    pd.testing.assert_frame_equal(
        posterior.edge_probabilities(), recorded_probabilities(name), check_names=False, rtol=0, atol=1e-12
    )
    assert posterior.targets == (("b",),) and posterior.options["method"] == name
    with np.load(RELEASED / f"{name}.npz") as arrays:
        assert posterior.scores.tolist() == arrays["scores"].tolist()
        assert [len(dag.edges) for dag in posterior] == np.diff(arrays["starts"]).tolist()


def test_chains_can_be_continued():
    before = causal.read_posterior(RELEASED / "mcmc.npz")
    data = causal.read_data(RELEASED / "table.csv", targets="targets")
    after = causal.continue_sampling(before, data, draws=4000, tolerance=1e-4, progress=False)
    assert len(after) > len(before)
    assert (after.edge_probabilities() - recorded_probabilities("exact")).abs().max(axis=None) < 0.1


def test_a_network_gives_its_probability():
    network = causal.read_network(RELEASED / "network.json")
    assert network.query("lung", given={"xray": "yes"})["yes"] == pytest.approx(0.4887114, abs=1e-7)


def test_a_store_gives_back_every_run(results):
    rows = stored_rows(results)
    assert len(rows) == 2
    with open_store(results) as store:
        for key, (outcome, measures, estimate) in rows.items():
            assert (*store.get(key), store.estimate(key)) == (outcome, measures, estimate)


def test_a_config_runs_again_on_its_results(results):
    rows = stored_rows(results)
    assert main(["run", str(RELEASED / "experiment.yaml"), "--out", str(results)]) == 0
    same = ["run", "method", "replicate", "status", "shd", "data_seed", "seed"]
    pd.testing.assert_frame_equal(
        pd.read_csv(results / "runs.csv")[same], pd.read_csv(RELEASED / "results" / "runs.csv")[same]
    )
    now, then = (
        causal.read_graph(folder / "graphs" / "pc.txt") for folder in (results, RELEASED / "results")
    )
    assert set(now.edges) == set(then.edges)
    assert rows.items() <= stored_rows(results).items()
