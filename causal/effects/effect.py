"""`effect`: how much a cause changes an outcome, with the uncertainty about the graph carried through."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from causal.base.arrays import Array
from causal.base.checks import as_names, require_count, require_known, require_number, suggests_options
from causal.base.errors import InputError, listing
from causal.base.seeds import generator
from causal.data.table import Data, as_data
from causal.effects.adjustment import NotIdentified
from causal.effects.draws import EffectDraws, summarise
from causal.effects.estimators import NoEvidence, caveats
from causal.effects.identification import Identified, answers
from causal.effects.query import Query
from causal.effects.structure import KINDS, AnyGraph, Structure
from causal.graph.findings import as_graph, notes_of
from causal.graph.graphs import Graph, Names
from causal.posterior.posterior import Posterior

Interval = tuple[float, float]


@dataclass(frozen=True, eq=False, repr=False)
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
        means: Where a contrast has one value: the outcome's mean, or the state's probability, in each arm.
        probability_zero: For a posterior, the share of its DAGs with no path from the cause to the outcome.
        path: If the effect is not identified, the nodes of a path that stays open.
        notes: Those of the table, of what found the graph, and of the estimate.
    """

    subject: str
    values: Array
    estimate: float | None = None
    interval: Interval | None = None
    intervals: tuple[Interval, ...] = ()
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

    def __repr__(self) -> str:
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
            A row counts if it has the columns that the estimate uses, whatever else it lacks.
        graph: A DAG, a PDAG, a PAG, a `Result`, a `Bootstrap` or a `Posterior`. Nodes that are not columns
            are hidden. A graph that no DAG fits is refused.
        contrast: The cause's (treated, control) values. With two states, by default the second and the first.
        state: Of a categorical outcome, whose probability is what changes. With two, by default the second.
        adjust: A set of your own to adjust for, which must be valid. By default, the optimal one.
        level: Of the interval.
        draws: The most DAGs of a posterior to use. By default, all.
        seed: For a posterior's parameters, and for the interval of a front-door estimate.
    """
    data, graph, notes = prepare(data, graph, "effect", level, draws)
    cause, outcome, rng = str(cause), str(outcome), generator(seed)
    given = None if adjust is None else as_names(adjust)
    require_varying(data, graph, [cause, outcome, *(given or ())])
    query = Query(data, cause, outcome, contrast, state)
    if not isinstance(graph, Posterior):
        found = of_graph(query, structure_of(data, graph), given, level, rng)
    elif given is None:
        found = of_posterior(query, EffectDraws(data, graph, draws, rng), level)
    else:
        raise InputError("Each DAG of a posterior has its own adjustment set, so it takes no `adjust`.")
    return replace(found, notes=(*notes, *found.notes))


def prepare(
    data: Any, found: Any, caller: str, level: float, draws: int | None
) -> tuple[Data, AnyGraph | Posterior, list[str]]:
    """The table, the graph or posterior, and the notes that hold for every effect from them."""
    require_number("level", level, 0, 1, strict=True)
    if draws is not None:
        require_count("draws", draws, 1)
    graph = found if isinstance(found, Posterior) else as_graph(found, caller, KINDS)
    data = as_data(data)
    data.require_rows_at_hand()
    _ = data.targeted  # which raises if the targets are unknown
    notes = list(dict.fromkeys([*data.notes, *notes_of(found)]))
    if hidden := [node for node in graph.nodes if node not in data.columns]:
        notes.append(f"These nodes are not columns, so they count as hidden: {listing(hidden)}.")
    return data, graph, notes


def require_varying(data: Data, graph: Graph | Posterior, names: list[str]) -> None:
    require_known("column", names, data.columns, InputError)
    require_known("node", names, graph.nodes, InputError)
    if constant := [name for name in names if name not in data.variables]:
        raise InputError(f"{listing(constant)} never varies in the table.")
    if len(set(names)) < len(names):
        raise InputError("The cause, the outcome and the variables to adjust for must all differ.")


def structure_of(data: Data, graph: AnyGraph) -> Structure:
    """A target must be a node, or nothing would say what its experiment changed."""
    targets = sorted({name for names in data.conditions.targets for name in names})
    require_known("node for the data's target", targets, graph.nodes, InputError)
    return Structure(graph)


def of_graph(
    query: Query, structure: Structure, given: tuple[str, ...] | None, level: float, rng: np.random.Generator
) -> Effect:
    try:
        found = answers(query, structure, given, rng)
    except NotIdentified as failure:
        return Effect(str(query), np.empty(0), path=failure.path, level=level, notes=(str(failure),))
    possible = Effect(
        str(query),
        values=np.array([answer.estimate.value for answer in found]),
        intervals=tuple(answer.estimate.interval(level) for answer in found),
        given=tuple(answer.given for answer in found),
        level=level,
        notes=tuple(worst_caveats(found)),
    )
    if len(found) > 1:
        return possible
    (only,) = found
    return replace(
        possible,
        estimate=only.estimate.value,
        interval=possible.intervals[0],
        means=only.estimate.means,
        notes=(*possible.notes, explained(only)),
    )


def of_posterior(query: Query, drawn: EffectDraws, level: float) -> Effect:
    totals = drawn.totals([query.cause])[:, drawn.index[query.outcome], 0]
    values, notes = drawn.values(query, totals)
    (summary,) = summarise(values[None], level)
    if np.isnan(summary.mean):
        raise NoEvidence(f"The effect of {query} can't be estimated. {' '.join(summary.notes)}")
    return Effect(
        str(query),
        values=values[~np.isnan(values)],
        estimate=summary.mean,
        interval=(summary.low, summary.high),
        probability_zero=float(np.mean(totals == 0)),
        level=level,
        notes=(*drawn.notes, *notes, *summary.notes),
    )


def worst_caveats(found: list[Identified]) -> list[str]:
    estimates = [answer.estimate for answer in found]
    return caveats(max(own.guessed for own in estimates), max(own.incomplete for own in estimates))


def explained(answer: Identified) -> str:
    names, rows = listing(answer.given), f"{answer.estimate.rows:,} rows"
    return {
        "no path": "No causal path leads from the cause to the outcome.",
        "adjustment": f"From {rows}, adjusted for {names or 'nothing'}.",
        "front door": f"From {rows}, by the front door through {names}.",
        "experiment": f"From the {rows} in which the cause was set.",
    }[answer.method]
