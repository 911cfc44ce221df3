"""Exact answers to single questions, after pruning what can't matter to them."""

import itertools
import math
from collections.abc import Container, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from causal.base.arrays import Array
from causal.base.errors import InputError, listing
from causal.base.memory import require_memory
from causal.graph.paths import reachable, topological_order
from causal.graph.transformations import connected
from causal.kernels.threads import Crew
from causal.network.distributions.cpds import Gaussian, Table, grid, is_discrete
from causal.network.distributions.states import categorical_types
from causal.network.distributions.structured import NoisyOr
from causal.network.inference.buckets import MAXIMISE
from causal.network.inference.engine import MOST_CELLS, Engine, IntractableError
from causal.network.inference.factors import APPROXIMATE, Evidence
from causal.network.inference.gaussian import condition
from causal.network.inference.recent import Recent

MOMENTS = pd.Index(["mean", "variance"])
MOST_COMPONENTS = 1 << 12  # of a mixture of Gaussians
CHEAP = 2e7  # cells, below which no other split of the work is considered
MOST_SPLIT_CELLS = 20 * MOST_CELLS  # in all the passes of a split
MOST_ROWS_ON_ONE_THREAD = 1000


class ImpossibleEvidenceError(InputError):
    """What was given has probability zero."""


class MeanAndCovariance(NamedTuple):
    mean: pd.Series
    covariance: pd.DataFrame


def parents_first(cpds: Mapping[str, Any]) -> tuple[str, ...]:
    return topological_order({node: sorted(cpd.parents) for node, cpd in cpds.items()})


class ExactInference:
    """It remembers its factors, its last plan, and the marginals that it found under recent evidence.

    Args:
        cpds: Each variable's distribution, bound to its parents' states.
        order: The variables, each after its parents.
    """

    def __init__(self, cpds: Mapping[str, Any], order: Sequence[str]) -> None:
        self.cpds, self.order = dict(cpds), order
        self.parents = {node: cpd.parents for node, cpd in cpds.items()}
        self.states = {node: cpd.states for node, cpd in cpds.items() if is_discrete(cpd)}
        self.is_tabular = all(isinstance(cpd, Table | NoisyOr) for cpd in cpds.values())
        self.found, self.engines = Recent(16), Recent(2)

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy starts with nothing remembered."""
        return ExactInference, (self.cpds, self.order)

    @cached_property
    def dtypes(self) -> dict[str, pd.CategoricalDtype]:
        return categorical_types(self.states)

    @cached_property
    def labels(self) -> dict[str, pd.Index]:
        return {node: dtype.categories for node, dtype in self.dtypes.items()}

    def in_order(self, nodes: Container[str]) -> dict[str, Any]:
        """The distributions of these nodes, each after its parents."""
        return {node: self.cpds[node] for node in self.order if node in nodes}

    def engine_over(self, nodes: Iterable[str]) -> Engine:
        """For a tabular network, without the findings that are not among these nodes."""
        chosen = frozenset(self.findings.intersection(nodes))
        left_out = self.findings - chosen
        engine: Engine = self.engines.get(chosen, lambda: Engine(self.in_order(self.cpds.keys() - left_out)))
        return engine

    @cached_property
    def findings(self) -> set[str]:
        """The noisy-OR leaves. Each would double the tables, so an unobserved one gets a pass of its own."""
        parents = {parent for own in self.parents.values() for parent in own}
        return {node for node, cpd in self.cpds.items() if isinstance(cpd, NoisyOr)} - parents

    def ancestral(self, nodes: Iterable[str]) -> set[str]:
        return reachable(self.parents, chosen := set(nodes)) | chosen

    def prune(self, targets: Sequence[str], evidence: Evidence) -> tuple[set[str], set[str]]:
        """The unobserved nodes that are connected to the targets, and the nodes whose factors count.

        A separated factor still counts if it has zeros, since it may make the evidence impossible.
        """
        unobserved, families = connected(self.parents, targets, evidence)
        zeros = [node for node in self.ancestral([*targets, *evidence]) if self.cpds[node].has_zeros]
        return unobserved, families.union(zeros, targets)

    def engine_for(self, kept: set[str], evidence: Evidence) -> tuple[Engine, list[str], list[str]]:
        """An engine, its factors to ignore, and the kept nodes that involve an unobserved continuous one."""
        if self.is_tabular:
            ancestral = self.ancestral([*kept, *evidence])
            return self.engine_over(ancestral), list(ancestral - kept), []
        members = kept.union(*(self.parents[node] for node in kept))
        unseen = members - self.states.keys() - evidence.keys()
        cpds = self.in_order(members)
        linear = [node for node in cpds if node in kept and unseen.intersection([node, *self.parents[node]])]
        if curved := [node for node in linear if not isinstance(cpds[node], Gaussian)]:
            raise IntractableError(
                f"There is no closed form, since {curved[0]!r} is not linear Gaussian, and it or a "
                "continuous parent is unobserved. Use estimate(), which draws by likelihood weighting."
            )
        return Engine(cpds, evidence, (members - kept).union(linear)), [], linear

    def mixture(
        self, kept: set[str], evidence: Evidence, discrete: Sequence[str], continuous: Sequence[str]
    ) -> tuple[Array, Array, Array]:
        """The log probability of each configuration of `discrete` together with the evidence.

        Also the means of the continuous targets, and a root of their covariance. Once the discrete parents of
        the continuous nodes are fixed, those are jointly Gaussian.
        """
        engine, ignored, linear = self.engine_for(kept, evidence)
        switches = sorted({p for node in linear for p in self.parents[node] if p in self.states})
        fixed = [*discrete, *(node for node in switches if node not in evidence and node not in discrete)]
        count = math.prod(sizes := [len(self.states[node]) for node in fixed])
        if linear and count > MOST_COMPONENTS:
            raise IntractableError(f"The answer is a mixture of {count:,} Gaussians. {APPROXIMATE}")
        require_memory(8 * count * (len(engine.columns) + 32), f"A table of {count:,} cells", "Ask for less.")
        values = dict(zip(fixed, grid(sizes), strict=True))
        rows = engine.rows({**evidence, **values}, count)
        crew = Crew() if count > MOST_ROWS_ON_ONE_THREAD else None
        logs = engine.infer(rows, ignored=ignored, crew=crew).log_evidence
        for node in values.keys() & evidence.keys():
            logs[values[node] != evidence[node]] = -np.inf
        components = {}
        if linear or continuous:
            gaussians = {node: self.cpds[node] for node in linear}
            for i in np.flatnonzero(logs > -np.inf):
                known = {**evidence, **{node: cells[i] for node, cells in values.items()}}
                density, centre, root = condition(gaussians, known, continuous)
                components[i] = centre, root
                logs[i] += density
        mean, root = np.zeros(len(continuous)), np.zeros((len(continuous), 0))
        if continuous and logs.max() > -np.inf:
            mean, root = pooled_moments(np.exp(logs - np.logaddexp.reduce(logs)), components)
        by_configuration = logs.reshape(math.prod(sizes[: len(discrete)]), -1)
        return np.logaddexp.reduce(by_configuration, axis=1), mean, root

    def require_possible(self, logs: Array, evidence: Evidence) -> None:
        if logs.max() == -np.inf:
            raise impossible(self.states, evidence)

    def log_probability(self, evidence: Evidence) -> float:
        return float(self.mixture(self.ancestral(evidence), evidence, (), ())[0][0]) if evidence else 0.0

    def query(self, names: Sequence[str], evidence: Evidence) -> Any:
        if not 0 < len(names) == len(set(names)):
            raise InputError("Ask for at least one variable, and for each just once.")
        if len(names) == 1:
            return self.series(names[0], self.marginal(names[0], evidence))
        if all(node in self.states for node in names):
            cells, labels = self.joint(names, evidence), [self.labels[node] for node in names]
            return pd.Series(cells, pd.MultiIndex.from_product(labels, names=names))
        if any(node in self.states for node in names):
            raise InputError("Ask for discrete and continuous variables in separate queries.")
        mean, root = self.moments(names, evidence)
        return MeanAndCovariance(pd.Series(mean, names), pd.DataFrame(root @ root.T, names, names))

    def joint(self, names: Sequence[str], evidence: Evidence) -> Array:
        logs = self.mixture(self.prune(names, evidence)[1], evidence, names, ())[0]
        self.require_possible(logs, evidence)
        return np.exp(logs - np.logaddexp.reduce(logs))

    def moments(self, names: Sequence[str], evidence: Evidence) -> tuple[Array, Array]:
        logs, mean, root = self.mixture(self.prune(names, evidence)[1], evidence, (), names)
        self.require_possible(logs, evidence)
        return mean, root

    def memory(self, evidence: Evidence) -> dict[str, Array]:
        return self.found.get(frozenset(evidence.items()), dict)

    def marginal(self, node: str, evidence: Evidence) -> Array:
        """Probabilities, or a mean and a variance."""
        if node in (found := self.memory(evidence)):
            return found[node]
        unobserved, kept = self.prune([node], evidence)
        if node not in self.states:
            mean, root = self.moments([node], evidence)
            found[node] = np.array([mean[0], (root**2).sum()])
            return found[node]
        engine, ignored, linear = self.engine_for(kept, evidence)
        if linear:
            found[node] = self.joint([node], evidence)
        else:  # the pass answers for all that are connected to it
            found |= self.propagate(engine, sorted(unobserved | {node}), evidence, ignored=ignored)
        return found[node]

    def propagate(
        self, engine: Engine, wanted: list[str], evidence: Evidence, **options: Any
    ) -> dict[str, Array]:
        """The marginals of discrete nodes, from one pass."""
        answer = engine.infer(engine.row(evidence), wanted, **options)
        self.require_possible(answer.log_evidence, evidence)
        cells = answer.marginals[0]
        ends = list(itertools.accumulate(len(self.states[node]) for node in wanted))
        return {node: cells[start:end] for node, start, end in zip(wanted, [0, *ends], ends, strict=False)}

    def marginals(self, evidence: Evidence) -> dict[str, Array]:
        """Of all nodes but the unobserved findings."""
        found = self.memory(evidence)
        left = [n for n in self.order if n not in found and (n in evidence or n not in self.findings)]
        if self.is_tabular and left:
            engine = self.engine_over(evidence)
            try:
                found |= self.propagate(engine, left, evidence, most=CHEAP)
            except IntractableError:
                for part in self.split(engine, left, evidence):
                    found |= self.propagate(engine, part, evidence)
        elif not self.states and left:
            mean, root = self.moments(left, evidence)
            found.update(zip(left, np.column_stack([mean, (root**2).sum(axis=1)]), strict=True))
        else:
            for node in left:
                self.marginal(node, evidence)
        return found

    def split(self, engine: Engine, nodes: list[str], evidence: Evidence) -> list[list[str]]:
        """All in one pass or, if that is cheaper, one for each leaf, in which the others are barren."""
        row, parts, left = engine.row(evidence), [], set(nodes)
        budget = min(engine.cost(row, nodes), MOST_SPLIT_CELLS)
        for node in reversed(nodes):
            if node in left:
                parts.append(sorted(left & self.ancestral([node, *evidence])))
                left.difference_update(parts[-1])
                budget -= (cost := engine.cost(row, parts[-1]))
                if budget < 0 or cost > MOST_CELLS:
                    return [nodes]
        return parts

    def most_probable(self, names: Sequence[str], evidence: Evidence) -> dict[str, Any]:
        if not self.states:
            return dict(zip(names, self.moments(names, evidence)[0].tolist(), strict=True))
        kept, asked = self.ancestral([*names, *evidence]), set(names) - evidence.keys()
        for node in sorted(node for node in kept if isinstance(self.cpds[node], NoisyOr)):
            count, is_off = len(asked.intersection(self.parents[node])), evidence.get(node) == 0
            if not is_off and 2**count > MOST_CELLS:
                raise IntractableError(
                    f"The most probable values of {count} parents of the noisy-OR {node!r} need a table of "
                    f"2^{count} cells. Ask for fewer `variables`, or for marginals."
                )
        engine, ignored, linear = self.engine_for(kept, evidence)
        if linear or any(node not in self.states for node in names):
            raise IntractableError("In a network with discrete variables, all continuous ones must be given.")
        rows = engine.row(evidence)
        answer = engine.infer(rows, names, ignored=ignored, task=MAXIMISE)
        self.require_possible(answer.log_evidence, evidence)
        return {node: self.states[node][rows[0, engine.columns[node]]] for node in names}

    def series(self, node: str, cells: Array) -> pd.Series:
        return pd.Series(cells.copy(), self.labels.get(node, MOMENTS).view(), name=node, copy=False)


def pooled_moments(shares: Array, components: Mapping[Any, tuple[Array, Array]]) -> tuple[Array, Array]:
    """A mixture's mean and a root of its covariance: that within its components plus that between them."""
    mean = np.sum([shares[i] * centre for i, (centre, _) in components.items()], axis=0)
    roots = [shares[i] ** 0.5 * np.c_[root, centre - mean] for i, (centre, root) in components.items()]
    return mean, np.hstack(roots)


def impossible(states: Mapping[str, tuple[Any, ...]], evidence: Evidence) -> ImpossibleEvidenceError:
    given = listing(f"{node} = {states[node][v] if node in states else v}" for node, v in evidence.items())
    return ImpossibleEvidenceError(f"The evidence has probability zero: {given}.")
