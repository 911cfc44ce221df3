"""Order search: reinsertion, iterated from perturbed copies of the best order."""

import math
import threading

import numpy as np

from causal.base.arrays import Array
from causal.base.seeds import generator
from causal.scores.cache import Families
from causal.search.by_score.orders.reinsertion import settle
from causal.search.by_score.orders.state import Ordering, build_order, ordering_of
from causal.search.by_score.problem import ScoredProblem


def usual_restarts(size: int) -> int:
    return min(max(2000 // size, 20), 10 * size)


def search_orders(
    problem: ScoredProblem, restarts: int, seed: int | None, start: Array | None = None
) -> Array:
    """The arrows of the best DAG found."""
    crew, entropy = problem.crew, int(generator(seed).integers(2**62))
    memories = [problem.memory(i) for i in range(max(min(crew.size, restarts), 1))]
    best = ordering_of(
        problem.size,
        problem.required_arrows if start is None else start,
        int(problem.capacity.max()),
        problem.tolerance,
    )
    best.draws[0] = entropy
    if start is None:
        problem.run(build_order, memories[0], best, np.empty(problem.size), crew.stop)
    problem.run(settle, memories[0], best, 0, False, crew.stop)
    iteration = Iteration(best, restarts, entropy, crew.stop)
    with crew.track("Restarts", restarts, lambda: iteration.decided):
        crew.map(iteration.work, memories)
    best = iteration.best
    children, columns = np.nonzero(np.arange(best.parents.shape[1]) < best.counts[: problem.size, None])
    return np.stack([best.parents[children, columns], children], axis=1)


class Iteration:
    """Iterated local search, in which each restart begins at the best order of those before it.

    Threads run ahead on the guess that the restarts before theirs will fail. When one succeeds, the work
    after it is done again, so the outcome is that of a single thread.
    """

    def __init__(self, best: Ordering, restarts: int, entropy: int, stop: Array) -> None:
        self.best, self.restarts, self.entropy, self.stop = best, restarts, entropy, stop
        self.started = self.decided = 0
        self.finished: dict[int, Ordering] = {}
        self.lock = threading.Lock()

    def work(self, families: Families) -> None:
        while not self.stop[0]:
            with self.lock:
                number, origin = self.started, self.best
                self.started += 1
            if number >= self.restarts:
                return
            found = self.restart(families, origin, number)
            with self.lock:
                if origin is self.best:
                    self.finished[number] = found
                    self.decide()

    def restart(self, families: Families, origin: Ordering, number: int) -> Ordering:
        state = origin.copy()
        state.draws[0] = self.entropy + (number + 1 << 32)
        strength = 1 + number // 20 % 4  # later restarts reach further, and look harder
        swaps = strength * math.ceil(math.log(len(state.order)) / 2)
        settle(families, state, swaps, strength > 1, self.stop)
        return state

    def decide(self) -> None:
        while found := self.finished.pop(self.decided, None):
            self.decided += 1
            if found.total > self.best.total + found.tolerance:
                self.best, self.started = found, self.decided
                self.finished.clear()
