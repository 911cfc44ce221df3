"""How large a table the searches take, and how often order search finds the best DAG."""

import resource
import time

from joblib.externals import loky

import causal

LARGE = [
    ("learn", 5000, 2, 2000, "linear_gaussian"),
    ("learn", 50, 4, 10**6, "linear_gaussian"),
    ("learn", 50, 4, 10**6, "discrete"),
    ("exact_search", 25, 4, 1000, "linear_gaussian"),
]


def simulated(nodes: int, degree: int, rows: int, mechanism: str, seed: int = 0) -> causal.Dataset:
    dag = causal.random_dag(nodes, degree, seed=seed)
    return causal.simulate_data(dag, rows, mechanism=mechanism, seed=seed)


def large_row(method: str, *size: int | str) -> str:
    search, dataset = getattr(causal, method), simulated(*size)
    search(dataset.frame.iloc[:500, :6])  # compiles
    start = time.perf_counter()
    graph = search(dataset.frame).graph
    seconds, peak = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    errors = f"{causal.compare(graph, dataset.truth)['shd']} of {len(dataset.truth.edges)}"
    return f"| {method} | G{size[:3]}, {size[3]} | {seconds:.0f} s | {peak / 1e9:.1f} GB | {errors} |"


def report_scale() -> None:
    print("| Search | Workload | Time | Peak memory | SHD, of true edges |\n|---|---|---|---|---|")
    for job in LARGE:
        with loky.ProcessPoolExecutor(1) as fresh:  # a process of its own, for its own peak
            print(fresh.submit(large_row, *job).result(), flush=True)


def report_optimum(problems: int = 40) -> None:
    print("| G(15, 2 to 4, 1000) | Score | Exact optimum reached |\n|---|---|---|")
    for mechanism, score in (("linear_gaussian", "bic"), ("discrete", "bic"), ("discrete", "bdeu")):
        tables = (simulated(15, 2 + seed % 3, 1000, mechanism, seed).data for seed in range(problems))
        gaps = [
            causal.exact_search(t, score=score).score - causal.order_search(t, score=score).score
            for t in tables
        ]
        print(f"| {mechanism} | {score} | {sum(gap < 1e-5 for gap in gaps)} of {problems} |", flush=True)
