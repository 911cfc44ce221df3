"""The bootstrap against its fits alone, and the effects of all pairs."""

import time
from collections.abc import Callable

import causal

FITS = 1000


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def report() -> None:
    data = causal.simulate_data(causal.random_dag(100, 4, seed=0), 1000, seed=0).data
    score, posterior = causal.BIC(penalty=2), causal.sample_posterior(data, draws=1000, seconds=10)
    graph = causal.ges(data, score=score).graph
    causal.markov_check(data, graph)  # compiles
    # A resample has repeated rows, on which a search finds more edges and takes longer.
    tables = [data.frame.sample(frac=1, replace=True, random_state=seed) for seed in range(100)]
    jobs = {
        "Plain fits of `ges` to resamples, one after another": lambda: [
            causal.ges(table, score=score) for table in tables * (FITS // len(tables))
        ],
        "`bootstrap` of `ges`, as many": lambda: causal.bootstrap(data, "ges", resamples=FITS, score=score),
        f"`rank_effects` over {min(len(posterior), 1000):,} posterior DAGs": lambda: causal.rank_effects(
            data, posterior
        ),
        "`rank_effects` of a class": lambda: causal.rank_effects(data, graph),
        "`markov_check`": lambda: causal.markov_check(data, graph),
    }
    print(f"| G(100, 4, 1000), {FITS:,} fits | Time |\n|---|---|")
    for label, work in jobs.items():
        print(f"| {label} | {seconds(work):.2f} s |", flush=True)
