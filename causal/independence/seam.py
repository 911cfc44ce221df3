"""What a constraint-based search knows of a test: (x, y, given) to a log p-value.

A test has a state, a named tuple for which it implements `independence` and `invariance`. The state's
field `last` receives the statistic and the degrees of freedom.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar

from causal.base.arrays import Array
from causal.kernels.jit import inline
from causal.kernels.threads import Crew

TestState = Any
StateMaker = Callable[[int], TestState]  # from the largest conditioning set to one thread's state


class Test(ABC):
    """A test and its options, before it has seen data. docs/extending.md shows how to write one."""

    __test__ = False  # for pytest, which takes any class of such a name for a test of its own

    threads: ClassVar[bool] = True

    @abstractmethod
    def prepare(self, data: Any, crew: Crew) -> StateMaker:
        """Check that the test suits the data, and compute what all its calls share."""

    def most_given(self, data: Any) -> int:
        """The largest conditioning set that the rows can bear."""
        return len(data.variables)

    def cost(self, data: Any) -> float:
        """Roughly the seconds of one test, if it is compiled."""
        return math.inf

    def require_level(self, alpha: float) -> None:
        """Raise if no p-value of this test could be as small as alpha."""
        return


def independence(test: TestState, x: int, y: int, given: Array, left_out: Array) -> float:
    """log p of "x is independent of y given these", on the rows of all conditions but those left out."""
    raise NotImplementedError


def invariance(test: TestState, condition: int, y: int, given: Array, left_out: Array) -> float:
    """log p of "y given these is distributed alike in this condition and the others not left out"."""
    raise NotImplementedError


@inline
def log_p_value(test: TestState, targeted: Array, x: int, y: int, given: Array, left_out: Array) -> float:
    """Test x against y, where an x past the last variable stands for a condition. `left_out` is scratch.

    Only conditions that target neither variable are used. Across those, both keep their mechanism, so
    the parents of one still separate them if they are not adjacent, whatever happened to the rest.
    """
    size, conditions = targeted.shape
    count = 0
    for c in range(conditions):
        if (targeted[x, c] or targeted[y, c]) if x < size else (targeted[y, c] and c != x - size):
            left_out[count] = c
            count += 1
    if x >= size:
        return invariance(test, x - size, y, given, left_out[:count])
    # If that leaves no condition, each is tested alone, with Bonferroni's correction.
    rounds = conditions if count == conditions else 1
    least = 0.0
    for alone in range(rounds):
        if count == conditions:
            for c in range(conditions - 1):
                left_out[c] = c + (c >= alone)
        least = min(least, independence(test, x, y, given, left_out[: min(count, conditions - 1)]))
    return least if rounds == 1 else min(least + math.log(rounds), 0.0)
