"""A network as flat arrays for the kernels: discrete variables in topological order, with a factor each.

A noisy-OR becomes a chain of two-state variables, "on by now", that starts at the leak and takes in one
parent a link (Heckerman 1993). All its numbers are positive, so unlike in Quickscore nothing cancels. Each
link is numbered right after its parent, so one sweep down the numbers carries just one link of each chain.
"""

import math
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import numpy as np

from causal.base.arrays import Array
from causal.network.distributions.cpds import CPD, Table, grid, log, require_table
from causal.network.distributions.structured import NoisyOr

Evidence = Mapping[str, Any]  # numbers, and positions among states
APPROXIMATE = "Use estimate(), which draws by likelihood weighting or Gibbs sampling."


class Factors(NamedTuple):
    sizes: Array
    starts: Array  # the factor of v is over scope[starts[v]:ends[v]], of which v is the last
    ends: Array
    scope: Array
    offsets: Array  # where its cells start in `logs`
    logs: Array
    column: Array  # of the variable in a row of evidence, or -1 for a link
    follower: Array  # the next in a link's chain, or -1


class Layout(NamedTuple):
    factors: Factors
    owner: Array  # the column of the node that each variable belongs to
    blocks: dict[str, slice]  # each node's part of `logs`


def chain_rows(cpd: NoisyOr) -> Array:
    """The leak's row, four rows [on before, parent] for each link, and two that copy the last link."""
    links = np.tile([[[1.0, 0], [1, 0]], [[0, 1], [0, 1]]], (len(cpd.q), 1, 1, 1))
    links[np.arange(len(cpd.q)), 0, cpd.on] = np.column_stack([cpd.q, 1 - cpd.q])
    return np.concatenate([[[1 - cpd.leak, cpd.leak]], links.reshape(-1, 2), np.eye(2)])


def parameter_rows(cpd: NoisyOr) -> Array:
    """Which of those rows hold the leak and the failure probabilities."""
    return np.concatenate([[0], 1 + 4 * np.arange(len(cpd.q)) + cpd.on])


def tabulate(node: str, cpds: Mapping[str, CPD], evidence: Evidence) -> tuple[list[str], Array]:
    """The unobserved parents of a node, all discrete, and its log density over their states and its own."""
    cpd = cpds[node]
    hidden = [parent for parent in cpd.parents if parent not in evidence]
    shape = [len(cpds[name].states or [0]) for name in (*hidden, node)]
    require_table(shape, f"The factor of {node!r}", APPROXIMATE)
    values = dict(zip([*hidden, node] if cpd.states else hidden, grid(shape), strict=False))
    own, *parents = (
        values[name] if name in values else np.full(math.prod(shape), evidence[name])
        for name in (node, *cpd.parents)
    )
    return hidden, cpd.log_density(own, parents)


def lay_out(cpds: Mapping[str, CPD], evidence: Evidence, flat: Collection[str]) -> Layout:
    """For nodes in topological order. A continuous node is a variable with one state.

    Args:
        evidence: It is built into the factors of nodes that are neither tables nor noisy-ORs.
        flat: Nodes whose factor is all ones.
    """
    index, count = {node: i for i, node in enumerate(cpds)}, len(cpds)
    sizes = [len(cpd.states or [0]) for cpd in cpds.values()]
    scopes, offsets, logs, cells = [], [], [], 0
    chains = []  # for each link: the variable it comes after, its node, follower, offset and scope
    blocks, links = {}, count
    for node, cpd in cpds.items():
        if node in flat:
            parents, table = [], np.zeros(sizes[index[node]])
        elif isinstance(cpd, Table | NoisyOr):
            parents = list(cpd.parents)
            table = log(cpd.probabilities if isinstance(cpd, Table) else chain_rows(cpd))
        else:
            parents, table = tabulate(node, cpds, evidence)
        blocks[node] = block = slice(cells, cells := cells + table.size)
        logs.append(table.ravel())
        scope = [index[name] for name in (*parents, node)]
        if isinstance(cpd, NoisyOr) and node not in flat:
            chains.append(chain(scope, links, block.start))
            links += len(scope)
            scope, block = [links - 1, index[node]], slice(block.stop - 4, block.stop)
        scopes.append(scope)
        offsets.append(block.start)

    link = np.concatenate([np.empty((0, 7), np.int64), *chains])
    order = np.argsort(np.concatenate([np.arange(count), link[:, 0]]), kind="stable")
    number = np.argsort(order)
    lengths = np.array(list(map(len, scopes)), np.int64)
    ends = np.cumsum(np.concatenate([lengths, np.full(len(link), 3)]))
    starts = ends - np.concatenate([lengths, np.where(link[:, 4] < 0, 1, 3)])

    def by_variable(of_nodes: Any, of_links: Any) -> Array:
        return np.concatenate([np.broadcast_to(of_nodes, count), np.broadcast_to(of_links, len(link))])[order]

    factors = Factors(
        by_variable(sizes, 2),
        starts[order],
        ends[order],
        number[np.concatenate([[member for scope in scopes for member in scope], link[:, 4:].ravel()])],
        by_variable(offsets, link[:, 3]),
        np.concatenate(logs),
        by_variable(np.arange(count), -1),
        by_variable(-1, number[link[:, 2]]),
    )
    return Layout(factors, by_variable(np.arange(count), link[:, 1]), blocks)


def chain(family: list[int], first: int, offset: int) -> Array:
    """The leak and the links of a noisy-OR, numbered from `first`, as `lay_out` lists them."""
    node, places = family[-1], np.argsort(family[:-1])
    parents, own = np.array(family)[places], first + np.arange(len(family))
    rows = np.empty((len(family), 7), np.int64)
    rows[0] = parents[0] if len(parents) else node - 1, node, 0, offset, -1, -1, first
    rows[1:, 0], rows[1:, 3], rows[1:, 4], rows[1:, 5] = parents, offset + 2 + 8 * places, own[:-1], parents
    rows[:, 1], rows[:-1, 2], rows[-1, 2], rows[:, 6] = node, own[1:], node, own
    return rows
