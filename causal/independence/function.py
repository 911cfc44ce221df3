"""Tests that Python answers: a user's function, and the oracle."""

import functools
import math
import numbers
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from causal.checks import InputError
from causal.data.table import Data
from causal.independence.seam import StateMaker, Test, independence, invariance
from causal.kernels.callback import call_back, expose
from causal.kernels.jit import Array, implements, inner
from causal.kernels.threads import Crew

# From (x, y, given, conditions left out) to a p-value. An x that is a number stands for that condition.
Answer = Callable[[str | int, str, list[str], tuple[int, ...]], float]


class CallbackTest(NamedTuple):
    address: int
    message: Array  # the size of the conditioning set, the set, and the conditions left out
    last: Array


def callback_states(answer: Answer, names: Sequence[str], conditions: int, crew: Crew) -> StateMaker:
    message = np.empty(1 + len(names) + conditions, np.int64)

    def log_p(x: int, y: int, length: int) -> float:
        size, *rest = message[:length].tolist()
        p = answer(names[x] if x >= 0 else ~x, names[y], [names[z] for z in rest[:size]], tuple(rest[size:]))
        return math.log(max(p, math.ulp(0)))

    state = CallbackTest(expose(log_p, crew), message, np.full(2, np.nan))
    return lambda given: state


@dataclass(frozen=True)
class FunctionTest(Test):
    """A function `(data, x, y, given) -> p`, which gets a DataFrame of the rows to use, and column names.

    To test whether a condition changed y, x is an added column that is 1 in that condition and else 0.
    """

    function: Callable[[pd.DataFrame, str, str, list[str]], float]
    threads = False

    def prepare(self, data: Data, crew: Crew) -> StateMaker:
        indicator = "condition"
        while indicator in data.columns:
            indicator += "_"

        @functools.lru_cache(maxsize=16)
        def rows(left_out: tuple[int, ...], condition: int | None) -> pd.DataFrame:
            frame, of_row = data.frame, data.conditions.of_row
            if condition is not None:
                frame = frame.assign(**{indicator: (of_row == condition).astype(np.int64)})
            return frame[~np.isin(of_row, left_out)]

        def answer(x: str | int, y: str, given: list[str], left_out: tuple[int, ...]) -> float:
            name, condition = (x, None) if isinstance(x, str) else (indicator, x)
            p = self.function(rows(left_out, condition), name, y, given)
            if not isinstance(p, numbers.Real) or not 0 <= float(p) <= 1:
                raise InputError(f"The test gave {p!r} for {name} and {y} given {given}, not a p-value.")
            return float(p)

        return callback_states(answer, data.variables, len(data.sizes), crew)


@inner
def ask(test: CallbackTest, x: int, y: int, given: Array, left_out: Array) -> float:
    test.message[0] = len(given)
    length = 1
    for part in (given, left_out):
        for item in part:
            test.message[length] = item
            length += 1
    return call_back(test.address, x, y, length)


@implements(independence, CallbackTest)
def ask_about_variables(test: CallbackTest, x: int, y: int, given: Array, left_out: Array) -> float:
    return ask(test, x, y, given, left_out)


@implements(invariance, CallbackTest)
def ask_about_condition(test: CallbackTest, condition: int, y: int, given: Array, left_out: Array) -> float:
    return ask(test, ~condition, y, given, left_out)
