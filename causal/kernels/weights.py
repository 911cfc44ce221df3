"""Weights of any size.

Weights differ by far more than a float can hold, and sums of them must cancel to the last digit. So a weight
is a pair: a float mantissa of moderate size, and a whole binary exponent.
"""

import math

import numpy as np

from causal.base.arrays import Array
from causal.kernels.jit import inline

NOTHING = -(2**44)  # the exponent of a weight of zero
EXPONENT_BIAS, FRACTION_BITS = 1023, 52  # the layout of a float64
ROUNDER = 1.5 * 2**FRACTION_BITS  # adding it rounds to a whole number, which the sum's low bits then hold
BITS_OF_ROUNDER = int(np.float64(ROUNDER).view(np.int64))
LOG_2 = math.log(2)
TAYLOR_TERMS = 11  # of exp(x) for |x| up to log(2) / 2, which leave a relative error under 1e-14


@inline
def power_of_two(exponent: int) -> float:
    """Zero if it underflows."""
    return np.int64(max(exponent + EXPONENT_BIAS, 0) << FRACTION_BITS).view(np.float64)


@inline
def from_log(log_weight: float) -> tuple[float, int]:
    """The mantissa and the exponent. It has no branch and no library call, so loops over it vectorise."""
    binary = log_weight * (1 / LOG_2)
    binary = binary if binary > NOTHING else float(NOTHING)
    rounded = binary + ROUNDER
    rest, mantissa = (binary - (rounded - ROUNDER)) * LOG_2, 1.0
    for n in range(TAYLOR_TERMS):
        mantissa = 1 + mantissa * (rest * (1 / (TAYLOR_TERMS - n)))
    return mantissa, np.float64(rounded).view(np.int64) - BITS_OF_ROUNDER  # type: ignore[return-value]


@inline
def add_weight(mantissas: Array, exponents: Array, at: int, mantissa: float, exponent: int) -> None:
    """Add a weight to the one at this place."""
    top = max(exponents[at], exponent)
    own_scale, added_scale = power_of_two(exponents[at] - top), power_of_two(exponent - top)
    mantissas[at] = mantissas[at] * own_scale + mantissa * added_scale
    exponents[at] = top
