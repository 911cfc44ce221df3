"""Sets of rows or nodes as bits."""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from causal.base.arrays import Array
from causal.kernels.jit import inline


def pack(flags: Array) -> Array:
    """Each row of a boolean matrix as 64-bit words."""
    packed = np.zeros((len(flags), -(-flags.shape[1] // 64) * 8), np.uint8)
    packed[:, : -(-flags.shape[1] // 8)] = np.packbits(flags, axis=1, bitorder="little")
    return packed.view("<i8")


@intrinsic
def population(context: Any, word: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, signature, words: builder.ctpop(words[0])


@inline
def lowest(word: int) -> int:
    """The position of the lowest bit that is set."""
    return population((word & -word) - 1)


@inline
def contains(bits: Array, item: int) -> bool:
    return bits[item >> 6] >> (item & 63) & 1 == 1


@inline
def include(bits: Array, item: int) -> None:
    bits[item >> 6] |= 1 << (item & 63)


@inline
def flip(bits: Array, item: int) -> None:
    bits[item >> 6] ^= 1 << (item & 63)


@inline
def clear(bits: Array) -> None:
    for i in range(len(bits)):
        bits[i] = 0


@inline
def list_bits(bits: Array, out: Array) -> int:
    """Write the items in ascending order, and return how many there are."""
    count = 0
    for i in range(len(bits)):
        word = bits[i]
        while word:
            out[count] = 64 * i + lowest(word)
            word &= word - 1
            count += 1
    return count


@inline
def count_common(a: Array, b: Array) -> int:
    count = 0
    for i in range(len(a)):
        count += population(a[i] & b[i])
    return count


@inline
def intersect(a: Array, b: Array, out: Array) -> int:
    """Write the intersection, and return its size."""
    count = 0
    for i in range(len(a)):
        common = a[i] & b[i]
        out[i] = common
        count += population(common)
    return count


@inline
def spread(links: Array, start: int, found: Array, done: Array) -> None:
    """Add to a set the start, and all that the links lead to from there without passing a member."""
    for i in range(len(found)):
        done[i] = found[i]
    include(found, start)
    growing = True
    while growing:
        growing = False
        for i in range(len(found)):
            new, done[i] = found[i] & ~done[i], found[i]
            growing |= new != 0
            while new:
                node = np.uint64(64 * i + lowest(new))
                new &= new - 1
                for j in range(np.uint64(len(found))):
                    found[j] |= links[node, j]
