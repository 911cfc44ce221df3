"""A DAG under the sampler's hands, at one temperature. Sets of nodes are rows of bits."""

from typing import NamedTuple

from causal.base.arrays import Array
from causal.kernels.bits import clear, flip, list_bits, spread
from causal.kernels.jit import inline, inner
from causal.scores.cache import Families, family


class Replica(NamedTuple):
    """It samples from exp(beta x score - (1 - beta) x the tolls of its edges), the posterior if beta is 1.

    The toll is on the pairs that the data give no reason to join, or heat would fill the graph with them.
    """

    parents: Array
    children: Array
    scores: Array
    beta: float
    toll: Array
    stream: Array
    listed: Array  # scratch: a list of nodes


@inline
def toggle(replica: Replica, parent: int, child: int) -> None:
    flip(replica.parents[child], parent)
    flip(replica.children[parent], child)


@inner
def rescore(families: Families, replica: Replica, node: int) -> int:
    """Bring the node's score up to date, and return its family's slot."""
    slot = family(families, node, replica.listed[: list_bits(replica.parents[node], replica.listed)])
    replica.scores[node] = families.scores[slot]
    return slot


@inner
def reach(links: Array, start: int, found: Array, scratch: Array) -> None:
    """Write the set of nodes that the links lead to from the start, which is included."""
    clear(found)
    spread(links, start, found, scratch)
