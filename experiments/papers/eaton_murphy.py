"""The cancer network under interventions, and the edges that the paper found in the Sachs data."""

import numpy as np
import pandas as pd

import causal

CANCER = causal.DAG(["A --> B", "A --> C", "B --> D", "C --> D", "C --> E"])
# Figure 6(c) has the reference network's 17 edges, and these.
FURTHER = [
    *(("PKC", "Plcg"), ("PKC", "PIP3"), ("PKC", "Erk"), ("Jnk", "Plcg"), ("P38", "Plcg")),
    *(("Jnk", "P38"), ("Raf", "Akt"), ("Mek", "Akt"), ("Mek", "Jnk"), ("Akt", "Plcg")),
]


def cancer(seed: int, rows: int, target: str) -> causal.Dataset:
    """Observations, and as many rows again with the target forced off. A node follows its parents' mean."""
    rng, tables = np.random.default_rng(seed), {}
    for node in CANCER.nodes:
        parents = sorted(CANCER.parents(node))
        share = np.indices((2,) * len(parents)).mean(axis=0) if parents else np.array(0.5)
        on = 0.15 + 0.7 * share + rng.uniform(-0.05, 0.05, share.shape)
        tables[node] = causal.Table(["off", "on"], np.stack([1 - on, on], axis=-1), parents)
    network = causal.Network(tables)
    blocks = [
        network.sample(rows, do={name: "off"} if name else {}, seed=int(rng.integers(2**31))).assign(set=name)
        for name in ("", target)
    ]
    return causal.Dataset(
        pd.concat(blocks, ignore_index=True), CANCER, {"targets": "set", "intervention": "perfect"}
    )


def members(truth: causal.DAG, data: causal.Data) -> int:
    return truth.essential_graph(data.targets).count_dags()


def probability(probabilities: pd.DataFrame, parent: str, child: str) -> float | None:
    return probabilities.loc[parent, child] if parent in probabilities else None


def weakest_true_edge(probabilities: pd.DataFrame, truth: causal.DAG) -> float:
    return min(probabilities.loc[parent, child] for parent, _, child in truth.edges)


def likely(probabilities: pd.DataFrame, truth: causal.DAG, among: str) -> int | None:
    """The edges with a probability above one half, among "all", the "reference" or the "further" ones."""
    if truth == CANCER:
        return None
    pairs = {
        "all": probabilities.stack().index,
        "reference": [e[::2] for e in truth.edges],
        "further": FURTHER,
    }
    return sum(probabilities.loc[pair] > 0.5 for pair in pairs[among])
