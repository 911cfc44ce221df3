"""The random models and experiments of the paper's section 5.2."""

import numpy as np

import causal


def experiments(seed: int, k: int, rows: int, nodes: int = 30, density: float = 0.1) -> causal.Dataset:
    """Rows, split evenly over observation and k single targets. Observed variances are all 1."""
    dag, rng = causal.random_dag(nodes, density * (nodes - 1), seed=seed), np.random.default_rng([seed, 1])
    names = list(dag.topological_order())
    arrows = causal.to_matrix(dag, "row_to_column", names)
    weights = arrows * rng.uniform(0.1, 1, arrows.shape) * rng.choice([-1, 1], arrows.shape)
    variances = rng.uniform(0.5, 1, nodes)
    scales = np.sqrt(variances @ np.linalg.inv(np.eye(nodes) - weights) ** 2)
    weights, variances = weights * scales[:, None] / scales, variances / scales**2
    network = causal.Network(
        {
            node: causal.LinearGaussian(
                {names[a]: weights[a, b] for a in np.flatnonzero(arrows[:, b])}, 0, variances[b]
            )
            for b, node in enumerate(names)
        }
    )
    each = -(-rows // (k + 1))
    whole = causal.simulate_data(
        network, each, targets=k, shift=2, spread=0.2, standardize=False, seed=seed + 1
    )
    by_turns = np.argsort(np.arange(len(whole.frame)) % each, kind="stable")
    return causal.Dataset(whole.frame.iloc[by_turns[:rows]], dag, whole.options)


def shd_to_dag(estimate: causal.PDAG, truth: causal.DAG) -> float:
    return causal.compare(estimate, truth, against="dag")["shd"]
