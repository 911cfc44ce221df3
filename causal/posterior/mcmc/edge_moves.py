"""The basic moves, on single edges. They alone reach every DAG, so no edge is ever out of the question."""

import math

from causal.base.arrays import Array
from causal.kernels.bits import contains, list_bits, lowest
from causal.kernels.jit import inline, inner
from causal.kernels.random import uniform
from causal.kernels.weights import from_log, power_of_two
from causal.posterior.exact.lattice import total_of
from causal.posterior.mcmc.replica import Replica, reach, rescore, toggle
from causal.scores.cache import Families, gain_of_losing


@inline
def rate(change: float) -> float:
    """Metropolis's: min(1, exp(change))."""
    mantissa, exponent = from_log(change if change < 0 else 0.0)
    return mantissa * power_of_two(exponent)


@inner
def add_and_drop(families: Families, replica: Replica, node: int, below: Array, rates: Array) -> None:
    """Let the node's parents come and go for one unit of time, each at its own rate.

    No proposal is ever rejected, so no family is scored in vain. The node's descendants, which can't be its
    parents, don't depend on its parents.
    """
    beta, toll, listed, time_left = replica.beta, replica.toll[node], replica.listed, 1.0
    reach(replica.children, node, below, listed)
    while True:
        gains = families.gains[rescore(families, replica, node)]
        for w in range(len(rates)):
            rates[w] = rate(beta * gains[w] - (1 - beta) * toll[w])
        for w in listed[: list_bits(replica.parents[node], listed)]:
            rates[w] = rate(beta * gains[w] + (1 - beta) * toll[w])
        for w in listed[: list_bits(below, listed)]:
            rates[w] = 0
        total = total_of(rates)
        time_left += math.log(uniform(replica.stream)) / total
        if time_left < 0:
            return
        target, other = total * uniform(replica.stream), 0
        while other < len(rates) and target >= rates[other]:
            target -= rates[other]
            other += 1
        if other < len(rates):
            toggle(replica, other, node)


@inner
def reverse_edges(families: Families, replica: Replica, node: int, below: Array) -> tuple[int, int]:
    """Draw anew the direction of each edge between this node and an earlier one. Returns how many turned, of
    how many."""
    turned = tries = 0
    for i in range(node // 64 + 1):
        adjacent = replica.parents[node, i] | replica.children[node, i]
        while adjacent and 64 * i + lowest(adjacent) < node:
            other = 64 * i + lowest(adjacent)
            adjacent &= adjacent - 1
            tries += 1
            parent, child = (other, node) if contains(replica.parents[node], other) else (node, other)
            parents = replica.listed[: list_bits(replica.parents[child], replica.listed)]
            gain = gain_of_losing(families, child, parents, parent)
            gain += families.gains[rescore(families, replica, parent), child]
            if uniform(replica.stream) * (1 + math.exp(-replica.beta * gain)) < 1:  # a Gibbs step
                toggle(replica, parent, child)
                reach(replica.children, parent, below, replica.listed)
                if contains(below, child):  # by another path, so the edge goes back as it was
                    parent, child = child, parent
                else:
                    turned += 1
                toggle(replica, child, parent)
                rescore(families, replica, parent)
                rescore(families, replica, child)
    return turned, tries
