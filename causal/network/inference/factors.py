"""A network as flat arrays for the kernels: discrete variables in topological order, with a factor each.

A noisy-OR becomes a chain of two-state variables, "on by now", that starts at the leak and takes in one
parent a link (Heckerman 1993). All its numbers are positive, so unlike in Quickscore nothing cancels. Each
link is numbered right after its parent, so one sweep down the numbers carries just one link of each chain.
"""

import math
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from causal.base.arrays import Array
from causal.network.distributions.cpds import CPD, Table, grid, is_discrete, log, require_table
from causal.network.distributions.structured import NoisyOr

Evidence = Mapping[str, Any]  # numbers, and positions among states
APPROXIMATE = "Use estimate(), which draws by likelihood weighting or Gibbs sampling."
# The cells of a noisy-OR's chain: the leak's, each link's, and those that copy the last link to the node.
LEAK_CELLS, LINK_CELLS, COPY_CELLS = 2, 8, 4


class Factors(NamedTuple):
    sizes: Array
    starts: Array  # the factor of v is over scope[starts[v]:ends[v]], of which v is the last
    ends: Array
    scope: Array
    offsets: Array  # where its cells start in `logs`
    logs: Array
    column: Array  # of the variable in a row of evidence, or -1 for a link
    follower: Array  # the next in a link's chain, or -1


class FactorLayout(NamedTuple):
    factors: Factors
    owner: Array  # the column of the node that each variable belongs to
    blocks: dict[str, slice]  # each node's part of `logs`


class ChainLinks(NamedTuple):
    """An entry for each link of some chains. Each starts with its leak, and is numbered past the nodes."""

    own: Array  # its number
    previous: Array  # the link before it, or -1 for a leak
    parent: Array  # that it takes in, or -1 for a leak
    follower: Array  # the next link, or the node for the last one
    node: Array  # whose chain it is in
    after: Array  # the node that it follows in the topological order
    offset: Array  # where its cells start


NO_LINKS = ChainLinks(*[np.empty(0, np.int64)] * len(ChainLinks._fields))


def size_of(cpd: CPD) -> int:
    """To the kernels, a continuous node is a variable with one state."""
    return len(cpd.states) if is_discrete(cpd) else 1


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
    shape = [size_of(cpds[name]) for name in (*hidden, node)]
    require_table(shape, f"The factor of {node!r}", APPROXIMATE)
    values = dict(zip([*hidden, node] if is_discrete(cpd) else hidden, grid(shape), strict=False))
    own, *parents = (
        values[name] if name in values else np.full(math.prod(shape), evidence[name])
        for name in (node, *cpd.parents)
    )
    return hidden, cpd.log_density(own, parents)


def lay_out(cpds: Mapping[str, CPD], evidence: Evidence, flat: Collection[str]) -> FactorLayout:
    """For nodes in topological order.

    Args:
        evidence: It is built into the factors of nodes that are neither tables nor noisy-ORs.
        flat: Nodes whose factor is all ones.
    """
    index = {node: i for i, node in enumerate(cpds)}
    scopes, offsets, logs, chains, blocks = [], [], [], [NO_LINKS], {}
    cells, variables = 0, len(cpds)
    for node, cpd in cpds.items():
        parents, table = (
            log_factor(node, cpds, evidence) if node not in flat else ([], np.zeros(size_of(cpd)))
        )
        scope, offset = [index[name] for name in (*parents, node)], cells
        cells += table.size
        blocks[node] = slice(offset, cells)
        logs.append(table.ravel())
        if isinstance(cpd, NoisyOr) and node not in flat:
            chains.append(chain(scope, variables, offset))
            variables += len(scope)
            scope, offset = [variables - 1, index[node]], cells - COPY_CELLS
        scopes.append(scope)
        offsets.append(offset)
    links = ChainLinks(*map(np.concatenate, zip(*chains, strict=True)))

    # So far the links come after all nodes. Now each moves to its place in the topological order.
    nodes = np.arange(len(cpds))
    order = np.argsort(np.concatenate([nodes, links.after]), kind="stable")
    number = np.argsort(order)

    def by_variable(of_nodes: Any, of_links: Any) -> Array:
        parts = np.broadcast_to(of_nodes, len(nodes)), np.broadcast_to(of_links, len(links.own))
        return np.concatenate(parts)[order]

    # Every link has three places in `scope`, of which a leak uses only the last.
    node_scopes = [member for scope in scopes for member in scope]
    link_scopes = np.column_stack([links.previous, links.parent, links.own]).ravel()
    lengths = np.array(list(map(len, scopes)), np.int64)
    ends = np.cumsum(np.concatenate([lengths, np.full(len(links.own), 3)]))[order]
    factors = Factors(
        sizes=by_variable(list(map(size_of, cpds.values())), 2),
        starts=ends - by_variable(lengths, np.where(links.previous < 0, 1, 3)),
        ends=ends,
        scope=number[np.concatenate([node_scopes, link_scopes])],
        offsets=by_variable(offsets, links.offset),
        logs=np.concatenate(logs),
        column=by_variable(nodes, -1),
        follower=by_variable(-1, number[links.follower]),
    )
    return FactorLayout(factors, owner=by_variable(nodes, links.node), blocks=blocks)


def log_factor(node: str, cpds: Mapping[str, CPD], evidence: Evidence) -> tuple[Sequence[str], Array]:
    """The parents in a node's factor, and the logs of its cells."""
    cpd = cpds[node]
    if isinstance(cpd, Table):
        return cpd.parents, log(cpd.probabilities)
    if isinstance(cpd, NoisyOr):
        return cpd.parents, log(chain_rows(cpd))
    return tabulate(node, cpds, evidence)


def chain(family: list[int], first: int, offset: int) -> ChainLinks:
    """The links of a noisy-OR, numbered from `first`. They take in its parents in topological order."""
    node, places = family[-1], np.argsort(family[:-1])
    parents, own = np.array(family)[places], first + np.arange(len(family))
    return ChainLinks(
        own=own,
        previous=np.append(-1, own[:-1]),
        parent=np.append(-1, parents),
        follower=np.append(own[1:], node),
        node=np.full(len(own), node),
        after=np.append(parents[0] if len(parents) else node - 1, parents),
        offset=offset + np.append(0, LEAK_CELLS + LINK_CELLS * places),
    )
