"""The tables that the benchmark learns from."""

from collections.abc import Callable
from typing import NamedTuple

import causal


class Workload(NamedTuple):
    name: str
    draw: Callable[[int], causal.Dataset]  # from a seed


def gaussian(nodes: int, degree: int, rows: int, experiments: int = 0, rows_each: int = 50) -> Workload:
    """G(p, d, n) + k x m: a random linear Gaussian model, and perfect single-target experiments."""

    def draw(seed: int) -> causal.Dataset:
        dag = causal.random_dag(nodes, degree, seed=seed)
        regimes = {"targets": experiments, "rows_per_target": rows_each} if experiments else {}
        return causal.simulate_data(dag, rows, seed=seed, **regimes)

    extra = f" + {experiments} x {rows_each}" if experiments else ""
    return Workload(f"G({nodes}, {degree}, {rows}){extra}", draw)


def confounded(nodes: int, degree: int, rows: int, hidden: int) -> Workload:
    """G(p, d, n) - h: the same, with h common causes left out of the table."""

    def draw(seed: int) -> causal.Dataset:
        return causal.simulate_data(
            causal.random_dag(nodes, degree, seed=seed), rows, hidden=hidden, seed=seed
        )

    return Workload(f"G({nodes}, {degree}, {rows}) - {hidden}", draw)


def other(mechanism: str, nodes: int, degree: int, rows: int) -> Workload:
    """A random DAG with another of the simulator's mechanisms."""

    def draw(seed: int) -> causal.Dataset:
        dag = causal.random_dag(nodes, degree, seed=seed)
        return causal.simulate_data(dag, rows, mechanism=mechanism, seed=seed)

    return Workload(f"{mechanism} ({nodes}, {degree}, {rows})", draw)


def network(name: str, rows: int) -> Workload:
    """Rows sampled from a standard network."""
    return Workload(
        f"{name} {rows}", lambda seed: causal.simulate_data(causal.load_network(name), rows, seed=seed)
    )
