"""Interventions: what takes a target's place, and when a whole equivalence class agrees on the result."""

from collections.abc import Collection, Hashable, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from causal.base.errors import InputError, listing
from causal.graph.edges import LINE
from causal.graph.graphs import PDAG
from causal.graph.paths import Links, reachable
from causal.network.distributions.cpds import CPD, LinearGaussian, Table, as_numbers
from causal.network.distributions.states import States, encoded, position


def replacement(node: str, value: Any, states: States) -> CPD:
    """The distribution of a target that is set to this."""
    if isinstance(value, CPD):
        if value.states != states.get(node):
            needed = (
                f"have the states {listing(map(repr, states[node]))}" if node in states else "be continuous"
            )
            raise InputError(f"The new distribution of {node!r} must {needed}.")
        return value
    if node not in states:
        return LinearGaussian({}, encoded(node, value, states), variance=0)
    shares = value.items() if isinstance(value, Mapping | pd.Series) else [(value, 1)]
    row = np.zeros(len(states[node]))
    for label, share in shares:
        row[position(node, label, states[node])] = as_numbers("Probabilities", share)
    return Table(states[node], row)


def fingerprint(setting: tuple[str, CPD]) -> Hashable:
    """The same for two settings to one value, so that they share their work."""
    node, cpd = setting
    if type(cpd) is Table and not cpd.parents and hasattr(cpd, "probabilities"):
        return node, cpd.probabilities.tobytes()
    if type(cpd) is LinearGaussian and not cpd.parents:
        return node, cpd.intercept, cpd.variance
    return setting


def require_member(graph: PDAG, parents: Links) -> None:
    """What is identified is read from the graph, so the network must be that with its edges directed."""
    arrows = {(parent, node) for node, own in parents.items() for parent in own}
    has_all = all((a, b) in arrows or (mark == LINE and (b, a) in arrows) for a, mark, b in graph.edges)
    if not has_all or len(graph.edges) != len(arrows) or set(graph.nodes) != set(parents):
        raise InputError("The equivalence class must be the network's DAG, with some edges undirected.")


def require_identified(graph: PDAG, targets: Collection[str], outcomes: Iterable[str]) -> None:
    """The members agree unless a possibly causal path to an outcome starts undirected (Perković 2020)."""
    upstream = {node: graph.parents(node) | graph.neighbours(node) for node in graph.nodes}
    upstream |= {target: set() for target in targets}
    causes = reachable(upstream, outcomes := set(outcomes)) | outcomes
    for target in sorted(targets):
        if others := (graph.neighbours(target) & causes).difference(targets):
            other = min(others)
            raise InputError(
                f"The result of setting {target!r} can depend on the direction of {target} --- {other}, "
                "which the graph leaves open. causal.effect gives all the possible effects. Or fit a DAG."
            )


def cut_class(graph: PDAG, cpds: Mapping[str, CPD], targets: Collection[str]) -> PDAG | None:
    """The graph of the distributions after an intervention, if any edge stays undirected."""
    undirected = [
        (a, LINE, b) for a, mark, b in graph.edges if mark == LINE and a not in targets and b not in targets
    ]
    if not undirected:
        return None
    pairs = {frozenset((a, b)) for a, _, b in undirected}
    arrows = [
        (p, node) for node, cpd in cpds.items() for p in cpd.parents if frozenset((p, node)) not in pairs
    ]
    return PDAG([*undirected, *arrows], graph.nodes)
