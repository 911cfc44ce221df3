"""Rewriting a DAG, or a network with its distribution kept. The new edges are not causal."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from causal.base.checks import as_names, require_known
from causal.base.errors import InputError, listing
from causal.data.regression import solve_normal_equations
from causal.graph.edges import LINE
from causal.graph.findings import Finding, as_graph
from causal.graph.graphs import DAG, PDAG
from causal.graph.paths import Links, moral_links, topological_order
from causal.graph.transformations import parents_after_reversal, parents_in_order
from causal.network.distributions.cpds import CPD, LinearGaussian, Table, require_table
from causal.network.network import Network


def reverse_arc(model: DAG | PDAG | Finding | Network, source: str, target: str) -> Any:
    """Turn the edge source → target around. Each end inherits the other's parents."""
    return reversed_in(as_directed(model, "reverse_arc"), source, target)


def reversed_in(model: DAG | Network, source: str, target: str) -> DAG | Network:
    changes = parents_after_reversal(parents_of(model, source, target), source, target)
    if isinstance(model, DAG):
        return as_dag({**parents_of(model), **changes})
    # Given the shared parents, just these two families matter, so any distribution of those will do.
    roots = {p: Table(model.states[p]) if p in model.states else LinearGaussian({}) for p in changes[target]}
    return refactored(model, changes, Network({**roots, **{node: model.cpds[node] for node in changes}}))


def sum_out(model: DAG | PDAG | Finding | Network, node: str) -> Any:
    """Remove a node and keep the others' distribution, by reversing its edges until it is a leaf."""
    model = as_directed(model, "sum_out")
    parents = parents_of(model, node)
    for child in topological_order(parents):
        if node in parents[child]:
            model = reversed_in(model, node, child)
    if isinstance(model, DAG):
        return as_dag({name: own for name, own in parents_of(model).items() if name != node})
    return successor(model, {name: cpd for name, cpd in model.cpds.items() if name != node})


def minimal_dag(model: DAG | PDAG | Finding | Network, order: Iterable[str]) -> Any:
    """The sparsest form whose edges all follow this order of the nodes. All members of a class share it."""
    parents = parents_of(any_member(model, "minimal_dag"))
    minimal = parents_in_order(parents, as_names(order))
    if not isinstance(model, Network):
        return as_dag(minimal)
    return refactored(model, {n: own for n, own in minimal.items() if set(own) != set(parents[n])}, model)


def moral_graph(model: DAG | PDAG | Finding | Network) -> PDAG:
    """An undirected edge between any two nodes of a family. All members of a class share it."""
    families = parents_of(any_member(model, "moral_graph"))
    links = moral_links(families, families)
    return PDAG([(a, LINE, b) for a in links for b in links[a] if a < b], families)


def any_member(model: Any, caller: str) -> DAG | Network:
    """For a transformation that depends only on the independences."""
    if isinstance(model, Network):
        return model
    graph: Any = as_graph(model, caller, (DAG, PDAG))
    return graph.to_dag() if isinstance(graph, PDAG) else graph


def as_directed(model: Any, caller: str) -> DAG | Network:
    """For a transformation whose result differs between the members of a class."""
    if not isinstance(model, Network):
        graph: Any = as_graph(model, caller, (DAG, PDAG))
        if undirected := [edge for edge in graph.edges if edge.mark == LINE]:
            raise InputError(
                f"The result of {caller} can depend on the directions of {listing(undirected, 3)}. Pass one "
                "of the graph's dags()."
            )
    return any_member(model, caller)


def parents_of(model: DAG | Network, *nodes: str) -> Links:
    parents = (
        model.parents if isinstance(model, Network) else {n: sorted(model.parents(n)) for n in model.nodes}
    )
    require_known("node", nodes, parents, InputError)
    return parents


def as_dag(parents: Links) -> DAG:
    return DAG([(parent, node) for node, own in parents.items() for parent in own], parents)


def refactored(network: Network, changes: Mapping[str, Sequence[str]], source: Network) -> Network:
    cpds = {node: conditional(source, node, parents) for node, parents in changes.items()}
    return successor(network, {**network.cpds, **cpds})


def successor(network: Network, cpds: Mapping[str, CPD]) -> Network:
    """With the ties of the distributions that stay, and the notes."""
    ties = {node: tie for node, tie in network.ties.items() if cpds.get(node) is network.cpds[node]}
    equivalence = None
    if network.equivalence is not None:
        dag = as_dag({node: cpd.parents for node, cpd in cpds.items()})
        equivalence = still_open(network.equivalence, dag)
    return Network(cpds, ties=ties, equivalence=equivalence, notes=network.notes)


def still_open(before: PDAG, dag: DAG) -> PDAG | None:
    """The new DAG's class, with the directions that were known before. None if that leaves nothing open."""
    known = [(a, b) for a, _, b in dag.edges if a in before.parents(b)]
    pairs = set(map(frozenset, known))
    others = [edge for edge in dag.essential_graph().edges if {edge.source, edge.target} not in pairs]
    graph = PDAG([*known, *others], dag.nodes).apply_meek_rules()
    return graph if any(edge.mark == LINE for edge in graph.edges) else None


def conditional(network: Network, node: str, parents: Sequence[str]) -> CPD:
    """The distribution of a node given any others."""
    family = [*parents, node]
    if all(name in network.states for name in family):
        shape = [len(network.states[name]) for name in family]
        require_table(shape, f"The new table of {node!r}", "")
        table = network.query(family).to_numpy().reshape(shape)
        table = table + (table.sum(axis=-1, keepdims=True) == 0)  # any row will do for what never happens
        return Table(network.states[node], table / table.sum(axis=-1, keepdims=True), parents)
    if network.states.keys() & network.inference.ancestral(family):
        raise InputError(f"The new distribution of {node!r} would be neither a table nor linear Gaussian.")
    mean, root = network.inference.moments(family, {})
    scales = np.linalg.norm(root[:-1], axis=1)
    scales[scales == 0] = 1
    loadings = root[:-1] / scales[:, None]
    weights = solve_normal_equations(loadings @ loadings.T, loadings @ root[-1]).coefficients / scales
    variance = ((root[-1] - weights @ root[:-1]) ** 2).sum()
    return LinearGaussian(dict(zip(parents, weights, strict=True)), mean[-1] - weights @ mean[:-1], variance)
