"""Ranking all targets of a large class, and designing all its experiments."""

import functools
import itertools
import time

import causal


def report() -> None:
    graphs = {
        "Random, degree 2": causal.random_dag(1000, 2, seed=0).essential_graph(),
        "Random, degree 2, tenfold": causal.random_dag(10_000, 2, seed=0).essential_graph(),
        "Scale-free, degree 2": causal.random_dag(1000, 2, model="scale_free", seed=0).essential_graph(),
        "A band of width 5": causal.PDAG((a, "---", a + b) for a in range(995) for b in range(1, 6)),
        "Complete": causal.PDAG((a, "---", b) for a, b in itertools.combinations(range(100), 2)),
    }
    several = functools.partial(causal.design_experiments, max_targets=None)
    several(causal.PDAG(["a --- b"]))  # compiles
    print(
        "| Class | Nodes | Lines | Ranking | Design, one target each | Several |\n|---|---|---|---|---|---|"
    )
    for label, graph in graphs.items():
        cells = [label, f"{len(graph.nodes):,}", f"{sum(edge.mark == '---' for edge in graph.edges):,}"]
        for function in (causal.rank_targets, causal.design_experiments, several):
            start = time.perf_counter()
            function(graph)
            cells.append(f"{time.perf_counter() - start:.2f} s")
        print("|", " | ".join(cells), "|", flush=True)
