"""Inference, sampling and EM beside pyAgrum."""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import causal
from experiments.benchmark.measure import timed

CASES = 20


def clocked(
    work: Callable[..., Any], *arguments: Any, clock: Callable[[], float] = time.perf_counter
) -> tuple[float, Any]:
    start = clock()
    result = work(*arguments)
    return clock() - start, result


def for_peer(network: causal.Network) -> Any:
    import pyagrum

    with tempfile.TemporaryDirectory() as folder:
        causal.write_network(network, path := Path(folder) / "network.bif")
        return pyagrum.loadBN(str(path))


def marginals(name: str) -> tuple[float, float]:
    """Medians over cases that each observe another fifth, so that no plan or answer is used twice."""
    import pyagrum

    network = causal.load_network(name)
    peer, times = for_peer(network), []

    def theirs(given: dict[str, int]) -> None:
        inference = pyagrum.LazyPropagation(peer)
        inference.setEvidence(given)
        inference.makeInference()
        for node in peer.nodes():
            inference.posterior(node)

    for seed, row in network.sample(CASES, seed=0).iterrows():
        given = row.sample(frac=0.2, random_state=seed).to_dict()
        positions = {node: network.states[node].index(state) for node, state in given.items()}
        ours, _ = clocked(lambda given: dict(network.marginals(given)), given)
        times.append((ours, clocked(theirs, positions)[0]))
    return tuple(np.median(times, axis=0))


def sampling() -> tuple[float, float]:
    import pyagrum

    network = causal.load_network("munin")
    peer = for_peer(network)
    theirs = timed(lambda: pyagrum.BNDatabaseGenerator(peer).drawSamples(5000))
    return timed(lambda: network.sample(5000)).seconds, theirs.seconds


def diagnosis() -> float:
    """From a new network to all diseases' posteriors. The positive findings have 100 parents each."""
    rng = np.random.default_rng(0)
    priors = rng.uniform(0.0005, 0.02, 600)
    cpds: dict[str, Any] = {f"d{i}": causal.Table([False, True], [1 - p, p]) for i, p in enumerate(priors)}
    for i in range(4000):
        parents = rng.choice(600, 100 if i < 10 else rng.integers(1, 101), replace=False)
        cpds[f"f{i}"] = causal.NoisyOr({f"d{j}": rng.uniform(0.1, 0.95) for j in parents}, leak=0.001)
    network = causal.Network(cpds)

    def answer(case: dict[str, bool]) -> None:
        found = network.marginals(case)
        for i in range(600):
            found[f"d{i}"]

    return clocked(answer, {f"f{i}": i < 10 for i in range(60)})[0]


def report() -> None:
    print("| Job | Ours, ms | pyAgrum, ms | Ratio | Target |\n|---|---|---|---|---|")
    jobs = [
        (f"All marginals of {name}", marginals(name), t)
        for name, t in (("andes", 5), ("pigs", 5), ("munin", 2))
    ]
    for job, (ours, theirs), target in [*jobs, ("5,000 rows of munin", sampling(), 20)]:
        print(f"| {job} | {1000 * ours:.1f} | {1000 * theirs:.0f} | {theirs / ours:.1f} | {target} |")
    print(f"\nA first case of the diagnosis network takes {diagnosis():.2f} s.")


def report_em() -> None:
    """In processor time, since the peer takes minutes. The same code computes both log-likelihoods."""
    import pyagrum

    alarm = causal.load_network("alarm")
    frame = alarm.sample(5000, seed=0)
    frame = frame.mask(np.random.default_rng(0).random(frame.shape) < 0.3)
    causal.fit(alarm.dag, frame[:50])  # loads the kernel
    ours, network = clocked(causal.fit, alarm.dag, frame, clock=time.process_time)
    print(
        f"Ours: {ours:.2f} s, {len(network.trace)} iterations, {network.log_likelihood(frame):.2f}.",
        flush=True,
    )
    peer = for_peer(alarm)
    with tempfile.TemporaryDirectory() as folder:
        frame.to_csv(path := Path(folder) / "rows.csv", index=False, na_rep="?")
        learner = pyagrum.BNLearner(str(path), peer, ["?"])
        learner.useEM(1e-4).useSmoothingPrior(1e-6).setNumberOfThreads(pyagrum.getNumberOfLogicalProcessors())
        theirs, learned = clocked(learner.learnParameters, peer.dag(), clock=time.process_time)
    tables = {
        node: causal.Table(
            cpd.states, learned.cpt(node).reorganize([node, *cpd.parents[::-1]]).toarray(), cpd.parents
        )
        for node, cpd in alarm.cpds.items()
    }
    reached = causal.Network(tables).log_likelihood(frame)
    passed = np.searchsorted(network.trace, reached) + 1
    print(f"pyAgrum: {theirs:.1f} s, {learner.EMnbrIterations()} iterations, {reached:.2f}.")
    print(f"Ratio: {theirs / ours:.0f}. Ours passes that at iteration {passed}.")
