"""The random models of the paper's appendix A.7.1."""

import numpy as np

import causal


def simulate(seed: int, d: int, rho: float, rows: int, protocol: str) -> causal.Dataset:
    """Each node is a weighted mean of its parents, plus noise.

    In the paper's "text" the noise's standard deviation is uniform. In the authors' "code" its variance is,
    and a pair gets an edge if either of its two directions is drawn.
    """
    degree = 2 * rho if protocol == "text" else 2 * rho - rho**2 / (d - 1)
    dag, rng, cpds = causal.random_dag(d, degree, seed=seed), np.random.default_rng([seed, 1]), {}
    for node in dag.nodes:
        weights = {parent: rng.uniform(1, 3) for parent in sorted(dag.parents(node))}
        shares = {parent: weight / sum(weights.values()) for parent, weight in weights.items()}
        variance = rng.uniform(0, 0.5) ** 2 if protocol == "text" else rng.uniform(0, 1)
        cpds[node] = causal.LinearGaussian(shares, variance=variance)
    return causal.simulate_data(causal.Network(cpds), rows, seed=seed + 1)
