"""Rewriting a DAG, or a network with its distribution kept. The new edges are not causal."""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

import numpy as np

from causal.base.checks import as_names, require_known
from causal.base.errors import InputError
from causal.graph.edges import LINE
from causal.graph.graphs import DAG, PDAG
from causal.graph.paths import Links, topological_order
from causal.graph.transformations import parents_after_reversal, parents_in_order
from causal.network.distributions.cpds import CPD, LinearGaussian, Table, require_table
from causal.network.network import Network

Model = TypeVar("Model", DAG, Network)


def reverse_arc(model: Model, source: str, target: str) -> Model:
    """Turn the edge source → target around. Each end inherits the other's parents."""
    changes = parents_after_reversal(parents_of(model, source, target), source, target)
    if isinstance(model, DAG):
        return as_dag({**parents_of(model), **changes})
    # Given the shared parents, just these two families matter, so any distribution of those will do.
    roots = {p: Table(model.states[p]) if p in model.states else LinearGaussian({}) for p in changes[target]}
    return refactored(model, changes, Network({**roots, **{node: model.cpds[node] for node in changes}}))


def sum_out(model: Model, node: str) -> Model:
    """Remove a node and keep the others' distribution, by reversing its edges until it is a leaf."""
    parents = parents_of(model, node)
    for child in topological_order(parents):
        if node in parents[child]:
            model = reverse_arc(model, node, child)
    if isinstance(model, DAG):
        return as_dag({name: own for name, own in parents_of(model).items() if name != node})
    ties = {name: tie for name, tie in model.ties.items() if name != node}
    return Network({name: cpd for name, cpd in model.cpds.items() if name != node}, ties=ties)


def minimal_dag(model: Model, order: Iterable[str]) -> Model:
    """The sparsest form whose edges all follow this order of the nodes."""
    parents = parents_of(model)
    minimal = parents_in_order(parents, as_names(order))
    if isinstance(model, DAG):
        return as_dag(minimal)
    return refactored(model, {n: own for n, own in minimal.items() if set(own) != set(parents[n])}, model)


def moral_graph(model: DAG | Network) -> PDAG:
    """A line between any two members of a family."""
    families = parents_of(model)
    pairs = (pair for node, own in families.items() for pair in itertools.combinations([*own, node], 2))
    return PDAG([(a, LINE, b) for a, b in pairs], families)


def parents_of(model: DAG | Network, *nodes: str) -> Links:
    if not isinstance(model, DAG | Network):
        raise InputError(f"This takes a DAG or a network, not a {type(model).__name__}.")
    parents = (
        model.parents if isinstance(model, Network) else {n: sorted(model.parents(n)) for n in model.nodes}
    )
    require_known("node", nodes, parents, InputError)
    return parents


def as_dag(parents: Links) -> DAG:
    return DAG([(parent, node) for node, own in parents.items() for parent in own], parents)


def refactored(network: Network, changes: Mapping[str, Sequence[str]], source: Network) -> Network:
    cpds = {node: conditional(source, node, parents) for node, parents in changes.items()}
    return Network(
        {**network.cpds, **cpds}, ties={n: tie for n, tie in network.ties.items() if n not in cpds}
    )


def conditional(network: Network, node: str, parents: Sequence[str]) -> CPD:
    """The distribution of a node given any others."""
    family = [*parents, node]
    if all(name in network.states for name in family):
        require_table(
            shape := [len(network.states[name]) for name in family], f"The new table of {node!r}", ""
        )
        table = network.query(family).to_numpy().reshape(shape)
        table = table + (table.sum(axis=-1, keepdims=True) == 0)  # any row will do for what never happens
        return Table(network.states[node], table / table.sum(axis=-1, keepdims=True), parents)
    if network.states.keys() & network.inference.ancestral(family):
        raise InputError(f"The new distribution of {node!r} would be neither a table nor linear Gaussian.")
    mean, root = network.inference.moments(family, {})
    scales = np.linalg.norm(root[:-1], axis=1)
    scales[scales == 0] = 1
    weights = np.linalg.lstsq(root[:-1].T / scales, root[-1])[0] / scales
    variance = ((root[-1] - weights @ root[:-1]) ** 2).sum()
    return LinearGaussian(dict(zip(parents, weights, strict=True)), mean[-1] - weights @ mean[:-1], variance)
