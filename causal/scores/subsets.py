"""A node's score for every set of parents, for the exact methods. A set is a bit for each other node."""

import math

from causal.kernels.bits import population
from causal.kernels.jit import Array, inline, kernel
from causal.scores.families import Families, family


@inline
def without(nodes: int, node: int) -> int:
    """A set of all nodes' bits, with this node's bit squeezed out."""
    return nodes & (1 << node) - 1 | nodes >> node + 1 << node


@inline
def nearest_codeword(subset: int) -> int:
    """A set within one change of this one, from a Hamming code that holds one set in sixteen."""
    syndrome, left = 0, subset
    while left:
        syndrome ^= population((left & -left) - 1) % 15 + 1
        left &= left - 1
    return subset ^ 1 << syndrome - 1 if syndrome else subset


@kernel
def score_subsets(
    families: Families, node: int, required: int, table: Array, parents: Array, stop: Array
) -> None:
    """Fill the table, with minus infinity for the sets that knowledge or the cap rules out.

    One family gives the scores of all sets one change away, so it takes only a code that covers them all.
    """
    rules = families.rules
    others, capacity, free = len(rules.capacity) - 1, rules.capacity[node], 0
    for i in range(others):
        free |= rules.changeable[node, i + (i >= node)] << i
    for subset in range(len(table)):
        possible = subset & ~free == required and population(subset) <= capacity
        table[subset] = math.nan if possible else -math.inf
    for subset in range(len(table)):
        while math.isnan(table[subset]) and not stop[0]:
            centre = nearest_codeword(subset)
            if centre >= len(table) or table[centre] == -math.inf:
                centre = subset ^ (subset & free) & -(subset & free)
            if table[centre] == -math.inf:
                centre = subset
            count = 0
            for i in range(others):
                if centre >> i & 1:
                    parents[count] = i + (i >= node)
                    count += 1
            slot = family(families, node, parents[:count])
            table[centre] = families.scores[slot]
            for i in range(others if table[centre] > -math.inf else 0):
                table[centre ^ 1 << i] = table[centre] + families.gains[slot, i + (i >= node)]
