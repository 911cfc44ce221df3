"""The one hash and the one random generator of all kernels: SplitMix64 (Steele, Lea and Flood 2014).

A stream is a counter, in the one entry of an int64 array, and its numbers are the counter's hashes. So a
stream costs nothing to make, copy or save, and a task that has its own gives the same result on any thread.
"""

import numpy as np

from causal.base.arrays import Array
from causal.kernels.jit import inline


def new_streams(generator: np.random.Generator, *shape: int) -> Array:
    """Streams that start far apart, and far from overflow. The last axis has length one."""
    return generator.integers(2**62, size=(*shape, 1))


@inline
def scramble(number: int) -> np.uint64:
    """A hash of which every bit depends on every bit of the number."""
    z = np.uint64(number + 1) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ z >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ z >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return z ^ z >> np.uint64(31)


@inline
def uniform_at(counter: int) -> float:
    """The number in (0, 1) that a stream gives at this count. It is never 0, so its log is finite."""
    return (np.int64(scramble(counter) >> np.uint64(12)) + 0.5) * 2.0**-52


@inline
def uniform(stream: Array) -> float:
    """The stream's next number in (0, 1)."""
    stream[0] += 1
    return uniform_at(stream[0])


@inline
def integer_below(stream: Array, bound: int) -> int:
    """The stream's next whole number from 0 to bound - 1."""
    stream[0] += 1
    return np.int64(scramble(stream[0]) % np.uint64(bound))  # type: ignore[return-value]


@inline
def pick(cumulative: Array, fraction: float) -> int:
    """The entry at this fraction of the total weight. A uniform fraction draws each entry by its weight."""
    low, high, target = 0, len(cumulative) - 1, fraction * cumulative[-1]
    while low < high:
        middle = (low + high) >> 1
        if cumulative[middle] > target:
            high = middle
        else:
            low = middle + 1
    return low
