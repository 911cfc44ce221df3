"""The kind of distribution that each node gets, and the parents that it gets in an equivalence class."""

import functools
import math
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from causal.base.errors import InputError
from causal.base.seeds import generator
from causal.data.columns import CategoricalColumn, Column
from causal.data.regression import standardised
from causal.graph.graphs import PDAG
from causal.kernels.threads import Crew
from causal.network.cells import NetworkCells
from causal.network.distributions.cpds import CPD, LinearGaussian, Table, require_table
from causal.network.distributions.states import States, on_position
from causal.network.distributions.structured import ConditionalGaussian, Logistic, NoisyOr
from causal.network.fitting.em import TOLERANCE, Learning
from causal.network.fitting.member import FamilyScore, Parents, best_directions, undirected_components
from causal.network.fitting.regressions import fit_regressions
from causal.network.fitting.tables import fit_tables
from causal.network.network import Network

KINDS = ("table", "noisy_or", "logistic", "gaussian")
STRUCTURED = ("noisy_or", "logistic")
UNFIT = -1e15  # the score of a family that its kind can't have. It is finite so that fewer of them is a gain.


def blank_cpd(node: str, parents: Iterable[str], states: States, kind: str | None) -> CPD:
    switches, regressors = [p for p in parents if p in states], [p for p in parents if p not in states]
    if node not in states:
        shape = [len(states[parent]) for parent in switches]
        require_table([*shape, *[len(regressors) + 2] * 2], f"The regressions of {node!r}")
        family = ConditionalGaussian if switches else LinearGaussian
        return family.from_arrays(
            [*switches, *regressors], np.zeros((*shape, len(regressors) + 1)), np.ones(shape)
        )
    if kind == "logistic" or (kind is None and regressors):
        return Logistic(states[node], {parent: {} if parent in states else 0 for parent in parents})
    if kind == "noisy_or":
        if (on := on_position(states[node])) is None:
            raise InputError(
                f"The labels of {node!r} don't tell off from on. Fit a network with a NoisyOr instead."
            )
        return NoisyOr(dict.fromkeys(parents, 0.5), 0.5, [states[node][1 - on], states[node][on]])
    return Table(states[node], None, parents)


def member_parents(graph: PDAG, cells: NetworkCells, states: States, kinds: Mapping[str, str]) -> Parents:
    """Each node's parents in the member that suits the data. The graph is closed under Meek's rules."""
    structured = {node for node, kind in kinds.items() if kind in STRUCTURED}
    targets = {node for own in cells.conditions.targets for node in own}

    def precedence(node: str) -> tuple[bool, bool, float, str]:
        """Discrete nodes come first, since their continuous children leave inference a closed form."""
        return node not in states, node in structured, peakedness(cells.columns[node]), node

    def tells_members_apart(node: str) -> bool:
        possible_parents = graph.parents(node) | graph.neighbours(node)
        may_be_logistic = node in states and not possible_parents <= states.keys()
        return may_be_logistic or node in structured or node in targets

    parents = {node: frozenset(graph.parents(node)) for node in graph.nodes}
    order = sorted(filter(graph.neighbours, graph.nodes), key=precedence)
    for component in undirected_components(graph, order):
        telling = list(filter(tells_members_apart, component))
        # A node is made noisy-OR or logistic for the sake of its parents, so it is not tried as a root.
        roots = set(telling).union(*map(graph.neighbours, telling)) - structured
        involved = set(component).union(*map(graph.parents, component))
        score = bic_on(cells, sorted(involved), states, kinds)
        parents |= best_directions(graph, component, roots, score)
    return parents


def peakedness(column: Column) -> float:
    """A number that tells columns apart, whatever their names, units, labels and order of rows."""
    if not len(observed := column.observed):
        return 0.0
    if isinstance(column, CategoricalColumn):
        return float((np.bincount(observed) ** 2).sum() / len(observed) ** 2)
    return float((standardised(observed) ** 4).mean())


def bic_on(
    cells: NetworkCells, nodes: Sequence[str], states: States, kinds: Mapping[str, str]
) -> FamilyScore:
    """The BIC of families among these nodes, all on the same rows: those that have every one of them."""
    rows = np.flatnonzero(~np.logical_or.reduce([cells.columns[node].missing for node in nodes]))

    @functools.cache
    def bic(node: str, parents: frozenset[str]) -> float:
        try:
            cpds = {parent: blank_cpd(parent, (), states, None) for parent in sorted(parents)}
            family = Network(cpds | {node: blank_cpd(node, sorted(parents), states, kinds.get(node))})
        except InputError:
            return UNFIT
        if not len(rows):
            return 0.0
        own = cells._replace(columns={name: cells.columns[name] for name in family.cpds}).restricted(rows)
        cpd = posterior_mean(family, node, own)
        values, *given = (own.columns[name].values[own.unset(node)] for name in (node, *cpd.parents))
        return float(cpd.log_density(values, given).sum() - cpd.parameter_count * math.log(len(rows)) / 2)

    return bic


def posterior_mean(family: Network, node: str, cells: NetworkCells) -> CPD:
    """Unlike the likeliest distribution, it exists however few the rows are."""
    learning = Learning(method="bayes", rng=generator(0), crew=Crew(1), tolerance=TOLERANCE * cells.rows)
    if isinstance(family.cpds[node], Table | NoisyOr):
        fit_tables(family, cells, learning)
    else:
        fit_regressions(family, cells, learning)
    cpd: CPD = learning.cpds[node]
    return cpd
