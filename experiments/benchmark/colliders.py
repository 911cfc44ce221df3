"""The rules for colliders, side by side."""

import time

import numpy as np

import causal
from experiments.benchmark.workloads import confounded, gaussian, network

RULES = ("contrast", "separating_set", "conservative", "majority", "max_p")
NETWORKS = [
    network("alarm", 5000),
    network("child", 1000),
    network("insurance", 5000),
    network("andes", 5000),
]
SIZES = [(20, 4, 200), (50, 4, 1000), (50, 8, 1000), (100, 4, 1000), (200, 2, 300), (500, 4, 2000)]
WORKLOADS = {
    "pc": [gaussian(*size) for size in SIZES] + NETWORKS,
    "fci": [confounded(*size, hidden=size[0] // 10) for size in SIZES] + NETWORKS,
}


def report(seeds: int = 3) -> None:
    """The mean SHD and the CPU seconds, each summed over the workloads."""
    print("| Search |", " | ".join(RULES), "|\n" + "|---" * (1 + len(RULES)) + "|")
    for method, workloads in WORKLOADS.items():
        totals = np.zeros((len(RULES), 2))
        for dataset in (workload.draw(seed) for workload in workloads for seed in range(seeds)):
            getattr(causal, method)(dataset.data, max_depth=0)  # compiles, the first time
            for total, rule in zip(totals, RULES, strict=True):
                start = time.process_time()
                graph = getattr(causal, method)(dataset.data, colliders=rule).graph
                seconds = time.process_time() - start
                total += causal.compare(graph, dataset.truth)["shd"], seconds
        print(f"| {method} |", " | ".join(f"{shd:.0f} in {s:.2f} s" for shd, s in totals / seeds), "|")
