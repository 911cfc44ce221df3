"""Weights of any size, and random numbers, for kernels.

Weights differ by far more than a float can hold, and sums of them must cancel to the last digit. So a weight
is a pair: a float mantissa of moderate size, and a whole binary exponent.
"""

import math

import numpy as np

from causal.base.arrays import Array
from causal.kernels.jit import inline
from causal.scores.cache import scramble

NOTHING = -(2**44)  # the exponent of a weight of zero
ROUNDER = 1.5 * 2**52  # adding it rounds to a whole number, which the sum's low bits then hold
BITS_OF_ROUNDER = int(np.float64(ROUNDER).view(np.int64))
LOG_2 = math.log(2)


@inline
def power_of_two(exponent: int) -> float:
    """Zero if it underflows."""
    return np.int64(max(exponent + 1023, 0) << 52).view(np.float64)


@inline
def from_log(log_weight: float) -> tuple[float, int]:
    """The mantissa and the exponent. It has no branch and no library call, so loops over it vectorise."""
    binary = log_weight * (1 / LOG_2)
    binary = binary if binary > NOTHING else float(NOTHING)
    rounded = binary + ROUNDER
    rest, mantissa = (binary - (rounded - ROUNDER)) * LOG_2, 1.0
    for n in range(11):
        mantissa = 1 + mantissa * (rest * (1 / (11 - n)))
    return mantissa, np.float64(rounded).view(np.int64) - BITS_OF_ROUNDER  # type: ignore[return-value]


@inline
def add_weight(mantissas: Array, exponents: Array, at: int, mantissa: float, exponent: int) -> None:
    top = max(exponents[at], exponent)
    mantissas[at] = mantissas[at] * power_of_two(exponents[at] - top) + mantissa * power_of_two(
        exponent - top
    )
    exponents[at] = top


@inline
def uniform(stream: Array) -> float:
    """In (0, 1). A stream is a counter, in its one entry."""
    stream[0] += 1
    return (np.int64(scramble(stream[0]) >> np.uint64(12)) + 0.5) * 2.0**-52


@inline
def pick(cumulative: Array, fraction: float) -> int:
    """The entry at this fraction of the total weight."""
    low, high, target = 0, len(cumulative) - 1, fraction * cumulative[-1]
    while low < high:
        middle = (low + high) >> 1
        if cumulative[middle] > target:
            high = middle
        else:
            low = middle + 1
    return low
