"""Whether the sampler's verdict is honest, and what posteriors cost as they grow."""

import resource
import time
from typing import Any

import numpy as np
import pandas as pd
from joblib.externals import loky

import causal
from experiments.benchmark.limits import simulated
from experiments.benchmark.samplers import DISCRETE20

LARGE = [
    ("exact", 20, 4, 1000, "linear_gaussian"),
    ("exact", 20, 4, 1000, "discrete"),
    *(("mcmc", nodes, 4, 1000, "linear_gaussian") for nodes in (50, 100, 200, 400)),
    ("mcmc", 100, 4, 1000, "discrete"),
]
BUDGETS = (0.02, 0.1, 0.3, 1)  # seconds


def logic_gates(size: int, rows: int, rng: np.random.Generator) -> pd.DataFrame:
    """Noisy parities and conjunctions. No smaller family gives a parity away, and each can be read in many
    ways."""
    bits = rng.integers(2, size=(rows, size))
    for node in range(4, size):
        inputs = bits[:, rng.choice(node, rng.integers(1, 5), replace=False)]
        gate = inputs.sum(axis=1) % 2 if rng.random() < 0.7 else inputs.min(axis=1)
        bits[:, node] = gate ^ (rng.random(rows) < rng.choice([0.01, 0.1]))
    return pd.DataFrame(bits[:, rng.permutation(size)])


def varied_problem(seed: int) -> tuple[str, Any, dict[str, Any]]:
    rng = np.random.default_rng(seed)
    size, degree, rows = int(rng.integers(8, 17)), int(rng.integers(2, 8)), int(10 ** rng.uniform(1.5, 3.7))
    options = {
        "prior": str(rng.choice(["sparse", "uniform", "fair"])),
        "max_parents": rng.choice([None, 3, 5]),
    }
    kind = ("Gaussian", "categorical", "with experiments", "logic gates", "tictactoe", "networks")[seed % 6]
    if kind == "logic gates":
        return kind, logic_gates(size, rows, rng), options
    if kind == "tictactoe":
        boards = pd.read_csv(DISCRETE20.with_name("tictactoe.csv.gz"))
        return kind, boards.sample(min(rows + 500, 958), random_state=seed), options
    if kind == "networks":
        name = str(rng.choice(["alarm", "insurance", "child"]))
        frame = causal.simulate_data(causal.load_network(name), rows, seed=seed).frame
        return kind, frame.sample(size, axis=1, random_state=seed), options
    mechanism = "linear_gaussian" if kind == "Gaussian" or seed % 12 == 2 else "discrete"
    regimes = {"targets": 3, "rows_per_target": rows // 3 + 10} if kind == "with experiments" else {}
    dag = causal.random_dag(size, degree, seed=seed)
    return kind, causal.simulate_data(dag, rows, mechanism=mechanism, seed=seed, **regimes).data, options


def verdicts(seed: int) -> list[tuple[str, bool, float]]:
    """The verdict and the largest edge error at each budget."""
    kind, data, options = varied_problem(seed)
    data = data if isinstance(data, causal.Data) else causal.Data(data)
    exact = causal.exact_posterior(data, draws=1, **options).edge_probabilities()
    runs = [causal.sample_posterior(data, method="mcmc", seconds=s, seed=seed, **options) for s in BUDGETS]
    return [(kind, run.converged, (run.edge_probabilities() - exact).abs().max(axis=None)) for run in runs]


def report_verdict(problems: int = 120) -> None:
    runs = pd.DataFrame(
        [run for seed in range(problems) for run in verdicts(seed)], columns=["kind", "ok", "error"]
    )
    print("| Problems | Runs | Called converged | Their largest error | Others with an error above 0.1 |")
    print("|---" * 5 + "|")
    for kind, own in [*runs.groupby("kind"), ("all", runs)]:
        wrong = (own.error[~own.ok] > 0.1).sum()
        print(f"| {kind} | {len(own)} | {own.ok.sum()} | {own.error[own.ok].max():.3f} | {wrong} |")


def large_row(method: str, *size: int | str) -> str:
    frame = simulated(*size).frame
    causal.sample_posterior(frame.iloc[:500, :6], method=method, draws=1000)  # compiles
    start = time.perf_counter()
    posterior = causal.sample_posterior(frame, method=method)
    seconds, peak = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    outcome = f"{posterior.converged} | {posterior.errors().max(axis=None):.3f}"
    return f"| {method} | G{size[:3]}, {size[3]} | {seconds:.0f} s | {peak / 1e9:.1f} GB | {outcome} |"


def report_scale() -> None:
    print(
        "| Method | Workload | Time | Peak memory | Converged | Largest standard error |\n" + "|---" * 6 + "|"
    )
    for job in LARGE:
        with loky.ProcessPoolExecutor(1) as fresh:  # a process of its own, for its own peak
            print(fresh.submit(large_row, *job).result(), flush=True)
