"""`effect`: how much a cause changes an outcome, with the uncertainty about the graph carried through."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from causal.base.arrays import Array
from causal.base.checks import as_names, require_count, require_known, require_number, suggests_options
from causal.base.errors import InputError, listing
from causal.base.seeds import generator
from causal.data.table import Data, as_data
from causal.effects.adjustment import NotIdentified
from causal.effects.draws import EffectDraws
from causal.effects.estimators import NoEvidence, Query
from causal.effects.identification import Answer, answers
from causal.effects.structure import Structure
from causal.graph.graphs import Graph, Names
from causal.posterior.posterior import Posterior

Interval = tuple[float, float]
NOTICEABLE = 0.01  # a share of the population or of the draws


@dataclass(frozen=True, eq=False)
class Effect:
    """
    Attributes:
        subject: The cause with its contrast, and the outcome with its state.
        values: The estimate for a DAG, the possible ones for a PDAG, or draws for a posterior. Empty if
            the effect is not identified.
        estimate: The one value, or the posterior mean. None if the graph leaves several, or none.
        interval: Its confidence interval, or the central credible one.
        intervals: For a graph, the interval of each value.
        given: For a graph, the variables behind each value: those adjusted for, or front-door mediators.
        means: Where a contrast has one value: the outcome's mean, or the state's chance, in each arm.
        probability_zero: For a posterior, the share of its DAGs with no path from the cause to the outcome.
        path: If the effect is not identified, the nodes of a path that stays open.
    """

    subject: str
    values: Array = field(repr=False)
    estimate: float | None = None
    interval: Interval | None = None
    intervals: tuple[Interval, ...] = field(default=(), repr=False)
    given: tuple[tuple[str, ...], ...] = ()
    means: Interval | None = None
    probability_zero: float | None = None
    path: tuple[str, ...] = ()
    level: float = 0.95
    notes: tuple[str, ...] = ()

    @property
    def identified(self) -> bool:
        """Whether there is one estimate."""
        return self.estimate is not None

    def __str__(self) -> str:
        def shown(value: float, interval: Interval) -> str:
            return f"{value:.4g} ({100 * self.level:g}% interval {interval[0]:.4g} to {interval[1]:.4g})"

        if self.estimate is not None and self.interval is not None:
            lines = [f"Effect of {self.subject}: {shown(self.estimate, self.interval)}"]
        elif len(self.values):
            lines = [f"Effect of {self.subject}: one of {len(self.values):,}, depending on the true DAG"]
            for value, interval, given in zip(self.values, self.intervals, self.given, strict=True):
                how = (
                    "with no causal path"
                    if interval == (0, 0)
                    else f"adjusted for {listing(given) or 'nothing'}"
                )
                lines.append(f"  {shown(value, interval)}, {how}")
        else:
            lines = [f"Effect of {self.subject}: not identified"]
        if self.means is not None:
            lines.append("Treated: {:.4g}. Control: {:.4g}.".format(*self.means))
        if self.probability_zero is not None:
            lines.append(f"Probability of no effect: {self.probability_zero:.3f}")
        return "\n".join([*lines, *(f"# {note}" for note in self.notes)])


@suggests_options
def effect(
    data: Any,
    graph: Any,
    cause: str,
    outcome: str,
    *,
    contrast: Any = None,
    state: Any = None,
    adjust: Names | None = None,
    level: float = 0.95,
    draws: int | None = None,
    seed: int | None = 0,
) -> Effect:
    """The total effect of setting a cause: per unit if it is continuous, or else between two of its states.

    Args:
        data: A `Data` or a DataFrame. An experiment's rows count wherever it left the effect alone.
        graph: A DAG, a PDAG, a PAG or a `Posterior`. Nodes that are not columns are hidden.
        contrast: The cause's (treated, control) values. With two states, by default the second and the first.
        state: Of a categorical outcome, whose probability is what changes. With two, by default the second.
        adjust: A set of your own to adjust for, which must be valid. By default, the optimal one.
        level: Of the interval.
        draws: The most DAGs of a posterior to use. By default, all.
        seed: For a posterior's parameters, and for the interval of a front-door estimate.
    """
    data, graph = prepare(data, graph, level, draws)
    cause, outcome, rng = str(cause), str(outcome), generator(seed)
    require_varying(data, graph, [cause, outcome, *as_names(() if adjust is None else adjust)])
    query = Query(data, cause, outcome, contrast, state)
    if isinstance(graph, Graph):
        return of_graph(
            query, structure_of(data, graph), None if adjust is None else as_names(adjust), level, rng
        )
    if adjust is not None:
        raise InputError("Each DAG of a posterior has its own adjustment set, so it takes no `adjust`.")
    drawn = EffectDraws(data, graph, draws, rng)
    linear = data.kind == "continuous"
    sums = drawn.path_sums(drawn.weights if linear else drawn.arrows, [drawn.index[cause]])
    values = sums[:, drawn.index[outcome], 0]
    zero = float(np.mean(values == 0))
    if not linear:
        values = drawn.by_adjustment(query, values > 0)
    elif query.contrast is not None:
        values = values * (query.contrast[0] - query.contrast[1])
    notes = [*data.notes, *([] if graph.converged else ["The posterior's chains have not converged."])]
    if (lacking := np.isnan(values)).mean() > NOTICEABLE:
        raise NoEvidence(f"In {lacking.mean():.0%} of the DAGs, too few rows bear on the effect of {query}.")
    if lacking.any():
        notes.append(f"Left out {lacking.sum():,} DAGs in which too few rows bear on the effect.")
    values = values[~lacking]
    low, high = np.quantile(values, [(1 - level) / 2, (1 + level) / 2]).tolist()
    summary = float(values.mean()), (low, high)
    return Effect(str(query), values, *summary, probability_zero=zero, level=level, notes=tuple(notes))


def prepare(data: Any, graph: Any, level: float, draws: int | None) -> tuple[Data, Graph | Posterior]:
    require_number("level", level, 0, 1, strict=True)
    if draws is not None:
        require_count("draws", draws, 1)
    data, graph = as_data(data), getattr(graph, "graph", graph)
    if not isinstance(graph, Graph | Posterior):
        raise InputError(f"This needs a graph or a Posterior after the data, not a {type(graph).__name__}.")
    _ = data.values(()), data.targeted  # each raises for a table that can't serve
    return data, graph


def require_varying(data: Data, graph: Graph | Posterior, names: list[str]) -> None:
    require_known("column", names, data.columns, InputError)
    require_known("node", names, graph.nodes, InputError)
    if constant := [name for name in names if name not in data.variables]:
        raise InputError(f"{listing(constant)} never varies in the table.")
    if len(set(names)) < len(names):
        raise InputError("The cause, the outcome and the variables to adjust for must all differ.")


def structure_of(data: Data, graph: Graph) -> Structure:
    """A target must be a node, or nothing would say what its experiment changed."""
    require_known(
        "node for the data's target",
        {name for names in data.conditions.targets for name in names},
        graph.nodes,
        InputError,
    )
    return Structure(graph)


def of_graph(
    query: Query, structure: Structure, adjust: Any, level: float, rng: np.random.Generator
) -> Effect:
    notes = list(query.data.notes)
    if hidden := [node for node in structure.graph.nodes if node not in query.data.columns]:
        notes.append(f"These nodes are not columns, so they count as hidden: {listing(hidden)}.")
    try:
        found = answers(query, structure, adjust, rng)
    except NotIdentified as failure:
        return Effect(str(query), np.empty(0), path=failure.path, level=level, notes=(*notes, str(failure)))
    values = np.array([answer.estimate.value for answer in found])
    intervals = tuple(answer.estimate.interval(level) for answer in found)
    if (guessed := max(answer.estimate.guessed for answer in found)) > NOTICEABLE:
        notes.append(
            f"{guessed:.0%} of the rows are in strata without both treated and control rows. The estimate "
            "and its interval assume that the effect there is the same as elsewhere."
        )
    given = tuple(answer.given for answer in found)
    if len(found) > 1:
        return Effect(str(query), values, intervals=intervals, given=given, level=level, notes=tuple(notes))
    (only,) = found
    single = (only.estimate.value, intervals[0], intervals, given, only.estimate.means)
    return Effect(str(query), values, *single, level=level, notes=(*notes, explained(only)))


def explained(answer: Answer) -> str:
    names, rows = listing(answer.given), f"{answer.estimate.rows:,} rows"
    return {
        "no path": "No causal path leads from the cause to the outcome.",
        "adjustment": f"From {rows}, adjusted for {names or 'nothing'}.",
        "front door": f"From {rows}, by the front door through {names}.",
        "experiment": f"From the {rows} in which the cause was set.",
    }[answer.method]
