"""Sums over all DAGs on a few nodes, by inclusion and exclusion over their roots (Tian and He 2009).

A(v, U) is the weight of v's parent sets within U. R(U) is the weight of all ways to give parents to the nodes
outside U without a cycle among them. The ways in which the nodes K take their parents within U weigh

    t(U, K) = R(U + K) x the product of A(v, U) over K,

and since some node must do so, the alternating sum of t(U, K) over all K is zero. That gives R(U).

The exact posterior runs this on all variables, and the sampler's block move on a few. A set is a bit per
node.
"""

from typing import NamedTuple

import numpy as np

from causal.base.arrays import Array
from causal.kernels.bits import lowest
from causal.kernels.jit import inline, inner, reduction
from causal.kernels.weights import NOTHING, add_weight, power_of_two
from causal.scores.subsets import without

NEAR = 8  # the lowest nodes, whose subsets make the inner loop


class Lattice(NamedTuple):
    within: Array  # A(v, U), at [v, without(U, v)]
    within_exponent: Array
    rest: Array  # R(U)
    rest_exponent: Array


class Summands(NamedTuple):
    """Scratch: t(U, K) for each K, and the two lists of products of A from which it is made."""

    values: Array
    subsets: Array
    products: Array
    exponents: Array


def new_lattice(size: int) -> Lattice:
    shape = size, 2 ** (size - 1)
    return Lattice(
        within=np.empty(shape),
        within_exponent=np.empty(shape, np.int64),
        rest=np.empty(2**size),
        rest_exponent=np.empty(2**size, np.int64),
    )


def new_terms(size: int) -> Summands:
    shape = 2, 2 ** max(NEAR, size - NEAR)
    return Summands(
        values=np.empty(2**size),
        subsets=np.empty(shape, np.uint32),
        products=np.empty(shape),
        exponents=np.empty(shape, np.int64),
    )


@inline
def add_weights(sums: Array, sum_exponents: Array, mantissas: Array, exponents: Array) -> None:
    for i in range(len(sums)):
        add_weight(sums, sum_exponents, i, mantissas[i], exponents[i])


@inner
def sum_over_subsets(mantissas: Array, exponents: Array) -> None:
    """From the weight of each parent set to A: the zeta transform."""
    step = 1
    while step < len(mantissas):
        for start in range(0, len(mantissas), 2 * step):
            lacking, holding = slice(start, start + step), slice(start + step, start + 2 * step)
            add_weights(mantissas[holding], exponents[holding], mantissas[lacking], exponents[lacking])
        step *= 2


@inline
def share(lattice: Lattice, node: int, part: int, whole: int) -> float:
    """A(node, part) / A(node, whole)."""
    i, j, exponents = without(part, node), without(whole, node), lattice.within_exponent[node]
    return lattice.within[node, i] / lattice.within[node, j] * power_of_two(exponents[i] - exponents[j])


@inline
def list_products(lattice: Lattice, placed: int, nodes: int, sign: float, terms: Summands, side: int) -> int:
    subsets, products, exponents = terms.subsets[side], terms.products[side], terms.exponents[side]
    subsets[0], products[0], exponents[0], count = 0, 1.0, 0, np.uint64(1)
    while nodes:
        node, bit = lowest(nodes), nodes & -nodes
        nodes ^= bit
        factor = sign * lattice.within[node, without(placed, node)]
        exponent = lattice.within_exponent[node, without(placed, node)]
        for i in range(count):
            subsets[count + i] = subsets[i] | bit
            products[count + i], exponents[count + i] = products[i] * factor, exponents[i] + exponent
        count += count
    return np.int64(count)  # type: ignore[return-value]


@inner
def list_terms(lattice: Lattice, placed: int, left: int, sign: float, terms: Summands) -> int:
    """Write t(U, K) for each subset K of the nodes left, with a sign per node, in R(U)'s exponent.

    Returns their number. No exponent is above R(U)'s, which is that of the best order of those nodes.
    """
    far = left
    for _ in range(NEAR):
        far &= far - 1
    near_count = list_products(lattice, placed, left ^ far, sign, terms, 0)
    far_count = list_products(lattice, placed, far, sign, terms, 1)
    subsets, products, exponents = terms.subsets[0], terms.products[0], terms.exponents[0]
    for j in range(far_count):
        base, factor = np.uint32(placed | terms.subsets[1, j]), terms.products[1, j]
        shift, out = terms.exponents[1, j] - lattice.rest_exponent[placed], terms.values[j * near_count :]
        for i in range(near_count):
            union = base | subsets[i]
            scale = power_of_two(lattice.rest_exponent[union] + exponents[i] + shift)
            out[i] = lattice.rest[union] * scale * products[i] * factor
    return near_count * far_count


@inline
def next_in_order(lattice: Lattice, placed: int, node: int) -> tuple[float, int]:
    """t(U, {node})."""
    i, union = without(placed, node), placed | 1 << node
    exponent = lattice.within_exponent[node, i] + lattice.rest_exponent[union]
    return lattice.within[node, i] * lattice.rest[union], exponent


@inner
def complete(lattice: Lattice, size: int, placed: int, by_order: bool, terms: Summands) -> None:
    """Compute R(U) from R of its supersets. `by_order` counts a DAG once for each of its orders."""
    nodes = left = (1 << size) - 1 ^ placed
    lattice.rest[placed], lattice.rest_exponent[placed] = (0.0, NOTHING * size) if left else (1.0, 0)
    while nodes:
        mantissa, exponent = next_in_order(lattice, placed, lowest(nodes))
        add_weight(lattice.rest, lattice.rest_exponent, placed, mantissa, exponent)
        nodes &= nodes - 1
    if left & left - 1 and not by_order:  # the sum over orders has set the exponent, and this the mantissa
        lattice.rest[placed] = 0
        count = list_terms(lattice, placed, left, -1.0, terms)
        lattice.rest[placed] = -total_of(terms.values[:count])


@reduction
def total_of(values: Array) -> float:
    total = 0.0
    for i in range(len(values)):
        total += values[i]
    return total


@inner
def weigh_layers(lattice: Lattice, size: int, placed: int, last: int, terms: Summands) -> int:
    """Write the cumulative weights of each set being the next layer of roots, and return their number.

    Möbius inversion turns "K is among the roots" into "the roots are just K". Each of them must also have a
    parent in the last layer, or it would have been in that one.
    """
    left, values, step = (1 << size) - 1 ^ placed, terms.values, 1
    count = list_terms(lattice, placed, left, 1.0, terms)
    while left:
        follows = 1 - share(lattice, lowest(left), placed ^ last, placed) if last else 1.0
        for start in range(0, count, 2 * step):
            lacking, holding = values[start : start + step], values[start + step : start + 2 * step]
            for i in range(step):
                lacking[i] -= holding[i]
                holding[i] *= follows
        left, step = left & left - 1, 2 * step
    values[0] = 0
    for i in range(1, count):
        values[i] = values[i - 1] + max(values[i], 0.0)
    return count


@inline
def numbered_subset(nodes: int, number: int) -> int:
    """The subset that has the nodes whose places among `nodes` are the number's bits."""
    subset = 0
    while number:
        subset |= nodes & -nodes if number & 1 else 0
        nodes, number = nodes & nodes - 1, number >> 1
    return subset
