"""The random models of the paper's appendix A.7.1."""

import numpy as np

import causal


def simulate(seed: int, d: int, rho: float, rows: int) -> causal.Dataset:
    """Each node is a weighted mean of its parents, plus noise."""
    dag, rng, cpds = causal.random_dag(d, 2 * rho, seed=seed), np.random.default_rng([seed, 1]), {}
    for node in dag.nodes:
        weights = {parent: rng.uniform(1, 3) for parent in sorted(dag.parents(node))}
        shares = {parent: weight / sum(weights.values()) for parent, weight in weights.items()}
        cpds[node] = causal.LinearGaussian(shares, variance=rng.uniform(0, 0.5) ** 2)
    return causal.simulate_data(causal.Network(cpds), rows, seed=seed + 1)
