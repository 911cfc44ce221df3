"""How long MCMC takes to reach an accuracy, beside Gibby. Both use BDeu(1) and the uniform prior."""

import functools
import itertools
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd

import causal
from experiments.benchmark.workloads import network

DISCRETE20 = Path(__file__).parents[2] / "tests" / "reference" / "discrete20.csv.gz"
FIRST_EFFORT = 500  # our draws, or Gibby's iterations

Runs = Callable[[int, list[int]], list[np.ndarray]]  # edge probabilities, from an effort and some seeds


def ours(frame: pd.DataFrame, cap: int, effort: int, seeds: list[int]) -> list[np.ndarray]:
    options = {"prior": "uniform", "max_parents": cap, "method": "mcmc", "tolerance": 1e-4, "progress": False}
    # A budget in time: with one in draws, fewer draws would only be spaced further apart.
    runs = (causal.sample_posterior(frame, seconds=effort / 4000, seed=seed, **options) for seed in seeds)
    return [run.edge_probabilities().to_numpy() for run in runs]


def gibby(binary: Path, frame: pd.DataFrame, cap: int, effort: int, seeds: list[int]) -> list[np.ndarray]:
    """It has one thread, so two runs go at once."""
    codes = np.stack([pd.factorize(column)[0] for _, column in frame.items()], axis=1)

    def run(seed: int) -> np.ndarray:
        with tempfile.TemporaryDirectory() as folder:
            np.savetxt(
                Path(folder, "table.dat"), [range(codes.shape[1]), codes.max(axis=0) + 1, *codes], "%d"
            )
            options = ["-p", "0", "-d", str(cap), "-iter", str(effort), "-R", str(seed + 1)]
            subprocess.run(
                [binary.resolve(), "table.dat", *options], cwd=folder, check=True, capture_output=True
            )
            return np.loadtxt(next(Path(folder).glob("results/*_gibby_p_*")))

    with ThreadPoolExecutor(2) as pool:
        return list(pool.map(run, seeds))


def time_to_reach(
    runs: Runs, seeds: list[int], exact: np.ndarray | None, bound: float, timeout: float
) -> float:
    """The time of the first effort, in steps of root 2, at which a run is near the truth, or two agree.

    The first effort that takes longer than the timeout ends it too, so such a time is a lower bound.
    """
    for step in itertools.count():
        start = time.perf_counter()
        found = runs(round(FIRST_EFFORT * 2 ** (step / 2)), seeds)
        seconds = time.perf_counter() - start
        if np.abs(found[0] - (found[1] if exact is None else exact)).max() <= bound or seconds > timeout:
            return seconds
    raise AssertionError


def report(binary: Path | None, seeds: int, only: str, timeout: float) -> None:
    print("| Job | Workload | Ours, s | Gibby, s | Ratio | Target |\n|---|---|---|---|---|---|")
    small = pd.read_csv(DISCRETE20)
    exact = functools.cache(lambda: causal.exact_posterior(small, prior="uniform", max_parents=3, draws=1))
    jobs = [
        ("Largest edge error 0.02", "discrete20, 3 parents", small, 3, 0.02, 1),
        ("Two runs within 0.03", "alarm 1000, 4 parents", network("alarm", 1000).draw(0).frame, 4, 0.03, 2),
    ]
    for job, workload, frame, cap, bound, count in (job for job in jobs if only in job[1]):
        truth = exact().edge_probabilities().to_numpy() if count == 1 else None
        ours(frame, cap, 8000, [0])  # compiles
        times = [
            statistics.median(
                time_to_reach(
                    functools.partial(runs, frame, cap), [2 * s, 2 * s + 1][:count], truth, bound, timeout
                )
                for s in range(seeds)
            )
            for runs in ([ours, functools.partial(gibby, binary)] if binary else [ours])
        ]
        peer = f"{times[1]:.1f} | {times[1] / times[0]:.1f}" if binary else "| "
        print(f"| {job} | {workload} | {times[0]:.2f} | {peer} | 3 |", flush=True)
