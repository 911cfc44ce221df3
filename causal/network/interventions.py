"""Interventions: what takes a target's place, and when a whole equivalence class agrees on the result."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from causal.base.errors import InputError, listing
from causal.graph.edges import LINE
from causal.graph.graphs import PDAG
from causal.graph.paths import reachable
from causal.network.distributions.cpds import CPD, LinearGaussian, Table, as_numbers

if TYPE_CHECKING:
    from causal.network.network import Network


class Recent:
    """Keeps the last few results."""

    def __init__(self, size: int) -> None:
        self.size = size
        self.results: dict[Hashable, Any] = {}

    def get(self, key: Hashable, compute: Callable[[], Any]) -> Any:
        if (result := self.results.get(key)) is None:
            result = compute()
            self.results = dict([*self.results.items(), (key, result)][-self.size :])
        return result


def replacement(network: "Network", node: str, value: Any) -> CPD:
    states = network.states.get(node)
    if isinstance(value, CPD):
        if value.states != states:
            needed = "be continuous" if states is None else f"have the states {listing(map(repr, states))}"
            raise InputError(f"The new distribution of {node!r} must {needed}.")
        return value
    if states is None:
        return LinearGaussian({}, network.encode({node: value})[node], variance=0)
    row = np.zeros(len(states))
    for label, share in value.items() if isinstance(value, Mapping | pd.Series) else [(value, 1)]:
        row[network.encode({node: label})[node]] = as_numbers("Probabilities", share)
    return Table(states, row)


def fingerprint(setting: tuple[str, CPD]) -> Hashable:
    """The same for two settings to one value, so that they share their work."""
    node, cpd = setting
    if type(cpd) is Table and not cpd.parents and hasattr(cpd, "probabilities"):
        return node, cpd.probabilities.tobytes()
    if type(cpd) is LinearGaussian and not cpd.parents:
        return node, cpd.intercept, cpd.variance
    return setting


def require_identified(graph: PDAG, targets: Mapping[str, CPD], outcomes: Iterable[str]) -> None:
    """The members agree unless a possibly causal path to an outcome starts with a line (Perković 2020)."""
    lines = [(a, b) for a, mark, b in graph.edges if mark == LINE]
    upstream = {node: [] if node in targets else list(graph.parents(node)) for node in graph.nodes}
    for a, b in (lines := [*lines, *((b, a) for a, b in lines)]):
        upstream[a] += [] if a in targets else [b]
    seen = {*outcomes, *(parent for cpd in targets.values() for parent in cpd.parents)}
    causes = (seen | reachable(upstream, seen)) - targets.keys()
    for target, other in lines:
        if target in targets and other in causes:
            raise InputError(
                f"The result of setting {target!r} can depend on the direction of {target} --- {other}, "
                "which the graph leaves open. causal.effect gives all the possible effects. Or fit a DAG."
            )


def cut_class(graph: PDAG, targets: Mapping[str, CPD]) -> PDAG | None:
    """What stays undirected after the intervention, if anything does."""
    edges = [
        e for e in graph.edges if e.target not in targets and (e.mark != LINE or e.source not in targets)
    ]
    if all(edge.mark != LINE for edge in edges):
        return None
    arrows = [(parent, node) for node, cpd in targets.items() for parent in cpd.parents]
    return PDAG([*edges, *arrows], graph.nodes)
