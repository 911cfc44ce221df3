"""What the writers of discrete networks share: states as text, and every distribution as a table."""

import warnings
from typing import NamedTuple

import numpy as np

from causal.base.arrays import Array
from causal.base.errors import InputError
from causal.network.distributions.cpds import Table, grid, is_discrete, require_table
from causal.network.network import Network


class TabulatedNode(NamedTuple):
    states: list[str]
    parents: tuple[str, ...]
    rows: Array  # one for each configuration of the parents, of which the last changes fastest
    undirected: list[str]  # the parents that might as well be children


def tabulated(network: Network, format: str) -> dict[str, TabulatedNode]:
    nodes = {}
    for node, cpd in network.cpds.items():
        if not is_discrete(cpd):
            raise InputError(f"{format} can't hold the continuous {node!r}. Write JSON.")
    for node, cpd in network.cpds.items():
        states = list(map(str, cpd.states))
        if len(set(states)) < len(states):
            raise InputError(f"Two states of {node!r} are the same as text. Write JSON.")
        nodes[node] = TabulatedNode(states, cpd.parents, table_of(network, node).reshape(-1, len(states)), [])
    for parent, child in network.undirected_edges:
        nodes[child].undirected.append(parent)
    return nodes


def table_of(network: Network, node: str) -> Array:
    cpd = network.cpds[node]
    if isinstance(cpd, Table):
        return cpd.probabilities
    shape = [len(network.states[name]) for name in (*cpd.parents, node)]
    require_table([*shape, len(shape)], f"The table of {node!r}", "Write JSON.")
    *parents, values = grid(shape)
    return np.exp(cpd.log_density(values, parents))


def warn_of_directions(network: Network, format: str) -> None:
    if network.equivalence is not None:
        warnings.warn(
            f"{format} has no undirected edges, so they are marked by properties. read_network keeps them "
            "undirected, but other programs will see arbitrary directions.",
            stacklevel=4,
        )
