"""What the fitting of tables and of regressions share: the options, and EM's loop."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np

from causal.kernels.threads import Crew

T = TypeVar("T")

ITERATIONS = 1000
TOLERANCE = 1e-7  # of the objective, per row


@dataclass(kw_only=True)
class Learning:
    """One fit: its options, and the results that its parts add."""

    method: str
    tolerance: float  # of the objective, summed over the rows
    rng: np.random.Generator
    crew: Crew
    ess: float = 1
    concentration: float | None = None
    restarts: int = 0
    iterations: int = ITERATIONS
    draws: int = 0
    cpds: dict[str, Any] = field(default_factory=dict)
    posterior: dict[str, Any] = field(default_factory=dict)
    trace: list[float] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def ascend(self, step: Callable[[T], tuple[float, T]], first: T, random: Callable[[], T]) -> T:
        """The best end of all starts. `step` gives a point's objective and its successor."""
        ends: list[tuple[list[float], T]] = []
        with self.crew.track("EM", self.restarts + 1, lambda: len(ends)):
            for attempt in range(self.restarts + 1):
                point, trace = random() if attempt else first, [-math.inf]
                while True:
                    objective, successor = step(point)
                    trace.append(objective)
                    if objective - trace[-2] <= self.tolerance or len(trace) > self.iterations:
                        break
                    point = successor
                ends.append((trace, point))
        trace, point = max(ends, key=lambda end: end[0][-1])
        if trace[-1] - trace[-2] > self.tolerance:
            self.notes.append(f"EM stopped after {self.iterations:,} iterations, while it was still rising.")
        self.trace = trace[1:]
        return point
