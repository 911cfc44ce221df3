"""Structure learning with a fifth of the cells missing: EM against dropping rows and filling cells."""

import time

import numpy as np
import pandas as pd

import causal
from experiments.benchmark.workloads import gaussian, network

WORKLOADS = [gaussian(10, 3, 1000), gaussian(20, 4, 1000), gaussian(50, 4, 1000)]
WORKLOADS += [network("sachs", 2000), network("child", 2000), network("alarm", 5000)]


def filled(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.fillna(
        {name: own.mean() if own.dtype.kind == "f" else own.mode()[0] for name, own in frame.items()}
    )


def report(seeds: int = 5) -> None:
    print("| Workload | No holes | EM | Drop | Fill | EM's time, s |\n|---|---|---|---|---|---|")
    for workload in WORKLOADS:
        runs = []
        for seed in range(seeds):
            whole = workload.draw(seed)
            frame = whole.frame.mask(np.random.default_rng(seed).random(whole.frame.shape) < 0.2)
            start = time.perf_counter()
            graphs = [causal.learn(causal.Data(frame, missing="em")).graph]
            seconds, rest = time.perf_counter() - start, frame.dropna()
            graphs.insert(0, causal.learn(whole.frame).graph)
            graphs.append(causal.learn(rest).graph if len(rest) > 5 else causal.DAG([], frame.columns))
            graphs.append(causal.learn(filled(frame)).graph)
            runs.append([*(causal.compare(graph, whole.truth)["shd"] for graph in graphs), seconds])
        print(
            f"| {workload.name} |",
            " | ".join(f"{mean:.1f}" for mean in np.mean(runs, axis=0)),
            "|",
            flush=True,
        )
