"""Choosing a test, and running one alone."""

import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from causal.base.arrays import Array
from causal.base.catalogue import Catalogue
from causal.base.checks import as_names, build_named, require_known, suggests_options
from causal.base.errors import InputError, OptionError
from causal.data.table import Data, as_data
from causal.independence.function import FunctionTest
from causal.independence.seam import Test, TestState, log_p_value
from causal.kernels.jit import kernel
from causal.kernels.threads import Crew

TESTS = Catalogue[type[Test]](
    "causal.independence",
    fisher_z="regression.fisher_z:FisherZ",
    rank_z="regression.fisher_z:RankZ",
    g2="contingency.chi_square:G2",
    chi2="contingency.chi_square:Chi2",
    matched_chi2="contingency.chi_square:MatchedChi2",
    permutation="contingency.permutation:Permutation",
    mixed="regression.mixed:MixedTest",
    nonlinear="regression.nonlinear:NonlinearTest",
)
DEFAULTS = {"continuous": "fisher_z", "categorical": "matched_chi2", "mixed": "mixed"}

TestChoice = Test | str | Mapping[str, Any] | Callable[..., float]


def as_test(choice: TestChoice) -> Test:
    if isinstance(choice, Test):
        return choice
    if isinstance(choice, str | Mapping):
        return build_named("test", choice, TESTS)
    if isinstance(choice, type) or not callable(choice):
        raise OptionError(f"test must be a name, an object such as G2(), or a function, not {choice!r}.")
    return FunctionTest(choice)


def choose_test(choice: TestChoice | None, data: Data) -> Test:
    data.refuse_em()
    return as_test(DEFAULTS[data.kind] if choice is None else choice)


class TestResult(NamedTuple):
    statistic: float
    dof: float
    p_value: float

    @property
    def informative(self) -> bool:
        """Whether the rows could have shown a dependence at all."""
        return self.dof != 0


@kernel
def run_test(test: TestState, targeted: Array, x: int, y: int, given: Array, left_out: Array) -> float:
    return log_p_value(test, targeted, x, y, given, left_out)


@suggests_options
def independence_test(
    data: Any, x: str, y: str, given: str | Iterable[str] = (), *, test: TestChoice | None = None
) -> TestResult:
    """Test whether x is independent of y given other columns, as `pc` would."""
    data, names, crew = as_data(data), (str(x), str(y), *as_names(given)), Crew(1)
    require_known("variable", names, data.variables)
    if len(set(names)) < len(names):
        raise InputError("x, y and given must be different columns.")
    indices = np.array([data.variables.index(name) for name in names])
    state = choose_test(test, data).prepare(data, crew)(len(names))
    scratch = np.empty(len(data.sizes), np.int64)
    log_p = crew.run(run_test, state, data.targeted, indices[0], indices[1], indices[2:], scratch)
    return TestResult(float(state.last[0]), float(state.last[1]), math.exp(log_p))
