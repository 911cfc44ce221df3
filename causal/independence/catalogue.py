"""The tests by name, and the kernel that runs one alone."""

from collections.abc import Callable, Mapping
from typing import Any

from causal.base.arrays import Array
from causal.base.catalogue import Catalogue
from causal.base.checks import build_named
from causal.base.errors import OptionError
from causal.independence.function import FunctionTest
from causal.independence.seam import Test, TestState, log_p_value
from causal.kernels.jit import kernel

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

TestChoice = Test | str | Mapping[str, Any] | Callable[..., float]


def as_test(choice: TestChoice) -> Test:
    if isinstance(choice, Test):
        return choice
    if isinstance(choice, str | Mapping):
        return build_named("test", choice, TESTS)
    if isinstance(choice, type) or not callable(choice):
        raise OptionError(f"test must be a name, an object such as G2(), or a function, not {choice!r}.")
    return FunctionTest(choice)


@kernel
def run_test(test: TestState, targeted: Array, x: int, y: int, given: Array, left_out: Array) -> float:
    return log_p_value(test, targeted, x, y, given, left_out)
